import numpy as np
import pytest

from stratune.area.pairing import pair_strata, stratum_features


def least_cost(points):
    if not len(points):
        return 0
    rest = points[1:]
    return min(((points[0] - rest[i]) ** 2).sum() + least_cost(np.delete(rest, i, axis=0)) for i in range(len(rest)))


@pytest.mark.parametrize("n", [*range(2, 14), 402, 403])
def test_a_group_has_pairs_and_at_most_one_triple(n):
    groups = np.repeat([0, 1], [n, 4])
    labels = pair_strata(np.random.default_rng(n).normal(size=(n + 4, 3)), groups)
    assert sorted(np.bincount(labels[:n])) == [2] * (n // 2 - 1) + [2 + n % 2]
    assert not set(labels[:n]) & set(labels[n:])


def test_pairs_are_nearly_as_close_as_brute_force_finds():
    ratios = []
    for seed in range(30):
        points = np.random.default_rng(seed).normal(size=(8, 3))
        pairs = points[np.argsort(pair_strata(points, np.zeros(8, dtype=int)))]
        ratios.append(((pairs[::2] - pairs[1::2]) ** 2).sum() / least_cost(points))
    assert np.mean(ratios) < 1.02


def test_strata_alone_in_their_groups_are_never_left_alone():
    points = np.array([[0.0], [1], [10], [11], [12], [50]])
    assert pair_strata(points, np.array([0, 0, 0, 0, 1, 2])).tolist() == [0, 0, 1, 1, 2, 2]
    assert pair_strata(points[:5], np.array([0, 0, 0, 0, 1])).tolist() == [0, 0, 1, 1, 1]
    assert pair_strata(points[:1], np.array([0])).tolist() == [0]


def test_features_are_the_size_and_the_totals_about_the_mean():
    features = stratum_features(np.array([0, 0, 1]), np.array([1.0, 1, 2]), np.array([[1.0], [2], [3]]))
    np.testing.assert_allclose(features, [[2, -1.5], [2, 1.5]])
