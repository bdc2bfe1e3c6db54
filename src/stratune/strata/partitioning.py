"""The whole job for one group: the chosen solver, the backstop when it finds nothing, and the proof."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from stratune.core.arrays import Ints
from stratune.strata.numbering import renumbered
from stratune.strata.problem import Problem, objective_value, violations
from stratune.strata.solvers.exact import MOST_UNITS, best_partition
from stratune.strata.solvers.feasibility import find_exactly, find_quickly
from stratune.strata.solvers.solving import Effort, Solution, Solver

Method = Literal["search", "pseudo-assignment", "friedman-rubin"]

MOST_UNITS_TO_PROVE = 1000
MOST_SECONDS_BEFORE_PROOF = 10.0
BACKSTOP_SHARE = 0.25
BACKSTOP_SECONDS = 2.0
"""The feasibility programme gets that share of a time limit, but at least these seconds."""


@dataclass(frozen=True, eq=False)
class Outcome(Solution):
    """A solution, with what is proven about it."""

    bound: float | None = None
    """No feasible partition costs less. It is infinite when there is none."""
    is_rescued: bool = False
    """Whether the solver had to be handed a feasible partition."""


def is_immediate(problem: Problem, method: Method) -> bool:
    """Whether the answer takes no time: there is only one partition, or so few that `search` tries them all."""
    return problem.n_strata in (1, problem.n_units) or (method == "search" and problem.n_units <= MOST_UNITS)


def partition(
    problem: Problem, method: Method, effort: Effort, *, prove: bool = False, fallback: Ints | None = None
) -> Outcome:
    """The partition that the method finds, or the feasible `fallback` if that is better, with its strata numbered."""
    start = effort.start
    if start is not None:
        effort = replace(effort, start=renumbered(problem, start, like=start))
    if is_immediate(problem, method):
        outcome = _immediate(problem)
    elif prove and problem.n_units <= MOST_UNITS_TO_PROVE:
        outcome = _proven(problem, method, effort, fallback)
    else:
        outcome = _solved(problem, method, effort, fallback)
    return outcome if outcome.labels is None else replace(outcome, labels=renumbered(problem, outcome.labels, start))


def _immediate(problem: Problem) -> Outcome:
    labels: Ints | None
    if problem.n_strata in (1, problem.n_units):
        labels = renumbered(problem, np.arange(problem.n_units) % problem.n_strata)
        labels = None if violations(problem, labels) else labels
    else:
        labels = best_partition(problem) if problem.n_strata < problem.n_units else None
    return Outcome(None, "completed", bound=np.inf) if labels is None else Outcome(labels, "optimal")


def _solver(method: Method) -> Solver:
    """Solvers are imported late, since loading their compiled code takes longer than many a run."""
    if method == "search":
        from stratune.strata.solvers.search import solve
    elif method == "pseudo-assignment":
        from stratune.strata.solvers.pseudo_assignment import solve
    else:
        from stratune.strata.solvers.friedman_rubin import solve
    return solve


def _solved(problem: Problem, method: Method, effort: Effort, fallback: Ints | None, time_share: float = 1) -> Outcome:
    """Run the solver, and again from a feasible partition if it finds none. A timed one leaves no time to seek that."""
    solve = _solver(method)
    backstop = None if effort.time_limit is None else _feasible(problem, effort.part(BACKSTOP_SHARE))
    if backstop and backstop.bound == np.inf:
        return backstop
    solution = solve(problem, effort.part(time_share if backstop is None or backstop.labels is not None else 1))
    if found := [labels for labels in (solution.labels, fallback) if labels is not None]:
        return Outcome(min(found, key=partial(objective_value, problem)), solution.stop_reason, solution.history)
    backstop = backstop or _feasible(problem, effort)
    if backstop.labels is None:
        return backstop
    solution = solve(problem, effort.part(time_share, start=backstop.labels, advance=lambda share: None))
    return Outcome(solution.labels, solution.stop_reason, solution.history, is_rescued=True)


def _feasible(problem: Problem, effort: Effort) -> Outcome:
    """Any feasible partition, or a proof that there is none, or neither."""
    labels, is_impossible = find_quickly(problem), problem.n_units <= MOST_UNITS
    if labels is None and not is_impossible and not effort.is_trial:
        seconds = None if effort.time_limit is None else max(effort.seconds_left(), BACKSTOP_SECONDS)
        labels, is_impossible = find_exactly(problem, effort.part(1, time_limit=seconds))
    return Outcome(labels, "completed", bound=np.inf if labels is None and is_impossible else None)


def _proven(problem: Problem, method: Method, effort: Effort, fallback: Ints | None) -> Outcome:
    """Solve, then bound. Only `search` adopts a better partition that the proof finds: the others are baselines."""
    from stratune.strata.proof import prove

    share = min(0.25, MOST_SECONDS_BEFORE_PROOF / max(effort.seconds_left(), 1)) if method == "search" else 0.5
    first_half = replace(effort, advance=lambda done: effort.advance(done / 2))
    outcome = _solved(problem, method, first_half, fallback, share)
    if outcome.labels is None:
        return outcome
    best, bound = prove(problem, outcome.labels, effort)
    effort.advance(0.5)
    if method == "search" and best is not outcome.labels:
        step = (outcome.history[-1][0] + 1 if outcome.history else 0, objective_value(problem, best))
        outcome = replace(outcome, labels=best, history=(*outcome.history, step))
    assert outcome.labels is not None
    is_optimal = bound is not None and bound >= objective_value(problem, outcome.labels) * (1 - 1e-12)
    return replace(
        outcome, bound=bound, stop_reason="optimal" if is_optimal else effort.reason_to_stop() or "completed"
    )
