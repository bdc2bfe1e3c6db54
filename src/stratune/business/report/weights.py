"""Charts of a group's weights against its residuals."""

import numpy as np
import polars as pl

from stratune.business.disclosure.public import rounded_curve
from stratune.business.layout import cell_name
from stratune.business.outputs.rows import of_variable
from stratune.business.report.series import chosen
from stratune.charts.chart import BLUE, GREY, INK, RED, Chart, Spec, amount, chart, keyed, layer
from stratune.charts.page import Gallery, Section, Summary, Tables
from stratune.core.errors import InputError, suggestion

MOST_POINTS = 1500
MOST_CHARTS = 6


def weight_chart(
    tables: Tables, summary: Summary, group: tuple[object, ...], period: str, *, show_units: bool
) -> Chart:
    """Weight against residual in one fit-by group, from the tables of one variable. Without units, the curve alone."""
    if "fits" not in tables or tables["weights"].is_empty():
        raise InputError("This result has no fitted weights to draw: only the smoothing methods of estimate do.")
    linked = tables["weights"]["period"].unique(maintain_order=True).to_list()
    if period not in linked:
        raise InputError(f"There is no link for {period!r}. {suggestion(str(period), linked)}")
    rows = chosen(tables["weights"].filter(period=period), summary["group_columns"], group, "group")
    title, variable, unit = f"{cell_name(group)}, {period}", summary["variables"][0], summary["id_column"]
    if not show_units:
        return curve_chart(rounded_curve(_fitted(rows)), title, variable)
    return units_chart(rows, tables["review_units"].filter(period=period)[unit], title, variable)


def weights_section(tables: Tables, summary: Summary) -> list[Section]:
    """For the first findings of the review list, the fit to which the unit that they name belongs."""
    if not {"fits", "weights", "review"} <= tables.keys():
        return []
    groups, when = summary["group_columns"], [name for name in ("period", "variable") if name in tables["weights"]]
    named = tables["review"].select(summary["id_column"], *when).head(5 * MOST_CHARTS)
    fits = named.join(tables["weights"], named.columns, maintain_order="left").select(*groups, *when)
    fits = fits.unique(maintain_order=True).join(tables["fits"], fits.columns, "semi", maintain_order="left")
    charts = []
    for fit in fits.head(MOST_CHARTS).iter_rows(named=True):
        variable, group = fit.get("variable", summary["variables"][0]), tuple(fit[name] for name in groups)
        own = {name: of_variable(tables[name], variable) for name in ("weights", "fits", "review_units")}
        charts.append(weight_chart(own, {**summary, "variables": [variable]}, group, fit["period"], show_units=True))
    note = "Each unit's design weight and the fitted curve. A line leads an influential unit to its weight in the link."
    return [Section("Weights behind the first findings", [note, Gallery(charts)])] if charts else []


def curve_chart(curve: pl.DataFrame, title: str, value: str) -> Chart:
    """The fitted curve alone."""
    x, y = _weight_axes(curve["residual"], "smoothed_weight", value)
    return chart(title, "", width=330, height=180, **layer(curve, "line", {"color": RED}, x=x, y=y))


def units_chart(rows: pl.DataFrame, named: pl.Series, title: str, value: str) -> Chart:
    """Every unit's weight against its residual, with the fitted curve and the influential units."""
    influential, drawn = _units_to_draw(rows, named)
    x, y = _weight_axes(rows["residual"], "design_weight", value)
    kinds = ["design weight", "fitted", "link weight"]
    key = keyed("kind", kinds, [GREY, RED, BLUE])["color"]
    points, curve, used = (
        table.with_columns(kind=pl.lit(kind)) for table, kind in zip((drawn, drawn, influential), kinds, strict=True)
    )
    curve = _fitted(curve)
    link = amount("link_weight", "Weight", zero=True)
    layers = [
        layer(points.drop("unit"), "circle", {"size": 16, "opacity": 0.7}, x=x, y=y, color=key),
        layer(curve.drop("unit"), "line", x=x, y=amount("smoothed_weight", "Weight", zero=True), color=key),
        layer(used, "rule", {"color": BLUE}, x=x, y=y, y2={"field": "link_weight"}),
        layer(used, "point", {"shape": "triangle-down", "filled": True, "opacity": 1}, x=x, y=link, color=key),
        layer(used.head(1), "text", {"dy": -9, "fontSize": 11, "color": INK}, x=x, y=y, text={"field": "unit"}),
    ]
    return chart(title, "", width=330, height=180, layer=layers)


def _fitted(rows: pl.DataFrame) -> pl.DataFrame:
    """A wild unit is left out of the fit, and keeps its design weight in place of a fitted one."""
    fitted = rows.filter(pl.col("smoothed_weight") != pl.col("design_weight"))
    return fitted if fitted.height > 1 else rows


def _units_to_draw(rows: pl.DataFrame, named: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The influential units, which are those named for review and the three weightiest; and those with a sample."""
    unit, size = pl.col(named.name), (pl.col("design_weight") * pl.col("residual")).abs()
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
