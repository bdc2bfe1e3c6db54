"""The sample's reports as tables by period and unit, set beside what the frame knows of the same units."""

from typing import NamedTuple

import numpy as np

from stratune.business.history.frame import FrameHistory
from stratune.business.pairs import MatchedPairs
from stratune.business.screening import Screening, screen
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import ratio

DISAGREEMENT = 3.0
"""A report at the benchmark is in doubt from this many times the gap to the frame of nine units in ten."""


class SampledUnits(NamedTuple):
    """Units in order of domain and cell."""

    unit: Ints
    """The panel's code."""
    home: Ints
    """The cell whose benchmark holds the unit."""
    base: Floats
    """Its value at the benchmark, from which its changes count."""
    value: Floats
    """By period and unit, with NaN where no report counts."""
    row: Ints
    """By period and unit, the panel's row of the latest report, or else of the first."""

    def take(self, chosen: Bools) -> "SampledUnits":
        """Some of the units."""
        return SampledUnits._make(np.compress(chosen, table, axis=-1) for table in self)


def sampled_units(pairs: MatchedPairs, history: FrameHistory) -> tuple[SampledUnits, Screening]:
    """Screen the reports. A unit counts in the cell that the frame gave it, until an override moves it."""
    panel, periods = pairs.panel, pairs.shape[0]
    screening = screen(panel)
    opens = np.diff(panel.unit, prepend=-1) != 0
    first, column = np.flatnonzero(opens), np.cumsum(opens) - 1
    unit = panel.unit[first]
    home = np.where(history.home[unit] >= 0, history.home[unit], screening.cell[first])
    moves = np.flatnonzero(panel.overrides.moved) if panel.overrides else first[:0]
    moved_at = np.full(len(unit), periods)
    np.minimum.at(moved_at, column[moves], panel.period[moves])
    cell = np.where(panel.period >= moved_at[column], screening.cell, home[column])
    screening = screening._replace(cell=cell, reclassified=np.flatnonzero(cell != panel.cell))

    value, row = np.full((periods, len(unit)), np.nan), np.tile(first, (periods, 1))
    rows = np.flatnonzero(panel.period < periods)
    value[panel.period[rows], column[rows]], row[panel.period[rows], column[rows]] = screening.value[rows], rows
    listed = history.home[unit] >= 0
    base = _bases(value, np.where(listed, history.past[-1, unit], np.nan))
    base = _room_for_latecomers(base, value, home, np.nan_to_num(pairs.benchmark) - history.sums.size, listed)
    order = np.lexsort((home, pairs.layout.domain[home]))
    tables = unit, home, base, value, np.maximum.accumulate(row, axis=0)
    return SampledUnits._make(table.take(order, axis=-1) for table in tables), screening


def _first_later(value: Floats) -> tuple[Floats, Ints]:
    """Each unit's first report after the benchmark, or NaN, and its period."""
    period = 1 + np.isfinite(value[1:]).argmax(axis=0)
    return value[period, np.arange(value.shape[1])], period


def _bases(value: Floats, framed: Floats) -> Floats:
    """A unit's own report at the benchmark, or else the frame's value. Where the two are far apart, one of them is odd,
    and the unit's next report decides.
    """
    own, later = value[0], _first_later(value)[0]

    def gap(one: Floats, other: Floats) -> Floats:
        return ratio(np.abs(one - other), one + other, 0.0)

    both = np.isfinite(own + framed)
    usual = np.quantile(gap(own, framed)[both], 0.9) if both.any() else 0.0
    odd = both & (gap(own, framed) > min(DISAGREEMENT * usual, 0.5)) & ~(gap(own, later) < gap(framed, later))
    return np.where(np.isnan(own) | odd, framed, own)


def _room_for_latecomers(base: Floats, value: Floats, home: Ints, unlisted: Floats, listed: Bools) -> Floats:
    """A unit with no value at the benchmark in either file is a birth, as far as the census has no room for it."""
    late, (later, period) = np.isnan(base), _first_later(value)
    base = np.nan_to_num(base)
    room = np.maximum(unlisted - np.bincount(home, base * ~listed, len(unlisted)), 0)
    for entry in np.unique(period[late]):
        wanted = np.nan_to_num(later) * (late & (period == entry))
        claimed = np.bincount(home, wanted, len(room))
        base += wanted * np.minimum(1, ratio(room, claimed, 0.0))[home]
        room = np.maximum(room - claimed, 0)
    return base
