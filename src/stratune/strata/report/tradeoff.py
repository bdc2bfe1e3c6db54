"""The page of `tradeoff`."""

from collections.abc import Iterator

import polars as pl

from stratune.charts.chart import BLUE, COLOURS, WIDTH, Chart, amount, chart, keyed, layer, whole_axis
from stratune.charts.page import Listing, Section, Summary, Tables, percentages
from stratune.strata.report.annex import objective_topics
from stratune.strata.report.charts import OBJECTIVES


def tradeoff_curve(tables: Tables, summary: Summary) -> Chart:
    """The objective against the tolerance or the number of strata, whichever has more values."""
    table = tables["tradeoff"].drop_nulls("objective_value").with_columns(pl.col("tolerance") * 100)
    titles = {"n_strata": "Number of strata", "tolerance": "Tolerance (%)"}
    across, lines = sorted(titles, key=lambda name: -table[name].n_unique())
    table = table.select(across, "objective_value", line=pl.col(lines).round(4).cast(pl.String).str.strip_suffix(".0"))
    names = table["line"].unique(maintain_order=True).to_list()
    colours = COLOURS * (1 + len(names) // len(COLOURS))
    key = {"color": keyed("line", names, colours, titles[lines])["color"]} if len(names) > 1 else {}
    x = amount(across, titles[across], axis=whole_axis(table[across]) if across == "n_strata" else {})
    y = amount("objective_value", OBJECTIVES[summary["objective"]])
    marks = layer(table, "line", {"color": BLUE, "point": {"color": BLUE}}, x=x, y=y, **key)
    return chart("The trade-off", "Lower is more homogeneous.", width=WIDTH, height=240, **marks)


def tradeoff_sections(tables: Tables, summary: Summary, overview: pl.DataFrame) -> Iterator[Section]:
    """The curve, its table, and why any case has no answer."""
    notes = tables["tradeoff"]["note"].drop_nulls().to_list()
    cases = Listing(percentages(overview, "tolerance", "largest_deviation", "gap"))
    yield Section("The objective in each case", [tradeoff_curve(tables, summary), cases, *notes])
    yield Section("What was minimised", objective_topics(summary))
