"""Every way of drawing, by following each branch of its random choices."""

import json
from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from stratune.area.balanced import BalancedDraw, exactly_controlled
from stratune.area.ernst import Ernst
from stratune.area.kernels import flight, sampford
from stratune.area.overlap import Redesign, link
from stratune.area.replicates import sen_yates_grundy
from stratune.area.selection import IndependentDraw, proportional, stratum_joints
from stratune.area.variance import independent_variance, systematic_variance, trial_variance


class Branch:
    """Stands in for a generator. It makes the given choices, then always the first, and notes their chance."""

    def __init__(self, choices):
        self.choices, self.made, self.chance = choices, [], 1.0

    def random(self):
        return self

    def __lt__(self, chance):
        choice = self.choices[len(self.made)] if len(self.made) < len(self.choices) else chance > 0
        self.made.append(choice if 0 < chance < 1 else None)
        self.chance *= chance if choice else 1 - chance
        return choice

    def others(self):
        taken = [bool(choice) for choice in self.made]
        return [[*taken[:at], False] for at in range(len(self.choices), len(taken)) if self.made[at]]


def all_samples(select):
    chances, waiting = Counter(), [[]]
    while waiting:
        branch = Branch(waiting.pop())
        sample = tuple(np.flatnonzero(select(branch)).tolist())
        chances[sample] += branch.chance
        waiting += branch.others()
    return chances


def inclusions(chances, n):
    return sum(chance * np.isin(np.arange(n), sample) for sample, chance in chances.items())


def sampford_samples(probabilities):
    """The published definition, sample by sample."""
    odds, n = probabilities / (1 - probabilities), round(probabilities.sum())
    weights = {s: odds[list(s)].prod() * (1 - probabilities[list(s)]).sum() for s in combinations(range(len(odds)), n)}
    return {sample: weight / sum(weights.values()) for sample, weight in weights.items()}


@pytest.fixture
def stepwise(monkeypatch):
    monkeypatch.setattr(flight, "fly", getattr(flight.fly, "py_func", flight.fly))


def small_design(rng, n=9, counts=(1, 2, 1)):
    sizes = rng.lognormal(0, 1, n) * (np.arange(n) != 3)
    return proportional(np.arange(n) % len(counts), sizes, np.array(counts)), sizes


@pytest.mark.parametrize("n_columns", [0, 1, 2, 3])
@pytest.mark.parametrize("seed", range(4))
def test_a_balanced_draw_has_exact_probabilities_and_counts(stepwise, seed, n_columns):
    rng = np.random.default_rng(seed)
    design, sizes = small_design(rng)
    state = rng.permutation(np.arange(9) % 4)
    columns = [state, state // 2, rng.permutation(np.arange(9) % 2)][:n_columns]
    sampler = BalancedDraw(design, sizes[:, None] * rng.normal(size=(9, 2)), columns, helpers=sizes[:, None] ** 2)
    chances = all_samples(sampler.draw)
    np.testing.assert_allclose(inclusions(chances, 9), design.probabilities, atol=1e-10)
    for sample in map(list, chances):
        assert np.bincount(design.strata[sample]).tolist() == [1, 2, 1]
        for column in columns[:2]:
            counts = np.bincount(column[sample], minlength=column.max() + 1)
            assert (np.abs(counts - np.bincount(column, design.probabilities)) < 1).all()


@pytest.mark.parametrize(
    ("old_counts", "new_counts"), [((1, 1), (1, 1, 1)), ((2, 2), (2, 2)), ((3,), (1, 2)), ((1, 1), (4,))]
)
@pytest.mark.parametrize("seed", range(3))
def test_a_balanced_redesign_of_a_balanced_design_has_exact_probabilities(stepwise, seed, old_counts, new_counts):
    rng = np.random.default_rng(seed)
    old_sizes = rng.uniform(1, 1.9, 7)
    old, sizes = proportional(np.arange(7) % len(old_counts), old_sizes, np.array(old_counts)), rng.lognormal(0, 0.6, 7)
    new = proportional(rng.permutation(np.arange(7) % len(new_counts)), sizes, np.array(new_counts))
    values = rng.normal(size=(7, 1))
    fresh = BalancedDraw(new, sizes[:, None] * values, [np.arange(7) % 2])
    plan = Ernst(Redesign(old, new, link(np.array([0, 1, 2, 3, 4, 5, -1]), np.arange(7), sizes), fresh))
    found = 0
    for old_sample, chance in all_samples(BalancedDraw(old, old_sizes[:, None] * values).draw).items():
        marks = np.isin(np.arange(7), old_sample)
        found += chance * inclusions(all_samples(lambda branch, marks=marks: plan.draw(marks, branch)), 7)
    np.testing.assert_allclose(found, new.probabilities, atol=1e-9)


@pytest.mark.parametrize("seed", range(30))
def test_no_old_sample_takes_a_new_probability_past_one(seed):
    rng, n = np.random.default_rng(seed), 8
    old_sizes = rng.uniform(1, 2.5, n)
    old = proportional(np.zeros(n, dtype=int), old_sizes, rng.integers(1, 4))
    new = proportional(np.arange(n) % 2 * (seed % 2), sizes := old_sizes * rng.lognormal(0, 0.5, n), rng.integers(2, 4))
    plan = Ernst(Redesign(old, new, link(np.arange(n), np.minimum(np.arange(n), n - 1), sizes)))
    for chosen in combinations(range(n), old.sample_counts[0]):
        given = plan.conditional_probabilities(np.isin(np.arange(n), chosen))
        assert 0 <= given.min() <= given.max() <= 1 + 1e-11
        np.testing.assert_allclose(np.bincount(new.strata, given), new.sample_counts)


def test_an_unchanged_design_with_two_psus_a_stratum_keeps_them_all():
    design, sizes = proportional(np.arange(10) % 2, np.arange(5.0, 15), 2), np.ones(10)
    plan, rng = Ernst(Redesign(design, design, link(np.arange(10), np.arange(10), sizes))), np.random.default_rng(0)
    for _ in range(10):
        sample = IndependentDraw(design).draw(rng)
        assert (plan.draw(sample, rng) == sample).all()


@pytest.mark.parametrize("n", [2, 3])
def test_sampfords_draw_joint_probabilities_and_variances_follow_from_its_definition(n):
    rng = np.random.default_rng(n)
    design, totals = proportional(np.zeros(7, dtype=int), rng.uniform(1, 2, 7), n), rng.normal(size=(7, 1))
    chances, expanded = sampford_samples(design.probabilities), totals[:, 0] / design.probabilities
    select = getattr(sampford.draw_sampford, "py_func", sampford.draw_sampford)
    assert all_samples(lambda branch: select(design.probabilities, n, branch)) == pytest.approx(chances)
    ((_, joint),) = stratum_joints(design)
    marks = np.array([np.isin(np.arange(7), sample) for sample in chances])
    np.testing.assert_allclose(joint, marks.T * list(chances.values()) @ marks)
    variance = np.dot(list(chances.values()), (marks @ expanded - totals.sum()) ** 2)
    assert independent_variance(design)(totals)[0] == pytest.approx(variance)
    estimates = [((sen_yates_grundy(joint[np.ix_(s, s)]) @ expanded[list(s)]) ** 2).sum() for s in chances]
    assert np.dot(list(chances.values()), estimates) == pytest.approx(variance)


def test_probabilities_and_the_estimator_agree_with_r():
    oracle = json.loads((Path(__file__).parents[1] / "oracles" / "sampford.json").read_text(encoding="utf-8"))
    for answer in oracle["answers"]:
        design = proportional(np.zeros(8, dtype=int), np.array(oracle["sizes"], dtype=float), answer["n"])
        np.testing.assert_allclose(design.probabilities, answer["probabilities"])
        ((members, joint),) = stratum_joints(design)
        np.testing.assert_allclose(joint, answer["joint"], rtol=1e-10)
        n = round(joint.trace())
        weighted = (oracle["y"] / design.probabilities)[members[:n]]
        assert ((sen_yates_grundy(joint[:n, :n]) @ weighted) ** 2).sum() == pytest.approx(answer["variance"])


def test_the_systematic_variance_is_that_over_every_start():
    rng = np.random.default_rng(0)
    sizes, totals, order = np.array([3.0, 1, 4, 1, 5, 2, 6, 2, 0]), rng.normal(size=(9, 2)), rng.permutation(9)
    probabilities = sizes * 3 / sizes.sum()
    samples = order[np.searchsorted(np.cumsum(sizes[order]), np.arange(8)[:, None] + 0.5 + 8 * np.arange(3))]
    estimates = (totals[samples] / probabilities[samples, None]).sum(axis=1)
    np.testing.assert_allclose(systematic_variance(probabilities, order)(totals), estimates.var(axis=0))


def test_balance_cuts_the_variance_of_its_variables_and_spares_the_others():
    rng, n = np.random.default_rng(0), 1500
    sizes, kinds = rng.lognormal(0, 0.7, n), np.arange(n) // 150 % 5
    design = proportional(np.arange(n) % 150, sizes)
    values = np.column_stack([kinds + rng.normal(0, 0.01, n), rng.lognormal(size=n), kinds == 2, rng.normal(size=n)])
    totals = sizes[:, None] * values
    sampler = BalancedDraw(design, totals[:, :2])
    trials = sampler.draws(300, np.random.default_rng(1))
    ratios = trial_variance(design, trials)(totals) / independent_variance(design)(totals)
    assert (ratios[:2] < 0.02).all()
    assert (ratios[2:] < 1.3).all()
    assert (sampler.draws(60, np.random.default_rng(1), jobs=2) == trials[:60]).all()


def test_the_finest_column_is_held_exactly_with_those_that_nest_with_it():
    design, state = proportional(np.arange(12) % 2, np.ones(12)), np.arange(12) // 2
    columns = [np.arange(12) % 3, state // 3, design.strata, state]
    assert sorted(exactly_controlled(design, columns)) == [1, 2, 3]
