import itertools
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

import highspy
import numpy as np
import pytest

from stratune.core.errors import RunError
from stratune.core.programmes import Programme


def knapsack(values, weights, capacity, **options):
    programme = Programme(np.array([-np.inf]), np.array([capacity]), mip_rel_gap=0.0, **options)
    programme.add_columns(-values, weights[None], upper=1)
    return programme


@pytest.mark.parametrize("seed", range(5))
def test_a_knapsack_agrees_with_brute_force_and_with_the_greedy_bound(seed):
    values, weights = np.random.default_rng(seed).uniform(1, 9, (2, 8))
    choices = np.array(list(itertools.product([0, 1], repeat=8)))
    programme = knapsack(values, weights, 20.0)
    order = np.argsort(-values / weights)
    greedy = np.interp(20, np.cumsum(weights[order]), np.cumsum(values[order]))
    assert programme.relaxed().values @ values == pytest.approx(greedy)
    assert programme.whole() @ values == pytest.approx((choices @ values)[choices @ weights <= 20].max())


def test_the_callers_own_models_keep_their_number_of_threads():
    def theirs():
        model = highspy.Highs()
        model.setOptionValue("output_flag", False)
        model.setOptionValue("threads", 2)
        model.addVariable(lb=0, ub=3)
        return model.run() == highspy.HighsStatus.kOk

    def ours():
        programme = knapsack(np.array([3.0, 2.0]), np.ones(2), 1.0)
        return programme.relaxed().values.tolist() == programme.whole().tolist() == [1, 0]

    with ThreadPoolExecutor(1) as fresh_thread:
        assert all(fresh_thread.submit(model).result() for model in (ours, theirs, ours, theirs))


def test_no_solution_is_told_from_no_time():
    impossible = knapsack(np.ones(2), np.ones(2), -1.0)
    assert impossible.whole() is None and impossible.is_infeasible
    hurried = knapsack(*np.random.default_rng(0).uniform(1, 9, (2, 50)), 20.0, seconds_left=lambda: 0, presolve="off")
    assert hurried.relaxed() is None and not hurried.is_infeasible


def test_a_refusal_by_the_solver_is_not_ignored():
    with pytest.raises(RunError, match="could not take the coefficients"):
        knapsack(np.ones(2), np.array([1.0, 1e30]), 1.0)
    with pytest.raises(RunError, match="could not take the option no_such"):
        knapsack(np.ones(2), np.ones(2), 1.0, no_such=1)


def test_rows_bounds_and_whole_columns_can_change_between_runs():
    programme = knapsack(np.array([3.0, 2.0, 1.0]), np.ones(3), 1.5)
    assert programme.relaxed().values.tolist() == [1, 0.5, 0]
    programme.change_bounds(np.array([2]), np.array([-0.25]), np.ones(1))
    assert programme.relaxed().values.tolist() == [1, 0.75, -0.25]
    programme.add_rows(np.array([[1.0, 0, 0]]), np.zeros(1), np.array([0.5]))
    assert programme.mixed(np.array([True, False, False])) == pytest.approx([0, 1, 0.5])


def test_ctrl_c_ends_a_long_search():
    market_split = np.random.default_rng(0).integers(1, 100, (6, 50)).astype(np.float64)
    halves = market_split.sum(axis=1) // 2
    programme = Programme(halves, halves, seconds_left=lambda: 30)
    programme.add_columns(np.ones(50), market_split, upper=1)
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
        programme.whole()
