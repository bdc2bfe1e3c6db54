"""The bound on instances large enough for its branching to matter."""

from dataclasses import replace

import numpy as np
import pytest

from stratune.strata.merging import merged
from stratune.strata.problem import objective_value, plain_problem, standardise
from stratune.strata.proof import pricing, prove
from stratune.strata.solvers.exact import best_partition
from stratune.strata.solvers.feasibility import find_quickly
from stratune.strata.solvers.solving import Effort


def random_problem(seed, n):
    random = np.random.default_rng(seed)
    shape = n + 1, [1, 2, 4, 9][seed // 2 % 4]
    values = random.integers(0, 4, shape).astype(float) if seed % 3 == 0 else random.normal(size=shape)
    sizes, k = random.integers(0, 20, n + 1).astype(float), 3 + seed % 2
    bounds = 0.7 * sizes.sum() / k, 1.3 * sizes.sum() / k
    problem = plain_problem(standardise(values), sizes, k, bounds, ["trace-w", "between-psu"][seed % 2])
    if seed % 5 < 2:
        problem = replace(problem, min_count=3, max_count=n // k + 2, apart=np.array([[2, 3], [3, 4], [5, 6]]))
    return merged(problem, np.append(0, np.arange(n)))


@pytest.mark.parametrize("seed", range(16))
def test_pricing_lists_exactly_the_strata_below_the_threshold(seed):
    problem, n = random_problem(seed, 17), 17
    subsets = (np.arange(1, 2**n)[:, None] >> np.arange(n) & 1).astype(bool)
    sizes, counts = subsets @ problem.sizes, subsets @ problem.counts
    is_feasible = (problem.min_size <= sizes) & (sizes <= problem.max_size)
    is_feasible &= (problem.min_count <= counts) & (counts <= problem.max_count)
    subsets = subsets[is_feasible & ~subsets[:, problem.apart].all(axis=2).any(axis=1)]
    weights, gaps = subsets * problem.masses, ((problem.points[:, None] - problem.points) ** 2).sum(axis=2)
    costs = ((weights @ gaps) * weights).sum(axis=1) / 2 + weights.sum(axis=1) * (subsets @ problem.scatter)
    costs /= 1 if problem.objective == "between-psu" else weights.sum(axis=1)
    prices = np.random.default_rng(seed).uniform(-0.05, 0.2, n) * costs.mean()
    reduced = costs - subsets @ prices
    threshold = np.sort(reduced)[40:42].mean()

    found, is_complete = pricing.Pricer(problem, Effort()).below(prices, threshold, 10_000)

    assert is_complete
    assert set(map(bytes, found)) == set(map(bytes, subsets[reduced <= threshold]))


@pytest.mark.parametrize("seed", range(16))
def test_the_proof_agrees_with_dynamic_programming(seed):
    problem = random_problem(seed, 15)
    least = objective_value(problem, best_partition(problem))
    labels, bound = prove(problem, find_quickly(problem), Effort())
    assert (objective_value(problem, labels), bound) == pytest.approx((least, least))


@pytest.mark.parametrize("seed", [2, 5])
def test_a_proof_that_is_cut_short_claims_no_more_than_is_true(seed, monkeypatch):
    problem = random_problem(seed, 15)
    least, bounds = objective_value(problem, best_partition(problem)), []
    monkeypatch.setattr(pricing, "WORK_PER_CALL", 100)
    for work in np.geomspace(100, 1e7, 12):
        monkeypatch.setattr(pricing, "DEFAULT_WORK", work)
        bounds.append(prove(problem, find_quickly(problem), Effort())[1])
    assert bounds[0] is None
    assert any(bound < 0.999 * least for bound in bounds if bound is not None)
    assert all(bound <= least * (1 + 1e-12) for bound in bounds if bound is not None)
