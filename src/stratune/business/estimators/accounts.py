"""What each sampled unit has put into its cell's level, so that it can be taken out again.

A unit counts for itself with its report or, while it is silent, with its last report carried forward. It also stands
for others, through its pairs. A sharp move opens an *excursion*. If the unit comes back to its old path, all that it
did to the unobserved part since then is refunded, and it is linked as if it had been silent meanwhile.
"""

from typing import NamedTuple

import numpy as np

from stratune.business.pairs import MatchedPairs
from stratune.business.screening import Screening, out_of_class
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import ratio

SHARP = 1.4
"""A move by this factor, against the group's link, opens an excursion."""
DOUBTFUL = 1.9
"""A move by this factor is not carried into a silence, unless a second report has borne it out."""
FALSE_START = 3.0
"""A unit's first report is forgotten if its second differs by this factor."""
MOST_REPRESENTED = 5.0
"""A unit stands for others with at most this many times its value before the excursion."""
RETURN = 0.5
"""A unit is back if, as a ratio, its distance from the old path is less than this power of that from its last value."""


class PairEffects(NamedTuple):
    """What a period's pairs did to their cells' unobserved parts, beyond following their groups' pilot links."""

    pilot: Floats
    credit: Floats
    withheld: Floats


class UnitAccounts:
    """An entry for each unit, brought forward one period at a time."""

    def __init__(self, pairs: MatchedPairs, screening: Screening) -> None:
        self._panel, self._screening, self.cells = pairs.panel, screening, pairs.shape[1]
        count = self._panel.unit.max() + 1
        self.row, self.cell = np.zeros((2, count), dtype=np.int64)
        """The latest row of the panel, and its cell."""
        self.weight, self.report = np.ones(count), np.full(count, np.nan)
        self.anchor = np.zeros(count)
        """The last positive report, carried forward by the cell's links, also while the unit is closed."""
        self.before = np.zeros(count)
        """In an excursion, the old path. Otherwise 0."""
        self.opened = np.zeros(count)
        """For a unit that began with zeros, its first positive report, carried forward."""
        self.credit = np.zeros(count)
        """What the excursion has added to the unobserved part."""
        self.departed = np.zeros(count, dtype=np.int64)
        self.withheld_first, self.withheld_since = np.zeros((2, count))
        """What design weights would have added beyond that: in the period in which it `departed`, and since."""
        self.seen, self.closed, self._joining, self._opening, self._unproven = np.zeros((5, count), dtype=bool)
        self._taken = np.zeros(count)
        self._doubted_at_benchmark = out_of_class(pairs.panel, screening, pairs.benchmark)

    def sums(self, values: Floats | Bools, units: Ints | slice = slice(None)) -> Floats:
        """Sum by cell."""
        return np.bincount(self.cell[units], values, self.cells).astype(np.float64)

    @property
    def own(self) -> Floats:
        """What each unit counts for itself."""
        return np.where(self.closed, 0.0, self.anchor)

    @property
    def silent(self) -> Bools:
        """The open units that have no report in this period."""
        return np.asarray(np.isnan(self.report) & (self.anchor > 0) & ~self.closed)

    @property
    def represented(self) -> Floats:
        """The value with which each unit stands for others."""
        return np.where(self.before > 0, np.minimum(self.anchor, MOST_REPRESENTED * self.before), self.anchor)

    def receive(self, rows: Ints) -> None:
        """Take in a period's reports."""
        panel = self._panel
        unit = panel.unit[rows]
        self.row[unit], self.cell[unit], self.weight[unit] = rows, self._screening.cell[rows], panel.weight[rows]
        self.report = np.full(len(self.row), np.nan)
        self.report[unit] = self._screening.value[rows]
        self.fixed = np.zeros(len(self.row), dtype=bool)
        if panel.overrides:
            self.fixed[unit] = panel.overrides.atypical[rows] | ~np.isnan(panel.overrides.weight[rows])

    def end_excursions(self) -> Ints:
        """The units that are back, or fell silent after one sharp move. Their credits are now due."""
        away = np.flatnonzero((self.before > 0) & ~self.fixed)
        report, before, anchor = self.report[away], self.before[away], self.anchor[away]
        unproven = self._unproven[away] & (_distance(anchor, before) > np.log(DOUBTFUL))
        back = away[np.where(report > 0, _distance(report, before) < RETURN * _distance(report, anchor), unproven)]
        self.anchor[back] = self.before[back]
        self.before[back] = 0
        return back

    def forget_false_starts(self) -> Floats:
        """Undo first reports that the next one belies, and return what each cell's unobserved part gets back."""
        doubted = np.flatnonzero((self._joining | self._opening) & ~self.fixed)
        far = _distance(self.report[doubted], self.anchor[doubted]) > np.log(FALSE_START)
        false = doubted[np.where(self.report[doubted] > 0, far, self._opening[doubted])]
        self.seen[false], self.closed[false] = self._opening[false], True
        self.anchor[false] = self.opened[false] = 0
        return self.sums(self._taken[false] * self._joining[false], false)

    def admit(self, unobserved: Floats, *, at_benchmark: bool) -> Floats:
        """Take in the units that report for the first time, and return what each cell's unobserved part gives up.

        After the benchmark it cannot give more than it has: the rest of a newcomer's value is then a birth.
        """
        new, positive = np.flatnonzero(~self.seen & ~np.isnan(self.report)), self.report > 0
        wanted = self.sums(self.report[new], new)
        taken = wanted if at_benchmark else np.minimum(wanted, np.maximum(unobserved, 0))
        self._taken[new] = self.report[new] * ratio(taken, wanted, 0.0)[self.cell[new]]
        self._starting = positive & (self.anchor == 0)
        self._joining = np.where(positive, self._starting & ~self.seen & (not at_benchmark), self._joining)
        if at_benchmark:
            self._joining[self._doubted_at_benchmark] = True
        self._opening = self._starting & self.seen
        self.opened[self._opening] = self.report[self._opening]
        self.seen[new] = True
        return taken

    def paired(self) -> tuple[Ints, Floats, Floats]:
        """The units that make this period's links, sorted by group, and their previous and current values."""
        units = np.flatnonzero(
            ((self.report > 0) | (self.fixed & (self.report == 0) & ~self.closed)) & (self.anchor > 0)
        )
        units = units[np.argsort(self._screening.group[self.row[units]], kind="stable")]
        anchor = self.anchor[units]
        before = self.before[units]
        most = np.where(self.fixed[units], np.inf, MOST_REPRESENTED * np.where(before > 0, before, anchor))
        return units, np.minimum(anchor, most), np.minimum(self.report[units], most)

    def close(self, period: int, link: Floats, units: Ints, added: PairEffects) -> None:
        """End the period, given each cell's link and what the paired units did."""
        growth = link[self.cell]
        growth[units], growth[self._starting] = added.pilot, 1.0
        for carried in (self.anchor, self.before, self.opened, self.credit, self._taken):
            carried *= growth
        report, path, before = self.report[units], self.anchor[units], self.before[units]
        move = _distance(report, path)
        departs = (move > np.log(SHARP)) & ~self.fixed[units] & (report > 0)
        departs &= (before == 0) | (move > _distance(path, before) / 2)
        new = units[departs]
        self.credit[units] += added.credit
        self.withheld_since[units] += added.withheld
        self.before[new], self.departed[new], self.credit[new] = path[departs], period, added.credit[departs]
        self.withheld_first[new], self.withheld_since[new] = added.withheld[departs], 0
        self._unproven[units] = departs
        reported = ~np.isnan(self.report)
        self.closed = np.where(reported, self.report == 0, self.closed)
        self.anchor = np.where(self.report > 0, self.report, self.anchor)
        self.anchor[units[report == 0]] = 0


def _distance(one: Floats, other: Floats) -> Floats:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.asarray(np.abs(np.log(one / other)))
