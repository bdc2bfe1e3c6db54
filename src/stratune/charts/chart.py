"""A chart, and the look that all charts share."""

import json
import re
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
NAME_LETTERS, TITLE_LETTERS, NOTE_LETTERS = 22, 44, 110
"""The longest line of a name on an axis, of an axis title, and of a subtitle."""

_THEME = {
    "font": "Liberation Sans, Arial, sans-serif",
    "aria": False,
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 13, "subtitleColor": "#555555", "offset": 10},
    "axis": {"labelFontSize": 11, "titleFontSize": 11, "titleFontWeight": "normal", "gridColor": "#eeeeee"},
    "axisX": {"labelSeparation": 8, "labelOverlap": True},
    "axisY": {"labelLimit": 0},
    "legend": {"orient": "top", "labelFontSize": 11, "titleFontWeight": "normal", "labelLimit": 0, "titleLimit": 0},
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
    return Chart({"title": {"text": title, "subtitle": lines(subtitle, NOTE_LETTERS)}, "config": _THEME, **spec})


def lines(text: str, letters: int) -> list[str]:
    """Text in short lines, broken after a space, a hyphen or an underscore where there is one. Nothing is left out."""
    return re.findall(rf"(?s).{{1,{letters}}}(?:$|[ _/-])|.{{{letters}}}", text)


def layer(table: pl.DataFrame, mark: str, style: Spec | None = None, **encoding: Spec) -> Spec:
    """One kind of mark for each row of a table."""
    return {"data": {"values": table.to_dicts()}, "mark": {"type": mark, **(style or {})}, "encoding": encoding}


def amount(field: str, title: str | None, *, zero: bool = False, **more: Any) -> Spec:
    """A numerical channel."""
    wrapped = title and lines(title, TITLE_LETTERS)
    return {"field": field, "type": "quantitative", "title": wrapped, "scale": {"zero": zero}, **more}


def whole_axis(values: pl.Series) -> Spec:
    """An axis for counts, whose ticks are whole numbers."""
    numbers = values.drop_nulls().unique().sort().to_list()
    few = len(numbers) <= 8 or numbers[-1] - numbers[0] <= 12
    return {"format": ",d"} | ({"values": numbers} if few else {"tickCount": 6})


def category(field: str, title: str | None = None, **more: Any) -> Spec:
    """A channel of names, in the order of the rows."""
    return {"field": field, "type": "nominal", "title": title, "sort": None, **more}


def named_rows(names: pl.Series, **axis: Any) -> tuple[Spec, Spec]:
    """The channel and the height for a row of marks beside each name. Long names take several lines."""
    known = names.unique(maintain_order=True).to_list()
    wrapped = [lines(name, NAME_LETTERS) or [""] for name in known]
    label = f"{json.dumps(wrapped)}[indexof({json.dumps(known)}, datum.value)]"
    offset = {"expr": f"-6.5 * (length({label}) - 1)"}
    channel = category(names.name, axis={"labelExpr": label, "labelOffset": offset, **axis})
    return channel, {"step": 11 + 13 * max(map(len, wrapped), default=1)}


def keyed(field: str, names: list[str], colours: list[str] = COLOURS, title: str | None = None) -> dict[str, Spec]:
    """Colour and shape together, so that the key also works in black and white."""
    return {
        channel: category(field, title, scale={"domain": names, "range": values[: len(names)]})
        for channel, values in (("color", colours), ("shape", SHAPES))
    }
