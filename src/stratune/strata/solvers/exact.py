"""The best partition of a few units, by dynamic programming over their subsets, which are written as bit masks."""

import numpy as np

from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.kernels import kernel
from stratune.strata.moments import NOBODY, Moments, conflicts_of, cost_after, excess_after, moments_of
from stratune.strata.problem import Problem

MOST_UNITS = 14


def best_partition(problem: Problem) -> Ints | None:
    """Optimal strata in no particular order, or None if there are none. Time grows as 3ⁿ."""
    costs = _subset_costs(moments_of(problem), conflicts_of(problem))
    labels = np.empty(problem.n_units, dtype=np.int64)
    return labels if _cheapest_cover(costs, problem.n_strata, labels) else None


@kernel
def _subset_costs(moments: Moments, conflicts: Bools) -> Floats:
    """The cost of each subset as a stratum, which is infinite if it breaks a constraint."""
    n, width = len(conflicts), moments.rows.shape[1]
    sums, costs = np.zeros((1 << n, width)), np.full(1 << n, np.inf)
    clashes = np.zeros(1 << n, np.bool_)
    for unit in range(n):
        rivals = 0
        for other in range(unit):
            rivals |= int(conflicts[unit, other]) << other
        for rest in range(1 << unit):
            subset = rest | 1 << unit
            for column in range(width):
                sums[subset, column] = sums[rest, column] + moments.rows[unit, column]
            clashes[subset] = clashes[rest] or rest & rivals != 0
            if not clashes[subset] and excess_after(moments, sums[subset], NOBODY, NOBODY) == 0:
                costs[subset] = cost_after(moments, sums[subset], NOBODY, NOBODY)
    return costs


@kernel
def _cheapest_cover(costs: Floats, n_strata: int, labels: Ints) -> bool:
    """Fill in the labels, if any exist. Each new stratum takes the lowest unit that is still uncovered."""
    everyone = len(costs) - 1
    least = np.full((n_strata + 1, len(costs)), np.inf)
    newest = np.zeros((n_strata + 1, len(costs)), np.int64)
    least[0, 0] = 0
    for used in range(n_strata):
        for covered in range(everyone):
            if least[used, covered] == np.inf:
                continue
            left = everyone ^ covered
            lowest, subset = left & -left, left
            while subset:
                total = least[used, covered] + costs[subset]
                if total < least[used + 1, covered | subset]:
                    least[used + 1, covered | subset], newest[used + 1, covered | subset] = total, subset
                is_last = subset == lowest or used + 1 == n_strata
                subset = 0 if is_last else (subset - lowest - 1) & left | lowest
    covered = everyone
    for used in range(n_strata, 0, -1):
        for unit in range(len(labels)):
            if newest[used, covered] >> unit & 1:
                labels[unit] = used - 1
        covered ^= newest[used, covered]
    return bool(least[n_strata, everyone] < np.inf)
