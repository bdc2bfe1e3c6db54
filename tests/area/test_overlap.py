from itertools import permutations, product

import numpy as np
import pytest
from scipy.optimize import linprog

from stratune.area import ernst, ohlsson
from stratune.area.ernst import Ernst
from stratune.area.ohlsson import Ohlsson
from stratune.area.overlap import Independent, Redesign, link
from stratune.area.selection import AreaDesign, draw, proportional
from stratune.core.sums import members_of


def labels(rng, n, k):
    return rng.permutation(np.append(np.arange(k), rng.integers(k, size=n - k)))


def random_redesign(seed, spread=1.0):
    """14 counties regrouped from 9 PSUs into 8. Two counties are new, and some old PSUs are gone."""
    rng = np.random.default_rng(seed)
    old_of, new_of, sizes = labels(rng, 14, 9), labels(rng, 14, 8), rng.lognormal(0, spread, 14)
    old_of[:2] = -1
    old = proportional(labels(rng, 9, 3), rng.lognormal(0, spread, 9))
    return Redesign(old, proportional(labels(rng, 8, 3), np.bincount(new_of, sizes)), link(old_of, new_of, sizes))


def marked(n, chosen):
    return np.isin(np.arange(n), chosen)


def independent_samples(design):
    for chosen in product(*members_of(design.strata)):
        yield marked(len(design.strata), chosen), design.probabilities[list(chosen)].prod()


def dependent_samples(design):
    """The samples of a draw in which one uniform number serves all strata."""
    strata = members_of(design.strata)
    ends = [np.cumsum(design.probabilities[members]) for members in strata]
    cuts = np.unique(np.concatenate([[0, 1], *(end[:-1] for end in ends)]))
    for start, width in zip(cuts, np.diff(cuts), strict=False):
        chosen = [members[(end[:-1] <= start).sum()] for members, end in zip(strata, ends, strict=True)]
        yield marked(len(design.strata), chosen), width


def textbook_ernst(redesign):
    """The optimum with a variable for every old stratum, outcome and new PSU."""
    old, new, links = redesign.old, redesign.new, redesign.links
    shares = np.zeros((len(old.strata), len(new.strata)))
    shares[links.old, links.new] = links.shares
    others = old.strata[:, None] != old.strata
    gains = shares + (others * old.probabilities) @ shares
    best = 0
    for members in members_of(new.strata):
        n, k = len(old.strata), len(members)
        supply = np.eye(old.n_strata)[old.strata] * old.probabilities[:, None]
        rows = np.block(
            [[np.kron(np.eye(n), np.ones(k)), -supply], [np.tile(np.eye(k), n), np.zeros((k, old.n_strata))]]
        )
        costs = np.append(-gains[:, members].ravel(), np.zeros(old.n_strata))
        best -= linprog(costs, A_eq=rows, b_eq=np.append(np.zeros(n), new.probabilities[members])).fun
    return best


def test_a_share_counts_the_new_size_of_common_counties():
    links = link(np.array([0, 1, 1, -1, 2]), np.array([0, 0, 0, 0, 1]), np.array([1.0, 2, 3, 4, 0]))
    assert [part.tolist() for part in links] == [[0, 1], [0, 0], [0.1, 0.5]]


@pytest.mark.parametrize("spread", [1, 8])
@pytest.mark.parametrize("samples", [independent_samples, dependent_samples])
@pytest.mark.parametrize("seed", range(15))
def test_ernst_gives_every_psu_its_probability_whatever_the_old_dependence(seed, samples, spread):
    redesign = random_redesign(seed, spread)
    plan, mean = Ernst(redesign), 0
    for sample, chance in samples(redesign.old):
        given = plan.conditional_probabilities(sample)
        assert given.min() >= 0
        np.testing.assert_allclose(np.bincount(redesign.new.strata, given), 1, atol=1e-12)
        mean += chance * given
    np.testing.assert_allclose(mean, redesign.new.probabilities, rtol=1e-9, atol=1e-15)


def test_ernst_is_exact_even_when_the_solver_is_not(monkeypatch):
    solve, rng = ernst._solve, np.random.default_rng(0)
    monkeypatch.setattr(ernst, "_solve", lambda *given: [x * rng.uniform(0.5, 1.5, len(x)) for x in solve(*given)])
    redesign = random_redesign(3)
    plan = Ernst(redesign)
    mean = sum(chance * plan.conditional_probabilities(sample) for sample, chance in dependent_samples(redesign.old))
    np.testing.assert_allclose(mean, redesign.new.probabilities, rtol=1e-12)


@pytest.mark.parametrize("seed", range(15))
def test_ernst_reaches_the_textbook_optimum_and_expects_what_enumeration_gives(seed, monkeypatch):
    monkeypatch.setattr(ernst, "LINKS_AT_ONCE", 1 + seed)
    redesign = random_redesign(seed)
    plan = Ernst(redesign)
    enumerated = sum(
        chance * plan.conditional_probabilities(sample) * redesign.covered(sample)
        for sample, chance in independent_samples(redesign.old)
    )
    np.testing.assert_allclose(plan.expected_overlap(), enumerated, atol=1e-12)
    assert enumerated.sum() == pytest.approx(textbook_ernst(redesign))


def cone_probability(rays):
    """The probability that independent standard exponential numbers lie in the cone that these rows span."""
    return abs(np.linalg.det(rays)) / rays.sum(axis=1).prod()


def test_ohlsson_on_two_psus_follows_from_the_cones_in_which_each_wins():
    p, pi, both = np.array([0.7, 0.3]), np.array([0.4, 0.6]), np.arange(2)
    old, new = np.array(list(product(both, both))).T
    joint = ohlsson._joint(old, new, p[old], pi[new], old == new)
    cones = [np.array([pi, [0, 1]]), np.array([p, pi]), np.array([p, p]), np.array([p, [1, 0]])]
    np.testing.assert_allclose(joint, [cone_probability(cone) for cone in cones], atol=1e-15)


@pytest.mark.parametrize("n_common", range(5))
def test_ohlssons_joint_probabilities_have_the_right_margins_for_every_match(n_common):
    rng = np.random.default_rng(n_common)
    p, pi = rng.dirichlet(np.ones(5)), rng.dirichlet(np.ones(4))
    old, new = np.array(list(product(range(5), range(4)))).T
    for sources in permutations(range(5), n_common):
        inherits = np.array([*sources, -1, -1, -1, -1])[new] == old
        joint = ohlsson._joint(old, new, p[old], pi[new], inherits).reshape(5, 4)
        np.testing.assert_allclose(joint.sum(axis=0), pi, atol=1e-14)
        np.testing.assert_allclose(joint.sum(axis=1), p, atol=1e-14)


def copies(redesign, count):
    """Many separate copies of a redesign, so that one draw stands for many."""

    def repeated(labels, step):
        return (labels + step * np.arange(count)[:, None]).ravel()

    old, new = (
        AreaDesign(repeated(design.strata, design.n_strata), np.tile(design.probabilities, count))
        for design in (redesign.old, redesign.new)
    )
    links = redesign.links._replace(
        old=repeated(redesign.links.old, len(redesign.old.strata)),
        new=repeated(redesign.links.new, len(redesign.new.strata)),
        shares=np.tile(redesign.links.shares, count),
    )
    return Redesign(old, new, links)


def assert_frequencies(observed, expected, count):
    assert (np.abs(observed - expected) <= 4.5 * np.sqrt(expected * (1 - expected) / count) + 1e-9).all()


@pytest.mark.parametrize("method", [Independent, Ohlsson, Ernst])
@pytest.mark.parametrize("seed", range(3))
def test_draws_have_the_planned_probabilities_and_overlap(method, seed):
    small, rng = random_redesign(seed), np.random.default_rng(seed)
    redesign = copies(small, 200)
    plan, selected, kept = method(redesign), 0, 0
    for _ in range(100):
        old_sample = draw(redesign.old, rng)
        sample = plan.draw(old_sample, rng)
        assert (np.bincount(redesign.new.strata, sample) == 1).all()
        selected, kept = selected + sample, kept + sample * redesign.covered(old_sample)
    observed = [
        values.reshape(200, -1).mean(axis=0) for values in (selected / 100, kept / 100, plan.expected_overlap())
    ]
    assert_frequencies(observed[0], small.new.probabilities, 20_000)
    assert_frequencies(observed[1], observed[2], 20_000)


def test_ohlsson_leaves_strata_independent_so_that_it_can_follow_itself():
    first, rng, count = random_redesign(1), np.random.default_rng(0), 20_000
    last = proportional(labels(rng, 8, 2), rng.lognormal(size=8))
    second = Redesign(first.new, last, link(np.arange(8), np.arange(8), np.ones(8)))
    sample = draw(copies(first, count).old, rng)
    for redesign in (first, second):
        sample = Ohlsson(copies(redesign, count)).draw(sample, rng)
        outcomes, chances = map(np.array, zip(*independent_samples(redesign.new), strict=True))
        observed = (sample.reshape(count, 1, -1) == outcomes).all(axis=2).mean(axis=0)
        assert_frequencies(observed, chances, count)


def test_ohlsson_after_dependent_strata_would_be_biased():
    """Why the combination is refused."""
    old = AreaDesign(np.array([0, 0, 1, 1]), np.full(4, 0.5))
    new = AreaDesign(np.array([0, 1, 0, 0]), np.array([1 / 3, 1, 1 / 3, 1 / 3]))
    redesign = copies(Redesign(old, new, link(np.arange(4), np.arange(4), np.ones(4))), 20_000)
    rng = np.random.default_rng(0)
    first = rng.random(20_000) < 0.5
    sample = Ohlsson(redesign).draw(np.column_stack([first, ~first, first, ~first]).ravel(), rng)
    assert sample.reshape(-1, 4)[:, 3].mean() > 1 / 3 + 0.02


@pytest.mark.parametrize("method", [Ohlsson, Ernst])
def test_an_unchanged_design_keeps_its_whole_sample(method):
    design, rng = random_redesign(0).old, np.random.default_rng(0)
    plan = method(Redesign(design, design, link(np.arange(9), np.arange(9), np.ones(9))))
    assert plan.expected_overlap().sum() == pytest.approx(3)
    for sample, _ in independent_samples(design):
        assert (plan.draw(sample, rng) == sample).all()


def test_a_psu_without_size_is_never_drawn():
    design, rng = proportional(np.zeros(3, dtype=int), np.array([0.0, 1, 0])), np.random.default_rng(0)
    assert all(draw(design, rng).tolist() == [False, True, False] for _ in range(20))
