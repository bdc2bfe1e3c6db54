"""Earlier estimates as the input of a later run."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from stratune.business.layout import by_period
from stratune.business.outputs.details import largest_first
from stratune.business.result import EstimateResult
from stratune.core.arrays import Floats, Ints
from stratune.core.labels import look_up


def saved_grid(result: EstimateResult, column: str, cells: pl.DataFrame, periods: Sequence[str]) -> Floats:
    """A column of the estimates, with a row for each period and a column for each cell, and NaN where there is none."""
    table = result.tables["estimates"]
    period, cell = places(table, cells, periods)
    wanted = (cell >= 0) & (period >= 0)
    grid = np.full((len(periods), cells.height), np.nan)
    grid[period[wanted], cell[wanted]] = table[column].to_numpy()[wanted]
    return grid


def places(table: pl.DataFrame, labels: pl.DataFrame, periods: Sequence[str]) -> tuple[Ints, Ints]:
    """Where each row of a table of cells or totals belongs among these periods and labels, or −1."""
    period = look_up(table.select("period"), pl.DataFrame({"period": periods}))
    return period, look_up(table[:, : labels.width], labels)


def revisions(previous: EstimateResult, cells: pl.DataFrame, periods: list[str], levels: Floats) -> pl.DataFrame:
    """Each published level that has changed, the largest change first."""
    published = saved_grid(previous, "level", cells, periods)
    columns = {"previous_level": published, "level": levels, "revision": levels - published}
    table = by_period(cells, periods, columns).filter(pl.col("revision").abs() > 1e-12 * pl.col("level"))
    return largest_first(table, "revision")
