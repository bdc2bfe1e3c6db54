"""Every solver and the bound, against trying all labellings of small random instances."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from stratune.strata import partitioning
from stratune.strata.merging import merged, units_of
from stratune.strata.obstacles import obstacle
from stratune.strata.partitioning import partition
from stratune.strata.problem import FREE, objective_value, plain_problem, standardise, violations, workable_bounds
from stratune.strata.proof import prove
from stratune.strata.solvers import feasibility, friedman_rubin, pseudo_assignment
from stratune.strata.solvers.feasibility import find_exactly
from stratune.strata.solvers.solving import Effort


class Instance:
    """A random problem, with the cost of every labelling from the textbook formulas: infinite where infeasible."""

    def __init__(self, seed):
        random = np.random.default_rng(seed)
        n = random.integers(2, 9)
        k = n if n <= 5 and seed % 7 == 0 else random.integers(1, min(n, 4 if n < 8 else 3) + 1)
        shape = n, random.choice([1, 2, 4, 9])
        values = random.integers(0, 3, shape).astype(float) if seed % 2 else random.normal(size=shape)
        values[-1] = values[0] if seed % 3 == 0 else values[-1]
        values[:, 0] = 0.1 if seed % 5 == 0 else values[:, 0]
        sizes = [np.ones(n), random.integers(0, 5, n).astype(float), random.uniform(0.5, 3, n)][random.integers(3)]
        target, tolerance = sizes.sum() / k, random.choice([0.1, 0.3, 0.6, 1])
        bounds = workable_bounds(sizes, target * (1 - tolerance), target * (1 + tolerance))
        problem = plain_problem(standardise(values), sizes, int(k), bounds, random.choice(["trace-w", "between-psu"]))
        pairs = random.permutation(n)[: n // 2 * 2].reshape(-1, 2)
        self.together = pairs[:1] if random.random() < 0.2 else pairs[:0]
        if random.random() < 0.3:
            problem = replace(problem, apart=pairs[1:3])
        if random.random() < 0.2:
            problem = replace(problem, min_count=max(1, n // k - 1), max_count=n // k + 1)
        if random.random() < 0.2:
            problem.pins[pairs[:k, 0]] = random.permutation(k)[: len(pairs)]
        self.original, self.unit_of = problem, units_of(self.together, problem.pins)
        self.problem = merged(problem, self.unit_of)
        self.labellings = np.indices([k] * n).reshape(n, -1).T
        self.costs = self.textbook_costs(self.labellings)
        self.least = self.costs.min()

    def textbook_costs(self, labellings):
        problem, costs = self.original, np.zeros(len(labellings))
        gaps = ((problem.points[:, None] - problem.points) ** 2).sum(axis=2)
        for stratum in range(problem.n_strata):
            inside = (labellings == stratum).astype(float)
            size, count = inside @ problem.sizes, inside.sum(axis=1)
            weights = inside * problem.sizes if problem.objective == "between-psu" else inside
            pair_sum = ((weights @ gaps) * weights).sum(axis=1) / 2
            costs += pair_sum if problem.objective == "between-psu" else pair_sum / np.maximum(count, 1)
            costs[(size < problem.min_size) | (size > problem.max_size)] = np.inf
            costs[(count < problem.min_count) | (count > problem.max_count)] = np.inf
        for a, b in self.together:
            costs[labellings[:, a] != labellings[:, b]] = np.inf
        for a, b in problem.apart:
            costs[labellings[:, a] == labellings[:, b]] = np.inf
        costs[((labellings != problem.pins) & (problem.pins != FREE)).any(axis=1)] = np.inf
        return costs

    def cost(self, unit_labels):
        return np.inf if unit_labels is None else self.textbook_costs(unit_labels[self.unit_of][None])[0]

    def worst_feasible(self):
        labels = self.labellings[np.where(np.isfinite(self.costs), self.costs, -1).argmax()]
        return labels[np.unique(self.unit_of, return_index=True)[1]]


@cache
def instances():
    return [Instance(seed) for seed in range(500)]


def feasible():
    return [instance for instance in instances() if np.isfinite(instance.least)]


def with_a_choice():
    return [instance for instance in feasible() if 1 < instance.problem.n_strata < instance.problem.n_units]


def test_the_instances_are_varied():
    assert 300 < len(feasible()) < 450
    assert len(with_a_choice()) > 150
    assert any(not instance.problem.sizes.all() for instance in with_a_choice())
    assert any(1 < instance.problem.n_strata == instance.problem.n_units for instance in feasible())


def test_the_objective_and_the_check_agree_with_the_textbook():
    for instance in instances():
        labels = instance.worst_feasible()
        if np.isfinite(cost := instance.cost(labels)):
            assert objective_value(instance.problem, labels) == pytest.approx(cost, abs=1e-9)
        assert bool(violations(instance.problem, labels)) == np.isinf(cost)


def test_small_groups_are_solved_exactly_or_proven_impossible():
    for instance in instances():
        outcome = partition(instance.problem, "search", Effort())
        assert instance.cost(outcome.labels) == pytest.approx(instance.least, abs=1e-9)
        assert outcome.stop_reason == "optimal" if np.isfinite(instance.least) else outcome.bound == np.inf


def test_the_route_of_larger_groups_finds_the_optimum(monkeypatch):
    for module in (partitioning, feasibility):
        monkeypatch.setattr(module, "MOST_UNITS", 0)
    for instance in with_a_choice():
        labels = partition(instance.problem, "search", Effort(jobs=1)).labels
        assert instance.cost(labels) == pytest.approx(instance.least, abs=1e-9)


def test_the_proof_reaches_the_optimum_from_the_worst_partition():
    for instance in with_a_choice():
        labels, bound = prove(instance.problem, instance.worst_feasible(), Effort())
        assert instance.cost(labels) == pytest.approx(instance.least, abs=1e-9)
        assert bound == pytest.approx(instance.least, abs=1e-9)


def test_the_feasibility_programme_decides_every_instance():
    for instance in instances()[:250]:
        labels, is_impossible = find_exactly(instance.problem, Effort())
        assert np.isinf(instance.cost(labels)) == is_impossible == np.isinf(instance.least)


def test_no_obstacle_is_claimed_for_a_feasible_instance():
    assert not any(obstacle(instance.problem) for instance in feasible())


@pytest.mark.parametrize("method", ["pseudo-assignment", "friedman-rubin"])
def test_the_papers_methods_always_answer_within_the_constraints(method):
    for instance in with_a_choice()[:80]:
        labels = partition(instance.problem, method, Effort(jobs=1, restarts=1)).labels
        assert instance.least - 1e-9 <= instance.cost(labels) < np.inf


@pytest.mark.parametrize("solver", [pseudo_assignment, friedman_rubin])
def test_a_feasible_start_is_never_made_worse(solver):
    for instance in with_a_choice()[:30]:
        best = partition(instance.problem, "search", Effort()).labels
        labels = solver.solve(instance.problem, Effort(jobs=1, start=best)).labels
        assert instance.cost(labels) == pytest.approx(instance.least, abs=1e-9)
