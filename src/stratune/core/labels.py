"""Between columns of labels and the numbers that the methods work with."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from stratune.core.arrays import Ints

_STRIDE = 101
"""Every so many rows usually show all of a panel's periods. It is prime, so as not to keep step with them."""


def encode(columns: pl.DataFrame) -> tuple[Ints, pl.DataFrame]:
    """Number the distinct rows in sorted order. Returns each row's number, and the distinct rows."""
    numbers = np.zeros(columns.height, dtype=np.int64)
    for column in columns:
        ranks = (column.rank("dense").fill_null(0) if column.has_nulls() else numbered(column)[1]).to_numpy()
        numbers = _dense(numbers * (int(ranks.max(initial=0)) + 1) + ranks)
    examples = np.zeros(numbers.max(initial=-1) + 1, dtype=np.int64)
    examples[numbers] = np.arange(len(numbers))
    return numbers, columns[examples]


def _dense(keys: Ints) -> Ints:
    """Renumber from 0 without gaps, keeping the order. Counting is far quicker than sorting, where there is room."""
    if keys.max(initial=0) > 4 * len(keys):
        return np.unique(keys, return_inverse=True)[1]
    return np.asarray((np.cumsum(np.bincount(keys) > 0) - 1)[keys])


def look_up(columns: pl.DataFrame, distinct: pl.DataFrame) -> Ints:
    """The place of each row among the distinct ones, or −1. Columns correspond by position."""
    keys = [str(place) for place in range(columns.width)]
    wanted, known = (pl.DataFrame(dict(zip(keys, frame, strict=True))) for frame in (columns, distinct))
    joined = wanted.join(known.with_row_index(), keys, "left", maintain_order="left", nulls_equal=True)
    return joined["index"].cast(pl.Int64).fill_null(-1).to_numpy()


def beside(labels: pl.DataFrame, columns: Mapping[str, Any]) -> pl.DataFrame:
    """The user's columns and then ours, with null for NaN. Theirs gets the suffix `_input` where a name is taken."""
    taken = [*labels.columns, *columns]
    theirs = labels.rename({name: unused_name(name, taken) for name in labels.columns if name in columns})
    return pl.DataFrame({**theirs.to_dict(), **columns}, nan_to_null=True)


def on_all_cores(column: pl.Series, expression: pl.Expr) -> pl.Series:
    """An expression of `pl.first()`. A series' own methods use one core, and the streaming engine uses all."""
    return column.to_frame().lazy().select(expression).collect(engine="streaming").to_series()


def numbered(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct values of a full column, in order, and each cell's place among them."""
    if cells.dtype != pl.String:
        distinct = cells.unique().sort()
        return distinct, distinct.search_sorted(cells)
    distinct = cells.gather_every(_STRIDE).unique().sort()
    while (places := on_all_cores(cells, pl.first().cast(pl.Enum(distinct), strict=False).to_physical())).has_nulls():
        distinct = distinct.append(cells.filter(places.is_null()).unique()).sort()
    return distinct, places


def composed(text: pl.Series) -> pl.Series:
    """One spelling for text that looks the same: accents joined to their letters, and ordinary spaces."""
    if text.str.len_bytes().sum() == text.str.len_chars().sum():
        return text
    distinct = text.drop_nulls().unique()
    usual = distinct.str.normalize("NFC").str.replace_all("\u00a0", " ", literal=True)
    return text if (usual == distinct).all() else text.replace(distinct, usual)


def whole_if_all(numbers: pl.Series) -> pl.Series:
    """Floats as outputs hold them: integers if all are whole, and null for NaN."""
    numbers = numbers.fill_nan(None)
    return numbers.cast(pl.Int64) if ((numbers == numbers.round()) & (numbers.abs() < 2**53)).all() else numbers


def unused_name(name: str, taken: Collection[str]) -> str:
    """A user's name for a column, with `_input` added for as long as one of our columns has that name."""
    while name in taken:
        name += "_input"
    return name


def output_names(given: Sequence[str], reserved: Collection[str]) -> dict[str, str]:
    """What all of a result's tables call each of the user's columns, given the names that any of them reserves."""
    return {name: unused_name(name, [*reserved, *given]) if name in reserved else name for name in given}
