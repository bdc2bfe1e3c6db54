"""Outlines from GeoJSON, for maps."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stratune.core.errors import InputError, listing

MOST_BYTES = 300_000_000
GRID = 4000
"""Corners are kept to one part in this many of the map's extent, which is finer than a page."""


def read_outlines(path: Path, ids: pl.Series) -> pl.DataFrame:
    """A row for each corner of the features that the ids name: id, ring, x and y.

    Features are named by their own id or by one of their properties, whichever matches most ids. Leading zeros and case
    do not count.
    """
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path.name} is above the limit of {MOST_BYTES // 10**6} MB. Simplify its outlines.")
        features = [feature for feature in json.loads(path.read_bytes())["features"] if feature["geometry"]]
        labels = [{"id": feature.get("id"), **(feature.get("properties") or {})} for feature in features]
        rings = [_rings(feature["geometry"]) for feature in features]
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    except InputError:
        raise
    except (ValueError, KeyError, TypeError, IndexError, AttributeError) as error:
        raise InputError(f"{path.name} is not a GeoJSON FeatureCollection of polygons ({error!r}).") from error

    by_key = {_key(code): code for code in ids}
    names = list(dict.fromkeys(name for label in labels for name in label))
    candidates = [[by_key.get(_key(label.get(name))) for label in labels] for name in names]
    codes: list[str | None] = max(candidates, key=lambda found: len(set(found) - {None}), default=[])
    owned = [(code, ring) for code, own in zip(codes, rings, strict=True) if code for ring in own]
    if not owned:
        raise InputError(
            f"No polygon in {path.name} has an id or property that holds the frame's ids, such as {listing(ids, 2)}. "
            f"Its features have {listing(names, 10) or 'none'}."
        )
    ring = np.repeat(np.arange(len(owned)), [len(corners) for _, corners in owned])
    corners = np.concatenate([corners for _, corners in owned])
    step = np.ptp(corners, axis=0).max() / GRID or 1.0
    moved = np.diff(np.column_stack([ring, np.round(corners / step)]), axis=0, prepend=-1).any(axis=1)
    owners = pl.Series([code for code, _ in owned]).gather(ring)
    return pl.DataFrame({"id": owners, "ring": ring, "x": corners[:, 0], "y": corners[:, 1]}).filter(np.asarray(moved))


def _key(code: Any) -> str | None:
    return None if code is None else str(code).strip().removesuffix(".0").lstrip("0").casefold()


def _rings(geometry: Any) -> list[Any]:
    polygons = {"Polygon": [geometry.get("coordinates")], "MultiPolygon": geometry.get("coordinates")}
    return [
        np.asarray_chkfinite([corner[:2] for corner in ring], dtype=np.float64).reshape(-1, 2)
        for polygon in polygons.get(geometry["type"], [])
        for ring in polygon
        if ring
    ]
