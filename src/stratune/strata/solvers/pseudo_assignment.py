"""The algorithm of King, Schilp and Bergmann: k-means, then 0-1 programmes and new centres in turn."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.spatial.distance import cdist

from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError
from stratune.strata.numbering import renumbered
from stratune.strata.problem import Problem, centres, objective_value, violations
from stratune.strata.solvers.assignment import assign
from stratune.strata.solvers.restarting import best_of_runs
from stratune.strata.solvers.solving import Effort, Solution

MOST_VARIABLES = 500_000
MOST_NODES = 500
"""The branch-and-bound nodes allowed to one programme, after which its best assignment is used."""
MOST_ITERATIONS = 100


def solve(problem: Problem, effort: Effort) -> Solution:
    """The best partition over all iterations of all runs."""
    if (variables := problem.n_units * problem.n_strata) > MOST_VARIABLES:
        raise InputError(
            f"pseudo-assignment takes up to {MOST_VARIABLES:,} pairs of a PSU and a stratum in one group, and this "
            f"has {variables:,}. Use --method search."
        )
    return best_of_runs(_run, problem, effort)


def _run(problem: Problem, effort: Effort, random: np.random.Generator) -> Iterator[Ints]:
    """Iterate until the watched figure repeats. It may repeat an earlier one than the last, for runs can cycle."""
    labels = renumbered(problem, _k_means(problem, random)) if effort.start is None else effort.start
    watched: list[float] = []
    while len(watched) < MOST_ITERATIONS and not effort.reason_to_stop():
        costs = problem.masses[:, None] * cdist(problem.points, _centres(problem, labels))
        warm_start = None if violations(problem, labels) else labels
        assigned, _ = assign(
            problem, costs / (problem.masses.mean() or 1), effort, warm_start, mip_max_nodes=MOST_NODES
        )
        if assigned is None:
            return
        labels = assigned
        yield labels
        distance_sum = costs[np.arange(len(labels)), labels].sum()
        figure = objective_value(problem, labels) if effort.stop_rule == "trace-w" else distance_sum
        if any(math.isclose(figure, earlier, rel_tol=1e-12) for earlier in watched):
            return
        watched.append(figure)


def _k_means(problem: Problem, random: np.random.Generator) -> Ints:
    """Lloyd's algorithm from k-means++ seeds, with no constraints."""
    points, nearest = problem.points, np.full(problem.n_units, np.inf)
    seeds = [int(random.integers(len(points)))]
    while len(seeds) < problem.n_strata:
        nearest = np.minimum(nearest, ((points - points[seeds[-1]]) ** 2).sum(axis=1))
        seeds.append(random.choice(len(points), p=nearest / nearest.sum() if nearest.any() else None))
    labels: Ints = cdist(points, points[seeds]).argmin(axis=1)
    for _ in range(MOST_ITERATIONS):
        previous, labels = labels, cdist(points, _centres(problem, labels)).argmin(axis=1)
        if (labels == previous).all():
            break
    return labels


def _centres(problem: Problem, labels: Ints) -> Floats:
    return centres(problem.points, problem.masses, labels, problem.n_strata)
