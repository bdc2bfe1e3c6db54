"""Fay's balanced half samples."""

from copy import copy
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stratune.business.pairs import MatchedPairs
from stratune.business.panel import BusinessPanel
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import ratio

GAMMA = 0.5
SWINGS = np.array([1, -1, 2**0.5, -(0.5**0.5)])
"""√(n₂ / n₁) in the first half and −√(n₁ / n₂) in the second: of a pair, and then of a triple."""


class FayReplicates(NamedTuple):
    """For each row of the reports, the Hadamard column of its cluster and how the cluster follows it."""

    size: int
    column: NDArray[np.int16]
    swing: NDArray[np.int8]
    """Its place in `SWINGS`. The types are narrow, since a large panel has millions of rows."""
    response: NDArray[np.float32]
    """ρ: the share of the units like this row's that can be matched in its period."""
    freedom: int
    """The degrees of freedom: one for each column in use."""
    alone: int
    """The number of clusters, certainty ones apart, that had no other to pair with."""

    @property
    def warnings(self) -> list[str]:
        """What the pairing could not do."""
        return [
            f"Sampled units that have no other in their stratum, among those that entered with them: "
            f"{self.alone:,}. Each is perturbed alone, which overstates its variance."
        ] * bool(self.alone)

    @property
    def signs(self) -> Floats:
        """The Hadamard matrix: (−1) to the number of bits that a replicate and a column have in common."""
        numbers = np.arange(self.size)
        return np.asarray(1.0 - 2 * (np.bitwise_count(numbers[:, None] & numbers) % 2))

    def swings(self, rows: Ints, weights: Floats) -> Floats:
        """γ √(1 − ρ / w) × swing, for some rows of the panel."""
        return np.asarray(GAMMA * np.sqrt(1 - self.response[rows] / weights) * SWINGS[self.swing[rows]])

    def row_factors(self, rows: Ints, weights: Floats, replicate: int) -> Floats:
        """How many times each of these rows counts in a replicate."""
        return np.asarray(1 + self.signs[replicate][self.column[rows]] * self.swings(rows, weights))

    def factors(self, pairs: MatchedPairs, replicate: int) -> Floats:
        """How many times each pair counts in a replicate."""
        return self.row_factors(pairs.report, pairs.weight, replicate)


def split_halves(panel: BusinessPanel, replicates: int) -> FayReplicates | None:
    """Pair the clusters of each stratum at random, with one triple where the count is odd; a pair is two halves.

    Many pairs give a small cell more degrees of freedom than one split of each stratum would. A cluster is paired once,
    among those that first report in the same period, so later periods change no earlier replicate. Its stratum is that
    of its largest first report. A cluster with no partner is perturbed alone, which overstates its variance.
    A panel without strata has no replicates.
    """
    if (stratum := panel.stratum) is None:
        return None
    cluster = panel.unit if panel.cluster is None else panel.cluster
    first = _first_reports(panel, cluster)
    cohort, certain = panel.period[first], panel.weight[first] == 1
    ranked = np.lexsort((_draws(cohort), stratum[first], certain, cohort))
    rank, count = _places(np.stack([cohort, certain, stratum[first]])[:, ranked])
    leads, swings = _pairs(rank, count)

    clusters = cluster[first[ranked]]
    column, swing = np.zeros(cluster.max() + 1, dtype=np.int16), np.zeros(cluster.max() + 1, dtype=np.int8)
    column[clusters] = 1 + (np.cumsum(leads) - 1) % (replicates - 1)
    swing[clusters] = swings
    freedom = int(np.clip(np.count_nonzero(leads), 1, replicates - 1))
    return FayReplicates(
        replicates,
        column[cluster],
        swing[cluster],
        _response_rates(panel),
        freedom,
        int(np.count_nonzero((count == 1) & ~certain[ranked])),
    )


def _response_rates(panel: BusinessPanel) -> NDArray[np.float32]:
    """Response is taken to be a second phase of sampling, within each cell's certainty units and within its others.

    A unit whose last report was zero has closed, and is no longer expected to report.
    """
    classes, periods = 2 * (panel.cell.max() + 1), panel.period.max() + 1
    slot = panel.period * classes + 2 * panel.cell + (panel.weight == 1)
    follows, goes_on = panel.follows(), np.append(np.diff(panel.unit) == 0, False)
    until = np.where(panel.value > 0, np.where(goes_on, np.roll(panel.period, -1), periods), panel.period + 1)

    def counts(slots: Ints) -> Floats:
        return np.bincount(slots, minlength=(periods + 1) * classes).reshape(-1, classes).astype(np.float64)

    silent = until > panel.period + 1
    missing = (counts(slot[silent] + classes) - counts((slot + (until - panel.period) * classes)[silent])).cumsum(
        axis=0
    )
    return np.asarray(ratio(counts(slot[follows]), counts(slot) + missing, 1.0).astype(np.float32).take(slot))


def _first_reports(panel: BusinessPanel, cluster: Ints) -> Ints:
    """For each cluster, the row of its largest report in its first period, preferring one with a weight above 1."""
    rows = np.flatnonzero(np.diff(panel.unit, prepend=-1) | np.diff(cluster, prepend=-1))
    order = rows[np.lexsort((-panel.value[rows], panel.weight[rows] == 1, panel.period[rows], cluster[rows]))]
    return np.asarray(order[np.diff(cluster[order], prepend=-1) != 0])


def _draws(cohort: Ints) -> Floats:
    """Random numbers from a stream of each cohort's own."""
    draws = np.zeros(len(cohort))
    for period in np.unique(cohort):
        draws[cohort == period] = np.random.default_rng(period).random(np.count_nonzero(cohort == period))
    return draws


def _places(keys: Ints) -> tuple[Ints, Ints]:
    """For each of these sorted columns, its place from 0 among those equal to it, and their number."""
    sets = np.cumsum(np.diff(keys, prepend=-1).any(axis=0)) - 1
    return np.arange(len(sets)) - np.searchsorted(sets, sets), np.bincount(sets)[sets]


def _pairs(rank: Ints, count: Ints) -> tuple[Bools, Ints]:
    """The clusters that open a pair, and each one's swing. A triple sets its first against the other two."""
    in_triple = (count % 2 == 1) & (count > 1) & (rank >= count - 3)
    leads = (rank % 2 == 0) & ~(in_triple & (rank == count - 1))
    return leads, 2 * in_triple + ~leads


class ReplicateEstimates(NamedTuple):
    """The cells' levels in the full sample and in each replicate, from which any figure gets its error."""

    full: Floats
    """By period and cell."""
    replicates: Floats
    """By replicate, period and cell. Fay's come first, and any that follow carry the allowances."""
    size: int
    """The number k of Fay's replicates."""
    freedom: int

    def standard_error(self, figure: Floats, replicated: Floats) -> Floats:
        """√(Σ (θ_a − θ)² / (γ² k)), from a figure and its value in each replicate."""
        return np.asarray(np.sqrt(((replicated - figure) ** 2).sum(axis=0) / (GAMMA**2 * self.size)))

    @property
    def t_value(self) -> float:
        """A 95% interval reaches this many standard errors to either side."""
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, 0.975))


class ReplicateSums:
    """Sums by cell of a value of each unit: a row for the full sample, and then one for each replicate."""

    def __init__(self, fay: FayReplicates | None, rows: Ints, weights: Floats, cell: Ints, cells: int) -> None:
        self._fay, self._cell, self._cells = fay, cell, cells
        if fay:
            self._swings, self._places = fay.swings(rows, weights), fay.column[rows].astype(np.int64) * cells + cell

    def __call__(self, values: Floats, units: Ints | slice = slice(None)) -> Floats:
        """Summing within Hadamard columns first takes one pass over the units, however many the replicates."""
        full = np.bincount(self._cell[units], values, self._cells).astype(np.float64)
        if not self._fay:
            return full[None]
        columns = np.bincount(self._places[units], values * self._swings[units], self._fay.size * self._cells)
        return np.vstack([full, full + self._fay.signs @ columns.reshape(-1, self._cells)])

    def over(self, units: Ints) -> "ReplicateSums":
        """The same sums, of a value of each of these units."""
        narrowed = copy(self)
        vars(narrowed).update({name: each[units] for name, each in vars(self).items() if isinstance(each, np.ndarray)})
        return narrowed

    def of_squares(self, squares: Floats, units: Ints | slice = slice(None)) -> Floats:
        """The sums of terms that a replicate multiplies by its factor squared, to first order."""
        linear = self(squares, units)
        return np.asarray(np.maximum(2 * linear - linear[0], linear[0] / 4))
