"""The search as a whole, on problems whose best partition is known by construction or from the exact solver."""

import json
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

from stratune.strata.problem import objective_value, plain_problem, standardise, violations
from stratune.strata.solvers.exact import best_partition
from stratune.strata.solvers.search import budget, solve
from stratune.strata.solvers.search.cooling import Recipe, anneal
from stratune.strata.solvers.search.rounds import improvements
from stratune.strata.solvers.search.seeding import halved
from stratune.strata.solvers.solving import Effort

OBJECTIVES = ["trace-w", "between-psu"]


def within(points, sizes, k, tolerance, objective="trace-w"):
    return plain_problem(points, sizes, k, sizes.sum() / k * np.array([1 - tolerance, 1 + tolerance]), objective)


def skewed(n, k, tolerance=0.1, objective="trace-w", d=3, seed=0):
    rng = np.random.default_rng(seed)
    return within(rng.normal(size=(n, d)), np.ceil(rng.lognormal(6, 0.8, n)), k, tolerance, objective)


def planted(k, members, d, objective):
    """Clumps that lie far apart and hold the same skewed sizes, so that they are the best strata at any tolerance."""
    rng = np.random.default_rng(k)
    labels, sizes = np.repeat(np.arange(k), members), np.tile(np.ceil(rng.lognormal(6, 1, members)), k)
    points = rng.normal(size=(k, d))[labels] + rng.normal(0, 0.01, (k * members, d))
    return within(points, sizes, k, 0.02, objective), labels


@pytest.fixture
def brief(monkeypatch):
    monkeypatch.setattr(budget, "default_proposals", lambda problem: 2_000_000)


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_equals_the_exact_solver_on_small_problems(objective):
    for seed in range(25):
        problem = skewed(12, 2 + seed % 3, [0.05, 0.2][seed % 2], objective, seed=seed)
        exact, found = best_partition(problem), solve(problem, Effort()).labels
        assert (exact is None) == (found is None)
        if exact is not None:
            assert objective_value(problem, found) == pytest.approx(objective_value(problem, exact))


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize(("k", "members", "d"), [(12, 8, 2), (8, 100, 4), (6, 20, 50)])
def test_finds_planted_strata(brief, objective, k, members, d):
    problem, labels = planted(k, members, d, objective)
    found = solve(problem, Effort()).labels
    assert objective_value(problem, found) == pytest.approx(objective_value(problem, labels))


def test_equal_counts_on_a_line_are_runs_of_neighbours(brief):
    points = np.sort(np.random.default_rng(0).lognormal(size=120))[:, None]
    problem = plain_problem(points, np.ones(120), 8, (15, 15))
    found = solve(problem, Effort()).labels
    assert objective_value(problem, found) == pytest.approx(objective_value(problem, np.arange(120) // 15))


@pytest.mark.parametrize("objective", OBJECTIVES)
def test_meets_every_kind_of_constraint_at_once(brief, objective):
    problem = skewed(200, 12, 0.05, objective)
    order = np.argsort(problem.points[:, 0])
    problem.pins[order[:5]] = [11, 3, 0, 7, 5]
    problem = replace(problem, min_count=15, max_count=18, apart=np.column_stack([order[:60], order[1:61]]))
    assert violations(problem, solve(problem, Effort()).labels) == []


def test_meets_very_tight_bounds(brief):
    problem = skewed(150, 10, tolerance=0.0005)
    assert violations(problem, solve(problem, Effort()).labels) == []


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("k", [1, 4, 24])
@pytest.mark.parametrize("share_of_zeros", [0, 0.5, 1])
def test_copes_with_ties_zero_sizes_and_extreme_numbers_of_strata(monkeypatch, objective, k, share_of_zeros):
    monkeypatch.setattr(budget, "default_proposals", lambda problem: 200_000)
    points, sizes = np.arange(24)[:, None] % 4 * np.array([1.0, 0.0]), (np.arange(24) >= 24 * share_of_zeros) * 1.0
    problem = plain_problem(points, sizes, k, (0, 24 / k), objective)
    found = solve(problem, Effort()).labels
    assert violations(problem, found) == []
    assert k == 1 or objective_value(problem, found) == pytest.approx(0)


def test_large_strata_settle_from_a_hot_start():
    problem, rng = skewed(12_000, 12, 0.02), np.random.default_rng(0)
    start = halved(problem, rng)
    cost = objective_value(problem, start)
    labels = anneal(problem, start, cost, Recipe(3_000_000, hot=2.5), budget.Budget(problem, Effort()), rng)
    assert violations(problem, labels) == []
    assert objective_value(problem, labels) < cost


def test_finds_nothing_where_nothing_is_feasible():
    problem = plain_problem(np.arange(15.0)[:, None], np.full(15, 2.0), 2, (15, 15))
    solution = solve(problem, Effort())
    assert (solution.labels, solution.history) == (None, ())


def test_is_the_same_for_any_number_of_jobs_and_differs_by_seed(monkeypatch):
    monkeypatch.setattr(budget, "default_proposals", lambda problem: 7_000_000)  # enough to use the threads
    problem = skewed(150, 20, 0.02)
    one, three, other = (solve(problem, Effort(seed=seed, jobs=jobs)) for seed, jobs in [(0, 1), (0, 3), (1, 1)])
    assert np.array_equal(one.labels, three.labels)
    assert one.history == three.history != other.history


def test_does_not_depend_on_the_units_of_measurement(brief):
    problem = skewed(100, 10, 0.02, "between-psu")
    rescaled = within(problem.points / 2**10, problem.sizes * 2**20, 10, 0.02, "between-psu")
    assert np.array_equal(solve(problem, Effort()).labels, solve(rescaled, Effort()).labels)


def test_history_falls_to_the_answer_and_progress_adds_up(brief):
    problem, shares = skewed(100, 10), []
    solution = solve(problem, Effort(advance=shares.append))
    assert all(early[0] <= late[0] and early[1] > late[1] for early, late in pairwise(solution.history))
    assert solution.history[-1][1] == objective_value(problem, solution.labels)
    assert sum(shares) == pytest.approx(1)
    assert solution.stop_reason == "completed"


def test_keeps_a_feasible_start_when_there_is_no_time():
    problem, labels = planted(5, 10, 2, "trace-w")
    solution = solve(problem, Effort(start=labels, time_limit=0))
    assert np.array_equal(solution.labels, labels)
    assert solution.stop_reason == "time-limit"


def test_gives_a_fair_answer_even_without_time():
    problem, labels = planted(5, 10, 2, "trace-w")
    found = solve(problem, Effort(time_limit=0)).labels
    assert objective_value(problem, found) == pytest.approx(objective_value(problem, labels))


def test_parts_duplicate_points_that_do_not_fit_together():
    points, sizes = np.array([[-0.3], [0.7], [1.9], [-0.3]]), np.array([2.71, 2.62, 2.14, 2.8])
    problem = plain_problem(points, sizes, 3, (1, 5.5), "between-psu")
    assert violations(problem, solve(problem, Effort()).labels) == []


@pytest.mark.parametrize("start", [np.zeros(40, dtype=np.int64), np.minimum(np.arange(40), 3)])
def test_mends_an_infeasible_start(start):
    problem = skewed(40, 4)
    assert violations(problem, solve(problem, Effort(start=start)).labels) == []


def test_an_interruption_keeps_the_best_so_far():
    problem, effort = skewed(300, 10), Effort(time_limit=3600)
    found = []
    for improvement in improvements(problem, effort):
        found.append(improvement)
        effort.interrupt.set()
    assert violations(problem, found[-1].labels) == []
    assert solve(problem, effort).stop_reason == "interrupted"


@pytest.mark.reference
@pytest.mark.parametrize(("name", "seeds"), [("northeast", 10), ("west", 1), ("south_tight", 1)])
def test_reaches_the_reference_values(data, name, seeds):
    entry = json.loads((data / "strata" / "instances.json").read_text(encoding="utf-8"))[name]
    frame = pl.read_csv(data / "strata" / entry["file"])
    points = standardise(frame.select(entry["variables"]).to_numpy().astype(float))
    problem = within(points, frame["population"].to_numpy(), entry["strata"], entry["tolerance"])
    for seed in range(seeds):
        assert objective_value(problem, solve(problem, Effort(seed=seed)).labels) <= entry["reference"]
