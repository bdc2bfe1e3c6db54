"""The search's bookkeeping, against the plain formulas."""

from dataclasses import replace

import numpy as np
import pytest

from stratune.strata.merging import merged
from stratune.strata.problem import FREE, objective_value, plain_problem, stratum_costs, violations
from stratune.strata.solvers.search.annealing import run_stages
from stratune.strata.solvers.search.cooling import Recipe, schedule_of
from stratune.strata.solvers.search.crossing import blocks, crossed
from stratune.strata.solvers.search.regions import restricted
from stratune.strata.solvers.search.seeding import halved, relocated
from stratune.strata.solvers.search.state import frame_of, new_candidates, new_chain


def random_problem(rng, n, k, objective="trace-w"):
    sizes = rng.integers(0, 9, n).astype(float)
    return plain_problem(rng.normal(size=(n, 3)), sizes, k, (0.7 * sizes.sum() / k, 1.3 * sizes.sum() / k), objective)


@pytest.mark.parametrize("objective", ["trace-w", "between-psu"])
def test_a_chain_knows_the_true_cost_of_its_best_partition(objective):
    rng = np.random.default_rng(0)
    problem = merged(random_problem(rng, 80, 5, objective), np.arange(80) % 60)
    frame, start = frame_of(problem, 0.25), halved(problem, rng)
    chain, schedule = (
        new_chain(frame, start, 5, 1),
        schedule_of(problem, objective_value(problem, start), Recipe(20_000)),
    )
    assert run_stages(frame, chain, new_candidates(frame, 5), schedule, 0, len(schedule.temperatures))
    assert violations(problem, chain.best_labels) == []
    assert chain.best_cost[0] == pytest.approx(objective_value(problem, chain.best_labels), rel=1e-10)


def test_blocks_follow_chains_of_shared_units():
    labels, other = np.array([0, 1, 2, 3, 4, 5, 5]), np.array([3, 1, 0, 2, 5, 4, 5])
    assert blocks(labels, other, 6).tolist() == [0, 1, 0, 0, 4, 4]


def test_crossing_takes_the_better_half_of_each_parent():
    problem = plain_problem(np.array([[0.0], [1], [10], [11], [100], [101], [110], [111]]), np.ones(8), 4, (2, 2))
    left_is_good, right_is_good = np.array([0, 0, 1, 1, 2, 3, 2, 3]), np.array([3, 2, 3, 2, 0, 0, 1, 1])
    assert objective_value(problem, crossed(problem, left_is_good, right_is_good)) == 2


def test_crossing_puts_feasibility_before_cost():
    problem = plain_problem(np.array([[0.0], [1], [2], [100]]), np.ones(4), 2, (2, 2))
    feasible, cheap = np.array([0, 0, 1, 1]), np.array([0, 0, 0, 1])
    assert violations(problem, crossed(problem, feasible, cheap)) == []
    assert violations(problem, crossed(problem, cheap, feasible)) == []


def test_starts_leave_no_stratum_empty_and_respect_the_pins():
    rng = np.random.default_rng(0)
    for _ in range(200):
        n = rng.integers(1, 15)
        k = rng.integers(1, n + 1)
        problem, n_pins = random_problem(rng, n, k), rng.integers(k + 1)
        problem.pins[rng.permutation(n)[:n_pins]] = rng.permutation(k)[:n_pins]
        first = halved(problem, rng)
        for labels in first, relocated(problem, first, rng):
            assert set(labels) == set(range(k))
            assert ((problem.pins == FREE) | (problem.pins == labels)).all()


def test_a_region_keeps_its_costs_pins_and_pairs():
    labels, region = np.arange(20) % 5, np.array([1, 4])
    problem = replace(random_problem(np.random.default_rng(0), 20, 5, "between-psu"), apart=np.array([[0, 1], [4, 6]]))
    problem.pins[[2, 9]] = 2, 4
    units = np.flatnonzero(np.isin(labels, region))
    part = restricted(problem, units, region)
    assert stratum_costs(part, (labels[units] == 4) * 1) == pytest.approx(stratum_costs(problem, labels)[region])
    assert units[part.apart].tolist() == [[4, 6]]
    assert part.pins.tolist() == [FREE, FREE, FREE, 1, FREE, FREE, FREE, FREE]
