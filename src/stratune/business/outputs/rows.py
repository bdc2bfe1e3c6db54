"""Between the arrays of each variable and the rows of a result's tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stratune.business.layout import CELL
from stratune.business.variables import Variables
from stratune.core.arrays import Floats, Ints
from stratune.core.labels import look_up

Columns = Mapping[str, NDArray[Any]]
"""Tables with a row for each period, by the name of the column that each becomes."""


def by_variable(tables: Mapping[str, pl.DataFrame], variables: Variables) -> pl.DataFrame:
    """One table from those of each variable. With several variables, a column before `period` tells them apart."""
    if len(variables.names) == 1:
        return next(iter(tables.values()))
    named = [
        table.clone().insert_column(
            table.get_column_index("period") if "period" in table else 1, pl.lit(name).alias("variable")
        )
        for name, table in tables.items()
    ]
    return pl.concat(named, how="diagonal_relaxed")


def of_variable(table: pl.DataFrame, variable: str) -> pl.DataFrame:
    """The rows of one variable."""
    return table.filter(variable=variable).drop("variable") if "variable" in table else table


def cells_and_totals(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """The rows of `estimates` and of `totals` in one table."""
    return pl.concat([tables["totals"], tables["estimates"].with_columns(total=pl.lit(CELL))], how="diagonal_relaxed")


def places(table: pl.DataFrame, labels: pl.DataFrame, periods: Sequence[str]) -> tuple[Ints, Ints]:
    """Where each row of a table belongs among these periods and labels, or −1."""
    period = look_up(table.select("period"), pl.DataFrame({"period": periods}, {"period": pl.String}))
    return period, look_up(table.select(labels.columns), labels)


def grids(table: pl.DataFrame, columns: Sequence[str], labels: pl.DataFrame, periods: Sequence[str]) -> Floats:
    """For each column, a table by period and label, with NaN where there is no value."""
    period, label = places(table, labels, periods)
    wanted = (label >= 0) & (period >= 0)
    found = np.full((len(columns), len(periods), labels.height), np.nan)
    for grid, column in zip(found, columns, strict=True):
        if column in table:
            grid[period[wanted], label[wanted]] = table[column].cast(pl.Float64).to_numpy()[wanted]
    return found
