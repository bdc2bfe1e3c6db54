"""The Friedman–Rubin hill climbing algorithm, in the four steps that King, Schilp and Bergmann describe."""

from collections.abc import Iterator

import numpy as np

from stratune.core.arrays import Ints
from stratune.strata.problem import Problem, objective_value, violations
from stratune.strata.solvers.climbing import Rule, climb
from stratune.strata.solvers.feasibility import balanced
from stratune.strata.solvers.restarting import best_of_runs
from stratune.strata.solvers.solving import Effort, Solution

PENALTIES = 2.0 ** np.arange(21)
"""The rising prices of breaking the bounds during size adjustment, in mean costs of a stratum."""


def solve(problem: Problem, effort: Effort) -> Solution:
    """The best partition that any run ends with."""
    return best_of_runs(_run, problem, effort)


def _run(problem: Problem, effort: Effort, random: np.random.Generator) -> Iterator[Ints]:
    others = problem.n_units - 1
    labels = balanced(problem, random.permutation(problem.n_units), effort) if effort.start is None else effort.start
    labels = np.where(problem.pins < 0, labels, problem.pins)
    labels = climb(problem, labels, Rule(_cost_weight(problem, labels), 0.0, partners=0), effort)
    cost_weight = _cost_weight(problem, labels)
    labels = climb(problem, labels, Rule(cost_weight, 0.0, partners=others, moves=False), effort)
    for penalty in PENALTIES:
        if effort.reason_to_stop() or not violations(problem, labels):
            break
        labels = climb(problem, labels, Rule(cost_weight, penalty, partners=others), effort)
    yield labels


def _cost_weight(problem: Problem, labels: Ints) -> float:
    """One over the mean cost of a stratum, which is kept clear of rounding error."""
    whole = objective_value(problem, np.zeros_like(labels))
    return problem.n_strata / (max(objective_value(problem, labels), 1e-4 * whole) or 1)
