"""Running one of the paper's algorithms from several starts, and keeping the best partition seen."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from stratune.core.arrays import Ints
from stratune.core.jobs import thread_map
from stratune.strata.problem import Problem, objective_value, violations
from stratune.strata.solvers.solving import Effort, Solution

Run = Callable[[Problem, Effort, np.random.Generator], Iterator[Ints]]
"""One run of an algorithm, which yields its partition after each iteration."""


def best_of_runs(run: Run, problem: Problem, effort: Effort) -> Solution:
    """Make `effort.restarts` runs, or one if there is a start."""
    n_runs = effort.restarts if effort.start is None else 1

    def partitions(number: int) -> list[Ints]:
        if number and effort.reason_to_stop():
            return []
        seen = list(run(problem, effort, np.random.default_rng([effort.seed, number])))
        effort.advance(1 / n_runs)
        return seen

    seen = [] if effort.start is None else [effort.start]
    seen += [labels for one_run in thread_map(partitions, range(n_runs), effort.jobs) for labels in one_run]
    best, least, history = None, math.inf, []
    for iteration, labels in enumerate(seen):
        if not violations(problem, labels) and (value := objective_value(problem, labels)) < least:
            best, least = labels, value
            history.append((iteration, value))
    return Solution(best, effort.reason_to_stop() or "completed", tuple(history))
