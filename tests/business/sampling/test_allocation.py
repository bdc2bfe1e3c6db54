from itertools import product

import numpy as np
import pytest

from stratune.business.sampling.allocation import allocate


def variance(counts, spreads, sizes):
    return np.sum((counts * spreads) ** 2 / np.array(sizes))


@pytest.mark.parametrize("seed", range(60))
def test_allocation_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 9, 4)
    spreads = rng.lognormal(0, 1.5, 4) * (rng.random(4) < 0.85)
    lower = np.minimum(counts, rng.integers(1, 4, 4))
    upper = rng.integers(lower, counts + 1)
    total = rng.integers(lower.sum(), upper.sum() + 1)
    found = allocate(counts, spreads, lower, upper, np.zeros(4, dtype=int), np.array([total]))
    feasible = [sizes for sizes in product(*map(range, lower, upper + 1)) if sum(sizes) == total]
    assert tuple(found) in feasible
    assert variance(counts, spreads, found) == pytest.approx(min(variance(counts, spreads, n) for n in feasible))


def test_groups_have_their_own_totals_and_stop_at_their_bounds():
    counts, group = np.full(6, 10), np.repeat([0, 1, 2], 2)
    found = allocate(counts, np.tile([1.0, 3.0], 3), np.full(6, 2), counts, group, np.array([12, 1, 99]))
    assert found.tolist() == [3, 9, 2, 2, 10, 10]


def test_strata_without_spread_share_in_proportion():
    counts = np.array([100, 300])
    found = allocate(counts, np.zeros(2), np.array([2, 2]), counts, np.zeros(2, dtype=int), np.array([40]))
    assert found.tolist() == [10, 30]
