"""Where a map puts each PSU: on its outline, at its coordinates, or on the two main components."""

import math
from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import polars as pl

from stratune.charts import atlas
from stratune.charts.shapes import Shapes, from_corners, joined, mainlands, regions
from stratune.core.labels import look_up

LATITUDE, LONGITUDE = ("latitude", "lat", "intptlat"), ("longitude", "lon", "long", "lng", "intptlong")
BOUNDS = ["left", "bottom", "right", "top"]
COMPACT = 0.6
"""Groups get borders if they leave less than this share of the variance of the PSUs' positions."""


class Places(NamedTuple):
    """`points` has a row for each PSU: psu, stratum (null if self-representing), selected, and x and y if known."""

    points: pl.DataFrame
    areas: Shapes | None = None
    """One for each row of `points`, which then also has the `BOUNDS` of its mainland, and its `region`."""
    land: Shapes | None = None
    borders: Shapes | None = None
    axes: tuple[str, str] | None = None
    stretch: float = 1.0
    """The length of a unit of x, in units of y."""
    members: Shapes | None = None
    """The outline of each row of the frame, or None."""

    @property
    def unplaced(self) -> int:
        """The rows of the frame that have no outline."""
        return 0 if self.members is None else sum(shape is None for shape in self.members)

    def parts(self, rows: pl.DataFrame) -> Self:
        """Some rows of the frame, joined by PSU. Each has its position as `member`, its PSU's as `entry`, a `kind`."""
        rows = rows.sort("entry", maintain_order=True)
        marked = rows.select("entry", "kind").unique("entry", keep="first", maintain_order=True)
        if self.members is None:
            return self._replace(points=marked.hstack(self.points[marked["entry"]].select("x", "y")))
        areas = joined(self.members[rows["member"].to_numpy()], rows["entry"].rle_id().to_numpy(), marked.height)
        return self._replace(points=marked.hstack(_located(areas)), areas=areas)

    def subset(self, rows: pl.Series) -> Self:
        """Some of the PSUs, by position, on the same land."""
        return self._replace(
            points=self.points[rows], areas=None if self.areas is None else self.areas[rows.to_numpy()]
        )


def locate(
    members: pl.DataFrame,
    psus: pl.DataFrame,
    described: pl.DataFrame,
    tables: Mapping[str, pl.DataFrame],
    by: list[str],
) -> Places:
    """`psus` has the columns psu, stratum and selected, and `members` has id and psu for each row of the frame.

    `described` has the PSUs' own columns, among which are those of `by` and maybe coordinates.
    """
    if "outlines" in tables:
        outlines, stretch = tables["outlines"], 1.0
        if (outlines["x"].abs() <= 360).all() and (outlines["y"].abs() <= 90).all():
            outlines, stretch = outlines.with_columns(_unbroken(outlines["x"])), _stretch(outlines["y"])
        return _on_outlines(members, psus, outlines, described.select(by), None)._replace(stretch=stretch)
    if (counties := atlas.as_counties(members["id"])) is not None:
        states = from_corners(atlas.us_states(projected=True))[1]
        return _on_outlines(members.with_columns(id=counties), psus, atlas.us_counties(), described.select(by), states)
    x, y = _coordinate(described, LONGITUDE, 360), _coordinate(described, LATITUDE, 90)
    if x is not None and y is not None:
        in_us = (x.is_between(-180, -66) & y.is_between(18, 72)).sum() >= 0.95 * len(x)
        land = from_corners(atlas.us_states(projected=False))[1] if in_us else None
        axes = ("Longitude (degrees east)", "Latitude (degrees north)")
        return Places(psus.with_columns(x=x, y=y), land=land, axes=axes, stretch=_stretch(y))
    components = tables["components"].select(psu="id", x="component_1", y="component_2")
    axes = ("First component (standard deviations)", "Second component (standard deviations)")
    return Places(psus.join(components, "psu", "left", maintain_order="left"), axes=axes)


def with_coordinates(psus: pl.DataFrame, rows: pl.DataFrame, owners: pl.Series) -> pl.DataFrame:
    """The PSUs, with the mean of any latitudes and longitudes of the rows that each one owns."""
    names = [name for name in rows.columns if name.strip().lower() in (*LATITUDE, *LONGITUDE)]
    degrees = rows.select(pl.selectors.by_name(names).cast(pl.Float64, strict=False), psu=owners)
    return psus.drop(names, strict=False).join(degrees.group_by("psu").mean(), "psu", "left", maintain_order="left")


def _on_outlines(
    members: pl.DataFrame, psus: pl.DataFrame, outlines: pl.DataFrame, groups: pl.DataFrame, states: Shapes | None
) -> Places:
    ids, shapes = from_corners(outlines)
    own = np.append(shapes, np.array([None]))[look_up(members.select("id"), ids.to_frame())]
    areas = joined(own, look_up(members.select("psu"), psus.select("psu")), psus.height)
    located = _located(areas)
    grouping = _regional(groups, located)
    borders = None if grouping is None else regions(areas, _codes(grouping).to_numpy())
    land = states if states is not None else borders
    if land is None:
        land = regions(areas, np.zeros(len(areas), dtype=np.int64))
    return Places(psus.hstack(located).with_columns(region=grouping), areas, land, borders, members=own)


def _located(areas: Shapes) -> pl.DataFrame:
    return pl.DataFrame(np.hstack(mainlands(areas)), ["x", "y", *BOUNDS], orient="row").fill_nan(None)


def _regional(groups: pl.DataFrame, located: pl.DataFrame) -> pl.Series | None:
    """The grouping column that is most like a set of regions, as states are and size classes are not."""

    def spread(column: pl.Series) -> float:
        squares = sum((pl.col(axis) - pl.col(axis).mean().over("group")) ** 2 for axis in "xy")
        return float(located.with_columns(group=column).select(squares).to_series().sum())

    best = min(groups, key=spread, default=None)
    return best if best is not None and spread(best) < COMPACT * spread(_codes(best) * 0) else None


def _codes(column: pl.Series) -> pl.Series:
    return column.rank("dense").fill_null(0).cast(pl.Int64)


def _unbroken(longitudes: pl.Series) -> pl.Series:
    """Longitudes that run on across 180 degrees, where that makes the map narrower."""
    eastward = longitudes % 360
    return eastward if np.ptp(eastward.to_numpy()) < np.ptp(longitudes.to_numpy()) - 90 else longitudes


def _stretch(latitudes: pl.Series) -> float:
    return max(0.2, math.cos(math.radians(latitudes.to_numpy().mean())))


def _coordinate(table: pl.DataFrame, names: tuple[str, ...], limit: float) -> pl.Series | None:
    for column in table:
        if column.name.strip().lower() in names:
            degrees = column.cast(pl.Float64, strict=False)
            if (degrees.abs() <= limit).all(ignore_nulls=False):
                return degrees
    return None
