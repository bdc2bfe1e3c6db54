"""Finding strata that are cheap at given prices, within one budget of work. A stratum is a row of n booleans."""

import math

import numpy as np
from scipy import sparse

from stratune.core.arrays import Bools, Floats, Ints
from stratune.strata.moments import MASS, SQUARES, SUMS, moments_of
from stratune.strata.problem import Problem
from stratune.strata.proof.covering import begin_cover, continue_cover
from stratune.strata.proof.enumeration import begin_walk, continue_walk, geometry_of
from stratune.strata.proof.tabu import STEPS, improved
from stratune.strata.solvers.solving import Effort

DEFAULT_WORK = 1_000_000_000
"""Visits to a unit that a proof may make when it has no time limit."""
WORK_PER_CALL = 5_000_000


class Pricer:
    """The strata of one problem."""

    def __init__(self, problem: Problem, effort: Effort) -> None:
        self.moments, self.geometry, self.effort = moments_of(problem), geometry_of(problem), effort
        self.work_left = DEFAULT_WORK if effort.time_limit is None else math.inf

    @property
    def is_spent(self) -> bool:
        """Whether the proof must stop."""
        return self.work_left <= 0 or self.effort.reason_to_stop() is not None

    def costs(self, strata: Bools) -> Floats:
        """The cost of each stratum."""
        sums = sparse.csr_array(strata) @ self.moments.rows[:-1]
        products = np.maximum(sums[:, MASS] * sums[:, SQUARES] - (sums[:, SUMS:] ** 2).sum(axis=1), 0)
        return np.asarray(products if self.moments.by_mass else products / sums[:, MASS])

    def reduced_costs(self, strata: Bools, prices: Floats) -> Floats:
        """The cost of each stratum, less the prices of its units."""
        return np.asarray(self.costs(strata) - sparse.csr_array(strata) @ prices)

    def near(self, seeds: Bools, prices: Floats, penalty: float) -> Bools:
        """A cheap feasible stratum near each of these."""
        strata = np.array([improved(self.moments, self.geometry.conflicts, prices, penalty, seed) for seed in seeds])
        self.work_left -= STEPS * int(seeds.sum()) * len(prices) // 4
        return distinct(strata)

    def below(self, prices: Floats, threshold: float, most: int) -> tuple[Bools, bool]:
        """Up to `most` feasible strata with a reduced cost at or below the threshold, and whether they are all."""
        walk = begin_walk(self.moments, self.geometry, prices, threshold, most)
        while walk.counters[0] and walk.counters[1] < most and not self.is_spent:
            self.work_left -= continue_walk(self.moments, self.geometry, walk, WORK_PER_CALL)
        return distinct(walk.found[: walk.counters[1]]), not walk.counters[0]

    def cheapest_cover(self, strata: Bools, costs: Floats, n_strata: int, budget: float) -> tuple[Ints | None, bool]:
        """The cheapest partition found among these strata and under the budget, and whether the search finished."""
        order = np.argsort(costs, kind="stable")
        candidates, cover = begin_cover(strata[order], costs[order], n_strata, budget)
        while cover.level[0] >= 0 and not self.is_spent:
            self.work_left -= continue_cover(candidates, cover, WORK_PER_CALL)
        return strata[order[cover.best]].argmax(axis=0) if cover.best[0] >= 0 else None, cover.level[0] < 0


def distinct(strata: Bools) -> Bools:
    """Each stratum once."""
    packed = np.packbits(strata, axis=1)
    return strata[np.unique(packed.view(f"V{packed.shape[1]}"), return_index=True)[1]]
