"""One run of annealing. Its temperatures and penalties are multiples of a unit's cost, so no scale is assumed."""

import math
from typing import NamedTuple

import numpy as np

from stratune.core.arrays import Ints
from stratune.strata.problem import Problem, objective_value
from stratune.strata.solvers.search.annealing import Schedule, run_stages
from stratune.strata.solvers.search.budget import BRIEF, Budget
from stratune.strata.solvers.search.state import frame_of, new_candidates, new_chain, typical

LEAST_STAGES = 25
PROPOSALS_PER_STRATUM = 16
"""The proposals between two adjustments of the penalties."""
MOST_ADJUSTMENTS = 16
"""In a stage. With more, prices outrun the list of moves and the sizes of large strata swing ever more widely."""
SHARE_OUTSIDE = (0.85, 0.02)
"""The share of the time that a stratum may spend out of bounds, at first and at last."""
CLOSING_SHARE = 0.12
"""The last part of a run, in which the temperature falls to 0 and breaches of the bounds are stamped out."""
CLOSING_RATE = 8
"""How many times faster than before the stiffness changes at the very end."""
OVERTIME_SHARE = 0.5
"""A run that ends infeasible repeats its last stage, for at most this share of its length."""


class Recipe(NamedTuple):
    """How to run a chain."""

    proposals: int
    hot: float = 1.2
    """The first temperature, as a multiple of a typical unit's cost."""
    cold: float = 0.04
    """The temperature at the close, as a multiple of the mean unit's cost."""
    stiffness: float = 0.5
    """The least penalty on one typical unit too many or too few, as a multiple of its cost."""
    charge: float = 0.25
    """What is added to any breach of the size bounds, as a share of a typical unit's size."""


def anneal(
    problem: Problem, start: Ints, cost: float, recipe: Recipe, budget: Budget, rng: np.random.Generator
) -> Ints:
    """The best feasible partition that a chain passes through, or else its last. `cost` is that of a fair partition."""
    frame, k = frame_of(problem, recipe.charge), problem.n_strata
    chain, lists = new_chain(frame, start, k, int(rng.integers(2**63))), new_candidates(frame, k)
    schedule = schedule_of(problem, _scale(problem, cost), recipe)
    n_stages, per_stage = len(schedule.temperatures), schedule.n_adjustments * schedule.n_proposals
    step = max(1, BRIEF // per_stage)  # the kernel returns often, so that the clock and Ctrl-C are heeded
    slices = [(first, min(first + step, n_stages)) for first in range(0, n_stages, step)]
    overtime = [(n_stages - 1, n_stages)] * int(OVERTIME_SHARE * n_stages)
    for first, last in slices + overtime:
        if budget.must_stop:
            break
        is_feasible = run_stages(frame, chain, lists, schedule, first, last)
        budget.spend((last - first) * per_stage)
        if is_feasible and last == n_stages:
            break
    return chain.best_labels if math.isfinite(chain.best_cost[0]) else chain.labels


def _scale(problem: Problem, cost: float) -> float:
    """The cost, unless it is 0 but for rounding: an infeasible partition of duplicate points gives no scale."""
    undivided = objective_value(problem, np.zeros(problem.n_units, dtype=np.int64))
    return cost if cost > 1e-10 * undivided else undivided or 1.0


def schedule_of(problem: Problem, cost: float, recipe: Recipe) -> Schedule:
    """Cool geometrically, while the share p of the time that a stratum may spend out of bounds falls linearly.

    Its stiffness is multiplied by exp(r (1 − p)) when it is out and by exp(−r p) when it is in, and so settles where
    that share is met. Over N adjustments the rate r is 1 / √N.
    """
    n, k = problem.n_units, problem.n_strata
    sweeps_per_stage = max(10, k / 40)  # listing the moves takes as long as about k / 80 sweeps of n proposals
    n_stages = max(LEAST_STAGES, int(recipe.proposals / n / sweeps_per_stage))
    n_adjustments = min(MOST_ADJUSTMENTS, math.ceil(recipe.proposals / n_stages / (PROPOSALS_PER_STRATUM * k)))
    progress = np.linspace(0, 1, n_stages)
    closing = np.interp(progress, (1 - CLOSING_SHARE, 1), (0, 1))
    outside = np.interp(progress, (0, 1 - CLOSING_SHARE), SHARE_OUTSIDE)
    rate = (1 + (CLOSING_RATE - 1) * closing) / math.sqrt(n_stages * n_adjustments)
    typical_cost, mean_cost = cost * typical(problem.masses) / float(problem.masses.sum() or 1), cost / n
    return Schedule(
        temperatures=np.geomspace(recipe.hot * typical_cost, recipe.cold * mean_cost, n_stages) * (1 - closing),
        stiffening=np.exp(rate * (1 - outside)),
        softening=np.exp(-rate * outside),
        least_stiffness=(recipe.stiffness * typical_cost / typical(problem.sizes), recipe.stiffness * mean_cost),
        n_adjustments=n_adjustments,
        n_proposals=math.ceil(recipe.proposals / (n_stages * n_adjustments)),
    )
