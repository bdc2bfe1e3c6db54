"""The guarded methods: smoothed weights, kept within bounds, for the part of each cell that was not observed.

The constants were chosen on samples drawn from real populations and from the synthetic scenarios.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stratune.business.estimators.account_chain import AccountChain
from stratune.business.estimators.protocol import Estimates, Replicate, Weighting
from stratune.business.estimators.smoothed import Smoothed
from stratune.business.estimators.unobserved import Lender
from stratune.business.extremes import capped, cutoffs, trimming
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import FayReplicates, ReplicateEstimates
from stratune.business.screening import screen
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import ratio
from stratune.smoothers.options import GroupFits

SMALLEST_MODELLED = 10
"""A group with fewer matched units keeps its design weights, and is only trimmed."""
MOST_UPWEIGHTING = 1.5
PILOT_TRIM = 0.5
GROUP_TRIM = 0.25
"""A share of the cutoff that would be best for the group's total. Its cells are noisier, so they gain from less."""
CELL_TRIM = 0.5
CALM, LOOSENING, MOST_SLACK = 0.04, 60.0, 6.0
"""Where a group moves by more than CALM, those that go furthest its way are seasonal and not odd, and are cut less."""
WILD = 2.0
"""A unit that is this many times above or below its group's link has no say in the curve or the cutoffs."""
OWN_SAY = 0.5
"""A unit's weight in the link of the unobserved part is v − 1 plus this, so that certainty units have a say too."""


NEGLIGIBLE = 0.02
"""A wild unit with less than this left of its weight is atypical: it counts for itself alone."""


class Guarded(Smoothed):
    """Smoothed weights under guards, with the bias that shows in sums given back."""

    sets_aside = True
    pairs_itself = True

    @property
    def uses(self) -> tuple[str, ...]:
        return "reconcile", *super().uses

    def alone(self, weights: Floats, fitted: Floats, residuals: Floats) -> Floats:
        order = np.lexsort((weights, residuals))  # sums then come out alike for any row order
        together, counted = np.zeros(len(weights), dtype=np.int64), np.ones(len(weights), dtype=bool)
        excess = bounded(weights[order], fitted[order], residuals[order], together, counted) - 1
        share = trimmed_share(excess * np.abs(residuals[order]), together, together, counted)
        return np.asarray((1 + excess * share)[np.argsort(order)])

    def doubts(self, pairs: MatchedPairs, estimates: Estimates) -> dict[str, Bools]:
        return {"fallback_small_group": np.diff(estimates.pairs.fit_starts) < SMALLEST_MODELLED}

    def lender(self, pairs: MatchedPairs) -> Lender | None:
        """What moves each cell's link towards those of related cells."""
        return None

    def estimate(self, pairs: MatchedPairs, replicate: Replicate | None = None) -> Estimates:
        screening = screen(pairs.panel)
        chain = AccountChain(pairs, screening, self.lender(pairs), reconcile=self.tuning.reconcile)
        return chain.run(self._weigh_period)

    def replicates(self, pairs: MatchedPairs, estimates: Estimates, fay: FayReplicates) -> ReplicateEstimates:
        """The weights stay those of the full sample, so one more pass gives all the replicates."""
        assert estimates.screening
        chain = AccountChain(pairs, estimates.screening, self.lender(pairs), reconcile=self.tuning.reconcile, fay=fay)
        return chain.replicate(estimates)

    def _weigh_period(self, pairs: MatchedPairs) -> Weighting:
        group, previous, current = pairs.fit, pairs.previous, pairs.current
        expected = previous * pilot_links(previous, current, pairs.weight * ~pairs.atypical, group)
        residuals, counted = current - expected, tame(expected, current, group, pairs.cell)
        fits = self.fit_large_groups(pairs, residuals, counted)
        excess = bounded(pairs.weight, fits.weights, residuals, group, counted) - 1
        with_group = counted & (residuals * (expected - previous) > 0)
        slack = np.minimum(
            1 + LOOSENING * with_group * np.maximum(np.abs(expected / previous - 1) - CALM, 0), MOST_SLACK
        )
        share = trimmed_share((excess + OWN_SAY) * np.abs(residuals), group, pairs.cell, counted, slack)
        atypical = np.where(pairs.fixed, pairs.atypical, ~counted & (share < NEGLIGIBLE))
        share = np.where(pairs.fixed, 1.0, share) * ~atypical
        excess = np.where(pairs.fixed, pairs.weight - 1, excess)
        return Weighting(
            1 + excess * share,
            atypical,
            residuals,
            fits,
            (excess + OWN_SAY) * share,
            (excess + OWN_SAY) * ~pairs.atypical,
        )

    def fit_large_groups(self, pairs: MatchedPairs, residuals: Floats, counted: Bools) -> GroupFits:
        """Wild units keep their weights, as do those of a small group, which has no curve and no parameters."""
        counts = np.bincount(pairs.fit, counted).astype(np.int64)
        large = counts >= SMALLEST_MODELLED
        rows = large[pairs.fit] & counted
        fits = self.fit(residuals[rows], pairs.weight[rows], np.cumsum(np.append(0, counts[large])))
        return GroupFits(
            _placed(fits.weights, rows, pairs.weight.copy()),
            {name: _placed(values, large, np.full(len(large), np.nan)) for name, values in fits.parameters.items()},
            _placed(fits.accurate, large, np.ones(len(large), dtype=bool)),
        )


def _placed(values: NDArray[Any], where: Bools, others: NDArray[Any]) -> NDArray[Any]:
    others[where] = values
    return others


def pilot_residuals(pairs: MatchedPairs, factors: Floats) -> Floats:
    """Residuals from the pilot link of each group and period."""
    weights = factors * pairs.weight * ~pairs.atypical
    return pairs.current - pairs.previous * pilot_links(pairs.previous, pairs.current, weights, pairs.fit)


def pilot_links(previous: Floats, current: Floats, weights: Floats, groups: Ints) -> Floats:
    """For each pair, a link of its group in which no unit, not even a certainty unit, has more than a bounded say.

    It starts from no change, which no outlier can spoil, and is reweighted twice.
    """
    link, counted = np.ones(len(previous)), np.ones(len(previous))
    for _ in range(2):
        sizes = weights * np.abs(current - link * previous)
        robust = weights * trimming(sizes, PILOT_TRIM * cutoffs(capped(sizes * counted, groups), groups, counted))
        link = ratio(np.bincount(groups, robust * current), np.bincount(groups, robust * previous), 1.0)[groups]
        counted = tame(link * previous, current, groups).astype(np.float64)
    return link


def tame(expected: Floats, current: Floats, *sets: Ints) -> Bools:
    """The pairs that are not wild. Three or more that move alike are not, if they are a third of a set."""
    direction = 1 + (current > WILD * expected) - (expected > WILD * current).astype(np.int64)
    counted = direction == 1
    for codes in sets:
        alike = np.bincount(3 * codes + direction)[3 * codes + direction]
        counted |= (alike >= 3) & (3 * alike >= np.bincount(codes)[codes])
    return np.asarray(counted)


def bounded(weights: Floats, smoothed: Floats, residuals: Floats, groups: Ints, counted: Bools) -> Floats:
    """Smoothed weights within [1, 1.5 w], within [1, w] for a residual above the group's mean size, and 1 if w is."""
    counts, sizes = np.bincount(groups, counted)[groups], np.abs(residuals)
    large = sizes * counts > np.bincount(groups, capped(sizes * counted, groups))[groups]
    most = np.where(large | (weights == 1), weights, MOST_UPWEIGHTING * weights)
    return np.clip(np.where(counts < SMALLEST_MODELLED, weights, smoothed), 1, most)


def trimmed_share(influence: Floats, groups: Ints, cells: Ints, counted: Bools, slack: Floats | float = 1.0) -> Floats:
    """What is left of each influence once it is cut at the lesser of its group's limit and its cell's cutoff."""
    ones = np.ones(len(influence))
    group_limits = GROUP_TRIM * cutoffs(capped(influence * counted, groups), groups, ones)
    return trimming(influence, slack * np.minimum(group_limits, CELL_TRIM * cutoffs(influence * counted, cells, ones)))
