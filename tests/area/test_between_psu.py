from itertools import product

import numpy as np
import pytest

from stratune.area.selection import proportional
from stratune.area.variance import independent_variance, replacement_variance, size_sorted_strata


def enumerated(pools, sizes, totals, divisor=1):
    chances, estimates = [], []
    for chosen in product(*pools):
        probabilities = np.array([sizes[psu] / sizes[pool].sum() for psu, pool in zip(chosen, pools, strict=True)])
        chances.append(probabilities.prod())
        estimates.append((1 / probabilities) @ totals[list(chosen)] / divisor)
    return np.array(chances) @ (np.array(estimates) - totals.sum(axis=0)) ** 2


@pytest.mark.parametrize("seed", range(5))
def test_variances_equal_those_over_every_possible_sample(seed):
    rng = np.random.default_rng(seed)
    strata, sizes, totals = np.array([0, 1, 2, 0, 1, 0, 1]), rng.lognormal(size=7), rng.normal(size=(7, 2))
    pools = [np.flatnonzero(strata == stratum) for stratum in range(3)]
    np.testing.assert_allclose(
        independent_variance(proportional(strata, sizes))(totals), enumerated(pools, sizes, totals)
    )
    np.testing.assert_allclose(
        replacement_variance(0 * strata, np.array([3]), sizes, totals), enumerated([np.arange(7)] * 3, sizes, totals, 3)
    )


def test_size_sorted_strata_are_runs_of_near_equal_size_within_groups():
    sizes, groups = np.array([1.0, 6, 3, 1, 3, 4, 9, 9]), np.array([0, 0, 0, 0, 0, 0, 1, 1])
    labels = size_sorted_strata(np.array([0, 1, 2, 0, 1, 2, 3, 3]), groups, sizes)
    assert labels.tolist() == [2, 0, 1, 2, 2, 1, 3, 3]


def test_no_size_sorted_stratum_is_empty_beside_a_giant():
    labels = size_sorted_strata(np.array([0, 1, 2, 2]), np.zeros(4, dtype=int), np.array([1000.0, 1, 1, 1]))
    assert sorted(set(labels)) == [0, 1, 2]
