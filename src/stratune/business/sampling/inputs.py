"""Reading a business frame: every row of every unit, and what can be drawn at the benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from stratune.business.inputs.census import read_amounts, refuse_repeats
from stratune.business.panel import BusinessPanel
from stratune.business.sampling.employers import SamplingFrame
from stratune.business.sampling.permanent_numbers import Keys, id_keys
from stratune.business.sampling.settings import SampleDesignSettings
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError
from stratune.core.labels import encode
from stratune.io import Periods, Table, refuse_totals

HISTORY = 12
"""Allocation looks back over at most this many links."""


def coded(table: Table, columns: Sequence[str], rows: Ints) -> tuple[Ints, pl.DataFrame]:
    """Number what some rows hold in the columns. Without columns, all rows are alike."""
    if not columns:
        return np.zeros_like(rows), pl.DataFrame()
    return encode(pl.DataFrame([table.codes(name).gather(rows) for name in dict.fromkeys(columns)]))


@dataclass(frozen=True)
class FrameInput:
    """A frame's file, as a panel whose periods count from the benchmark."""

    table: Table
    row: Ints
    """The table's row for each of the panel's."""
    panel: BusinessPanel
    sampling_unit: Ints
    """For each row. It is −1 where the unit has no value at the benchmark, and so cannot be drawn."""
    frame: SamplingFrame
    names: pl.DataFrame
    """The id of each sampling unit."""
    groups: pl.DataFrame

    @property
    def keys(self) -> Keys:
        """A hash of each sampling unit's id. Leading zeros, which files lose, count only to tell two ids apart."""
        ids = self.names.to_series()
        plain = ids.str.replace(r"^0+(\d+)$", "${1}")
        return id_keys(ids.zip_with(plain.is_duplicated(), plain))


def read_frame_input(
    table: Table, design: SampleDesignSettings, *, id: str, value: str, periods: Periods, benchmark: int
) -> FrameInput:
    """Check the rows, and take as the frame the units that have a value in the benchmark period."""
    unit, ids = coded(table, [id], np.arange(len(periods.values)))
    row = np.lexsort((periods.values, unit))
    refuse_repeats(table, row, unit, periods.values, id, "Keep one row for each unit and period.")
    unit, period, values = unit[row], periods.values[row] - benchmark, read_amounts(table, value)[row]

    listed = np.flatnonzero((period == 0) & ~np.isnan(values))
    if not len(listed):
        first, last, named = map(periods.calendar.label, (periods.values.min(), periods.values.max(), benchmark))
        raise InputError(f"{table.name} has no {value} in the benchmark period, {named}. It covers {first} to {last}.")
    frame_rows = table.keeping(pl.Series(periods.values == benchmark))
    refuse_totals(frame_rows, frame_rows.codes(id))
    place = np.full(ids.height, -1)
    place[unit[listed]] = np.arange(len(listed))
    cluster, names = coded(table, [design.cluster or id], row[listed])
    group, groups = coded(table, design.by, row[listed])
    frame = SamplingFrame(cluster, group, _history(place[unit], period, values))
    unknown = np.broadcast_to(np.int64(0), len(row))
    panel = BusinessPanel(unit, period, unknown, unknown, np.broadcast_to(1.0, len(row)), {value: values})
    return FrameInput(table, row, panel, np.append(cluster, -1)[place[unit]], frame, names, groups)


def own_numbers(source: FrameInput, column: str) -> Floats:
    """The frame's own random number for each sampling unit."""
    table = source.table
    listed = (source.panel.period == 0) & (source.sampling_unit >= 0)
    rows, owner = source.row[listed], source.sampling_unit[listed]
    given = table.numbers(column, allow_missing=True)
    numbers, bad = np.zeros(source.names.height), np.zeros(len(given), dtype=bool)
    numbers[owner] = given[rows]
    bad[rows] = ~((given[rows] >= 0) & (given[rows] <= 1))
    table.refuse(bad, column, "is not a number from 0 to 1")
    bad[rows] = numbers[owner] != given[rows]
    table.refuse(bad, column, "differs within a cluster", "A firm that is drawn whole has one random number.")
    bad[rows] = _not_random(numbers)[owner]
    cure = "Ties would be drawn in order of id. Give each unit a random number with all its digits, or leave out --prn."
    table.refuse(bad, column, "is the same for more units than chance allows", cure)
    return numbers


def _not_random(numbers: Floats) -> Bools:
    """Those that more units share than rounding explains. A repeated 0 or 1 usually means "not yet assigned"."""
    distinct, place, counts = np.unique(numbers, return_inverse=True, return_counts=True)
    usual = np.median(counts)
    most = min(3 + len(numbers) / 100, 10 + 3 * usual)
    by_rounding = len(numbers) * np.diff(distinct).min(initial=1)
    at_ends = np.isin(distinct, (0, 1)) & (counts > (1 if by_rounding < 0.05 else 3 + 2 * by_rounding))
    return np.asarray(((counts > most) | at_ends | (len(distinct) == 1 < len(numbers)))[place])


def _history(place: Ints, period: Ints, values: Floats) -> Floats:
    """The frame's values by period and unit, up to the benchmark."""
    known = (place >= 0) & (period <= 0) & (period >= -HISTORY) & ~np.isnan(values)
    first = period[known].min()
    history = np.zeros((1 - first, place.max() + 1))
    history[period[known] - first, place[known]] = values[known]
    return history
