from itertools import product

import numpy as np
import pytest
from scipy import stats

from stratune import InfeasibleError
from stratune.business.sampling.employers import SampleRules, SamplingFrame, plan_sample
from stratune.business.sampling.permanent_numbers import id_keys, permanent_numbers


def frame_of(values, group=None, cluster=None):
    values = np.atleast_2d(np.array(values, dtype=float))
    count = values.shape[1]
    return SamplingFrame(np.array(cluster or range(count)), np.array(group or [0] * count), values)


def test_units_and_pairs_are_drawn_with_the_stated_probabilities():
    plan = plan_sample(frame_of([*range(1, 10), *range(10, 40, 4), 100, 200]), SampleRules((10, 100), n=9))
    keys, draws = id_keys(map(str, range(19))), 6000
    chosen = np.array([plan.draw(permanent_numbers(keys, seed)) for seed in range(draws)], dtype=float)
    single = 1 / plan.weight[plan.stratum]
    within = single * ((plan.sample_count - 1) / (plan.strata.frame_count - 1))[plan.stratum]
    joint = np.where(plan.stratum[:, None] == plan.stratum, within, np.outer(single, single))
    np.fill_diagonal(joint, single)
    assert (chosen.sum(axis=1) == 9).all()
    limit = stats.norm.isf(0.001 / (19 * 20))  # Bonferroni, over both tails of every unit and pair
    assert (np.abs(chosen.T @ chosen / draws - joint) <= limit * np.sqrt(joint * (1 - joint) / draws)).all()
    assert single[-2:].tolist() == [1, 1]


def test_permanent_numbers_are_uniform_independent_between_seeds_and_tied_to_the_id():
    keys = id_keys(map(str, range(20_000)))
    first, second = permanent_numbers(keys, 1), permanent_numbers(keys, 2)
    p_values = [stats.kstest(permanent_numbers(keys[:2000], seed), "uniform").pvalue for seed in range(100)]
    assert stats.kstest(p_values, "uniform").pvalue > 0.01
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.025
    assert abs(np.corrcoef(first[1:], first[:-1])[0, 1]) < 0.025
    assert permanent_numbers(id_keys(["new", "77"]), 1)[1] == first[77]


def test_spread_is_that_of_the_residuals_from_the_groups_link():
    values = np.random.default_rng(0).integers(1, 40, (4, 30)).astype(float)
    plan = plan_sample(frame_of(values), SampleRules((20,), n=10, certainty=False))
    residuals = values[1:] - (values[1:].sum(axis=1) / values[:-1].sum(axis=1))[:, None] * values[:-1]
    expected = [residuals[:, (values[-1] >= 20) == large].var(axis=1, ddof=1).mean() ** 0.5 for large in (False, True)]
    assert plan.strata.spread == pytest.approx(expected)


def test_without_history_the_spread_is_that_of_the_sizes():
    plan = plan_sample(frame_of([1, 2, 6, 10, 30]), SampleRules((10,), n=4))
    assert plan.strata.spread == pytest.approx([np.std([1, 2, 6], ddof=1), np.std([10, 30], ddof=1)])


def test_a_firm_is_classed_by_its_total_and_placed_where_most_of_it_is():
    plan = plan_sample(frame_of([4, 4, 7, 3], group=[0, 0, 1, 1], cluster=[0, 0, 0, 1]), SampleRules((10,), fraction=1))
    assert plan.strata.group[plan.stratum].tolist() == [0, 1]
    assert plan.strata.size_class[plan.stratum].tolist() == [2, 1]


@pytest.mark.parametrize("seed", range(10))
def test_a_total_with_group_minimums_equals_brute_force(seed):
    rng = np.random.default_rng(seed)
    sizes = [*rng.uniform(1, 2, 6), *rng.uniform(10, 12, 6), *rng.uniform(1, 9, 6), *rng.uniform(10, 20, 6)]
    rules = SampleRules((10,), n=14, certainty=False, min_per_group=6, min_per_stratum=1)
    plan = plan_sample(frame_of(sizes, group=[0] * 12 + [1] * 12), rules)
    feasible = [n for n in product(range(1, 7), repeat=4) if sum(n) == 14 and min(sum(n[:2]), sum(n[2:])) >= 6]
    assert tuple(plan.sample_count) == min(feasible, key=lambda n: np.sum(plan.strata.spread**2 / n))


def test_a_single_class_is_not_taken_whole():
    assert plan_sample(frame_of(range(10)), SampleRules((), fraction=0.5)).sample_count.tolist() == [5]


def test_bounds_hold():
    frame = frame_of([1] * 100 + list(range(10, 90)) + [500] * 30)
    plan = plan_sample(frame, SampleRules((10, 100), fraction=0.9, max_per_stratum=8, max_weight=10))
    assert plan.sample_count.tolist() == [10, 8, 30]


@pytest.mark.parametrize(("n", "message"), [(3, "too small.* take 4"), (8, "too large: at most 7")])
def test_an_impossible_total_says_what_would_work(n, message):
    with pytest.raises(InfeasibleError, match=message):
        plan_sample(frame_of([1, 2, 3, 4, 5, 50, 60]), SampleRules((10,), n=n))
