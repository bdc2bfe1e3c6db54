"""Guards on smoothed weights, and the pilot link from which their residuals are taken.

The constants were chosen on samples drawn from a real population and from the synthetic scenarios.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stratune.business.estimators.protocol import Estimates, Replicate, Weighting
from stratune.business.estimators.smoothed import Smoothed
from stratune.business.extremes import capped, cutoffs, leave_one, third_largest, trimming
from stratune.business.links import link_residuals
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Bools, Floats, Ints
from stratune.smoothers.options import GroupFits

MOST_UPWEIGHTING = 1.5
PILOT_TRIM = 0.5
GROUP_TRIM = 0.25
"""A share of the cutoff that would be best for the group's total. Its cells are noisier, so they gain from less."""


SMALLEST_MODELLED = 10
"""Under the guards, a group with fewer matched units keeps its design weights, and is only trimmed."""


class Guarded(Smoothed):
    """Smoothed weights under guards, with the bias that shows in sums given back."""

    sets_aside = True

    @property
    def uses(self) -> tuple[str, ...]:
        return "reconcile", *super().uses

    def alone(self, weights: Floats, fitted: Floats, residuals: Floats) -> Floats:
        order = np.lexsort((weights, residuals))  # sums then come out alike for any row order
        together = np.zeros(len(weights), dtype=np.int64)
        guarded = guard(weights[order], fitted[order], residuals[order], together, together, np.ones(len(weights)))
        return guarded[np.argsort(order)]

    def weigh(self, pairs: MatchedPairs, replicate: Replicate) -> Weighting:
        residuals = pilot_residuals(pairs, replicate.factors)
        fits = self._fit_large_groups(pairs, residuals, replicate.targets)
        weights = guard(pairs.weight, fits.weights, residuals, pairs.fit, pairs.slot, replicate.factors)
        return Weighting(weights, standing_alone(pairs, residuals), residuals, fits)

    def doubts(self, pairs: MatchedPairs, estimates: Estimates) -> dict[str, Bools]:
        return {"fallback_small_group": np.diff(pairs.fit_starts) < SMALLEST_MODELLED}

    def _fit_large_groups(self, pairs: MatchedPairs, residuals: Floats, targets: Floats) -> GroupFits:
        """The guards use no curve in a small group, so none is fitted: it keeps its weights, and has no parameters."""
        counts = np.diff(pairs.fit_starts)
        large = counts >= SMALLEST_MODELLED
        rows = np.repeat(large, counts)
        fits = self.fit(residuals[rows], targets[rows], np.cumsum(np.append(0, counts[large])))
        return GroupFits(
            _placed(fits.weights, rows, pairs.weight.copy()),
            {name: _placed(values, large, np.full(len(large), np.nan)) for name, values in fits.parameters.items()},
            _placed(fits.accurate, large, np.ones(len(large), dtype=bool)),
        )


def _placed(values: NDArray[Any], where: Bools, others: NDArray[Any]) -> NDArray[Any]:
    others[where] = values
    return others


def pilot_residuals(pairs: MatchedPairs, factors: Floats) -> Floats:
    """Residuals from a link of each group in which no unit, not even a certainty unit, has more than a bounded say.

    It starts from no change, which no outlier can spoil, and is reweighted twice.
    """
    weights = np.where(pairs.atypical, 0.0, pairs.weight)
    residuals = pairs.current - pairs.previous
    for _ in range(2):
        sizes = weights * np.abs(residuals)
        limits = PILOT_TRIM * cutoffs(capped(sizes, pairs.fit), pairs.fit, factors)
        residuals = link_residuals(pairs, factors * weights * trimming(sizes, limits), pairs.fit)
    return residuals


def guard(weights: Floats, smoothed: Floats, residuals: Floats, groups: Ints, cells: Ints, factors: Floats) -> Floats:
    """Link weights from smoothed ones.

    A weight stays within [1, 1.5 w], within [1, w] if its residual is above the group's mean size, and at 1 if w is 1.
    Then the influence (v − 1) |r| is cut at the lesser of the group's limit and the cell's Kokic–Bell cutoff.
    """
    counts, sizes = np.bincount(groups)[groups], np.abs(residuals)
    large = sizes * counts > np.bincount(groups, capped(sizes, groups))[groups]
    most = np.where(large | (weights == 1), weights, MOST_UPWEIGHTING * weights)
    excess = np.clip(np.where(counts < SMALLEST_MODELLED, weights, smoothed), 1, most) - 1
    influence = excess * sizes
    group_limits = GROUP_TRIM * cutoffs(capped(influence, groups), groups, factors)
    limits = np.minimum(group_limits, cutoffs(influence, cells, factors))
    return np.asarray(1 + excess * trimming(influence, limits))


def standing_alone(pairs: MatchedPairs, residuals: Floats) -> Bools:
    """Units whose residual, unweighted, exceeds the third largest weighted one of the group. They are atypical."""
    sizes = np.abs(residuals)
    return leave_one(sizes > third_largest(pairs.weight * sizes, pairs.fit), pairs.slot)
