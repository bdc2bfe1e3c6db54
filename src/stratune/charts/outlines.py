"""Outlines for maps: a table with a row for each corner, and the columns id, ring, x and y."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl

LEAST_MATCHED = 0.9
"""Five-digit codes are taken for US counties if this share of them are."""


def us_counties() -> pl.DataFrame:
    """Counties by FIPS code, in an equal-area projection with Alaska and Hawaii inset."""
    return _decode("counties-albers-10m.json", "counties").with_columns(pl.col("y").neg())


def us_states(*, projected: bool) -> pl.DataFrame:
    """States, in the counties' projection or in degrees."""
    if projected:
        return _decode("counties-albers-10m.json", "states").with_columns(pl.col("y").neg())
    return _decode("states-10m.json", "states")


def as_counties(ids: pl.Series) -> pl.Series | None:
    """The ids as FIPS codes, if that is what they are."""
    codes = ids.str.strip_prefix("0500000US").str.zfill(5)
    if not codes.str.contains(r"^(0[1-9]|[1-7]\d)\d{3}$").all():
        return None
    known = [shape["id"] for shape in _topology("counties-albers-10m.json")["objects"]["counties"]["geometries"]]
    return codes if codes.is_in(known).sum() >= LEAST_MATCHED * len(codes) else None


@cache
def _topology(file: str) -> Any:
    return json.loads(files("stratune.charts").joinpath("assets", file).read_bytes())


@cache
def _decode(file: str, name: str) -> pl.DataFrame:
    """TopoJSON lists each border once, as steps from its start. A ring names its borders, reversed where negative."""
    topology = _topology(file)
    arcs = [np.cumsum(arc, axis=0) for arc in topology["arcs"]]
    ids, rings = [], []
    for shape in topology["objects"][name]["geometries"]:
        for polygon in {"Polygon": [shape.get("arcs")], "MultiPolygon": shape.get("arcs")}.get(shape["type"], []):
            ids += [shape["id"]] * len(polygon)
            rings += [np.concatenate([arcs[arc] if arc >= 0 else arcs[~arc][::-1] for arc in ring]) for ring in polygon]
    ring = np.repeat(np.arange(len(rings)), [len(corners) for corners in rings])
    x, y = (np.concatenate(rings) * topology["transform"]["scale"] + topology["transform"]["translate"]).T
    return pl.DataFrame({"id": pl.Series(ids).gather(ring), "ring": ring, "x": x, "y": y})
