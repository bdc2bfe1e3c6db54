"""The formatted workbook of a release."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.business.publication.tables import PERCENT_DECIMALS, SUPPRESSED
from stratune.core.labels import look_up
from stratune.io.presentation import Sheet, formatted_workbook

MARKS = {"preliminary": "p", "revised": "r", "final": "", SUPPRESSED: "x"}
KEY = "p: preliminary. r: revised. x: withheld for confidentiality."
NOTES = [
    "A preliminary figure can still change as late reports come in. A revised figure has changed since it was first "
    "published. An unmarked figure is final, and changes only with a new benchmark.",
    "Each figure is rounded by itself, so parts may not add up to their total. Changes come from unrounded figures.",
    "A change or an average is left empty if it rests on a withheld figure, or the series does not reach back so far.",
]


def workbook(tables: Mapping[str, pl.DataFrame], summary: Mapping[str, Any]) -> bytes:
    """A sheet for each kind of figure, with a row for each series and a column for each period."""
    return formatted_workbook(
        summary["heading"], list(_sheets(tables, summary)), KEY, [*summary["caveats"], *NOTES, *summary["rules"]]
    )


def _sheets(tables: Mapping[str, pl.DataFrame], summary: Mapping[str, Any]) -> Iterator[Sheet]:
    published, several = tables["published"], len(summary["variables"]) > 1
    labels = published.select(*["variable"] * several, *summary["cell_columns"]).unique(maintain_order=True)
    if several:
        labels = labels.sort(pl.col("variable").cast(pl.Enum(summary["variables"])), maintain_order=True)
    variables = labels["variable"] if several else summary["variables"] * labels.height
    subject = "" if several else f" of {summary['variables'][0]}"

    def sheet(name: str, caption: str, rows: pl.DataFrame, column: str) -> Sheet:
        figures, marks = {}, {}
        rows = pl.concat([rows, rows.clear(1)])
        for period in rows["period"].drop_nulls().unique().sort():
            own = rows.filter((pl.col("period") == period).fill_null(True))
            own = own[look_up(labels, own[labels.columns].head(-1))]
            figures[period], marks[period] = own[column], own["status"].replace(MARKS)
        order = [period for period in summary["periods"] if period in figures] or list(figures)
        decimals = [PERCENT_DECIMALS if "percent" in column else summary["decimals"][each] for each in variables]
        return Sheet(name, caption, labels, pl.DataFrame(figures)[order], pl.DataFrame(marks)[order], decimals)

    yield sheet("Levels", f"Levels{subject}.", published, "level")
    for end in (end for end in ("lower", "upper") if f"level_{end}" in published):
        caption = f"The {end} end of the 95% interval of each level{subject}."
        yield sheet(f"{end.capitalize()} bounds", caption, published, f"level_{end}")
    unit = {"number": "period"}.get(summary["calendar"], summary["calendar"])
    for rows in tables["changes"].sort("span", maintain_order=True).partition_by("span"):
        span = f"{rows['span'][0]} {unit}{'s' * (rows['span'][0] > 1)}"
        yield sheet(f"Change over {span}", f"Percent change{subject} over {span}.", rows, "percent_change")
    if "averages" in tables:
        yield sheet("Averages", f"Averages{subject} over whole quarters and years.", tables["averages"], "level")
