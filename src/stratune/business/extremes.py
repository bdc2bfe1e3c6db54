"""The largest sizes of each set of units, and the cutoff that limits them. Sizes are not negative."""

import numpy as np

from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.kernels import kernel


def top_three(sizes: Floats, sets: Ints) -> Floats:
    """A row for each set with its three largest sizes in descending order, filled up with zeros."""
    tops = np.zeros((sets.max(initial=-1) + 1, 3))
    _insert_tops(sizes, sets, tops)
    return tops


@kernel
def _insert_tops(sizes: Floats, sets: Ints, tops: Floats) -> None:
    for unit in range(len(sizes)):
        size, own = sizes[unit], sets[unit]
        if size > tops[own, 2]:
            for place in range(3):
                if size > tops[own, place]:
                    size, tops[own, place] = tops[own, place], size


def third_largest(sizes: Floats, sets: Ints) -> Floats:
    """For each unit, a size that two outliers cannot move: its set's third largest, or second in a set of 2 or 3."""
    counts = np.bincount(sets)
    return np.asarray(top_three(sizes, sets)[np.arange(len(counts)), np.minimum(counts // 2, 2)][sets])


def capped(sizes: Floats, sets: Ints) -> Floats:
    """The sizes, cut at twice the third largest of their set, for a scale that outliers cannot move."""
    return np.minimum(sizes, 2 * third_largest(sizes, sets))


def cutoffs(sizes: Floats, sets: Ints, factors: Floats) -> Floats:
    """The Kokic–Bell cutoff of each unit's set: L = max_k (d_1 + … + d_k) / (k + 1), over sizes in descending order.

    L solves L = Σ max(0, d − L). Dropping the sizes at or below the running value reaches it without sorting.
    """
    count, units = sets.max(initial=-1) + 1, np.flatnonzero(sizes)
    while True:
        sums, counts = np.zeros(count), np.ones(count)
        kept = _drop_below_cutoff(sizes, sets, factors, units, sums, counts)
        if kept == len(units):
            return np.asarray((sums / counts)[sets])
        units = units[:kept]


@kernel
def _drop_below_cutoff(sizes: Floats, sets: Ints, factors: Floats, units: Ints, sums: Floats, counts: Floats) -> int:
    """Move the units above the running cutoff to the front, and count them."""
    for unit in units:
        sums[sets[unit]] += factors[unit] * sizes[unit]
        counts[sets[unit]] += factors[unit]
    kept = 0
    for unit in units:
        units[kept] = unit
        kept += sizes[unit] * counts[sets[unit]] > sums[sets[unit]]
    return kept


def trimming(sizes: Floats, limits: Floats) -> Floats:
    """min(1, L / d): the factor that brings each size within its limit."""
    return np.divide(limits, sizes, out=np.ones(len(sizes)), where=sizes > limits)


def leave_one(atypical: Bools, sets: Ints) -> Bools:
    """Call no unit atypical in a set that would then have no unit to link by."""
    return np.asarray(atypical & (np.bincount(sets, ~atypical)[sets] > 0))
