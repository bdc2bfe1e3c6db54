"""Births net of deaths, for the methods that link matched reports: from a frame, or from a series' own revisions."""

from typing import NamedTuple

import numpy as np

from stratune.business.history.births import DRIFT, BirthForecast, significant_share
from stratune.business.replicates import GAMMA
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import ratio

REVISION_EVIDENCE = 2.0
"""A revision predicts anything from a square of this many times the variance that its cells show."""
REVISION_DRIFT = 0.25


class NetBirths(NamedTuple):
    """Tables by period and cell."""

    births: Floats
    """What to add in each period."""
    error: Floats
    """The standard error of what has been added so far. It is taken to be common to all cells."""
    source: str

    def allowed_for(self, stack: Floats, replicates: int) -> Floats:
        """Levels of the full sample and its replicates, of which each of Fay's is raised alike by that error.

        No unit follows that column of the Hadamard matrix, so the variances add.
        """
        number = np.arange(len(stack))[:, None, None]
        return np.asarray(stack + GAMMA * self.error * ((number > 0) & (number <= replicates)))


def net_of_deaths(forecast: BirthForecast, sizes: Floats) -> NetBirths:
    """A frame's forecast, less the deaths that cells of these sizes can expect."""
    gross = np.maximum(forecast.births.cumsum(axis=0), 0)
    total = gross.sum(axis=1)
    error = np.sqrt((DRIFT * total) ** 2 + np.maximum(forecast.level_variance.cumsum(), 0))
    net = forecast.births - forecast.deaths[:, None] * sizes
    return NetBirths(net, gross * ratio(error, total, 0.0)[:, None], "frame")


def from_revisions(missed: Floats, exposure: Floats, benchmark: Floats, domain: Ints, periods: int) -> NetBirths:
    """From what the links `missed` in each cell, and its census level times the periods over which they missed it.

    A cell's own revision is mostly sampling error. So all cells get the common rate, and each domain its departure
    from that, as far as these stand out from the scatter of the cells.
    """
    rate, variance = np.zeros((2, len(domain)))
    for sets in (np.zeros_like(domain), domain):
        gaps, size, count = missed - rate * exposure, np.bincount(sets, exposure), np.bincount(sets, exposure > 0)
        own = ratio(np.bincount(sets, gaps), size, 0.0)
        scatter = np.bincount(sets, (gaps - own[sets] * exposure) ** 2) * ratio(count, count - 1, 0.0)
        believed = significant_share(own**2, REVISION_EVIDENCE * ratio(scatter, size**2, 0.0))
        believed *= (count > 1) | (len(count) == 1)
        rate, variance = rate + (believed * own)[sets], variance + (believed**2 * ratio(scatter, size**2, 0.0))[sets]
    elapsed, level = np.arange(periods)[:, None], np.nan_to_num(benchmark)
    error = elapsed * level * np.sqrt(variance + (REVISION_DRIFT * rate) ** 2)
    return NetBirths((elapsed > 0) * rate * level, error, "revisions")
