"""The second stage within one PSU, by enumerating the random starts."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stratune.area.segments import selection

SIZES = st.lists(st.integers(0, 30) | st.integers(0, 900), min_size=1, max_size=25).filter(sum).map(np.array)


def shares_of_starts(cuts, outcome, n):
    """How much of (0, 1) selects each of n places, where the outcome changes only at the cuts."""
    edges = np.unique(np.r_[0, cuts % 1, 1])
    shares = np.zeros(n)
    for low, high in pairwise(edges):
        shares[outcome((low + high) / 2)] += high - low
    return shares


def designs(sizes, rate, take, count):
    return [
        selection.by_rate_and_take(sizes, rate, take, 1),
        selection.by_rate_and_count(sizes, rate, count, 1),
        selection.by_take_and_count(sizes, take, count, 1),
    ]


@given(SIZES, st.floats(0.001, 1.5), st.integers(1, 20), st.integers(1, 6))
def test_segments_have_their_probabilities_and_can_give_the_rate(sizes, rate, take, count):
    for design in designs(sizes, rate, take, count):
        p = design.probabilities
        cuts = -np.cumsum(p * (p < 1))
        assert shares_of_starts(cuts, lambda u, p=p: selection.systematic_hits(p, u), len(p)) == pytest.approx(p)
        assert p.sum() > 1 - 1e-9 and (design.rate <= p * (1 + 1e-9)).all()


@given(SIZES, st.floats(0.001, 1), st.integers(1, 20), st.integers(1, 6))
def test_what_was_fixed_is_fixed(sizes, rate, take, count):
    by_take, by_count, by_both = designs(sizes, rate, take, count)
    assert by_take.rate == by_count.rate == rate
    for design in (by_count, by_both):
        assert design.probabilities.sum() == pytest.approx(min(count, len(design.probabilities)))
    for design in [by_both, *[by_take] * int(rate * sizes.sum() >= take)]:
        takes = np.bincount(design.segment_of, sizes) * design.rate / design.probabilities
        assert takes[design.probabilities < 1] == pytest.approx(take)


def test_small_segments_join_the_next_and_the_last_joins_the_one_before():
    assert selection.join_small(np.array([3, 0, 8, 10, 50, 2, 9, 4, 0]), 10).tolist() == [0, 0, 0, 1, 2, 3, 3, 3, 3]
    assert selection.join_small(np.array([3, 4]), 10).tolist() == [0, 0]


@given(st.integers(1, 60), st.floats(1, 80))
def test_each_line_has_one_chance_in_the_interval(size, interval):
    lines = shares_of_starts(
        np.arange(size + 1) / interval, lambda u: selection.household_lines(size, interval, u * interval) - 1, size
    )
    assert lines == pytest.approx(1 / interval)
