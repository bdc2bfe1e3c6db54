"""Finding any partition that meets the constraints, or proving that none does."""

import heapq
from dataclasses import replace

import numpy as np

from stratune.core.arrays import Ints
from stratune.strata.numbering import renumbered
from stratune.strata.problem import FREE, Problem, totals, violations
from stratune.strata.solvers.climbing import Rule, climb
from stratune.strata.solvers.exact import MOST_UNITS, best_partition
from stratune.strata.solvers.solving import Effort

EXCHANGES_PER_SWEEP = 5_000_000
MOST_VARIABLES = 20_000
"""The programme is not tried when units × strata is more."""
NODES_TIMES_VARIABLES = 2_000_000
"""The work allowed to the programme when there is no time limit."""


def find_quickly(problem: Problem) -> Ints | None:
    """Feasible labels, if a short search finds any. It takes no seed or clock, so a problem that passes always does."""
    n = problem.n_units
    if n < problem.n_strata:
        return None
    if n <= MOST_UNITS:
        best = best_partition(problem)
        return None if best is None else renumbered(problem, best)
    random, weights = np.random.default_rng(0), problem.sizes
    for _ in range(np.clip(1_000_000 // n**2, 1, 100)):
        labels = balanced(problem, np.argsort(-weights, kind="stable"), Effort())
        if not violations(problem, labels):
            return labels
        weights = problem.sizes * random.uniform(0.3, 1, n)
    return None


def find_exactly(problem: Problem, effort: Effort) -> tuple[Ints | None, bool]:
    """Feasible labels from a 0-1 programme, if it finds any, and whether it proved that there are none."""
    from stratune.strata.solvers.assignment import assign

    n, k = problem.n_units, problem.n_strata
    if n * k > MOST_VARIABLES:
        return None, False
    # Strata without a pin are interchangeable, so the j-th largest unit needs only the first j of them.
    is_open = ~np.isin(np.arange(k), problem.pins)
    ranks = np.argsort(np.argsort(-problem.sizes, kind="stable"))
    costs = np.where(is_open & (np.cumsum(is_open) > ranks[:, None] + 1), np.inf, 0.0)
    limit = {"mip_max_nodes": NODES_TIMES_VARIABLES // (n * k)} if effort.time_limit is None else {}
    return assign(problem, costs, effort, None, **limit)


def balanced(problem: Problem, order: Ints, effort: Effort) -> Ints:
    """Deal the units in this order, each to the smallest stratum, then climb towards feasibility. It may fall short."""
    k, labels = problem.n_strata, problem.pins.copy()
    pinned = labels != FREE
    sizes, counts = (totals(values[pinned], labels[pinned], k).tolist() for values in (problem.sizes, problem.counts))
    strata = sorted(zip([False] * k, sizes, counts, range(k), strict=True))
    for unit in order[~pinned[order]].tolist():
        _, size, count, labels[unit] = strata[0]
        size, count = size + problem.sizes.item(unit), count + problem.counts.item(unit)
        heapq.heapreplace(strata, (count >= problem.max_count, size, count, strata[0][3]))
    if not violations(problem, labels):
        return labels
    partners = min(problem.n_units - 1, EXCHANGES_PER_SWEEP // problem.n_units)
    return climb(replace(problem, points=problem.points[:, :0]), labels, Rule(0.0, 1.0, partners), effort)
