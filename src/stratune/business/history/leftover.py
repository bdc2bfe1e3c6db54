"""Giving back what the robust model left over: the sample's weighted residuals since the benchmark.

The amounts depend on the period's own residuals alone, so that what one period gave back never stays in the next.
"""

from typing import NamedTuple

import numpy as np

from stratune.business.extremes import capped, cutoffs, trimming
from stratune.business.history.births import significant_share
from stratune.business.layout import CellLayout
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import ratio

LOCAL_EVIDENCE = 16.0
"""A cell or a group gets its gap back from a square of this many times its variance, as when half of it closes."""
BROAD_SHARE, FEW_CELLS = 0.8, 100
"""A domain, and then the total, gets up to this share of its gap back. With so few cells it gets half of that,
because its noise then weighs on each of them."""
BROAD_EVIDENCE = 7.0
"""The rest follows from a square of this many times the variance."""
CUTOFFS = 3.0
"""A unit's influence on those is cut at this many times the Kokic–Bell cutoff."""


class Residuals(NamedTuple):
    """One period's, for each sampled unit."""

    cell: Ints
    amount: Floats
    size: Floats
    """The value at the benchmark, times the share of the time since then that the unit's reports cover."""
    smoothed: Floats
    """How many unsampled units it stands for, by its smoothed weight."""
    design: Floats
    """The same by its design weight."""


def local_rates(residuals: Residuals, sets: Ints) -> Floats:
    """For each set, the gap as a share of the benchmark, as far as it is beyond what a few units could cause."""
    own, count, weights = sets[residuals.cell], sets.max() + 1, residuals.smoothed
    influence = weights * residuals.amount
    gap, size = (np.bincount(own, each, count).astype(np.float64) for each in (influence, weights * residuals.size))
    rate, largest = ratio(gap, size, 0.0), np.zeros(count)
    np.maximum.at(largest, own, influence**2)
    variance = np.bincount(own, (influence - rate[own] * weights * residuals.size) ** 2, count)
    return np.asarray(rate * significant_share(gap**2, LOCAL_EVIDENCE * np.maximum(variance, largest)))


def broad_rates(residuals: Residuals, sets: Ints) -> Floats:
    """For each set, part of the design-weighted gap, as a share of the benchmark."""
    own, count = sets[residuals.cell], sets.max() + 1
    influence = residuals.design * residuals.amount
    sizes = np.abs(influence)
    influence = influence * trimming(sizes, CUTOFFS * cutoffs(capped(sizes, own), own, np.ones(len(own))))
    gap, variance = (np.bincount(own, each, count).astype(np.float64) for each in (influence, influence**2))
    cells = np.bincount(sets, np.bincount(residuals.cell, residuals.size, len(sets)) > 0)
    least = BROAD_SHARE * cells / (cells + FEW_CELLS)
    share = least + (1 - least) * significant_share(gap**2, BROAD_EVIDENCE * variance)
    return ratio(share * gap, np.bincount(own, residuals.design * residuals.size, count), 0.0)


def given_back(residuals: Residuals, layout: CellLayout, *, reconcile: bool) -> Floats:
    """Each cell's rates: a row for what its own sample shows, and one for what the wider sets that hold it show."""
    cells, domain = np.arange(len(layout.parent)), layout.domain

    def less(rates: Floats) -> Residuals:
        return residuals._replace(amount=residuals.amount - rates[residuals.cell] * residuals.size)

    common = broad_rates(residuals, domain)[domain]
    own = local_rates(less(common), cells)
    wider = local_rates(less(common + own), layout.parent)[layout.parent]
    if reconcile:
        for sets in (domain, 0 * cells):
            wider = wider + broad_rates(less(own + wider), sets)[sets]
    return np.stack([own, wider])
