"""Events that must leave no lasting error, planted in random panels."""

import numpy as np
import polars as pl
import pytest

import stratune

METHODS = ["loess", "spline", "bayes", "composite"]
CASES = [(seed, METHODS[seed % 4]) for seed in range(8) if seed != 6]
PERIODS = 8


class Panel:
    """Two regions of three areas, with values by unit and period. NaN is a report that did not come."""

    def __init__(self, seed, per_cell=50):
        self.rng = rng = np.random.default_rng(seed)
        count = 6 * per_cell
        self.area, size_class = np.arange(count) % 6, rng.choice(4, count, p=[0.3, 0.3, 0.3, 0.1])
        self.weight = np.array([20.0, 10.0, 4.0, 1.0])[size_class]
        sizes = np.array([2e4, 5e4, 1e5, 3e5])[size_class] * rng.uniform(0.7, 1.3, count)
        steps = rng.normal(0, 0.03, PERIODS) + 0.02 * rng.standard_t(5, (count, PERIODS))
        self.true = np.round(sizes[:, None] * np.exp(steps.cumsum(axis=1)))

    def totals(self, values):
        return np.stack([np.bincount(self.area, self.weight * column) for column in values.T])

    def run(self, values, area=None, **options):
        unit, period = np.divmod(np.arange(values.size), PERIODS)
        areas = self.area[unit] if area is None else area.ravel()
        columns = {"unit": unit, "period": period, "region": areas // 3, "area": areas, "weight": self.weight[unit]}
        sample = pl.DataFrame(columns | {"sales": values.ravel()}, nan_to_null=True)
        census = {"region": np.arange(6) // 3, "area": np.arange(6), "period": 0, "sales": self.totals(self.true)[0]}
        roles = {"id": "unit", "value": "sales", "cells": "region,area", "fit_by": "region", "jobs": 1}
        return stratune.estimate(sample, census=pl.DataFrame(census), **roles, **options)

    def levels(self, values, **options):
        return grid(self.run(values, **options))


def grid(result, column="level"):
    return result.estimates[column].to_numpy().reshape(6, PERIODS).T


def assert_recovered(levels, clean):
    assert levels.sum(axis=-1) == pytest.approx(clean.sum(axis=-1), rel=0.005)
    assert levels == pytest.approx(clean, rel=0.03)


@pytest.mark.parametrize(("seed", "method"), CASES)
def test_an_odd_month_does_not_outlive_itself(seed, method):
    panel = Panel(seed)
    clean = panel.levels(panel.true, method=method)
    for silence in (0, 1, PERIODS)[seed % 3 :][: 1 if method == "bayes" else 3]:
        values, units = panel.true.copy(), panel.rng.choice(len(panel.area), 3, replace=False)
        values[units, 2] *= panel.rng.choice([0, 1e-3, 0.02, 0.3, 3, 10, 100, 1e3, 1e6], 3) if silence < 2 else 20
        values[units, 3 : 3 + silence] = np.nan
        assert_recovered(panel.levels(values, method=method)[5:], clean[5:])


@pytest.mark.parametrize("seed", range(4))
def test_a_newcomers_first_report_may_be_odd(seed):
    panel = Panel(seed)
    values = panel.true.copy()
    values[:3, :2] = np.nan
    clean = panel.levels(values)
    values[:3, 2] *= [10, 0.05, 1000]
    assert_recovered(panel.levels(values)[5:], clean[5:])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("factor", [0.001, 0.05, 10, 100, 1000])
def test_the_odd_month_may_be_the_benchmark(seed, factor):
    panel = Panel(seed)
    values = panel.true.copy()
    values[panel.rng.choice(len(values), 3, replace=False), 0] *= factor
    assert_recovered(panel.levels(values)[2:], panel.levels(panel.true)[2:])


@pytest.mark.parametrize(("seed", "method"), CASES)
def test_a_cell_whose_units_all_report_is_their_plain_sum(seed, method):
    panel = Panel(seed, per_cell=20)
    whole = panel.area == 0
    panel.weight[whole] = 1
    panel.true[0] *= 15
    values = panel.true.copy()
    values[0, 1] /= 15
    values[whole, 1:] *= panel.rng.choice([1, 1, 1, 0, 0.1, 5], (20, PERIODS - 1))
    values[np.flatnonzero(whole)[:4], 3] = np.nan
    complete = np.arange(PERIODS) != 3
    assert panel.levels(values, method=method)[complete, 0] == pytest.approx(values[whole].sum(axis=0)[complete])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("share", "start"), [(0.5, 1), (0.5, 3), (1, 2)])
def test_a_seasonal_closure_shows_and_ends(seed, share, start):
    panel = Panel(seed)
    values, closed = panel.true.copy(), slice(start, start + 2)
    values[np.flatnonzero(panel.area == 0)[: int(50 * share)], closed] = 0
    levels, clean = panel.levels(values), panel.levels(panel.true)
    assert levels[closed, 0] == pytest.approx(panel.totals(values)[closed, 0], abs=0.05 * clean[0, 0])
    assert levels[closed, 1:] == pytest.approx(clean[closed, 1:], rel=0.02)
    assert_recovered(levels[start + 2 :], clean[start + 2 :])


@pytest.mark.parametrize("seed", range(3))
def test_the_usual_closures_stand_in_for_births_unless_those_are_given(seed):
    panel = Panel(seed, per_cell=300)
    values = panel.true * np.cumprod((panel.rng.random(panel.true.shape) > 0.01) | (np.arange(PERIODS) == 0), axis=1)
    assert panel.levels(values)[-1].sum() == pytest.approx(panel.totals(panel.true)[-1].sum(), rel=0.015)
    births = pl.DataFrame({"region": [0], "area": 0, "period": 1, "sales": 0})
    assert panel.levels(values, births=births)[-1].sum() == pytest.approx(panel.totals(values)[-1].sum(), rel=0.015)


@pytest.mark.parametrize(("seed", "method"), CASES[:4])
def test_a_strike_counts_once_in_its_own_cell_despite_nonresponse(seed, method):
    panel = Panel(seed)
    panel.weight[0], panel.true[0] = 1, 2e7
    values = np.where(panel.rng.random(panel.true.shape) < 0.6, panel.true, np.nan)
    values[0] = panel.true[0]
    clean = panel.levels(values, method=method)
    values[0, 2:4] *= 0.2
    expected = clean.copy()
    expected[2:4, 0] -= 0.8 * 2e7
    assert panel.levels(values, method=method) == pytest.approx(expected, rel=0.02)


@pytest.mark.parametrize("factor", [1000, 0.001])
def test_a_report_in_another_unit_is_left_out_until_it_is_confirmed(factor):
    panel = Panel(0)
    panel.weight[0] = 1
    values = panel.true.copy()
    values[0, 3:] *= factor
    result, clean = panel.run(values), panel.levels(panel.true)
    assert_recovered(grid(result), clean)
    assert sorted(result.review.filter(reason="misscaled", unit="0")["period"]) == list("34567")
    confirmed = panel.levels(values, overrides=pl.DataFrame({"unit": [0], "period": 3, "action": "confirm"}))
    assert confirmed[:, 0] == pytest.approx(clean[:, 0] + values[0] - panel.true[0], rel=0.01)


def test_a_unit_takes_its_level_to_a_new_cell_only_by_override():
    panel = Panel(0)
    area = np.repeat(panel.area[:, None], PERIODS, axis=1)
    area[0, 3:] = 1
    clean, result = panel.levels(panel.true), panel.run(panel.true, area=area)
    assert grid(result) == pytest.approx(clean) and "reclassified" in result.review["reason"]
    moved = panel.levels(panel.true, area=area, overrides=pl.DataFrame({"unit": [0], "period": 3, "action": "move"}))
    assert (moved - clean)[3, :2] == pytest.approx(np.array([-1, 1]) * panel.true[0, 3], abs=0.002 * clean[3, 0])


@pytest.mark.parametrize("lasting", [False, True])
def test_an_excluded_jump_stays_out_whether_or_not_it_lasts(lasting):
    panel = Panel(1)
    values = panel.true.copy()
    values[0, 2 : PERIODS if lasting else 3] *= 50
    levels = panel.levels(values, overrides=pl.DataFrame({"unit": [0], "period": 2, "action": "exclude"}))
    assert levels == pytest.approx(panel.levels(panel.true), rel=0.005)


@pytest.mark.parametrize("method", ["loess", "composite", "robust", "loess-published", "design-weights"])
def test_one_typo_leaves_the_errors_of_other_groups_alone(method):
    panel = Panel(2)
    values = panel.true.copy()
    values[np.flatnonzero((panel.area == 0) & (panel.weight > 1))[0], 2] *= 100
    clean, typo = (panel.run(each, method=method, stratum="region,weight") for each in (panel.true, values))
    for column in ("level_se", "change_se"):
        assert grid(typo, column)[1:, 3:] == pytest.approx(grid(clean, column)[1:, 3:], rel=0.5)
        assert np.median(grid(typo, column)[1:, 3:] / grid(clean, column)[1:, 3:]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("method", ["loess", "design-weights"])
def test_intervals_allow_for_silent_certainty_units(method):
    covered = []
    for seed in range(6):
        panel = Panel(seed)
        panel.weight[:] = 1
        panel.true *= 1e5 / panel.true[:, :1]
        values = np.where(panel.rng.random(panel.true.shape) < 0.8, panel.true, np.nan)
        result, truth = panel.run(values, method=method, stratum="area"), np.diff(panel.totals(panel.true), axis=0)
        covered.append((grid(result, "change_lower")[1:] <= truth) & (truth <= grid(result, "change_upper")[1:]))
    assert 0.9 < np.mean(covered) < 0.995
