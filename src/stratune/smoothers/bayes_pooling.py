"""Large groups under the Bayes model: alike units are pooled to find the posterior, and each then gets its own weight.

A unit's weight is its pool's posterior mean, times the ratio of the unit's mean to the pool's at a few
draws from the posterior. So only those few draws take time in proportion to the group's size.
"""

from collections.abc import Mapping

import numpy as np

from stratune.core.arrays import Floats, Ints
from stratune.smoothers.bayes_posterior import distinct_units
from stratune.smoothers.bayes_quadrature import LANES, Draws, Runs, integrate
from stratune.smoothers.options import SmootherOptions

MOST_UNPOOLED = 2000
WEIGHT_WIDTH, RESIDUAL_WIDTH = 0.05, 0.1
"""Within a pool, the weights and the residuals' distances from the group's median differ by at most these shares."""
SMALLEST_POOL = 5
"""Rarer units stay as they are. They include the outliers, whose weights can change abruptly with the residual."""
_SPACING = 1.2


def pooled(residuals: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each row's residual and weight, replaced by the means of its pool."""
    order = np.lexsort((residuals, weights))  # sums then come out alike for any row order
    median, bands = np.sort(residuals)[len(residuals) // 2], np.floor(np.log(weights[order]) / WEIGHT_WIDTH)
    residuals, weights = residuals.copy(), weights.copy()
    for band in np.split(order, np.flatnonzero(np.diff(bands)) + 1):
        pool = _pools(residuals[band] - median)
        is_pooled = np.bincount(pool)[pool] >= SMALLEST_POOL
        rows = band[is_pooled]
        residuals[rows], weights[rows] = _means(residuals[rows], pool[is_pooled]), _means(weights[rows], 0 * rows)
    return residuals, weights


def _pools(distances: Floats) -> Ints:
    """Steps that are even within the lower quartile of the distances and geometric beyond it. Zero has its own."""
    quartile = np.quantile(abs(distances[distances != 0]), 0.25) if distances.any() else 1.0
    steps = np.sign(distances) * np.ceil(np.arcsinh(abs(distances) / quartile) / RESIDUAL_WIDTH)
    return np.asarray(steps - steps.min(), np.int64)


def _means(values: Floats, keys: Ints) -> Floats:
    """The mean of the values with each one's key. Equal values keep every bit."""
    _, firsts, labels, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    return np.asarray((values[firsts] + np.bincount(labels, values - values[firsts][labels]) / counts)[labels])


def resampled(shares: Floats, parameters: Mapping[str, Floats]) -> dict[str, Floats]:
    """A few equally likely draws, taken systematically from draws with these shares of one group's posterior."""
    order = np.argsort(parameters["tau"], kind="stable")
    chosen = order[np.searchsorted(np.cumsum(shares[order]), (np.arange(LANES) + 0.5) / LANES)]
    return {name: values[chosen] for name, values in parameters.items()}


def means_at(draws: Mapping[str, Floats], residuals: Floats, weights: Floats, options: SmootherOptions) -> Floats:
    """The mean of each row's ω in one group, averaged over these draws of the other parameters."""
    units, unit_of_row = distinct_units(residuals, weights, np.array([0, len(weights)]), options)
    precision = np.exp(draws["alpha"] * units.log_typical - draws["log_sigma"]) / draws["nu"]
    given = Draws(*(values[None] for values in (draws["tau"], draws["mu"], draws["nu"], draws["alpha"], precision)))
    without_say = units._replace(rows=np.zeros_like(units.rows))  # the draws already reflect the data
    run = Runs(np.zeros(1, np.int64), np.full(1, 0.5), _SPACING)
    return integrate(without_say, run, given, np.zeros((1, LANES)), options.prior_tau[1] ** -0.5)[unit_of_row]
