"""A chart, and the look that all charts share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from stratune.core.errors import InputError

Spec = dict[str, Any]

COLOURS = ["#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#F0E442"]
"""Okabe and Ito's palette, which colour-blind readers can tell apart."""
SHAPES = ["circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-right"]
BLUE, ORANGE, RED = COLOURS[0], COLOURS[1], COLOURS[5]
INK, GREY, PALE = "#222222", "#8a8a8a", "#e4e4e4"
WIDTH = 620

_THEME = {
    "font": "Liberation Sans, Arial, sans-serif",
    "aria": False,
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 13, "subtitleColor": "#555555", "offset": 10, "limit": 760},
    "axis": {"labelFontSize": 11, "titleFontSize": 11, "titleFontWeight": "normal", "gridColor": "#eeeeee"},
    "axisX": {"labelSeparation": 8},
    "legend": {"orient": "top", "labelFontSize": 11, "titleFontWeight": "normal", "labelLimit": 260},
    "header": {"labelFontSize": 12},
}


@dataclass(frozen=True, repr=False, eq=False)
class Chart:
    """A picture that a notebook shows, without the network. `spec` is its Vega-Lite specification."""

    spec: Spec

    def svg(self) -> str:
        """The chart as SVG text."""
        import vl_convert

        return vl_convert.vegalite_to_svg(self.spec, allowed_base_urls=[])

    def save(self, path: str | Path) -> Path:
        """Write an .svg or .png file."""
        import vl_convert

        path = Path(path)
        if path.suffix.lower() not in (".svg", ".png"):
            raise InputError(f"A chart is saved as .svg or .png, not as {path.name!r}.")
        picture = self.svg()
        try:
            path.write_bytes(picture.encode() if path.suffix.lower() == ".svg" else vl_convert.svg_to_png(picture, 2))
        except OSError as error:
            raise InputError(f"Cannot write {path}: {error.strerror}.") from error
        return path

    def _repr_svg_(self) -> str:
        return self.svg()

    def __repr__(self) -> str:
        return f"<Chart: {self.spec['title']['text']}>"


def chart(title: str, subtitle: str, **spec: Any) -> Chart:
    """A titled chart in the common look."""
    return Chart({"title": {"text": title, "subtitle": subtitle}, "config": _THEME, **spec})


def layer(table: pl.DataFrame, mark: str, style: Spec | None = None, **encoding: Spec) -> Spec:
    """One kind of mark for each row of a table."""
    return {"data": {"values": table.to_dicts()}, "mark": {"type": mark, **(style or {})}, "encoding": encoding}


def amount(field: str, title: str | None, *, zero: bool = False, **more: Any) -> Spec:
    """A numerical channel."""
    return {"field": field, "type": "quantitative", "title": title, "scale": {"zero": zero}, **more}


def category(field: str, title: str | None = None, **more: Any) -> Spec:
    """A channel of names, in the order of the rows."""
    return {"field": field, "type": "nominal", "title": title, "sort": None, **more}


def keyed(field: str, names: list[str], colours: list[str] = COLOURS, title: str | None = None) -> dict[str, Spec]:
    """Colour and shape together, so that the key also works in black and white."""
    return {
        channel: category(field, title, scale={"domain": names, "range": values[: len(names)]})
        for channel, values in (("color", colours), ("shape", SHAPES))
    }
