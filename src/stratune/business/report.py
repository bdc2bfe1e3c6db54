"""Charts and report sections of estimates."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from stratune.business.disclosure.public import PublicView, rounded_curve
from stratune.business.layout import cell_name
from stratune.business.outputs.rows import of_variable
from stratune.charts.chart import BLUE, GREY, INK, RED, Chart, Spec, amount, category, chart, keyed, layer
from stratune.charts.finding import Picker, link
from stratune.charts.page import Gallery, Listing, Section
from stratune.core.errors import InputError, listing, suggestion
from stratune.core.intervals import Z_95

MOST_REVIEWED = 30
MOST_POINTS = 1500
MOST_WEIGHT_CHARTS = 6
REASONS = {
    "one_unit": "one unit drives the change",
    "trimmed_unit": "one unit was trimmed hard",
    "smoothers_disagree": "smoothers disagree",
    "dropped_to_zero": "reports fell to zero",
    "nonresponse": "reports are missing",
    "level_below_reports": "the level is far below the reports",
    "fallback_group_link": "took its group's link",
    "fallback_wider_link": "took a wider link",
    "fallback_small_group": "group too small to model",
    "nonpositive_weight": "a fitted weight is not positive",
    "inaccurate_fit": "the fit may be inaccurate",
    "level_fell_to_zero": "the level fell to zero",
}
WEIGHTS_NOTE = (
    "Each unit's design weight and the fitted curve. A line leads an influential unit to its weight in the link."
)


def sections(view: PublicView, summary: Mapping[str, Any]) -> Iterator[Section]:
    """The body of the report."""
    view = view._replace(
        tables={name: of_variable(rows, summary["variables"][0]) for name, rows in view.tables.items()}
    )
    shown = view.tables["estimates"]
    shown = shown if "flags" in shown else shown.with_columns(flags=pl.lit(""))
    if "review" in view.tables:
        yield review_section(view.tables["review"], shown, summary, view.entries)
    if view.total is not None:
        yield Section(
            "The total",
            [series_chart(view.total, "All cells", summary["columns"]["value"]), Listing(last_year(view.total))],
        )
    yield cells_section(shown, summary, view.withheld.height)
    if (revisions := view.tables.get("revisions")) is not None:
        yield Section("The largest revisions", [Listing(revisions.head(15))] if revisions.height else ["None."])
    if {"fits", "weights"} <= view.tables.keys() and (charts := _flagged_weight_charts(view.tables, summary)):
        yield Section("Weights in flagged periods", [WEIGHTS_NOTE, Gallery(charts)])


def _flagged_weight_charts(tables: Mapping[str, pl.DataFrame], summary: Mapping[str, Any]) -> list[Chart]:
    """For the worst findings, the fit to which the first unit that they name belongs."""
    weights, keys = tables["weights"], [*summary["group_columns"], "period"]
    first_named = pl.col("units").str.split("; ").list.first().alias(weights.columns[0])
    worst = tables["review"].head(MOST_REVIEWED).select(first_named, "period")
    fits = worst.join(weights, worst.columns, maintain_order="left").select(keys).unique(maintain_order=True)
    drawn = fits.join(tables["fits"], keys, "semi", maintain_order="left").head(MOST_WEIGHT_CHARTS)
    return [weight_chart(tables, summary, tuple(group), period, show_units=True) for *group, period in drawn.rows()]


def last_year(series: pl.DataFrame) -> pl.DataFrame:
    """The latest figures of one series."""
    return series.tail(13).select(
        name for name in ("period", "level", "change", "level_se", "change_se") if name in series
    )


def series_chart(rows: pl.DataFrame, name: str, value: str) -> Chart:
    """Level and change, side by side."""
    periods = rows["period"].to_list()
    axis = {"labelAngle": 0, "values": periods[:: max(1, math.ceil((len(periods) - 1) / 4))]}
    x = category("period", "Period", axis=axis, scale={"type": "point", "domain": periods})

    def panel(figure: str) -> Spec:
        margin = Z_95 * pl.col(f"{figure}_se").fill_null(0) if f"{figure}_se" in rows else 0
        y, title = pl.col(figure), f"{figure.capitalize()} ({value})"
        table = rows.select("period", y=y, low=y - margin, high=y + margin).drop_nulls()
        band = layer(table, "area", {"color": BLUE, "opacity": 0.18}, x=x, y=amount("low", title), y2={"field": "high"})
        line = layer(table, "line", {"color": BLUE, "point": {"color": BLUE, "size": 20}}, x=x, y=amount("y", title))
        return {"width": 330, "height": 190, "layer": [band, line]}

    subtitle = "The band is a 95% interval." if "level_se" in rows else ""
    return chart(name, subtitle, hconcat=[panel("level"), panel("change")])


def curve_chart(curve: pl.DataFrame, title: str, value: str) -> Chart:
    """The fitted curve alone."""
    x, y = _weight_axes(curve["residual"], "smoothed_weight", value)
    return chart(title, "", width=340, height=180, **layer(curve, "line", {"color": RED}, x=x, y=y))


def units_chart(rows: pl.DataFrame, named: pl.Series, title: str, value: str) -> Chart:
    """Every unit's weight against its residual, with the fitted curve and the influential units."""
    influential, drawn = _units_to_draw(rows, named)
    x, y = _weight_axes(rows["residual"], "design_weight", value)
    kinds = ["design weight", "fitted", "link weight"]
    key = keyed("kind", kinds, [GREY, RED, BLUE])["color"]
    points, curve, used = (
        table.with_columns(kind=pl.lit(kind)) for table, kind in zip((drawn, drawn, influential), kinds, strict=True)
    )
    link = amount("link_weight", "Weight", zero=True)
    layers = [
        layer(points.drop("unit"), "circle", {"size": 16, "opacity": 0.7}, x=x, y=y, color=key),
        layer(curve.drop("unit"), "line", x=x, y=amount("smoothed_weight", "Weight", zero=True), color=key),
        layer(used, "rule", {"color": BLUE}, x=x, y=y, y2={"field": "link_weight"}),
        layer(used, "point", {"shape": "triangle-down", "filled": True, "opacity": 1}, x=x, y=link, color=key),
        layer(used.head(1), "text", {"dy": -9, "fontSize": 10, "color": INK}, x=x, y=y, text={"field": "unit"}),
    ]
    return chart(title, "", width=340, height=180, layer=layers)


def _units_to_draw(rows: pl.DataFrame, named: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The influential units, which are those named for review and the three weightiest; and those with a sample."""
    unit, size = pl.col(rows.columns[0]), (pl.col("design_weight") * pl.col("residual")).abs()
    rank, is_named = size.rank("ordinal", descending=True), unit.is_in(named.implode())
    rows = rows.select(
        "residual", "design_weight", "smoothed_weight", "link_weight", unit=unit, rank=rank, named=is_named
    )
    influential = rows.filter(pl.col("named") | (pl.col("rank") <= 3)).sort("named", "rank", descending=[True, False])
    others = rows.sample(min(MOST_POINTS, rows.height), seed=0)
    return influential, pl.concat([influential, others]).unique("unit", maintain_order=True)


def _weight_axes(residuals: pl.Series, weight: str, value: str) -> tuple[Spec, Spec]:
    """Residuals have heavy tails, so their scale is logarithmic away from zero."""
    top = int(np.floor(np.log10(np.abs(residuals.to_numpy()).max(initial=1e-9))))
    powers = 10.0 ** np.arange(top - (1 if top == 1 else 2), top + 1)
    scale = {"type": "symlog", "constant": powers[0] / 2, "padding": 14}
    pattern = "~s" if top > 0 else "~g"
    axis = {"values": [*-powers[::-1], 0, *powers], "labelExpr": f"format(datum.value, '{pattern}')"}
    x = amount("residual", f"Residual ({value}, compressed scale)", scale=scale, axis=axis)
    return x, amount(weight, "Weight", zero=True)


def review_section(review: pl.DataFrame, shown: pl.DataFrame, summary: Mapping[str, Any], entries: int) -> Section:
    """The worst findings. Without units, an effect is a rough share of the level, since it can be one unit's change."""
    columns = summary["cell_columns"]
    if review.is_empty():
        return Section(
            "For review",
            ["Only withheld cells have entries: see the review table." if entries else "Nothing stands out."],
        )
    place = "change"  # one of our own names, which no cell column can have
    cells = shown.select(columns).unique(maintain_order=True).with_row_index(place)
    levels = shown.select(*columns, "period", level=pl.col("level") - pl.col("change"))
    rows = (
        review.head(MOST_REVIEWED)
        .join(cells, columns, maintain_order="left")
        .join(levels, [*columns, "period"], maintain_order="left")
    )
    share = pl.when(pl.col("level") > 0).then(pl.col("effect") * 100 / pl.col("level"))
    if summary["settings"]["show_units"]:
        details = [pl.col("effect"), share.round(1).alias("% of level"), pl.col("units")]
    else:
        details = [share.round_sig_figs(1).round().alias("effect, about % of level")]
    table = rows.select(*columns, "period", pl.col("reason").replace(REASONS), *details)
    text = f"The {rows.height:,} largest of {entries:,} entries, worst first. Click a row to see its cell."
    return Section("For review", [text, Listing(table, links=[link(cell) for cell in rows[place]])])


def cells_section(shown: pl.DataFrame, summary: Mapping[str, Any], withheld: int) -> Section:
    """Every cell that may be shown, behind a search box."""
    columns, periods = summary["cell_columns"], summary["periods"]
    note = [f"Cells withheld under the disclosure rules: {withheld:,}. --show-units adds them."] if withheld else []
    if shown.is_empty():
        return Section("Cells", note)
    figures = [name for name in ("level", "change", "level_se", "change_se") if name in shown]
    cells = shown.select(columns).unique(maintain_order=True)
    rows = shown.select(
        pl.col(figures).round(2),
        entry=pl.struct(columns).rle_id(),
        variable=0,
        period=pl.col("period").cast(pl.Enum(periods)).to_physical(),
        decimals=0,
        withheld=False,
    )
    entries = pl.DataFrame({"label": [cell_name(codes) for codes in cells.iter_rows()], "aliases": ""})
    headings = {name: name.replace("_se", ", standard error") for name in ("period", *figures)}
    picker = Picker(entries, [summary["columns"]["value"]], periods, rows, [], headings, [], "")
    return Section("Cells", [*note, picker])


def cell_chart(tables: Mapping[str, pl.DataFrame], summary: Mapping[str, Any], cell: tuple[object, ...]) -> Chart:
    """The series of the cell with these codes or, with none, of the overall total."""
    whole = tables["totals"].filter(total="all")
    rows = _chosen(tables["estimates"], summary["cell_columns"], cell, "cell") if cell else whole
    return series_chart(rows, cell_name(cell) or "All cells", summary["columns"]["value"])


def weight_chart(
    tables: Mapping[str, pl.DataFrame],
    summary: Mapping[str, Any],
    group: tuple[object, ...],
    period: str,
    *,
    show_units: bool,
) -> Chart:
    """Weight against residual in one fit-by group."""
    if "fits" not in tables:
        raise InputError("This result has no fitted weights to draw: only the smoothing methods of estimate do.")
    if period not in summary["periods"][1:]:
        raise InputError(f"There is no link for {period!r}. {suggestion(str(period), summary['periods'][1:])}")
    weights = tables["weights"].filter(pl.col("period") == period)
    rows = _chosen(weights, summary["group_columns"], group, "group")
    title, value = f"{cell_name(group)}, {period}", summary["columns"]["value"]
    if not show_units:
        return curve_chart(rounded_curve(rows), title, value)
    named = tables["review"].filter(pl.col("period") == period)["units"].str.split("; ").explode()
    return units_chart(rows, named, title, value)


def _chosen(table: pl.DataFrame, columns: list[str], codes: tuple[object, ...], kind: str) -> pl.DataFrame:
    if len(codes) != len(columns):
        raise InputError(f"A {kind} is named by {listing(columns)}, in that order, but {len(codes)} codes were given.")
    rows = table.filter(pl.col(name) == str(code) for name, code in zip(columns, codes, strict=True))
    if rows.is_empty():
        known = map(cell_name, table.select(columns).unique(maintain_order=True).rows())
        raise InputError(f"There is no {kind} {cell_name(codes)!r}. {suggestion(cell_name(codes), known)}")
    return rows
