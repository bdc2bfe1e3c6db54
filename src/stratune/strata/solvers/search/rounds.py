"""The course of a search: ever longer chains over the whole frame, and then generations that refine their results.

Every chain has its own random numbers, and results are combined in a fixed order, so threads change nothing.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from stratune.core.arrays import Ints
from stratune.core.jobs import thread_map
from stratune.strata.problem import Problem, objective_value, violations
from stratune.strata.solvers.search.budget import Budget
from stratune.strata.solvers.search.cooling import Recipe, anneal
from stratune.strata.solvers.search.crossing import crossed, faults
from stratune.strata.solvers.search.refining import refined
from stratune.strata.solvers.search.seeding import halved, pinned
from stratune.strata.solvers.solving import Effort, Solution

FIRST_SWEEPS = 100
"""The length of the first chain, in proposals per unit."""
GROWTH = 5
"""How many times longer each pair of chains is than the pair before."""
WHOLE_SHARE = 0.2
"""The share of the work that goes to the whole frame."""
MOST_REPAIRS = 3
SWEEPS_PER_MEMBER = 20_000
MOST_MEMBERS = 32
GENERATIONS = 40
LEAST_CHILDREN = 4
PROPOSALS_PER_THREAD = 40_000
"""Less work than this is not worth handing to a thread."""


class Improvement(NamedTuple):
    """A feasible partition that is better than any before it, and the work done by then."""

    proposals: int
    cost: float
    labels: Ints


def solve(problem: Problem, effort: Effort) -> Solution:
    """The best partition that the search finds."""
    labels, history = None, []
    for found in improvements(problem, effort):
        labels = found.labels
        history.append((found.proposals, found.cost))
    return Solution(labels, effort.reason_to_stop() or "completed", tuple(history))


def improvements(problem: Problem, effort: Effort) -> Iterator[Improvement]:
    """Search, and yield each new best as soon as it is found."""
    search, least = Search(problem, effort), math.inf
    for labels in search.rounds():
        if not violations(problem, labels) and (cost := objective_value(problem, labels)) < least:
            least = cost
            yield Improvement(search.budget.spent, cost, labels)
            if cost == 0:
                return


class Search:
    """The best partition so far, and the population that is refined to beat it. Any of them may be infeasible."""

    def __init__(self, problem: Problem, effort: Effort) -> None:
        self.problem, self.jobs = problem, effort.jobs
        self.budget = Budget(problem, effort)
        self.rng = np.random.default_rng(effort.seed)
        if effort.start is not None and len(np.unique(effort.start)) == problem.n_strata:
            self.best = pinned(problem, effort.start)
        else:
            self.best = halved(problem, self.rng)
        self.members: list[Ints] = []

    def rounds(self) -> Iterator[Ints]:
        """Yield the best partition after each round of work."""
        yield self.best
        proposals = self.budget.affordable(FIRST_SWEEPS * self.problem.n_units, WHOLE_SHARE)
        self._adopt([self._annealed(self.best, proposals, self.rng)])
        self.budget.heeds_clock = True
        yield self.best
        while not self.budget.is_used_up and self._room() > 2 * GROWTH * proposals * (1 + self._population()):
            proposals *= GROWTH
            self._anneal_afresh(2, proposals)
            yield self.best
        population = self._population()
        if not self.budget.is_used_up:
            self._anneal_afresh(population, max(proposals, int(self._room() / population)))
            yield self.best
        while not self.budget.is_used_up:
            left = (1 - self.budget.spent / self.budget.total) / (1 - WHOLE_SHARE)
            self._breed(min(population, round((population - 1) ** left)))
            yield self.best

    def _room(self) -> float:
        """The proposals that remain for the whole frame."""
        return WHOLE_SHARE * self.budget.total - self.budget.spent

    def _population(self) -> int:
        """As many partitions as there is work to refine, in pairs."""
        sweeps = self.budget.total / self.problem.n_units
        return min(MOST_MEMBERS, 2 * max(1, round(sweeps / SWEEPS_PER_MEMBER / 2)))

    def _annealed(self, start: Ints, proposals: int, rng: np.random.Generator) -> Ints:
        """A chain over the whole frame. If a few strata stay out of bounds, the regions round them are annealed."""
        cost = objective_value(self.problem, self.best)
        labels = anneal(self.problem, start, cost, Recipe(proposals), self.budget, rng)
        for _ in range(MOST_REPAIRS):
            if faults(self.problem, labels).any():
                labels = refined(self.problem, labels, [labels], 1, self.budget, rng)
        return labels

    def _anneal_afresh(self, n_chains: int, proposals: int) -> None:
        """Replace the population by the results of new chains, the best partition so far taking the lead."""
        results = self._run(
            lambda _, rng: self._annealed(halved(self.problem, rng), proposals, rng), n_chains, proposals
        )
        self._adopt(results)
        self.members = [self.best, *sorted(results, key=self._demerit)[1:]]

    def _breed(self, n_parents: int) -> None:
        """Refine the best few members. Each keeps what its children gained, and the others serve only as donors."""
        problem, members = self.problem, self.members
        n_children = max(LEAST_CHILDREN, n_parents + n_parents % 2)
        proposals = 1 + self.budget.total // (GENERATIONS * n_children)
        children = self._run(
            lambda child, rng: refined(problem, members[child % n_parents], members, proposals, self.budget, rng),
            n_children,
            proposals,
        )
        for child, labels in enumerate(children):
            members[child % n_parents] = crossed(problem, members[child % n_parents], labels)
        self._adopt(members[:n_parents])
        members.sort(key=self._demerit)

    def _run(self, task: Callable[[int, np.random.Generator], Ints], n_tasks: int, proposals: int) -> list[Ints]:
        """Give each task its number and its own random numbers."""
        jobs = self.jobs if proposals >= PROPOSALS_PER_THREAD else 1
        return thread_map(lambda numbered: task(*numbered), enumerate(self.rng.spawn(n_tasks)), jobs)

    def _adopt(self, partitions: list[Ints]) -> None:
        for labels in partitions:
            self.best = crossed(self.problem, self.best, labels)

    def _demerit(self, labels: Ints) -> tuple[float, float]:
        return faults(self.problem, labels).sum(), objective_value(self.problem, labels)
