"""Reading tables by cell and period, such as the census, and the checks that all panels share."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import pdtrc

from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode, look_up
from stratune.core.matching import respelt
from stratune.core.periods import Calendar
from stratune.io import Table
from stratune.io.totals import TOTAL, refuse_as_totals, summed_runs

_ROUNDING, _BY_CHANCE = 1e-3, 1e-3


class CellValues(NamedTuple):
    """A table with a value for some cells and periods, such as the census."""

    cells: pl.DataFrame
    period: Ints
    value: Floats

    def grid(self, cells: pl.DataFrame, first: int, last: int) -> Floats:
        """The values with a row for each period and a column for each cell, and NaN where there is none."""
        cell = look_up(self.cells, cells)
        wanted = (cell >= 0) & (self.period >= first) & (self.period <= last)
        grid = np.full((last - first + 1, cells.height), np.nan)
        grid[self.period[wanted] - first, cell[wanted]] = self.value[wanted]
        return grid


def read_amounts(table: Table, column: str) -> Floats:
    """A column of values that cannot be negative, with NaN for an empty one."""
    values = table.numbers(column, allow_missing=True)
    table.refuse(values < 0, column, "is negative", "If that is a code for no answer, name it in --missing-values.")
    return values


def read_periods(table: Table, column: str, calendar: Calendar) -> Ints:
    """A column of periods, which must be of the sample's kind."""
    found = table.periods(column, calendar)
    if found.calendar != calendar:
        raise InputError(
            f"The periods of {table.name} are {found.calendar}s, but the sample's are {calendar}s. Write them alike."
        )
    return found.values


def read_cell_values(
    table: Table,
    value: Floats,
    *,
    known: pl.DataFrame,
    source: str,
    cells: Sequence[str],
    period: str,
    calendar: Calendar,
) -> CellValues:
    """A table by cell and period, with its codes spelt as the `known` cells of `source` are."""
    codes = pl.DataFrame(
        {name: respelt(table.codes(name), ours, table.name, source) for name, ours in zip(cells, known, strict=True)}
    )
    periods, cell = read_periods(table, period, calendar), encode(codes)[0]
    cure = f"Keep one row for each period and combination of {listing(cells)}."
    refuse_repeats(table, np.lexsort((periods, cell)), cell, periods, period, cure)
    for column, ours in zip(codes, known, strict=True):
        totals = _total_rows(column, ours, codes.drop(column.name), periods, np.nan_to_num(value))
        refuse_as_totals(table, totals, column.alias(table.column(column.name)))
    given = ~np.isnan(value)
    return CellValues(codes.filter(given), periods[given], value[given])


def _total_rows(codes: pl.Series, known: pl.Series, others: pl.DataFrame, period: Ints, value: Floats) -> Bools:
    """The rows of each code that the sample does not have, if most of them are sums of other rows of their period.

    They may sum all the rows that agree with them in some of the other columns, or those next to them.
    """
    named = (codes.str.contains(TOTAL) & ~codes.str.contains("(?i)other|remaining")).to_numpy()
    foreign = ~codes.is_in(known.unique().implode()).to_numpy()
    if not (suspect := (foreign | named) & (value > 0)).any():
        return np.zeros(len(value), dtype=bool)
    code, sums = encode(codes.to_frame())[0], np.zeros(len(value), dtype=bool)

    def mostly(hits: Bools) -> Bools:
        return np.asarray(2 * np.bincount(code, hits & suspect) > np.bincount(code, suspect))[code]

    for kept in (kept for size in range(others.width + 1) for kept in combinations(others, size)):
        group = encode(pl.DataFrame([pl.Series("", period), *kept]))[0]
        for parts in (np.where(suspect, 0, value), value):
            rest, count = np.bincount(group, parts)[group] - parts, np.bincount(group, parts > 0)[group] - (parts > 0)
            sums |= (count > 1) & (np.abs(value - rest) <= _ROUNDING * value) & (named | (value >= 100))
            sums |= named & foreign & (value >= rest) & (count > 0)
    filed, by_code = np.argsort(group, kind="stable"), np.lexsort((code, group))
    for order in (filed, filed[::-1], by_code, by_code[::-1]):
        runs, hits = summed_runs(value[order]), np.zeros(len(value), dtype=bool)
        hits[order] = (runs.length > 0) & (group[order] == group[order][np.arange(len(order)) + runs.length])
        hits &= mostly(hits)
        found = np.count_nonzero(hits[order] & runs.several)
        if found and pdtrc(found - 1, runs.chance * suspect.sum()) < _BY_CHANCE:
            sums |= hits
    return mostly(sums)


def refuse_repeats(table: Table, order: Ints, key: Ints, period: Ints, column: str, cure: str) -> None:
    """Refuse rows that share a key and period. `order` sorts by both."""
    same = (np.diff(key[order]) == 0) & (np.diff(period[order]) == 0)
    repeated: Bools = np.zeros(len(key), dtype=bool)
    repeated[order[1:][same]] = repeated[order[:-1][same]] = True
    table.refuse(repeated, column, "is duplicated", cure)
