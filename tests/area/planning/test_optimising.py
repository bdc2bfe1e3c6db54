"""The programme against trying every plan, and against the textbook optimum."""

from itertools import product

import numpy as np
import pytest

from stratune.area.planning.optimising import Allocator, GroupOptions


def random_groups(seed):
    rng = np.random.default_rng(seed)
    psus = np.arange(1, 6)
    return [
        GroupOptions(
            psus,
            rng.uniform(0, 0.8, (5, 3)) / psus[:, None],
            np.minimum(40.0, 15 * psus),
            rng.uniform(0, 6, 3) * (rng.random(3) < 0.8),
            rng.uniform(2, 20),
            rng.uniform(0.5, 2),
        )
        for _ in range(2 + seed % 2)
    ]


def every_plan(groups):
    """The cost, the worst variance and the number of PSUs of each plan."""
    costs, variances, counts = np.zeros(1), np.zeros((1, 3)), np.zeros(1)
    for group in groups:
        k, m = np.array(list(product(range(5), range(1, 41)))).T
        k, m = (part[(m >= group.psus[k]) & (m <= group.most_interviews[k])] for part in (k, m))
        costs = np.add.outer(costs, group.psu_cost * group.psus[k] + group.interview_cost * m).ravel()
        variances = (variances[:, None] + group.variances[k] + group.within / m[:, None]).reshape(-1, 3)
        counts = np.add.outer(counts, group.psus[k]).ravel()
    return costs, variances.max(axis=1), counts


@pytest.mark.parametrize("seed", range(4))
def test_the_plan_equals_brute_force(seed):
    groups = random_groups(seed)
    costs, worst, counts = every_plan(groups)
    cheapest = Allocator(groups).best()
    assert cheapest.cost == pytest.approx(costs[worst <= 1].min(), rel=1e-6) and cheapest.variances.max() <= 1

    budget = 0.7 * cheapest.cost
    afforded = Allocator(groups).best(budget)
    assert afforded.variances.max() == pytest.approx(worst[costs <= budget].min(), rel=1e-5) and afforded.cost <= budget

    most = cheapest.psus.sum() - 1
    limited, possible = Allocator(groups, most).best(), costs[(worst <= 1) & (counts <= most)]
    assert limited.cost == pytest.approx(possible.min(), rel=1e-6) if len(possible) else limited is None


@pytest.mark.parametrize(("between", "within", "psu_cost"), [(20, 4000, 900), (60, 1500, 4000), (5, 90_000, 300)])
def test_the_textbook_optimum(between, within, psu_cost):
    """With V = B / n + W / m and the cost c₁ n + c₂ m, the best workload is √(c₁ W ÷ c₂ B)."""
    psus = np.arange(1, 400)
    group = GroupOptions(psus, between / psus[:, None], np.full(len(psus), 1e8), np.array([within]), psu_cost, 10)
    found = Allocator([group]).best()
    root = np.sqrt(psu_cost * between) + np.sqrt(10 * within)
    assert found.cost == pytest.approx(root**2, rel=2e-4)
    assert abs(found.psus[0] - root * np.sqrt(between / psu_cost)) < 1
    assert found.interviews[0] / found.psus[0] == pytest.approx(np.sqrt(psu_cost * within / 10 / between), rel=0.02)
