"""The variance of what the guarded methods cannot see: the own paths of silent and unsampled units, and turnover."""

import numpy as np

from stratune.business.estimators.accounts import UnitAccounts
from stratune.business.extremes import capped
from stratune.business.links import VARIANCE_POWER
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import ratio

UNSAMPLED = 0.15
"""The share of the unsampled units' variance that the allowance for bias leaves out."""
THIN = 6.0
"""A cell with n pairs knows little of its own spread, and gets this over (1 + n)² of that variance as well."""
WIDEST = 2.5
"""In a domain's variance, no move counts for more than this many standard deviations."""
TURNOVER = 2.0
"""The births that no sample sees are about as many as the closures."""


class UnseenVariance:
    """Variances of each cell's level and change, built up one period at a time."""

    def __init__(self, pairs: MatchedPairs) -> None:
        self.level, self.change = np.zeros((2, *pairs.shape))
        self._unsampled = np.zeros(pairs.shape[1])
        self._drift = np.zeros(pairs.panel.unit.max() + 1)
        """For each silent unit, the variance of its distance from the value that it is given."""
        self._was_open, self._was_closed = np.zeros((2, len(self._drift)), dtype=bool)

    def add(
        self, period: int, accounts: UnitAccounts, pairs: MatchedPairs, residuals: Floats, unobserved: Floats
    ) -> None:
        """Units move, open and close as those of their domain do. A silent unit's error shows when it reports again."""
        domain, size, silent, closed = pairs.layout.domain, accounts.represented, accounts.silent, accounts.closed
        spread, by_cell = size**VARIANCE_POWER, accounts.sums
        expected, sets = pairs.previous**VARIANCE_POWER, domain[pairs.cell]
        with_tails = _per_size(residuals, expected, sets, domain)
        widest = WIDEST * np.sqrt(with_tails[pairs.cell] * expected)
        moves = _per_size(np.clip(residuals, -widest, widest), expected, sets, domain)
        step = silent * spread * moves[accounts.cell]
        caught_up, self._drift = self._drift * ~silent, (self._drift + step) * silent

        others, counts = (accounts.weight - 1) * ~closed, np.bincount(pairs.cell, minlength=len(domain))
        unrepresented = np.maximum(unobserved - by_cell(others * size), 0) * (
            1 - ratio(by_cell(size * closed), by_cell(size), 0.0)
        )
        per_value = ratio(by_cell(spread), by_cell(size), _domain_ratio(by_cell(spread), by_cell(size), domain))
        share = UNSAMPLED * moves + THIN * with_tails / (1 + counts) ** 2
        unsampled = share * (by_cell(others * spread) + unrepresented * per_value)
        self._unsampled += (
            unsampled * ratio(np.bincount(pairs.cell, pairs.previous, len(domain)), by_cell(size * ~closed), 1.0) ** 2
        )

        turned = (closed & self._was_open) | (~closed & self._was_closed)
        self._was_open, self._was_closed = accounts.seen & ~closed, accounts.seen & closed
        exposed = by_cell(accounts.weight * spread) * (by_cell(accounts.weight > 1) > 0)
        stock, flow = (
            exposed * _per_size(size * which, spread, domain[accounts.cell], domain)
            for which in (closed != (accounts.opened > 0), turned)
        )
        self.level[period] = by_cell(self._drift) + self._unsampled + stock
        self.change[period] = (
            by_cell(step + caught_up) + unsampled + TURNOVER * flow + by_cell(turned * (accounts.weight - 1) * size**2)
        )


def _per_size(amounts: Floats, spread: Floats, sets: Ints, domain: Ints) -> Floats:
    """For each cell, its domain's sum of squared amounts, with outliers capped, over its sum of size^1.5."""
    squares = np.bincount(sets, capped(np.abs(amounts), sets) ** 2, domain.max() + 1)
    return ratio(squares, np.bincount(sets, spread, domain.max() + 1), 0.0)[domain]


def _domain_ratio(above: Floats, below: Floats, domain: Ints) -> Floats:
    return ratio(np.bincount(domain, above), np.bincount(domain, below), 0.0)[domain]
