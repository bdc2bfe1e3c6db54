"""Fay's balanced half samples."""

from typing import NamedTuple

import numpy as np

from stratune.business.pairs import MatchedPairs
from stratune.business.panel import BusinessPanel
from stratune.core.arrays import Bools, Floats, Ints

GAMMA = 0.5


class FayReplicates(NamedTuple):
    """For each row of the reports, the Hadamard column of its cluster and how the cluster follows it."""

    size: int
    column: Ints
    swing: Floats
    """√(n₂ / n₁) in the first half and −√(n₁ / n₂) in the second."""
    alone: int
    """The number of clusters, certainty ones apart, that had no other to pair with."""

    @property
    def warnings(self) -> list[str]:
        """What the pairing could not do."""
        return [
            f"Sampled units that have no other in their stratum, among those that entered with them: "
            f"{self.alone:,}. Each is perturbed alone, which overstates its variance."
        ] * bool(self.alone)

    def factors(self, pairs: MatchedPairs, replicate: int) -> Floats:
        """Each pair's factor 1 ± γ √(1 − 1 / w) × swing. The sign is (−1)^(bits common to replicate and column)."""
        signs = 1.0 - 2 * (np.bitwise_count(np.arange(self.size) & replicate) % 2)
        following = signs[self.column[pairs.report]] * self.swing[pairs.report]
        return np.asarray(1 + GAMMA * np.sqrt(1 - 1 / pairs.weight) * following)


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
    column, swing = np.zeros(cluster.max() + 1, dtype=np.int64), np.zeros(cluster.max() + 1)
    column[clusters] = 1 + (np.cumsum(leads) - 1) % (replicates - 1)
    swing[clusters] = swings
    return FayReplicates(
        replicates, column[cluster], swing[cluster], int(np.count_nonzero((count == 1) & ~certain[ranked]))
    )


def _first_reports(panel: BusinessPanel, cluster: Ints) -> Ints:
    """For each cluster, the row of its largest report in its first period, preferring one with a weight above 1."""
    order = np.lexsort((-panel.value, panel.weight == 1, panel.period, cluster))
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


def _pairs(rank: Ints, count: Ints) -> tuple[Bools, Floats]:
    """The clusters that open a pair, and each one's swing. A triple sets its first against the other two."""
    in_triple = (count % 2 == 1) & (count > 1) & (rank >= count - 3)
    leads = (rank % 2 == 0) & ~(in_triple & (rank == count - 1))
    swings = np.where(in_triple, np.where(leads, 2**0.5, -(0.5**0.5)), np.where(leads, 1.0, -1.0))
    return leads, swings
