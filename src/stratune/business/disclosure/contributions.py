"""What single firms contribute to each figure: all that the disclosure rules need to know of the reports."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Floats, Ints
from stratune.core.kernels import kernel


class Contributions(NamedTuple):
    """Tables with a row for each period, and a column for each cell and then each total. Reports are unweighted."""

    contributors: Floats
    """The firms with a matched report, or at the benchmark with any."""
    reported_sum: Floats
    largest_report: Floats
    second_report: Floats
    largest_firm: Floats
    """A number for the firm with the largest report, or −1."""
    largest_change: Floats
    second_change: Floats
    other_changes: Floats
    """The root sum of squares of the other firms' weighted changes."""
    changing_report: Floats
    """The larger of the two reports between which the largest change lies."""


class _Rows(NamedTuple):
    period: Ints
    cell: Ints
    firm: Ints
    amounts: Sequence[Floats]

    def by_figure(self, codes: Ints, has_level: Floats, *, merge: bool) -> tuple[Ints, Ints, Sequence[Floats]]:
        """Each row's place in a table of periods and codes, its firm and its amounts. A firm's units can be merged."""
        counted = has_level[self.cell] > 0
        rows = slice(None) if counted.all() else counted
        slots, firm = (self.period * (codes.max() + 1) + codes[self.cell])[rows], self.firm[rows]
        amounts = [amount[rows] for amount in self.amounts]
        if not merge:
            return slots, firm, amounts
        firms = firm.max(initial=0) + 1
        keys, merged = np.unique(slots * firms + firm, return_inverse=True)
        return keys // firms, keys % firms, [np.bincount(merged, amount).astype(np.float64) for amount in amounts]


def largest_contributions(pairs: MatchedPairs) -> Contributions:
    """The contributions to one variable. A cell without a level is in no total, so its firms give a total no cover."""
    panel, (periods, cells) = pairs.panel, pairs.shape
    firm = (panel.unit if panel.cluster is None else panel.cluster).astype(np.int64)
    step = pairs.current - pairs.previous
    moves = step, step * pairs.weight, pairs.previous, pairs.current
    reports, changes = _standing_reports(pairs, firm), _Rows(pairs.period, pairs.cell, firm[pairs.report], moves)
    merge, parts = panel.cluster is not None, []
    for kind, codes in enumerate([np.arange(cells), *pairs.layout.totals.values()]):
        counted, size = np.where(kind, pairs.has_level, 1.0), periods * (codes.max() + 1)
        of_levels = _of_levels(*reports.by_figure(codes, counted, merge=merge), size)
        of_changes = _of_changes(*changes.by_figure(codes, counted, merge=merge), size)
        parts.append(np.array([*of_levels, *of_changes], dtype=np.float64).reshape(-1, periods, size // periods))
    return Contributions(*np.concatenate(parts, axis=2))


def _standing_reports(pairs: MatchedPairs, firm: Ints) -> _Rows:
    """The reports that entered the estimate. Each stands until the unit's next, since the level still holds it."""
    panel = pairs.panel
    entered = (panel.period == 0) & (panel.value > 0)
    entered[pairs.report] = True
    rows = np.flatnonzero(entered)
    period = panel.period[rows].astype(np.int64)
    lasts = np.where(np.diff(panel.unit[rows], append=-1) == 0, np.roll(period, -1), pairs.shape[0]) - period
    age = np.arange(lasts.sum()) - np.repeat(np.cumsum(lasts) - lasts, lasts)
    rows, fresh = np.repeat(rows, lasts), (age == 0).astype(np.float64)
    value = panel.value[rows]
    return _Rows(np.repeat(period, lasts) + age, panel.cell[rows], firm[rows], (value, fresh, value * fresh))


def _of_levels(slots: Ints, firm: Ints, amounts: Sequence[Floats], size: int) -> list[Floats | Ints]:
    value, fresh, reported = amounts
    first, second = _leaders(slots, value, size)
    value = np.append(value, 0.0)
    sums = np.bincount(slots, fresh > 0, size), np.bincount(slots, reported, size)
    return [*sums, value[first], value[second], np.append(firm, -1)[first]]


def _of_changes(slots: Ints, _: Ints, amounts: Sequence[Floats], size: int) -> list[Floats | Ints]:
    step, weighted, previous, current = (np.append(amount, 0.0) for amount in amounts)
    first, second = _leaders(slots, np.abs(step), size)
    weighted[first] = weighted[second] = 0
    others = np.sqrt(np.bincount(slots, weighted[:-1] ** 2, size))
    return [step[first], step[second], others, np.maximum(previous[first], current[first])]


@kernel
def _leaders(slots: Ints, sizes: Floats, count: int) -> Ints:
    """Two rows, with the places of the largest and the second largest size in each slot, or −1."""
    leaders = np.full((2, count), -1)
    for row in range(len(slots)):
        first, second = leaders[0, slots[row]], leaders[1, slots[row]]
        if first < 0 or sizes[row] > sizes[first]:
            leaders[0, slots[row]], leaders[1, slots[row]] = row, first
        elif second < 0 or sizes[row] > sizes[second]:
            leaders[1, slots[row]] = row
    return leaders
