"""What single firms contribute to each figure: all that the disclosure rules need to know of the reports."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Bools, Floats, Ints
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
    """The root sum of squares of the other firms' weighted changes in the link."""
    changing_report: Floats
    """The larger of the two reports between which the largest change lies."""


class FrameLeaders(NamedTuple):
    """The two largest units of each cell on the frame, which are in its level whether they report or not."""

    unit: Ints
    """Its code in the panel, or −1."""
    cell: Ints
    value: Floats


def frame_leaders(value: Floats, cell: Ints, place: Ints) -> FrameLeaders:
    """From each frame unit's value at the benchmark. `place` is each panel unit's place on the frame, or −1."""
    leaders = _leaders(cell.astype(np.int64), value.astype(np.float64), cell.max(initial=0) + 1).ravel()
    leaders, unit = leaders[leaders >= 0], np.full(len(value) + 1, -1)
    unit[place] = np.arange(len(place))
    return FrameLeaders(unit[leaders], cell[leaders], value[leaders])


class _Rows(NamedTuple):
    """Some amounts of each of one period's units."""

    cell: Ints
    firm: Ints
    amounts: Sequence[Floats]

    def by_figure(self, codes: Ints, counted: Bools, *, merge: bool) -> tuple[Ints, Ints, Sequence[Floats]]:
        """The figure, firm and amounts of each unit in the `counted` cells or, if they are merged, of each firm."""
        rows = slice(None) if counted.all() else counted[self.cell]
        slots, firm = codes[self.cell[rows]].astype(np.int64), self.firm[rows]
        amounts = [amount[rows] for amount in self.amounts]
        if not merge:
            return slots, firm, amounts
        firms = firm.max(initial=0) + 1
        keys, merged = np.unique(slots * firms + firm, return_inverse=True)
        return keys // firms, keys % firms, [np.bincount(merged, amount).astype(np.float64) for amount in amounts]


def largest_contributions(pairs: MatchedPairs, leaders: FrameLeaders | None = None) -> Contributions:
    """The contributions to one variable. A cell without a level is in no total, so its firms give a total no cover."""
    merge, cells = pairs.panel.cluster is not None, np.arange(pairs.shape[1])
    kinds = [(cells, cells >= 0), *((codes, pairs.has_level) for codes in pairs.layout.totals.values())]

    def of_figures(reports: _Rows, changes: _Rows, codes: Ints, counted: Bools) -> list[Floats | Ints]:
        of_levels = _of_levels(*reports.by_figure(codes, counted, merge=merge), codes.max() + 1)
        return of_levels + _of_changes(*changes.by_figure(codes, counted, merge=merge), codes.max() + 1)

    periods = [np.hstack([of_figures(*rows, *kind) for kind in kinds]) for rows in _by_period(pairs, leaders)]
    return Contributions(*np.stack(periods, axis=1))


def _by_period(pairs: MatchedPairs, leaders: FrameLeaders | None) -> Iterator[tuple[_Rows, _Rows]]:
    """The reports behind each period's levels, and the changes behind its changes.

    A report that entered the estimate stands until the unit's next, since the level still holds it. A closure can move
    a level without being in the link, so it can be the largest change, but it gives the others no cover.
    """
    panel = pairs.panel
    firms, follows = panel.unit if panel.cluster is None else panel.cluster, panel.follows()
    value, cell, firm = _at_the_start(panel.unit, firms, leaders)
    for period, (start, end) in enumerate(pairwise(np.searchsorted(pairs.period, np.arange(pairs.shape[0] + 1)))):
        rows = np.flatnonzero(panel.period == period)
        entered = pairs.report[start:end] if period else rows[panel.value[rows] > 0]
        units, (fresh, weight) = panel.unit[entered], np.zeros((2, len(value)))
        value[units], cell[units], fresh[units] = panel.value[entered], panel.cell[entered], 1
        weight[panel.unit[pairs.report[start:end]]] = pairs.weight[start:end]
        rows = rows[follows[rows] & (period > 0)]
        previous, current = np.nan_to_num(panel.value[[rows - 1, rows]])
        moves = current - previous, (current - previous) * weight[panel.unit[rows]], previous, current
        yield (
            _Rows(cell, firm, (value, fresh, value * fresh)),
            _Rows(panel.cell[rows], firms[rows].astype(np.int64), moves),
        )


def _at_the_start(units: Ints, firms: Ints, leaders: FrameLeaders | None) -> tuple[Floats, Ints, Ints]:
    """Each unit's value, cell and firm before any report. A leader outside the panel is a firm of its own."""
    unit, home, size = leaders or (units[:0], units[:0], np.zeros(0))
    count = int(max(units.max(), unit.max(initial=0))) + 1
    value, cell = np.zeros(count + len(unit)), np.zeros(count + len(unit), dtype=np.int64)
    firm = int(firms.max()) + 1 + np.arange(len(value))
    firm[units], place = firms, np.where(unit >= 0, unit, count + np.arange(len(unit)))
    value[place], cell[place] = size, home
    return value, cell, firm


def _of_levels(slots: Ints, firm: Ints, amounts: Sequence[Floats], size: int) -> list[Floats | Ints]:
    value, fresh, reported = amounts
    first, second = _leaders(slots, value, size)
    value = np.append(value, 0.0)
    sums = np.bincount(slots, fresh > 0, size), np.bincount(slots, reported, size)
    return [*sums, value[first], value[second], np.where(value[first] > 0, np.append(firm, -1)[first], -1)]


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
