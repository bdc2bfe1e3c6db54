"""The geometry of maps: arrays of polygons, joined and simplified by shapely."""

from typing import Any

import numpy as np
import numpy.typing as npt
import polars as pl

from stratune.core.arrays import Floats, Ints

Shapes = npt.NDArray[np.object_]

FINEST, COARSEST = 0.15, 2.0
"""How far, in pixels, a simplified outline may lie from the true one."""
BEYOND = 4
"""Shapes are cut off this many pixels outside the picture, where the cut's own line cannot be seen."""
LEAST_ISLAND = 0.5
"""In square pixels. A shape's largest part is drawn however small it is."""


def from_corners(outlines: pl.DataFrame) -> tuple[pl.Series, Shapes]:
    """The ids and their shapes. A ring inside another of the same id is a hole."""
    import shapely

    corners = outlines.filter(pl.len().over("ring") >= 3).sort("id", "ring", maintain_order=True)
    owners = corners.unique("ring", maintain_order=True)["id"]
    rings = shapely.linearrings(corners.select("x", "y").to_numpy(), indices=corners["ring"].rle_id().to_numpy())
    shapes = shapely.multipolygons(shapely.polygons(rings), indices=owners.rle_id().to_numpy())
    faulty = ~shapely.is_valid(shapes)
    shapes[faulty] = shapely.buffer(shapely.make_valid(shapes[faulty]), 0)
    return owners.unique(maintain_order=True), shapes


def joined(shapes: Shapes, owner: Ints, count: int) -> Shapes:
    """The union of the shapes of each of `count` owners. It is empty or None for one that has none."""
    import shapely

    order = np.argsort(owner, kind="stable")
    unions = np.empty(count, dtype=object)
    parts = np.split(shapes[order], np.cumsum(np.bincount(owner, minlength=count))[:-1])
    unions[:] = [own[0] if len(own) == 1 else shapely.union_all(own) for own in parts]
    return unions


def regions(shapes: Shapes, owner: Ints) -> Shapes:
    """Each owner's territory, without the cracks that lie between neighbours that were drawn separately."""
    import shapely

    left, bottom, right, top = shapely.total_bounds(shapes)
    crack = max(right - left, top - bottom) / 2000
    unions = shapely.simplify(joined(shapes, owner, owner.max() + 1), crack / 2, preserve_topology=False)
    return np.asarray(shapely.buffer(shapely.buffer(unions, crack, join_style="mitre"), -crack, join_style="mitre"))


def mainlands(shapes: Shapes) -> tuple[Floats, Floats]:
    """A point inside each shape's largest part, and that part's left, bottom, right and top. NaN if it is empty."""
    import shapely

    parts, owner = _polygons(shapes)
    largest = _largest(shapely.area(parts), owner)
    points, bounds = np.full((len(shapes), 2), np.nan), np.full((len(shapes), 4), np.nan)
    points[owner[largest]] = shapely.get_coordinates(shapely.point_on_surface(parts[largest]))
    bounds[owner[largest]] = shapely.bounds(parts[largest])
    return points, bounds


def drawn(shapes: Shapes, origin: Floats, scale: Floats, size: tuple[int, int], most_corners: int) -> list[Any]:
    """Each shape's rings in pixels, as far as they lie in a picture of this size, with few enough corners."""
    import shapely

    pixels = shapely.transform(shapes, lambda corners: (corners - origin) * scale)
    parts, owner = _polygons(shapely.clip_by_rect(pixels, -BEYOND, -BEYOND, size[0] + BEYOND, size[1] + BEYOND))
    areas = shapely.area(parts)
    kept = (areas >= LEAST_ISLAND) | np.isin(np.arange(len(parts)), _largest(areas, owner))
    rings, part = shapely.get_rings(shapely.orient_polygons(parts[kept]), return_index=True)
    # As lines, rings are simplified without the costly care that they stay valid polygons, which no picture needs.
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    rings, tolerance = shapely.linestrings(corners, indices=ring) if len(ring) else rings, FINEST
    while tolerance <= COARSEST:
        simpler = shapely.simplify(rings, tolerance, preserve_topology=False)
        rings, tolerance = np.where(shapely.get_num_coordinates(simpler) > 3, simpler, rings), 1.6 * tolerance
        if shapely.get_num_coordinates(rings).sum() <= most_corners:
            break
    corners = shapely.get_coordinates(rings).round(1)
    ends = np.cumsum(shapely.get_num_coordinates(rings))
    own: list[Any] = [[] for _ in shapes]
    for shape, line in zip(owner[kept][part], np.split(corners, ends), strict=False):
        own[shape].append(line.tolist())
    return own


def _polygons(shapes: Shapes) -> tuple[Shapes, Ints]:
    import shapely

    parts, owner = shapely.get_parts(shapes, return_index=True)
    solid = shapely.area(parts) > 0
    return parts[solid], owner[solid]


def _largest(areas: Floats, owner: Ints) -> Ints:
    order = np.argsort(-areas, kind="stable")
    return order[np.unique(owner[order], return_index=True)[1]]
