"""The page of `publish`. All its tables are public."""

from collections.abc import Iterator

import polars as pl

from stratune.business.report.opening import history, latest_figures, main_totals, other_series
from stratune.business.report.picker import picker_section
from stratune.business.report.sections import KEYS
from stratune.business.report.series import WHOLE, SeriesIndex, year
from stratune.charts.page import Section, Summary, Tables, Topic

STATUS = (
    "A preliminary figure may change as late reports arrive. A revised one has changed since it first "
    "appeared, and may change again. A final one changes only with a new benchmark. A suppressed one is left "
    "out, to keep businesses' own figures confidential."
)


def published_sections(tables: Tables, summary: Summary) -> Iterator[Section]:
    """The latest figures, every series, and notes for the public."""
    index = SeriesIndex(tables["published"].select(summary["cell_columns"]), summary)
    status = pl.col("status").cast(pl.String)
    rows = index.numbered(tables["published"]).with_columns(withheld=status == "suppressed", flags=status)
    changes = index.numbered(tables["changes"])
    rows = rows.join(changes.filter(span=1).select(*KEYS, pl.selectors.starts_with("change")), KEYS, "left")
    yearly = changes.filter(span=year(summary)).select(*KEYS, year_percent="percent_change")
    rows = rows.join(yearly, KEYS, "left").sort("entry", "variable", pl.col("period").cast(pl.Enum(summary["periods"])))
    yield Section("Latest figures", latest_figures(index, rows, changes), "opening")
    yield picker_section(index, rows, summary["rules"], [])
    totals = [*history(index, rows, WHOLE, 13), *main_totals(index, rows), *other_series(index, rows)]
    if "averages" in tables:
        totals += history(index, index.numbered(tables["averages"]), "Averages of quarters and years, all cells", 10)
    if totals:
        yield Section("Main totals", totals)
    notes = [Topic("Status", STATUS), Topic("Confidentiality", " ".join(summary["rules"]))]
    notes.append(Topic("Rounding", "Each figure is rounded by itself, so parts may not add up to their total."))
    yield Section("Notes", notes)
