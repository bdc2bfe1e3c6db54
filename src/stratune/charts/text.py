"""A table's figures as text."""

import math
from collections.abc import Iterable

import polars as pl


def formatted(table: pl.DataFrame, decimals: int | None = None) -> list[tuple[str, ...]]:
    """The rows as text. Unless `decimals` is given, a column's largest value gets at least four digits."""
    return list(zip(*(_formatted_column(column, decimals) for column in table), strict=True))


def _formatted_column(column: pl.Series, decimals: int | None) -> list[str]:
    values, pattern = column.to_list(), "{:,}" if column.dtype.is_integer() else "{}"
    if column.dtype.is_float():
        pattern = f"{{:z,.{needed_decimals(values) if decimals is None else decimals}f}}"
    elif column.dtype == pl.Boolean:
        values = column.replace_strict({True: "yes", False: "no"}, return_dtype=pl.String).to_list()
    elif column.dtype == pl.List:
        values = column.cast(pl.List(pl.String)).list.join(", ").to_list()
    return ["" if value is None else pattern.format(value) for value in values]


def needed_decimals(values: Iterable[float | None]) -> int:
    """The decimals that give the largest value four digits, or none if all are whole."""
    sizes = [abs(float(value)) for value in values if value and math.isfinite(value)]
    if all(size.is_integer() for size in sizes):
        return 0
    return min(8, max(0, 3 - math.floor(math.log10(max(sizes)))))
