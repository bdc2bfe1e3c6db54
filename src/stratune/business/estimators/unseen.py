"""The variance of what the guarded methods could not see: the silent units' own paths, and closures and births."""

import numpy as np

from stratune.business.estimators.accounts import UnitAccounts
from stratune.business.estimators.protocol import Weighting
from stratune.business.extremes import capped
from stratune.business.links import VARIANCE_POWER
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import ratio

SILENT = 1.0
TURNOVER = 1.0
UNSAMPLED = 0.5


class UnseenVariance:
    """Variances of each cell's level and change, built up one period at a time."""

    def __init__(self, pairs: MatchedPairs) -> None:
        self.level, self.change = np.zeros((2, *pairs.shape))
        self._unsampled = np.zeros(pairs.shape[1])
        self._drift = np.zeros(pairs.panel.unit.max() + 1)
        """For each silent unit, the variance of its distance from the value that it is given."""

    def add(self, period: int, accounts: UnitAccounts, pairs: MatchedPairs, weighting: Weighting) -> None:
        """Units move, and close, as those of their domain do. A silent unit's error shows when it reports again."""
        if not period:
            self._closed, self._seen = accounts.closed.copy(), accounts.seen.copy()
            return
        domain, size, silent = pairs.layout.domain, accounts.represented, accounts.silent
        spread = size**VARIANCE_POWER
        moves = _per_size(weighting.residuals, pairs.previous**VARIANCE_POWER, domain[pairs.cell], domain)
        step = SILENT * silent * moves[accounts.cell] * spread
        caught_up, self._drift = self._drift * ~silent, (self._drift + step) * silent
        unsampled = UNSAMPLED * moves * accounts.sums((accounts.weight - 1) * spread * ~accounts.closed)
        exposed = TURNOVER * accounts.sums(accounts.weight * spread) * (accounts.sums(accounts.weight > 1) > 0)
        turned, self._closed = (accounts.closed != self._closed) & self._seen, accounts.closed.copy()
        self._seen = accounts.seen.copy()
        stock, flow = (
            exposed * _per_size(size * which, spread, domain[accounts.cell], domain)
            for which in (accounts.closed != (accounts.opened > 0), turned)
        )
        self._unsampled += unsampled
        self.level[period] = accounts.sums(self._drift) + stock + LEVEL * self._unsampled
        self.change[period] = accounts.sums(step + caught_up) + unsampled + flow


LEVEL = 0.5


def _per_size(amounts: Floats, spread: Floats, sets: Ints, domain: Ints) -> Floats:
    """For each cell, its domain's sum of squared amounts over its sum of sizes to the power 1.5, with outliers capped."""
    squares = np.bincount(sets, capped(np.abs(amounts), sets) ** 2, domain.max() + 1)
    return ratio(squares, np.bincount(sets, spread, domain.max() + 1), 0.0)[domain]
