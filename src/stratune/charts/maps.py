"""Maps of strata and of samples. Seven colours can be told apart, so more strata are also shown seven at a time."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.charts.chart import COLOURS, GREY, INK, SHAPES, Chart, Spec, chart, keyed, layer
from stratune.charts.places import Places
from stratune.charts.shapes import Shapes, joined
from stratune.charts.view import View
from stratune.core.arrays import Floats, Ints

MOST_POINTS = 4000
MOST_LABELS = 110
MOST_CORNERS = 75_000
"""In the whole map, and again in all the close-ups together."""
MOST_AREAS = 8000
"""A map of more PSUs draws each colour as one area."""
LAND_CORNERS = 5000
CLOSE_UP = (380, 380)
LAND = "#ececec"
SIGNS = dict(zip(SHAPES, "●■▲◆▼✚▶", strict=True))


class MapPanel(NamedTuple):
    """Strata that lie near one another, and so get different colours."""

    group: str
    strata: list[int]


def panels(places: Places, strata: pl.DataFrame) -> list[MapPanel]:
    """Split each group's strata across their longer extent until every part has a colour for each."""
    placed = places.points.drop_nulls("x")
    centres = placed.group_by("stratum").agg(pl.median("x") * places.stretch, pl.median("y"))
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


def positions(places: Places) -> pl.DataFrame:
    """For each PSU, its x and y as shares of the whole map's frame, and the position of its `shape` there."""
    shares = {axis: share.round(4) for axis, share in View.around(places, places.points).shares().items()}
    own_shape = places.areas is not None and places.points.height <= MOST_AREAS
    return places.points.select(**shares, shape=pl.int_range(pl.len()) if own_shape else None)


def overview_map(places: Places, parts: Sequence[MapPanel]) -> Chart:
    """All the strata. Where colours repeat, each stratum's number stands at its selected or its central PSU."""
    placed = places.points.drop_nulls("x")
    notes = {
        "A black dot marks a selected PSU.": placed["selected"].any(),
        "Self-representing PSUs are grey.": placed["stratum"].has_nulls(),
        "Dark lines are the borders of the groups.": places.borders is not None,
        f"Rows with no outline: {places.unplaced:,}.": places.unplaced,
        f"A sample of {MOST_POINTS:,} PSUs is drawn.": places.areas is None and placed.height > MOST_POINTS,
        "Colours repeat among strata.": len(parts) > 1,
    }
    subtitle = " ".join(note for note, applies in notes.items() if applies)
    return _strata_map("The strata", subtitle, places, parts, View.around(places, placed), 1)


def panel_map(places: Places, part: MapPanel, among: int = 1) -> Chart:
    """A few strata, close up. The `among` close-ups of a page share the points and corners that one map may have."""
    shown = places.points.filter(pl.col("stratum").is_in(part.strata))
    title = part.group or f"Strata {', '.join(map(str, part.strata))}"
    most = MOST_POINTS // among
    note = f"A sample of {most:,} PSUs is drawn." if places.areas is None and shown.height > most else ""
    close = places.subset(places.points["stratum"].is_in(part.strata).fill_null(True).arg_true())
    return _strata_map(title, note, close, [part], View.around(places, shown, CLOSE_UP), among)


def sample_map(title: str, subtitle: str, places: Places, marked: Places, kinds: Mapping[str, str]) -> Chart:
    """The PSUs of `marked` on the frame's land, in the colour that `kinds` gives for each one's `kind`.

    `entry` is a PSU's row in the frame's own points, if it has one, by which a page names it under the pointer.
    """
    view, points = View.around(places, places.points), marked.points
    kinds = {kind: colour for kind, colour in kinds.items() if kind in points["kind"]}
    layers = _land(places, view)
    if marked.areas is not None:
        fills = points["kind"].replace_strict(kinds).to_list()
        layers += view.areas(marked.areas, MOST_CORNERS // 8, fills, opacity=0.55)
    elif places.land is None:
        others = (
            places.points.drop_nulls("x").select("x", "y").gather_every(1 + 4 * places.points.height // MOST_POINTS)
        )
        layers.append(layer(others, "circle", {"color": "#c0c0c0", "size": 12}, **view.position))
    layers += _borders(places, view)
    style = {"filled": True, "opacity": 1, "size": 62 if points.height < 300 else 26, "stroke": "white"}
    key = keyed("kind", list(kinds), list(kinds.values()))
    table = points.drop_nulls("x").select("kind", "x", "y").head(MOST_POINTS)
    layers.append(layer(table, "point", style | {"strokeWidth": 0.8}, **view.position, **key))
    signs = [[kind, colour, sign] for (kind, colour), sign in zip(kinds.items(), SIGNS.values(), strict=False)]
    return _map(title, subtitle, places, view, layers, signs, psus=points["entry"].drop_nulls().to_list())


def _strata_map(title: str, subtitle: str, places: Places, parts: Sequence[MapPanel], view: View, among: int) -> Chart:
    """A single panel has a key. Several share their colours, and are told apart by numbers."""
    single = len(parts) == 1
    colours = {stratum: COLOURS[place] for part in parts for place, stratum in enumerate(part.strata)}
    keys = {stratum: str(stratum if single else place) for part in parts for place, stratum in enumerate(part.strata)}
    names = sorted(set(keys.values()), key=int)
    legend = {"orient": "bottom", "titleOrient": "left", "columns": 0, "columnPadding": 6} if single else None
    channels = {name: channel | {"legend": legend} for name, channel in keyed("key", names, title="Stratum").items()}
    key = pl.col("stratum").replace_strict(keys, default=None, return_dtype=pl.String)
    points = places.points.with_columns(key=key).drop_nulls("x")
    in_strata = points.drop_nulls("key")

    layers = _land(places, view, among)
    if places.areas is None:
        certain = points.filter(pl.col("stratum").is_null()).select("x", "y")
        layers.append(layer(certain, "circle", {"color": GREY, "size": 70, "clip": True}, **view.position))
        layers.append(_points(in_strata, view, MOST_POINTS // among, view.position | channels))
    else:
        layers += _areas(places.areas, places.points["stratum"], colours, view, among) + _borders(places, view, among)
        for_legend = in_strata.select("key", "x", "y").head(1)
        layers.append(
            layer(for_legend, "square", {"size": 0, "opacity": 1}, **view.position, color=channels["color"])
            | {"name": "key"}
        )
    layers += view.dots(in_strata.filter("selected"))
    numbered = len(keys) <= MOST_LABELS and not (single and places.areas is None)
    signs = [[f"Stratum {stratum}" if stratum == min(keys) else stratum, colours[stratum], "■"] for stratum in keys]
    if numbered:
        layers += view.labels(in_strata, "stratum")
    elif not single and places.borders is not None and len(places.borders) <= MOST_LABELS // 2:
        layers += view.labels(points.with_columns(selected=False), "region")
    return _map(title, subtitle, places, view, layers, signs if single else [], labels=len(keys))


def _map(
    title: str, subtitle: str, places: Places, view: View, layers: list[Spec], key: Sequence[object], **meta: object
) -> Chart:
    """`usermeta` tells a page that the picture keeps its shape, and of outlines that their key is to be set as text."""
    usermeta = {"map": True, **meta, **({} if places.areas is None else {"key": key})}
    return chart(title, subtitle, width=view.width, height=view.height, layer=layers, usermeta=usermeta)


def _points(points: pl.DataFrame, view: View, most: int, encoding: dict[str, Spec]) -> Spec:
    """Marks that shrink as they crowd, and with the picture."""
    shown = points.sample(min(most, points.height), seed=0).select("key", pl.col("x", "y").round_sig_figs(6))
    size = f"clamp(width * height / {30 * shown.height}, 12, 90)"
    style = {"filled": True, "opacity": 1, "size": {"expr": size}, "stroke": INK}
    return layer(shown, "point", style | {"strokeWidth": {"expr": f"{size} / 150"}}, **encoding)


def _areas(areas: Shapes, strata: pl.Series, colours: Mapping[int, str], view: View, among: int) -> list[Spec]:
    """In a map by itself each PSU is a mark, which a page can point out, unless they are too many."""
    fills = strata.replace_strict(colours, default=GREY, return_dtype=pl.String)
    if len(areas) > MOST_AREAS:
        known = fills.unique().sort()
        areas, fills = joined(areas, known.search_sorted(fills).cast(pl.Int64).to_numpy(), len(known)), known
    # Where the strata are too many to number, pale colours let the borders and the selected PSUs stand out.
    style = {"opacity": 0.45} if len(colours) > MOST_LABELS else {"stroke": "white", "strokeWidth": 0.2}
    marks = view.areas(areas, MOST_CORNERS // among, fills.to_list(), apart=among == 1, **style)
    return [mark | {"name": "areas"} for mark in marks]


def _land(places: Places, view: View, among: int = 1) -> list[Spec]:
    return view.areas(places.land, _share(among), fill=LAND, stroke="#c0c0c0", strokeWidth=0.6)


def _borders(places: Places, view: View, among: int = 1) -> list[Spec]:
    """The groups' borders, over those of any states."""
    states = None if places.land is places.borders else places.land
    thin = view.areas(states, _share(among), fill=None, stroke="#555555", strokeWidth=0.35)
    return thin + view.areas(places.borders, _share(among), fill=None, stroke=INK, strokeWidth=1.2, strokeJoin="round")


def _share(among: int) -> int:
    return LAND_CORNERS // min(among, 8)
