import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from stratune.area.rural import merge_counties


def grid(rows, columns):
    cells = np.arange(rows * columns).reshape(rows, columns)
    sides = [(cells[:-1], cells[1:]), (cells[:, :-1], cells[:, 1:])]
    return np.vstack([np.column_stack([a.ravel(), b.ravel()]) for a, b in sides])


def is_contiguous(members, borders):
    touching = np.zeros((borders.max() + 1,) * 2)
    touching[tuple(borders.T)] = 1
    return connected_components(touching[np.ix_(members, members)], directed=False)[0] == 1


def partitions(items):
    if not items:
        yield []
        return
    for rest in partitions(items[1:]):
        yield [[items[0]], *rest]
        yield from ([*rest[:i], [items[0], *rest[i]], *rest[i + 1 :]] for i in range(len(rest)))


@pytest.mark.parametrize("seed", range(5))
def test_psus_are_contiguous_within_the_area_and_small_only_where_no_neighbour_fits(seed):
    rng, borders = np.random.default_rng(seed), grid(8, 8)
    sizes, areas = rng.lognormal(1.5, 1, 64), rng.lognormal(0, 0.7, 64)
    labels = merge_counties(sizes, areas, borders, 10, 3)
    size, area = np.bincount(labels, sizes), np.bincount(labels, areas)
    for label in np.flatnonzero(np.bincount(labels) > 1):
        assert is_contiguous(np.flatnonzero(labels == label), borders)
        assert area[label] <= 3
    for a, b in labels[borders]:
        assert a == b or min(size[a], size[b]) >= 10 or area[a] + area[b] > 3


@pytest.mark.parametrize("seed", range(8))
def test_a_small_map_leaves_as_few_small_psus_as_brute_force(seed):
    rng, borders = np.random.default_rng(seed), grid(2, 3)
    sizes, areas = rng.uniform(1, 12, 6), rng.uniform(0.5, 2, 6)
    fewest = min(
        sum(sizes[psu].sum() < 10 for psu in cut)
        for cut in partitions(list(range(6)))
        if all(areas[psu].sum() <= 3 for psu in cut) and all(is_contiguous(psu, borders) for psu in cut)
    )
    labels = merge_counties(sizes, areas, borders, 10, 3)
    assert (np.bincount(labels, sizes)[np.unique(labels)] < 10).sum() == fewest


def test_large_counties_and_islands_stay_as_they_are():
    assert merge_counties(np.array([20.0, 20, 1]), np.ones(3), np.array([[0, 1]]), 10, 100).tolist() == [0, 1, 2]
