"""The part of each cell that was not observed: its link in each period, and what each pair did to it.

Tables of cells have a row for the full sample, and then one for each replicate.
"""

from collections.abc import Callable

import numpy as np

from stratune.business.estimators.accounts import PairEffects, UnitAccounts
from stratune.business.estimators.closures import MOST_CALIBRATION
from stratune.business.estimators.protocol import Weighting
from stratune.business.estimators.reconciliation import HINDSIGHT, Reconciler
from stratune.business.links import VARIANCE_POWER, pooled_links
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import ReplicateSums
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import ratio

TOWARDS_GROUP = 0.25
"""This share of the weight that trimming takes from a unit goes to its group's link, and the rest to its cell's."""


MOST_SCALING = 1.5
"""In reconciliation, weights are scaled to a cell's unobserved part by at most this times its domain's ratio."""


Lender = Callable[[int, Floats, Floats], tuple[Floats, Floats]]
"""From a period, its links and their variances to new links, and the share of each that rests on other cells."""


class UnobservedParts:
    """Their levels, with what reconciliation has given back to them kept apart."""

    def __init__(self, pairs: MatchedPairs, lender: Lender | None, rows: int, *, reconcile: bool) -> None:
        self.level = np.tile(np.nan_to_num(pairs.benchmark), (rows, 1))
        self.reconciler, self._lender = Reconciler(pairs, rows, active=reconcile), lender
        self.link, self.borrowed = np.zeros((2, *pairs.shape))
        self.source = np.zeros(pairs.shape, dtype=np.int64)
        self._overdue = self._overdue_variance = np.zeros(self.level.shape)

    def refund(self, period: int, accounts: UnitAccounts, returned: Ints, sums: ReplicateSums) -> Floats:
        """Undo ended excursions, and return the credits that were taken back.

        Each is struck out of the reconciliation of the period in which it began. What is left of it falls due now.
        """
        first, departed = accounts.withheld_first[returned], accounts.departed[returned]
        chance = 1 - 1 / accounts.weight[returned]
        for earlier in range(max(1, period - HINDSIGHT), period):
            if (own := departed == earlier).any():
                gap, squares = first[own], (chance * first**2)[own]
                self.reconciler.strike_out(earlier, sums(gap, returned[own]), sums.of_squares(squares, returned[own]))
        due = accounts.withheld_since[returned] + first * (departed < period - HINDSIGHT)
        self._overdue, self._overdue_variance = sums(due, returned), sums.of_squares(chance * due**2, returned)
        credits = sums(accounts.credit[returned], returned)
        self.level -= credits
        return np.asarray(credits[0])

    def advance(
        self, period: int, pairs: MatchedPairs, weighting: Weighting, sums: ReplicateSums
    ) -> tuple[Floats, PairEffects]:
        """Link one period. Returns the reconciled links, which the silent units follow, and what each pair did."""
        pilot = (pairs.current - weighting.residuals) / pairs.previous
        link, moved = self._link(period, pairs, weighting, pilot, sums)
        level, previous = np.maximum(self.level[0], 0), pairs.previous
        represented = _by_cell(pairs, (pairs.weight - 1) * previous)
        stands_for = (pairs.weight - 1) * _scaling(level * pairs.has_level, represented, pairs.layout.domain)[
            pairs.cell
        ]
        credit = self.level[0, pairs.cell] * moved
        withheld = stands_for * (pairs.current - pilot * previous) - credit

        gap = sums(stands_for * pairs.current) - link * sums(stands_for * previous) - self._overdue
        variance = sums.of_squares((1 - 1 / pairs.weight) * withheld**2) + self._overdue_variance
        noise = np.sqrt(_by_cell(pairs, pairs.weight * (pairs.weight - 1) * previous**VARIANCE_POWER))
        given = self.reconciler.add(period, link[0], gap, variance, ratio(noise, represented, 0.0) * level)
        self.level, self.link[period] = self.level * link + pairs.births[period], link[0]
        return np.maximum(link + np.clip(ratio(given, level, 0.0), -0.5, 0.5), 0), PairEffects(pilot, credit, withheld)

    def _link(
        self, period: int, pairs: MatchedPairs, weighting: Weighting, pilot: Floats, sums: ReplicateSums
    ) -> tuple[Floats, Floats]:
        """The links, and how far each pair moved its cell's by not following its group's pilot link."""
        assert weighting.say is not None and weighting.full_say is not None
        cell, say, whole = pairs.cell, weighting.say, pairs.previous * weighting.full_say
        base = (1 - TOWARDS_GROUP) * pairs.previous * say + TOWARDS_GROUP * whole
        grown = base * pilot + say * weighting.residuals
        numerator, denominator = sums(grown), sums(base)
        link, source = pooled_links(numerator, denominator, pairs.layout)
        own, total = link[0, cell], denominator[0, cell]
        moved = own - ratio(numerator[0, cell] - grown + whole * pilot, total - base + whole, own)
        self.source[period] = source * (period > 0)
        if self._lender and period:
            noise = _link_variance(pairs, ratio(grown - own * base, total, 0.0))
            link, self.borrowed[period] = self._lender(period, link, np.where(source, np.inf, noise))
            moved *= 1 - self.borrowed[period, cell]
        return np.maximum(link, 0), moved


def _by_cell(pairs: MatchedPairs, values: Floats | Bools) -> Floats:
    return np.bincount(pairs.cell, values, pairs.shape[1]).astype(np.float64)


def _link_variance(pairs: MatchedPairs, influence: Floats) -> Floats:
    """A cell's own residuals are too few, so this is what its design predicts, scaled to its domain's."""
    domain, weight, size = pairs.layout.domain, pairs.weight - 0.5, pairs.previous
    expected = ratio(_by_cell(pairs, weight**2 * size**VARIANCE_POWER), _by_cell(pairs, weight * size) ** 2, 0.0)
    counts = _by_cell(pairs, influence != 0)
    observed = counts * ratio(_by_cell(pairs, influence**2), expected, 0.0)
    return expected * ratio(np.bincount(domain, observed), np.bincount(domain, np.maximum(counts - 1, 0)), 0.0)[domain]


def _scaling(unobserved: Floats, represented: Floats, domain: Ints) -> Floats:
    """What makes the weights w − 1 of each cell's pairs add up to its unobserved part, within a limit."""
    usual = ratio(
        np.bincount(domain, unobserved * (represented > 0)), np.bincount(domain, represented * (unobserved > 0)), 0.0
    )
    return np.minimum(ratio(unobserved, represented, 0.0), MOST_SCALING * np.minimum(usual, MOST_CALIBRATION)[domain])
