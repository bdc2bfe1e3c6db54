"""Outlines from GeoJSON or a GeoDataFrame, for maps."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stratune.core.errors import InputError, listing

MOST_BYTES = 300_000_000
GRID = 8000
"""Outlines are kept to one part in this many of the map's extent, which is finer than a page shows."""


def read_outlines(source: Any, ids: pl.Series) -> pl.DataFrame:
    """A row for each corner of the simplified features that the ids name: id, ring, x and y.

    The source is a file, its parsed contents, or an object with a `__geo_interface__`. Features are named by their
    own id or by the property that matches most ids. Leading zeros and case do not count.
    """
    import shapely

    name = source.name if isinstance(source, Path) else f"the {type(source).__name__}"
    try:
        features = [feature for feature in _collection(source)["features"] if feature["geometry"]]
        # A table's row numbers come as ids, and could match numbered PSUs by chance. So properties are tried first.
        labels = [{**(feature.get("properties") or {}), "feature id": feature.get("id")} for feature in features]
        shapes = np.array([shapely.geometry.shape(feature["geometry"]) for feature in features], dtype=object)
        np.asarray_chkfinite(shapely.get_coordinates(shapes))
    except OSError as error:
        raise InputError(f"Cannot read {source}: {error.strerror}.") from error
    except InputError:
        raise
    except (UnicodeDecodeError, json.JSONDecodeError) as error:
        raise InputError(
            f"{name} is not GeoJSON text in UTF-8. Convert a shapefile first, or pass a GeoDataFrame."
        ) from error
    except (ValueError, KeyError, TypeError, IndexError, AttributeError, shapely.errors.ShapelyError) as error:
        raise InputError(f"Expected a GeoJSON FeatureCollection of polygons in {name} ({error!r:.100}).") from error

    codes = _codes(labels, ids)
    members, collection = shapely.get_parts(shapes, return_index=True)
    parts, member = shapely.get_parts(members, return_index=True)
    feature, solid = collection[member], shapely.area(parts) > 0
    if not solid.any():
        raise InputError(
            f"Outlines must be polygons, and {name} has none. Put points in the frame, as latitude and longitude."
        )
    wanted = solid & codes.is_not_null().to_numpy()[feature]
    if not wanted.any():
        names = dict.fromkeys(key for label in labels for key, value in label.items() if value is not None)
        raise InputError(
            f"No polygon in {name} has an id or property that holds the frame's ids, such as {listing(ids, 2)}. "
            f"Its features have {listing(names, 10) or 'none'}."
        )
    left, bottom, right, top = shapely.total_bounds(parts[wanted])
    step = max(right - left, top - bottom) / GRID
    rings, part = shapely.get_rings(shapely.simplify(parts[wanted], step), return_index=True)
    corners, ring = shapely.get_coordinates(rings, return_index=True)
    x, y = corners.round(2 - int(np.floor(np.log10(step)))).T
    return pl.DataFrame({"id": codes.gather(feature[wanted][part][ring]), "ring": ring, "x": x, "y": y})


def _collection(source: Any) -> Any:
    if not isinstance(source, Path):
        return getattr(source, "__geo_interface__", source)
    if source.stat().st_size > MOST_BYTES:
        raise InputError(f"{source.name} is above the limit of {MOST_BYTES // 10**6} MB. Simplify its outlines.")
    return json.loads(source.read_bytes())


def _codes(labels: list[dict[str, Any]], ids: pl.Series) -> pl.Series:
    """Each feature's id in the frame, by the label that matches most."""
    by_key = {_key(code): code for code in ids}
    names = dict.fromkeys(name for label in labels for name in label)
    candidates = [[by_key.get(_key(label.get(name))) for label in labels] for name in names]
    return pl.Series(max(candidates, key=lambda found: len(set(found) - {None}), default=[]), dtype=pl.String)


def _key(code: Any) -> str | None:
    return None if code is None else str(code).strip().removesuffix(".0").lstrip("0").casefold()
