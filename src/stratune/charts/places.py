"""Where a map puts each PSU: on its outline, at its coordinates, or on the two main components."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import polars as pl

from stratune.charts.outlines import as_counties, us_counties, us_states

LATITUDE, LONGITUDE = ("latitude", "lat", "intptlat"), ("longitude", "lon", "long", "lng", "intptlong")


class Places(NamedTuple):
    """`points` and `areas` have the columns stratum (null if self-representing), selected, psu, x and y."""

    points: pl.DataFrame
    areas: pl.DataFrame | None = None
    backdrop: pl.DataFrame | None = None
    axes: tuple[str, str] | None = None
    in_degrees: bool = False
    unplaced: int = 0

    @property
    def stretch(self) -> float:
        """The length of a unit of x, in units of y."""
        return max(0.2, math.cos(math.radians(self.points["y"].to_numpy().mean()))) if self.in_degrees else 1.0


def locate(
    members: pl.DataFrame, psus: pl.DataFrame, described: pl.DataFrame, tables: Mapping[str, pl.DataFrame]
) -> Places:
    """`psus` has the columns psu, stratum and selected, and `members` has them with an id for each row of the frame.

    `described` has the PSUs' own columns, among which may be coordinates.
    """
    if "outlines" in tables:
        outlines = tables["outlines"]
        degrees = (outlines["x"].abs() <= 360).all() and (outlines["y"].abs() <= 90).all()
        return _on_outlines(members, outlines, None)._replace(in_degrees=degrees)
    if (counties := as_counties(members["id"])) is not None:
        return _on_outlines(members.with_columns(id=counties), us_counties(), us_states(projected=True))
    x, y = _coordinate(described, LONGITUDE, 360), _coordinate(described, LATITUDE, 90)
    if x is not None and y is not None:
        points = psus.select("psu", "stratum", "selected", x=x, y=y)
        in_us = (x.is_between(-180, -66) & y.is_between(18, 72)).sum() >= 0.95 * len(x)
        backdrop = us_states(projected=False) if in_us else None
        return Places(points, None, backdrop, ("Longitude (degrees east)", "Latitude (degrees north)"), True)
    selected = psus.filter("selected")["psu"].implode()
    points = tables["components"].select(
        "stratum", psu="id", selected=pl.col("id").is_in(selected), x="component_1", y="component_2"
    )
    return Places(points, axes=("First component (standard deviations)", "Second component (standard deviations)"))


def _on_outlines(members: pl.DataFrame, outlines: pl.DataFrame, backdrop: pl.DataFrame | None) -> Places:
    areas = outlines.join(members, "id", maintain_order="left")
    points = areas.group_by("psu", maintain_order=True).agg(pl.first("stratum", "selected"), pl.median("x", "y"))
    return Places(points, areas, backdrop, unplaced=members.height - areas["id"].n_unique())


def _coordinate(table: pl.DataFrame, names: tuple[str, ...], limit: float) -> pl.Series | None:
    for column in table:
        if column.name.strip().lower() in names:
            degrees = column.cast(pl.Float64, strict=False)
            if (degrees.abs() <= limit).all(ignore_nulls=False):
                return degrees
    return None
