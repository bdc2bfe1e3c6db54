"""The parts of a target's variance, in a group whose PSUs have given probabilities."""

import numpy as np

from stratune.area.planning.estimands import Estimands
from stratune.core.arrays import Floats
from stratune.core.sums import ratio

MOST_SHORT = 0.02
"""The share of a group's units that may lie in PSUs too small for its sampling rate."""


def unstratified(probabilities: Floats, totals: Floats) -> Floats:
    """Hájek's Σ π (1 − π) (Z / π − R)² for each column of totals Z, where R is the like-weighted mean of Z / π."""
    drawn = (probabilities > 0) & (probabilities < 1)
    if not drawn.any():
        return np.zeros(totals.shape[1])
    weights, expanded = (probabilities * (1 - probabilities))[drawn], totals[drawn] / probabilities[drawn, None]
    return np.asarray(weights @ (expanded - np.average(expanded, axis=0, weights=weights)) ** 2)


def guarded(on_frame: Floats, without_strata: Floats, estimands: Estimands, correlation: float) -> Floats:
    """The between-PSU variance at the time of the survey, when a share 1 − ρ² of the differences between PSUs is new.

    Strata and balance do nothing for that share. A variable that was not fitted has no gain from fitting to lose, but
    may be a near copy of one that was, so it is never taken to do better than that share alone allows.
    """
    new = (1 - correlation**2) * without_strata
    return np.where(estimands.table["fitted"].to_numpy(), correlation**2 * on_frame + new, new).clip(on_frame)


def within(probabilities: Floats, squares: Floats, rate: float, response: float) -> Floats:
    """Σ SS (1 / (r f) − 1 / π), for the response rate r and the sampling rate f, or π if that is less."""
    return np.asarray((inverse(response * np.minimum(rate, probabilities)) - inverse(probabilities)) @ squares)


def inverse(probabilities: Floats) -> Floats:
    """The weights. A PSU that cannot be drawn has none."""
    return ratio(np.ones(len(probabilities)), probabilities, 0)


def greatest_rate(probabilities: Floats, units: Floats) -> float:
    """The sampling rate up to which nearly all units lie in PSUs that are large enough for it."""
    possible = (probabilities > 0) & (units > 0)
    return float(np.quantile(probabilities[possible], MOST_SHORT, weights=units[possible], method="inverted_cdf"))
