"""Units that report zero: the usual rate of closures stands in for births, and what is beyond it shows.

All of it is worked out afresh in each period from the units that are closed now, so a unit that reopens was never dead.
"""

import numpy as np

from stratune.business.estimators.accounts import UnitAccounts
from stratune.business.estimators.reconciliation import restored
from stratune.business.extremes import top_three
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import ReplicateSums
from stratune.core.arrays import Floats
from stratune.core.sums import ratio

MOST_USUAL = 0.24
"""The share of a domain that can close in a year and still be the usual rate."""
EVIDENCE = 2.5
MOST_CALIBRATION = 3.0
"""Sampled units stand for at most this many times what their weights say, however large the unobserved part."""


class Closures:
    """The net effect of closures and openings on each cell's unobserved part."""

    def __init__(self, pairs: MatchedPairs) -> None:
        layout = pairs.layout
        self._domain, cells = layout.domain, np.arange(len(layout.domain))
        self._stages = [(sets, EVIDENCE) for sets in (cells, layout.parent, layout.domain, np.zeros_like(cells))]
        self._step = 0.0 if pairs.counts_deaths else MOST_USUAL / (pairs.names.calendar.per_year or 12)
        self.usual = np.zeros(len(cells))
        """For each cell, the share of its domain that has closed since the benchmark in the usual way."""

    def effect(self, accounts: UnitAccounts, unobserved: Floats, sums: ReplicateSums, period: int) -> Floats:
        """What to add to each cell, in each replicate. A cell of certainty units alone gets no births."""
        if not (accounts.closed & (accounts.anchor > 0)).any() and not accounts.opened.any():
            self.usual[:] = 0
            return np.zeros(unobserved.shape)
        others, size, whole = accounts.weight - 1, accounts.represented, np.maximum(np.nan_to_num(unobserved[0]), 0)
        base = size * (accounts.opened == 0)
        represented = accounts.sums(others * base)
        calibration = np.minimum(ratio(whole, represented, 1.0), MOST_CALIBRATION)[accounts.cell]
        lost = size * accounts.closed - accounts.opened
        stands_for = others * np.where(accounts.opened == 0, calibration, 1.0)
        covered = accounts.sums(stands_for * base)
        gone = accounts.sums(stands_for * lost)
        spread = stands_for * (lost - np.maximum(ratio(gone, covered, 0.0), 0)[accounts.cell] * base)
        largest = np.zeros(len(whole))
        np.maximum.at(largest, accounts.cell, (stands_for * lost) ** 2)
        by_chance = accounts.sums((stands_for * base) ** 2)
        variance = np.maximum(accounts.sums(spread**2), largest)

        limit = self.usual + np.clip(
            2 * self.usual / (period - 1) if period > 1 else np.inf, self._step / 4, self._step
        )
        beyond = np.maximum(gone - limit * covered, 0)
        ordinary = np.minimum(1, ratio(EVIDENCE * np.maximum(variance, limit * by_chance), beyond**2, 1.0) ** 2)
        self.usual = np.clip(self._rate(accounts, lost, base, ordinary[accounts.cell]), 0, limit)

        excess = sums(stands_for * (lost - self.usual[accounts.cell] * base))
        shares = np.where(whole > 0, whole, accounts.sums(others * size))
        shown = restored(excess, np.maximum(variance, self.usual * by_chance), shares, self._stages, power=2)
        return np.asarray(self.usual * accounts.sums(base) * (represented > 0) - np.minimum(shown, whole))

    def _rate(self, accounts: UnitAccounts, lost: Floats, base: Floats, ordinary: Floats) -> Floats:
        """The closed share of each cell's domain, in which no one unit counts for more than twice the third largest."""
        domain, weights = self._domain[accounts.cell], ordinary * accounts.weight
        amounts, count = weights * lost, self._domain.max() + 1
        most = 2 * top_three(np.abs(amounts), domain)[domain, 2]
        closed = np.bincount(domain, np.clip(amounts, -most, most), count)
        return ratio(closed, np.bincount(domain, weights * base, count), 0.0)[self._domain]
