"""The top of a page of estimates: the latest figure with its interval, and the series."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from stratune.business.report.charts import series_chart
from stratune.business.report.series import WHOLE, SeriesIndex, decimals, figure, step
from stratune.charts.page import KeyFigure, KeyFigures, Listing, Part
from stratune.charts.wording import counted

MOST_ROWS = 25
MOST_CHARTED = 6
HEADINGS = dict.fromkeys(["level_interval", "change_interval"], "95% interval")


def latest_figures(index: SeriesIndex, rows: pl.DataFrame, changes: pl.DataFrame | None) -> list[Part]:
    """The overall total of the first variable in large type, its series, and a line for each other variable."""
    summary = index.summary
    variable, whole = summary["variables"][0], index.whole(rows)
    if whole.is_empty() or whole["level"][-1] is None:
        return ["The overall total is withheld under the disclosure rules. The cells that may be shown follow."]
    latest, places = whole.row(-1, named=True), decimals(summary, 0, whole["level"])
    figures = [_key_figure(f"{variable}, {latest['period']}", latest, "level", places)]
    figures.append(_key_figure(f"Change on the {step(summary)} before", latest, "change", places))
    if changes is not None:
        for row in index.whole(changes).filter(period=latest["period"]).sort("span").iter_rows(named=True):
            span = counted(row["span"], step(summary))
            figures.append(_key_figure(f"Over {span}", row, "percent_change", 2))
    parts: list[Part] = [KeyFigures([one for one in figures if one.value]), series_chart(whole, WHOLE, variable)]
    if summary["variables"][1:]:
        parts.append(latest_listing(index, rows, pl.col("entry") == 0, "All variables"))
    return parts


def other_series(index: SeriesIndex, rows: pl.DataFrame) -> list[Part]:
    """The overall totals of the other variables."""
    others = [(index.whole(rows, place), name) for place, name in enumerate(index.summary["variables"])][1:MOST_CHARTED]
    return [
        series_chart(whole, f"{WHOLE}: {name}", name) for whole, name in others if whole["level"].is_not_null().any()
    ]


def _key_figure(label: str, row: Mapping[str, Any], name: str, places: int) -> KeyFigure:
    value, interval = figure(row, name, places)
    return KeyFigure(label, value, interval and f"95% interval: {interval}")


def main_totals(index: SeriesIndex, rows: pl.DataFrame) -> list[Part]:
    """The latest figures of the first variable, for each kind of total that is short enough to list."""
    kinds = index.entries.with_row_index("entry").filter(pl.col("by") != "").group_by("by", maintain_order=True)
    return [
        latest_listing(index, rows, pl.col("entry").is_in(entries) & (pl.col("variable") == 0), f"By {by}")
        for by, entries in kinds.agg("entry").iter_rows()
        if 1 < len(entries) <= MOST_ROWS
    ]


def latest_listing(index: SeriesIndex, rows: pl.DataFrame, wanted: pl.Expr, caption: str) -> Listing:
    """A line for each of the wanted series, which leads to it."""
    summary = index.summary
    latest = rows.filter(wanted, period=summary["periods"][-1]).sort("entry", "variable").to_dicts()
    one_variable = len({row["variable"] for row in latest}) == 1
    shared = decimals(summary, 0, pl.Series([row["level"] for row in latest], dtype=pl.Float64))
    lines = []
    for row in latest:
        places = shared if one_variable else decimals(summary, row["variable"], pl.Series([row["level"]]))
        name = index.entries["label"][row["entry"]] if one_variable else summary["variables"][row["variable"]]
        absent = ("withheld" if row["withheld"] else "no estimate", "")
        level = absent if row["level"] is None else figure(row, "level", places)
        lines.append([name.removesuffix(" (total)"), *level, *figure(row, "change", places)])
    names = ["series", "level", "level_interval", "change", "change_interval"]
    table = pl.DataFrame(lines, dict.fromkeys(names, pl.String), orient="row")
    table = table.select(column for column in table if (column != "").any())
    title = f"{caption}, {summary['periods'][-1]}" + (f" ({summary['variables'][0]})" if one_variable else "")
    return Listing(table, title, links=[index.link(row) for row in latest], worded=names[1:], headings=HEADINGS)


def history(index: SeriesIndex, rows: pl.DataFrame, caption: str, count: int) -> list[Part]:
    """The latest rows of the overall total of the first variable, the newest first."""
    whole = index.whole(rows).drop_nulls("level").tail(count).reverse()
    places = decimals(index.summary, 0, whole["level"])
    columns = {"period": whole["period"].to_list()}
    change = "change" if "change" in whole else "percent_change"
    for name, heading in (("level", "level"), (change, "change")):
        worded = [figure(row, name, 2 if "percent" in name else places) for row in whole.iter_rows(named=True)]
        columns[heading] = [value for value, _ in worded]
        columns[f"{heading}_interval"] = [interval for _, interval in worded]
    if "response_percent" in whole:
        columns["response"] = ["" if rate is None else f"{rate:.1f}%" for rate in whole["response_percent"]]
    table = pl.DataFrame({name: texts for name, texts in columns.items() if any(texts)})
    return [
        Listing(table, f"{caption} ({index.summary['variables'][0]})", worded=table.columns[1:], headings=HEADINGS)
    ] * (whole.height > 0)
