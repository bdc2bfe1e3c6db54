"""The counties and states of the US. Outlines are a table with a row for each corner: id, ring, x and y."""

import json
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import polars as pl

LEAST_MATCHED = 0.9
"""Five-digit codes are taken for US counties if this share of them are."""
_COUNTIES, _STATES = "counties-albers-10m.json", "states-10m.json"
_POSTAL_CODES = (
    "AL AK AZ AR CA CO CT DE DC FL GA HI ID IL IN IA KS KY LA ME MD MA MI MN MS MO MT NE NV NH NJ NM NY NC ND OH OK OR "
    "PA RI SC SD TN TX UT VT VA WA WV WI WY AS GU MP PR VI"
)
"""In the order of the states' FIPS codes."""


def us_counties() -> pl.DataFrame:
    """Counties by FIPS code, in an equal-area projection with Alaska and Hawaii inset."""
    return _decode(_COUNTIES, "counties").with_columns(pl.col("y").neg())


def us_states(*, projected: bool) -> pl.DataFrame:
    """States, in the counties' projection or in degrees."""
    return _decode(_COUNTIES, "states").with_columns(pl.col("y").neg()) if projected else _decode(_STATES, "states")


def as_counties(ids: pl.Series) -> pl.Series | None:
    """The ids as FIPS codes, if that is what they are."""
    codes = ids.str.strip_prefix("0500000US").str.zfill(5)
    if not codes.str.contains(r"^(0[1-9]|[1-7]\d)\d{3}$").all():
        return None
    return codes if codes.is_in(list(_names(_COUNTIES, "counties"))).sum() >= LEAST_MATCHED * len(codes) else None


def county_names(codes: pl.Series) -> pl.Series:
    """Names such as "Ada, Idaho", for FIPS codes."""
    states = _names(_STATES, "states")
    names = {code: f"{name}, {states[code[:2]]}" for code, name in _names(_COUNTIES, "counties").items()}
    return codes.replace_strict(names, default=None)


def state_names(codes: pl.Series) -> pl.Series:
    """The states' names, if all the codes are postal codes of US states, and otherwise nulls."""
    names = dict(zip(_POSTAL_CODES.split(), _names(_STATES, "states").values(), strict=True))
    known = names if codes.drop_nulls().is_in(list(names)).all() else {}
    return codes.replace_strict(known, default=None, return_dtype=pl.String)


def _names(file: str, name: str) -> dict[str, str]:
    shapes = _topology(file)["objects"][name]["geometries"]
    return dict(sorted((shape["id"], shape["properties"]["name"]) for shape in shapes))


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
