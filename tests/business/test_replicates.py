import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stratune.business.extremes import cutoffs, third_largest
from stratune.business.pairs import match
from stratune.business.panel import BusinessPanel
from stratune.business.replicates import GAMMA, split_halves


def factors(stratum, cluster, weight, replicates=16):
    count = len(stratum)
    unit, zeros = np.repeat(np.arange(count), 2), np.zeros(2 * count, dtype=np.int64)
    design = np.asarray(stratum)[unit], np.asarray(cluster)[unit]
    reports = BusinessPanel(
        unit, np.tile([0, 1], count), zeros, zeros, np.asarray(weight, float)[unit], {"y": zeros + 1.0}, *design
    )
    halves = split_halves(reports, replicates)
    panel = match(reports, None, np.ones(1), np.ones((2, 1)))
    return np.array([halves.factors(panel, number) for number in range(replicates)]), halves


def test_strata_of_two_give_the_textbook_variance_exactly():
    weight, value = np.repeat([4.0, 10.0, 1.5, 1.0], 2), np.random.default_rng(0).normal(size=8)
    found, _ = factors(np.repeat(np.arange(4), 2), np.arange(8), weight)
    textbook = ((1 - 1 / weight[::2]) * (weight[::2] * (value[::2] - value[1::2])) ** 2).sum()
    assert (((found - 1) @ (weight * value)) ** 2).mean() / GAMMA**2 == pytest.approx(textbook)


@pytest.mark.parametrize("count", [2, 3, 4, 7, 12])
def test_any_stratum_keeps_its_size_and_has_an_unbiased_variance(count):
    found, _ = factors([0] * count, np.arange(count), [5.0] * count)
    assert found.sum(axis=1) == pytest.approx(count)
    assert found.mean(axis=0) == pytest.approx(1)
    assert ((found - 1) ** 2).mean(axis=0).sum() / GAMMA**2 == pytest.approx(count * (1 - 1 / 5))


def test_clusters_stay_whole_and_certainty_units_alone():
    found, halves = factors([0, 0, 0, 0, 1, 2], [0, 0, 1, 2, 3, 4], [3, 3, 3, 1, 1, 8])
    assert (found[:, 0] == found[:, 1]).all() and (found[:, 3:5] == 1).all()
    assert halves.alone == 1 and found[:, 5].std() > 0


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from([0.0, 0.1, 1.0, 2.5, 7.0, 1e6])), min_size=1, max_size=30))
def test_extremes_equal_the_sorted_definitions(units):
    sets, sizes = map(np.array, zip(*units, strict=True))
    limits, thirds = cutoffs(sizes, sets, np.ones(len(sets))), third_largest(sizes, sets)
    for unit, own in enumerate(sets):
        ordered = np.sort(sizes[sets == own])[::-1]
        assert limits[unit] == pytest.approx((ordered.cumsum() / np.arange(2, len(ordered) + 2)).max())
        assert thirds[unit] == ordered[min(len(ordered) // 2, 2)]
