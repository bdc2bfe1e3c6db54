"""The page of `tradeoff`."""

from collections.abc import Iterator

import polars as pl

from stratune.charts.chart import BLUE, COLOURS, INK, WIDTH, Chart, Spec, amount, chart, keyed, layer, whole_axis
from stratune.charts.page import Listing, Part, Section, Summary, Tables, percentages
from stratune.strata.report.annex import objective_topics
from stratune.strata.report.charts import OBJECTIVES

TITLES = {"n_strata": "Number of strata", "tolerance": "Tolerance (%)", "keep_strata": "Hold on the earlier strata"}
HEADINGS = {"n_strata": "strata", "expected_overlap": "PSUs kept on average", "variance_ratio": "relative variance"}
MOST_CVS = 8


def tradeoff_curve(tables: Tables, summary: Summary) -> Chart:
    """The PSUs kept against the variance, if holds on earlier strata are compared. Otherwise the objective."""
    table = _solved(tables)
    return _keeping_chart(table) if _compares_holds(table) else _objective_chart(table, summary)


def _solved(tables: Tables) -> pl.DataFrame:
    return tables["tradeoff"].drop_nulls("objective_value").with_columns(pl.col("tolerance") * 100)


def _compares_holds(table: pl.DataFrame) -> bool:
    return "keep_strata" in table and table["keep_strata"].n_unique() > 1


def _lines(table: pl.DataFrame, across: str) -> tuple[pl.DataFrame, dict[str, Spec]]:
    """The table with a `line` for each value of the other settings that vary, and the channel that colours them."""
    others = [name for name in TITLES if name in table and name != across and table[name].n_unique() > 1]
    if not others:
        return table, {}
    values = [pl.col(name).round(4).cast(pl.String).str.strip_suffix(".0") for name in others]
    table = table.with_columns(line=pl.concat_str(values, separator=" / "))
    names = table["line"].unique(maintain_order=True).to_list()
    colours, title = COLOURS * (1 + len(names) // len(COLOURS)), " / ".join(TITLES[name] for name in others)
    return table, {"color": keyed("line", names, colours, title)["color"]}


def _objective_chart(table: pl.DataFrame, summary: Summary) -> Chart:
    """Against the tolerance or the number of strata, whichever has more values."""
    across = max(("n_strata", "tolerance"), key=lambda name: table[name].n_unique())
    table, key = _lines(table.select(pl.selectors.by_name(*TITLES, "objective_value", require_all=False)), across)
    x = amount(across, TITLES[across], axis=whole_axis(table[across]) if across == "n_strata" else {})
    y = amount("objective_value", OBJECTIVES[summary["objective"]], axis={"format": ",.7~g"})
    layers = [layer(table, "line", {"color": BLUE, "point": {"color": BLUE}}, x=x, y=y, **key)]
    note = "Lower is more homogeneous."
    if across == "n_strata" and (knee := summary.get("knee")):
        layers.append(layer(pl.DataFrame({across: [knee]}), "rule", {"color": INK, "strokeDash": [5, 3]}, x=x))
        note += f" Beyond the dashed line, at {knee:,}, each further stratum pays less."
    return chart("The trade-off", note, width=WIDTH, height=240, layer=layers)


def _keeping_chart(table: pl.DataFrame) -> Chart:
    table, key = _lines(table.select(*TITLES, "expected_overlap", "variance_ratio"), "keep_strata")
    x = amount("expected_overlap", "PSUs kept, on average", scale={"zero": False, "padding": 16})
    y = amount("variance_ratio", "Variance, against the first case", scale={"zero": False, "padding": 16})
    layers = [
        layer(
            table, "line", {"color": BLUE, "point": {"color": BLUE}}, x=x, y=y, order={"field": "keep_strata"}, **key
        ),
        layer(table, "text", {"dy": -10, "fontSize": 11}, x=x, y=y, text={"field": "keep_strata"}),
    ]
    note = "Each point is marked with its keep_strata. Further right keeps more field teams, and lower is more precise."
    return chart("PSUs kept against the variance", note, width=WIDTH, height=240, layer=layers)


def tradeoff_sections(tables: Tables, summary: Summary, overview: pl.DataFrame) -> Iterator[Section]:
    """The curves, their table, and why any case has no answer."""
    table, solved = tables["tradeoff"], _solved(tables)
    headings = HEADINGS | {"objective_value": OBJECTIVES[summary["objective"]]}
    parts: list[Part] = [_keeping_chart(solved)] if _compares_holds(solved) else []
    if not parts or solved.select("n_strata", "tolerance").n_unique() > 1:
        parts.append(_objective_chart(solved, summary))
    parts.append(Listing(percentages(overview, "tolerance", "largest_deviation", "gap").rename(headings, strict=False)))
    if cvs := [name for name in table.columns if name.startswith("cv_")]:
        shown = table.select(*(name for name in TITLES if name in table), pl.selectors.by_name(cvs[:MOST_CVS]) * 100)
        caption = "Between-PSU CV of each total (%)" + (f": the first {MOST_CVS} variables" if cvs[MOST_CVS:] else "")
        headings |= {name: name.removeprefix("cv_") for name in cvs}
        parts.append(Listing(percentages(shown, "tolerance"), caption, headings=headings))
    yield Section("Each case", [*parts, *table["note"].drop_nulls()])
    yield Section("What was minimised", objective_topics(summary))
