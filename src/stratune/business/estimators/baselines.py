"""The baselines: design weights, and two ways to limit the influence d = (w − 1) r of single units.

`factors` says how many times each unit counts. It is 1, except in a replicate.
"""

import numpy as np

from stratune.business.estimators.chain import LinkRelative
from stratune.business.estimators.protocol import Replicate, Weighting
from stratune.business.extremes import cutoffs, leave_one, top_three, trimming
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import ratio

ATYPICAL_RATIO = 2.0


class DesignWeights(LinkRelative):
    """The weights as they are."""

    unbiased = True


class Robust(LinkRelative):
    """Winsorized weights, in the style of CES."""

    sets_aside = True

    def weigh(self, pairs: MatchedPairs, replicate: Replicate) -> Weighting:
        residuals = super().weigh(pairs, replicate).residuals
        return Weighting(*winsorize(pairs.weight, residuals * ~pairs.fixed, pairs.slot, replicate.factors), residuals)


class ConditionalBias(LinkRelative):
    """The estimator of Beaumont, Haziza and Ruiz-Gazen."""

    def weigh(self, pairs: MatchedPairs, replicate: Replicate) -> Weighting:
        design = super().weigh(pairs, replicate)
        free = design.residuals * ~pairs.fixed
        return design._replace(
            weights=conditional_bias_weights(pairs.previous, pairs.weight, free, pairs.slot, replicate.factors)
        )


def winsorize(weights: Floats, residuals: Floats, sets: Ints, factors: Floats) -> tuple[Floats, Bools]:
    """The weights 1 + (w − 1) min(1, L / |d|), with a cutoff L for each tail of each set, and the atypical units.

    The largest unit of a tail is atypical if it is at least twice the next.
    """
    influence = (weights - 1) * residuals
    sizes, tails = np.abs(influence), 2 * sets + (influence < 0)
    atypical = (sizes > 0) & (sizes >= ATYPICAL_RATIO * top_three(sizes, tails)[tails, 1])
    return 1 + (weights - 1) * trimming(sizes, cutoffs(sizes, tails, factors)), leave_one(atypical, sets)


def conditional_bias_weights(
    previous: Floats, weights: Floats, residuals: Floats, sets: Ints, factors: Floats
) -> Floats:
    """Weights whose link is R − (d_min + d_max) / (2 Σ w y_{t−1}).

    With e the residual from that link, they are w + λ (w − 1) e, where λ makes Σ weight × e zero.
    """
    influence = factors * (weights - 1) * residuals
    count = sets.max(initial=-1) + 1
    least, most = np.full(count, np.inf), np.full(count, -np.inf)
    np.minimum.at(least, sets, influence)
    np.maximum.at(most, sets, influence)
    excess = (least[sets] + most[sets]) / 2
    shifted = residuals + previous * ratio(excess, np.bincount(sets, factors * weights * previous)[sets], 0.0)
    slope = ratio(-excess, np.bincount(sets, factors * (weights - 1) * shifted**2)[sets], 0.0)
    return weights + slope * (weights - 1) * shifted
