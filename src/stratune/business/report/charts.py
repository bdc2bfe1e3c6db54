"""Charts of one series. `tables` hold one variable. The picker draws the same plots, from the rows that it is given."""

import json
import math
from collections.abc import Sequence

import polars as pl

from stratune.business.layout import cell_name
from stratune.business.report.series import WHOLE, chosen
from stratune.charts.chart import BLUE, COLOURS, GREY, INK, RED, WIDTH, Chart, Spec, amount, category, chart
from stratune.charts.page import Summary, Tables
from stratune.core.errors import InputError

PARTS = {
    "observed": "observed",
    "season": "season",
    "related_cells": "related cells",
    "own_sample": "own sample",
    "births": "births",
}
BAND = "The band is a 95% interval."
DOTS = "The dot is the change, which the parts add up to."


def cell_chart(tables: Tables, summary: Summary, cell: tuple[object, ...]) -> Chart:
    """The series of the cell or total with these codes or, with none, of the overall total."""
    table = tables["estimates" if cell and None not in cell else "totals"]
    return series_chart(*_named_rows(table, summary, cell))


def explanation_chart(tables: Tables, summary: Summary, cell: tuple[object, ...]) -> Chart:
    """What makes up each change of that series."""
    if "explanation" not in tables:
        raise InputError("This result does not explain its changes: that needs the frame's history, in frame=.")
    return parts_chart(*_named_rows(tables["explanation"], summary, cell))


def _named_rows(table: pl.DataFrame, summary: Summary, cell: tuple[object, ...]) -> tuple[pl.DataFrame, str, str]:
    columns, variable = summary["cell_columns"], summary["variables"][0]
    rows = chosen(table, columns, cell or (None,) * len(columns), "cell")
    return rows, cell_name(code for code in cell if code is not None) or WHOLE, variable


def series_chart(rows: pl.DataFrame, name: str, variable: str) -> Chart:
    """Level and change, side by side."""
    figures = [figure for figure in ("level", "change") if figure in rows and rows[figure].is_not_null().any()]
    periods = rows["period"].to_list()
    panels = [series_plot(figure, f"{figure.capitalize()} ({variable})", periods) for figure in figures]
    drawn = rows.select("period", pl.selectors.matches("^(level|change)(_lower|_upper)?$"))
    return chart(name, BAND if "level_lower" in rows else "", data={"values": drawn.to_dicts()}, hconcat=panels)


def parts_chart(rows: pl.DataFrame, name: str, variable: str) -> Chart:
    """Each change as a stack of its parts."""
    plot = parts_plot(f"Change ({variable})", rows["period"].to_list()) | {"width": WIDTH}
    data = {"values": rows.select("period", "change", *PARTS).to_dicts()}
    return chart(f"{name}: what makes up the change", DOTS, data=data, **plot)


def series_plot(figure: str, title: str | None, periods: Sequence[str]) -> Spec:
    """A line in its band, for rows with the figure and maybe its `_lower` and `_upper` bounds."""
    x, zero = _period_axis(periods, "point"), figure != "level"
    y, lower = (amount(field, title, zero=zero, axis={"tickCount": 6}) for field in (figure, f"{figure}_lower"))
    layers: list[Spec] = [
        {
            "mark": {"type": "area", "color": BLUE, "opacity": 0.18},
            "encoding": {"x": x, "y": lower, "y2": {"field": f"{figure}_upper"}},
        },
        *(
            [{"transform": [{"sample": 1}], "mark": {"type": "rule", "color": GREY}, "encoding": {"y": {"datum": 0}}}]
            * zero
        ),
        _marker(x),
        {"mark": {"type": "line", "color": BLUE, "point": {"color": BLUE, "size": 22}}, "encoding": {"x": x, "y": y}},
    ]
    return {"width": 310, "height": 190, "layer": layers}


def parts_plot(title: str | None, periods: Sequence[str]) -> Spec:
    """Stacked bars, for rows with the change and its parts."""
    x = _period_axis(periods, "band")
    folded = [
        {"fold": list(PARTS), "as": ["part", "amount"]},
        {"calculate": f"{json.dumps(PARTS)}[datum.part]", "as": "part"},
    ]
    colour = category(
        "part", scale={"domain": list(PARTS.values()), "range": COLOURS[: len(PARTS)]}, legend={"columns": 3}
    )
    layers = [
        _marker(x),
        {
            "transform": folded,
            "mark": "bar",
            "encoding": {"x": x, "y": amount("amount", title, zero=True), "color": colour},
        },
        {
            "mark": {"type": "circle", "color": INK, "opacity": 1, "stroke": "white"},
            "encoding": {"x": x, "y": amount("change", title, zero=True)},
        },
    ]
    return {"width": 310, "height": 190, "layer": layers}


def _marker(x: Spec) -> Spec:
    style = {"type": "rule", "color": RED, "strokeWidth": 2, "strokeDash": [4, 3]}
    return {"name": "marker", "transform": [{"filter": "datum.marked"}], "mark": style, "encoding": {"x": x}}


def _period_axis(periods: Sequence[str], scale: str) -> Spec:
    """A few periods are named, the latest among them."""
    named = periods[:: -max(1, math.ceil((len(periods) - 1) / 3))][::-1]
    axis = {"labelAngle": 0, "values": list(named), "labelOverlap": False}
    return category("period", axis=axis, scale={"type": scale, "domain": list(periods)})
