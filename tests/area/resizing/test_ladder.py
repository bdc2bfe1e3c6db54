"""Cuts and expansions give each PSU the probability that they state, however dependent the strata were."""

from functools import partial

import numpy as np
import pytest
from scipy.stats import binom

from stratune.area.balanced import BalancedDraw
from stratune.area.resizing.ladder import Ladder
from stratune.area.resizing.stages import FirstDesign, Rung
from stratune.area.resizing.supplementing import raised_probabilities, supplement_chances
from stratune.area.selection import proportional

REPEATS = 2500


def systematic_samples(design, n, rng):
    """One random start serves all strata, which is as dependent as strata can be."""
    order = np.argsort(design.strata, kind="stable")
    passed = np.floor(np.cumsum(design.probabilities[order]).round(12) + rng.random((n, 1)))
    return (np.diff(passed, prepend=0) > 0)[:, np.argsort(order)]


def first_ladder(per_stratum, rng):
    """Two groups of 3 and 5 strata, two certain PSUs, and a PSU without size."""
    strata = np.r_[np.arange(64) // 8, 8, 9]
    sizes = rng.lognormal(size=66) * (np.arange(66) != 5)
    design = proportional(strata, sizes, np.r_[[per_stratum] * 8, 1, 1])
    first = FirstDesign(design, sizes, rng.normal(size=(66, 2)), (strata >= 3).astype(int), strata >= 8)
    return Ladder(first, (Rung(design, systematic_samples(design, REPEATS, rng)),))


def assert_right(stage, count):
    design, samples = stage
    assert (samples @ np.eye(design.n_strata)[design.strata] == design.sample_counts).all()
    assert np.allclose(np.bincount(design.strata, design.probabilities), design.sample_counts)
    assert design.sample_counts.sum() == count and design.probabilities.max() <= 1
    least, most = binom.interval(1 - 1e-6, REPEATS, design.probabilities)
    assert ((least <= samples.sum(axis=0)) & (samples.sum(axis=0) <= most)).all()


@pytest.mark.parametrize("per_stratum", [1, 2])
def test_every_rung_has_its_probabilities_and_contains_the_one_below(per_stratum):
    rng = np.random.default_rng(per_stratum)
    ladder = first_ladder(per_stratum, rng)
    first, n = ladder.first, ladder.stages[0].n_psus
    balanced = partial(BalancedDraw, totals=first.sizes[:, None] * first.values)
    ladder = ladder.cut(n - 2, first.self_representing, balanced, rng)
    ladder = ladder.cut(4, first.design.strata == 9, balanced, rng)
    assert ladder.stages[2].design.probabilities[-1] == 1 > ladder.stages[2].design.probabilities[-2]
    for above, below in zip(ladder.stages, ladder.stages[1:], strict=False):
        assert not (below.samples & ~above.samples).any()

    below = np.zeros_like(ladder.stages[0].samples)
    for count in [4, 5, n - 2, n - 1, n, n + 1, n + 5, 2 * n, 50, 65]:
        ladder, stage = ladder.climb(count, 0, np.random.default_rng(7))
        assert_right(stage, count)
        assert not (below & ~stage.samples).any()
        below = stage.samples
        if count == n:
            assert (stage.samples == ladder.stages[0].samples).all()
            assert (stage.design.probabilities == first.design.probabilities).all()


def test_reserves_are_the_next_psus_whatever_the_seed():
    ladder, stage = first_ladder(1, np.random.default_rng(3)).climb(12, 3, np.random.default_rng(1))
    larger = ladder.climb(14, 0, np.random.default_rng(2))[1]
    assert set(np.flatnonzero(larger.samples[0] & ~stage.samples[0])) == set(ladder.queue[2:4])


def test_a_supplement_is_exact_in_expectation_over_the_trial_draws():
    """The gains are linear in how often each pair was drawn, so opposite accidents cancel."""
    pairs = np.zeros((4, 12), dtype=bool)
    pairs[np.arange(4).repeat(2), [0, 1, 0, 2, 3, 4, 0, 5]] = True
    shares = np.array([0.4, 0.2, 0.25, 0.15])
    before = shares @ pairs
    after = raised_probabilities(before, np.maximum(before, 0.05))
    assert after.sum() == pytest.approx(3) and (after >= before).all()

    def gains(counts):
        chances = supplement_chances(before, after, pairs.repeat(counts, axis=0))
        return (chances / chances.sum(axis=1, keepdims=True)).mean(axis=0)

    shift = np.array([9, -4, -7, 2])
    expected = np.rint(200 * shares).astype(int)
    assert (gains(expected + shift) + gains(expected - shift)) / 2 == pytest.approx(after - before, abs=1e-9)
