"""The part of the plane that a map shows, and the layers that are drawn in it."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from stratune.charts.chart import INK, Spec, amount, layer
from stratune.charts.places import BOUNDS, Places
from stratune.charts.shapes import Shapes, drawn

LABEL_BOX = (21, 13)
MARGIN = 1.07
WHOLE = (760, 700)
"""The room for a map of the whole frame, in pixels."""


class View(NamedTuple):
    """A rectangle of the plane, and its size on the page."""

    x: tuple[float, float]
    y: tuple[float, float]
    width: int
    height: int
    titles: tuple[str, str] | None

    @classmethod
    def around(cls, places: Places, shown: pl.DataFrame, room: tuple[int, int] = WHOLE) -> Self:
        """The largest view within the room that the given rows of the points fill. Remote islets may fall outside."""
        box = shown.select(BOUNDS if places.areas is not None else ["x", "y"]).drop_nulls().to_numpy().reshape(-1, 2)
        low, high = (box.min(axis=0), box.max(axis=0)) if len(box) else np.zeros((2, 2))
        stretch = np.array([places.stretch, 1])
        extent = MARGIN * (high - low) * stretch
        extent = np.maximum(extent, extent.max() / 3 or 1)
        across, up = (room[0] - 50, min(room[1], 480)) if places.axes else room
        scale = min(across / extent[0], up / extent[1])
        size = np.round(extent * scale)
        (left, bottom), (right, top) = ((low + high + side * size / scale / stretch) / 2 for side in (-1, 1))
        return cls((left, right), (bottom, top), int(size[0]), int(size[1]), places.axes)

    def shares(self) -> dict[str, pl.Expr]:
        """The columns x and y, from 0 at the top left corner to 1."""
        return {
            "x": (pl.col("x") - self.x[0]) / (self.x[1] - self.x[0]),
            "y": (self.y[1] - pl.col("y")) / (self.y[1] - self.y[0]),
        }

    @property
    def position(self) -> dict[str, Spec]:
        """Channels for the columns x and y."""
        return {
            name: amount(name, title, scale={"domain": list(domain), "nice": False, "zero": False})
            | {"axis": {"grid": False, "tickCount": 5} if title else None}
            for name, domain, title in zip("xy", (self.x, self.y), self.titles or (None, None), strict=True)
        }

    def areas(
        self,
        shapes: Shapes | None,
        most_corners: int,
        fills: Sequence[str] = (),
        *,
        apart: bool = False,
        **style: object,
    ) -> list[Spec]:
        """A layer in which the shapes of one fill share a mark or, if they are `apart`, each has its own, in order."""
        if shapes is None or not len(shapes):
            return []
        origin = np.array([self.x[0], self.y[1]])
        rings = drawn(shapes, origin, self._scale * [1, -1], (self.width, self.height), most_corners)
        marks: dict[tuple[int, str], list[object]] = {}
        for place, (own, fill) in enumerate(zip(rings, fills or [""] * len(rings), strict=True)):
            marks.setdefault((place * apart, fill), []).extend(own)
        features = [
            {"type": "Feature", "geometry": {"type": "MultiPolygon", "coordinates": [own] if own else []}, "fill": fill}
            for (_, fill), own in marks.items()
        ]
        return [
            {
                "data": {"values": features},
                "mark": {"type": "geoshape", "clip": True, **style},
                "encoding": {"fill": {"field": "fill", "scale": None}} if fills else {},
                "projection": {"type": "identity", "scale": {"expr": f"width / {self.width}"}, "translate": [0, 0]},
            }
        ]

    def dots(self, points: pl.DataFrame) -> list[Spec]:
        """Black dots. They are lines of no length, which keep their size when a page enlarges the map."""
        ends = {"x2": {"field": "x"}, "y2": {"field": "y"}}
        styles = [{"color": "white", "strokeWidth": 7}, {"color": INK, "strokeWidth": 5}]
        table = points.select("x", "y")
        return [layer(table, "rule", style | {"strokeCap": "round"}, **self.position, **ends) for style in styles]

    def labels(self, points: pl.DataFrame, column: str) -> list[Spec]:
        """Each value of a column, in the nearest spot to its selected or central PSU that nothing else has taken."""
        off_centre = sum((pl.col(axis) - pl.col(axis).median().over(column)) ** 2 for axis in "xy")
        ranked = points.sort("selected", off_centre, descending=[True, False], maintain_order=True)
        anchors = ranked.unique(column, keep="first").sort(column)
        letters = max((len(str(name)) for name in anchors[column]), default=0)
        pixels = np.array([max(LABEL_BOX[0], 5.5 * min(letters, 12)), LABEL_BOX[1]])
        box = pixels / self._scale
        grid = np.array([(across, up) for across in range(-4, 5) for up in range(-4, 5) if across or up]) * 0.7
        steps = grid[np.argsort(((grid * pixels) ** 2).sum(axis=1), kind="stable")] * box
        low, high = np.transpose([self.x, self.y])
        taken = [(x, y, 0.65) for x, y in points.filter("selected").select("x", "y").iter_rows()]
        spots = []
        for anchor in anchors.select("x", "y").to_numpy():
            others, tried = np.reshape(taken, (-1, 3)), anchor + steps
            clashes = (np.abs(tried[:, None] - others[:, :2]) < box * others[:, 2:]).all(axis=2).sum(axis=1)
            outside = ((tried < low + box / 2) | (tried > high - box / 2)).any(axis=1)
            spots.append(tried[(clashes + 9 * outside).argmin()])
            taken.append((spots[-1][0], spots[-1][1], 1.0))
        x, y = np.reshape(spots, (-1, 2)).T
        table = anchors.select(column, from_x="x", from_y="y").with_columns(x=x, y=y)
        ends = {"x2": {"field": "from_x"}, "y2": {"field": "from_y"}}
        text, number = {"fontSize": 11, "fontWeight": "bold", "color": INK}, {"text": {"field": column}}
        halo = text | {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round"}
        return [
            layer(table, "rule", {"color": INK, "strokeWidth": 0.6}, **self.position, **ends) | {"name": "label_line"},
            layer(table, "text", halo, **self.position, **number) | {"name": "label_halo"},
            layer(table, "text", text, **self.position, **number) | {"name": "label_text"},
        ]

    @property
    def _scale(self) -> np.ndarray:
        return np.array([self.width / (self.x[1] - self.x[0]), self.height / (self.y[1] - self.y[0])])
