"""Maps of the strata. Seven colours can be told apart, so more strata are also shown seven at a time."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.charts.chart import COLOURS, GREY, INK, PALE, Chart, Spec, amount, chart, keyed, layer
from stratune.charts.places import Places
from stratune.core.arrays import Floats, Ints

MOST_POINTS = 4000
MOST_LABELS = 110
LABEL_BOX = (19, 12)
_SELECTED = {"color": INK, "opacity": 1, "size": 24, "stroke": "white", "strokeWidth": 0.8}
_IN_PIXELS = {"type": "identity", "scale": 1, "translate": [0, 0]}


class MapPanel(NamedTuple):
    """Strata that lie near one another, and so get different colours."""

    group: str
    strata: list[int]


class View(NamedTuple):
    """A rectangle of the plane, and its size on the page."""

    x: tuple[float, float]
    y: tuple[float, float]
    width: int
    height: int

    def pixels(self, table: pl.DataFrame) -> pl.DataFrame:
        """The table with x and y measured from the top left corner of the picture."""
        return table.with_columns(
            x=(pl.col("x") - self.x[0]) * (self.width / (self.x[1] - self.x[0])),
            y=(self.y[1] - pl.col("y")) * (self.height / (self.y[1] - self.y[0])),
        )

    def position(self, titles: tuple[str, str] | None) -> dict[str, Spec]:
        """Channels for marks whose x and y are not yet pixels."""
        return {
            name: amount(name, title, scale={"domain": list(domain), "nice": False, "zero": False})
            | {"axis": {"grid": False, "tickCount": 6} if title else None}
            for name, domain, title in zip("xy", (self.x, self.y), titles or (None, None), strict=True)
        }


def panels(places: Places, strata: pl.DataFrame) -> list[MapPanel]:
    """Split each group's strata across their longer extent until every part has a colour for each."""
    centres = places.points.group_by("stratum").agg(pl.median("x") * places.stretch, pl.median("y"))
    located = strata.select("stratum", "group").join(centres, "stratum", maintain_order="left")

    def split(numbers: Ints, spots: Floats) -> list[list[int]]:
        count = math.ceil(len(numbers) / len(COLOURS))
        if count == 1:
            return [sorted(numbers.tolist())]
        order = np.argsort(spots[:, np.ptp(spots, axis=0).argmax()], kind="stable")
        halves = np.split(order, [round(len(numbers) * (count // 2) / count)])
        return [some for half in halves for some in split(numbers[half], spots[half])]

    if located.height <= len(COLOURS) or located["group"].n_unique() > located.height / 3:
        located = located.with_columns(group=pl.lit(""))
    parts = located.partition_by("group")
    return [
        MapPanel(part["group"][0] if len(parts) > 1 else "", some)
        for part in parts
        for some in split(part["stratum"].to_numpy(), part.select("x", "y").to_numpy())
    ]


def overview_map(places: Places, parts: Sequence[MapPanel]) -> Chart:
    """All the strata. Where colours repeat, each stratum's number stands at its selected or its central PSU."""
    view = _view(places, places.points if places.areas is None else places.areas, 760, 520)
    notes = {
        "A black dot marks a selected PSU.": places.points["selected"].any(),
        "Self-representing PSUs are grey.": places.points["stratum"].has_nulls(),
        f"Rows with no outline: {places.unplaced:,}.": places.unplaced,
        f"A sample of {MOST_POINTS:,} PSUs is drawn.": places.areas is None and len(places.points) > MOST_POINTS,
        "Colours repeat among strata.": len(parts) > 1,
    }
    subtitle = " ".join(note for note, applies in notes.items() if applies)
    return _map("The strata", subtitle, places, parts, view, MOST_POINTS)


def panel_map(places: Places, part: MapPanel, most_points: int) -> Chart:
    """A few strata, close up."""
    shown = (places.points if places.areas is None else places.areas).filter(pl.col("stratum").is_in(part.strata))
    title = part.group or f"Strata {', '.join(map(str, part.strata))}"
    note = f"A sample of {most_points:,} PSUs is drawn." if places.areas is None and shown.height > most_points else ""
    return _map(title, note, places, [part], _view(places, shown, 370, 240, fill=True), most_points)


def _view(places: Places, shown: pl.DataFrame, width: int, height: int, *, fill: bool = False) -> View:
    low, high = (extreme(shown.select("x", "y").to_numpy(), axis=0) for extreme in (np.min, np.max))
    stretch = np.array([places.stretch, 1])
    extent = 1.08 * (high - low) * stretch
    extent = np.maximum(extent, extent.max() / 3 or 1)
    scale = min(width / extent[0], height / extent[1])
    size = np.array([width, height]) if fill else np.round(extent * scale)
    (left, bottom), (right, top) = ((low + high + side * size / scale / stretch) / 2 for side in (-1, 1))
    return View((left, right), (bottom, top), int(size[0]), int(size[1]))


def _map(title: str, subtitle: str, places: Places, parts: Sequence[MapPanel], view: View, most_points: int) -> Chart:
    """A single panel has a legend. Several share their colours, and are told apart by numbers."""
    single = len(parts) == 1
    keys = {stratum: str(stratum if single else place) for part in parts for place, stratum in enumerate(part.strata)}
    names = sorted(set(keys.values()), key=int)
    key = pl.col("stratum").replace_strict(keys, default=None, return_dtype=pl.String).alias("key")
    legend = {"orient": "bottom", "titleOrient": "left", "columnPadding": 6} if single else None
    channels = {name: channel | {"legend": legend} for name, channel in keyed("key", names, title="Stratum").items()}
    position, points = view.position(places.axes), places.points.with_columns(key)
    keyed_points = points.drop_nulls("key")

    if places.areas is None:
        layers = _shapes(view, places.backdrop, {"fill": "#f3f3f3", "stroke": "#c8c8c8", "strokeWidth": 0.6})
        certain = points.filter(pl.col("stratum").is_null()).select("x", "y")
        layers.append(layer(certain, "circle", {"color": GREY, "size": 70, "clip": True}, **position))
        layers.append(_points(keyed_points, view, most_points, position | channels))
    else:
        layers = _areas(places.areas.with_columns(key), places.backdrop, names, view)
        for_legend = keyed_points.select("key", "x", "y").head(1)
        layers.append(layer(for_legend, "square", {"size": 0, "opacity": 1}, **position, color=channels["color"]))
    layers.append(layer(keyed_points.filter("selected").select("x", "y"), "circle", _SELECTED, **position))
    if len(keys) <= MOST_LABELS and not (single and places.areas is None):
        layers += _labels(view.pixels(keyed_points))
    return chart(title, subtitle, width=view.width, height=view.height, layer=layers)


def _points(points: pl.DataFrame, view: View, most: int, encoding: dict[str, Spec]) -> Spec:
    """Marks that shrink as they crowd."""
    drawn = points.sample(min(most, points.height), seed=0).select("key", pl.col("x", "y").round_sig_figs(6))
    size = min(90, max(14, 0.02 * view.width * view.height / drawn.height))
    style = {"filled": True, "opacity": 1, "size": size, "stroke": INK, "strokeWidth": size / 150}
    return layer(drawn, "point", style, **encoding)


def _areas(areas: pl.DataFrame, backdrop: pl.DataFrame | None, keys: Sequence[str], view: View) -> list[Spec]:
    layers = _shapes(view, areas if backdrop is None else backdrop, {"fill": PALE})
    layers += _shapes(view, areas.filter(pl.col("stratum").is_null()), {"fill": GREY})
    for key, colour in zip(keys, COLOURS, strict=False):
        layers += _shapes(view, areas.filter(key=key), {"fill": colour, "stroke": "white", "strokeWidth": 0.2})
    return layers + _shapes(view, backdrop, {"fill": None, "stroke": "#555555", "strokeWidth": 0.5})


def _shapes(view: View, outlines: pl.DataFrame | None, style: Spec) -> list[Spec]:
    """The rings that can be seen, as one shape, with no more corners than there are pixels for."""
    if outlines is None:
        return []
    x, y = pl.col("x"), pl.col("y")
    rings = (
        view.pixels(outlines.select("ring", "x", "y"))
        .with_columns((x * 2).round() / 2, (y * 2).round() / 2)
        .filter((pl.col("ring").diff().fill_null(1) != 0) | (x.diff() != 0) | (y.diff() != 0))
        .group_by("ring", maintain_order=True)
        .agg(
            corners=pl.concat_list(x, y),
            seen=(x.max() > 0) & (x.min() < view.width) & (y.max() > 0) & (y.min() < view.height) & (pl.len() > 3),
        )
        .filter("seen")
    )
    if rings.is_empty():
        return []
    feature = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": rings["corners"].to_list()}}
    return [
        {"data": {"values": [feature]}, "mark": {"type": "geoshape", "clip": True, **style}, "projection": _IN_PIXELS}
    ]


def _labels(points: pl.DataFrame) -> list[Spec]:
    """Each stratum's number, in the nearest spot that no other number and no selected PSU has taken."""
    off_centre = sum((pl.col(axis) - pl.col(axis).median().over("stratum")) ** 2 for axis in "xy")
    anchors = (
        points.sort("selected", off_centre, descending=[True, False]).unique("stratum", keep="first").sort("stratum")
    )
    box = np.array(LABEL_BOX)
    steps = np.array([(across, down) for across in range(-4, 5) for down in range(-4, 5) if across or down]) * box * 0.7
    steps = steps[np.argsort((steps**2).sum(axis=1), kind="stable")]
    taken = [(x, y, 0.65) for x, y in points.filter("selected").select("x", "y").iter_rows()]
    spots = []
    for anchor in anchors.select("x", "y").to_numpy():
        others = np.reshape(taken, (-1, 3))
        clashes = (np.abs((anchor + steps)[:, None] - others[:, :2]) < box * others[:, 2:]).all(axis=2).sum(axis=1)
        spots.append(anchor + steps[clashes.argmin()])
        taken.append((spots[-1][0], spots[-1][1], 1.0))
    across, down = np.transpose(spots)
    table = anchors.select("stratum", "x", "y").with_columns(across=across, down=down)
    at = {
        name: {"field": field, "type": "quantitative", "scale": None}
        for name, field in (("x", "across"), ("y", "down"))
    }
    text = {"fontSize": 10, "fontWeight": "bold", "color": INK}
    return [
        layer(table, "rule", {"color": INK, "strokeWidth": 0.6}, **at, x2={"field": "x"}, y2={"field": "y"}),
        layer(
            table,
            "text",
            text | {"stroke": "white", "strokeWidth": 3, "strokeJoin": "round"},
            **at,
            text={"field": "stratum"},
        ),
        layer(table, "text", text, **at, text={"field": "stratum"}),
    ]
