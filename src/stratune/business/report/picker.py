"""Every cell and total behind a search box."""

from collections.abc import Sequence

import polars as pl

from stratune.business.report.charts import BAND, DOTS, PARTS, parts_plot, series_plot
from stratune.business.report.series import SeriesIndex, decimals
from stratune.charts.chart import Chart, chart
from stratune.charts.finding import Picker
from stratune.charts.page import Section

MOST_FIGURES = 480_000
LEAST_PERIODS = 3
HEADINGS = {
    "period": "period",
    "level": "level",
    "level_lower": "lower 95%",
    "level_upper": "upper 95%",
    "level_se": "standard error",
    "change": "change",
    "change_lower": "lower 95%",
    "change_upper": "upper 95%",
    "change_se": "standard error",
    "year_percent": "% on a year before",
    "response_percent": "response %",
    "flags": "notes",
}
PERCENTAGES = ["year_percent", "response_percent"]


def picker_section(index: SeriesIndex, rows: pl.DataFrame, rules: Sequence[str], notes: Sequence[str]) -> Section:
    """`rows` are numbered, and have some of the `HEADINGS` and `PARTS`, and whether each is `withheld`."""
    summary = index.summary
    figures = [name for name in (*HEADINGS, *PARTS) if name in rows and rows[name].dtype.is_numeric()]
    rows = rows.with_columns(pl.col("period").cast(pl.Enum(summary["periods"])).to_physical())
    rows, first, count = _within_limit(rows, MOST_FIGURES // (len(figures) + 2))
    cuts = [f"To keep the page small, the series start in {summary['periods'][first]}."] * (first > 0)
    if count < index.entries.height:
        cuts.append(f"Only the first {count:,} of the {index.entries.height:,} totals and cells are here.")
    periods = summary["periods"][first:]
    picker = Picker(
        index.entries.head(count),
        summary["variables"],
        summary["periods"],
        _rounded(index, rows.select("entry", "variable", "period", "withheld", "flags", *figures), figures),
        _charts(figures, periods),
        [HEADINGS, {"period": "period", "change": "change"} | PARTS],
        PERCENTAGES,
        " ".join(rules),
    )
    notes = [*notes, *cuts, *["The tables have them all."] * bool(cuts)]
    return Section("Cells and totals", [" ".join(notes), picker] if notes else [picker])


def _within_limit(rows: pl.DataFrame, most: int) -> tuple[pl.DataFrame, int, int]:
    """The latest periods that fit and, if even a few do not, the first entries; with the first period and the count."""
    sizes = rows.group_by("period").len().sort("period", descending=True)
    first = sizes["period"].head(max(LEAST_PERIODS, int((sizes["len"].cum_sum() <= most).sum())))[-1]
    rows = rows.filter(pl.col("period") >= first).sort("entry", "variable", "period")
    count = rows["entry"][most] if rows.height > most else rows["entry"][-1] + 1
    return rows.filter(pl.col("entry") < count), first if first > sizes["period"][-1] else 0, count


def _rounded(index: SeriesIndex, rows: pl.DataFrame, figures: list[str]) -> pl.DataFrame:
    """Each series to its own decimals."""
    keys = ["entry", "variable"]
    series = rows.group_by(keys).agg("level")
    places = [
        decimals(index.summary, variable, levels) for variable, levels in series.select("variable", "level").iter_rows()
    ]
    rows = rows.join(series.select(keys).with_columns(decimals=pl.Series(places)), keys, maintain_order="left")
    scale = pl.lit(10.0) ** pl.col("decimals")
    amounts = [name for name in figures if name not in PERCENTAGES]
    return rows.with_columns(
        *((pl.col(name) * scale).round() / scale for name in amounts),
        *(pl.col(name).round(2) for name in figures if name in PERCENTAGES),
    )


def _charts(figures: list[str], periods: Sequence[str]) -> list[Chart]:
    """`needs` names the field without which a chart is left out."""
    band = BAND if "level_lower" in figures else ""
    charts = [
        chart(figure.capitalize(), band, usermeta={"needs": figure}, **series_plot(figure, None, periods))
        for figure in ("level", "change")
    ]
    return [*charts, chart("Parts of the change", DOTS, usermeta={"needs": "observed"}, **parts_plot(None, periods))]
