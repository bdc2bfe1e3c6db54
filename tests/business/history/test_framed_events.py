"""Ragged reports must leave no lasting error when a frame is used either."""

import numpy as np
import polars as pl
import pytest


def assert_recovered(levels, clean):
    assert levels.sum(axis=-1) == pytest.approx(clean.sum(axis=-1), rel=0.005)
    assert levels == pytest.approx(clean, rel=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_an_odd_month_does_not_outlive_itself(population, seed):
    survey = population(seed)
    clean, odd = survey.levels(), 12 + seed % 3
    for silence in (0, 1, 9):
        values, units = survey.reports, survey.rng.choice(np.flatnonzero(survey.sampled), 3, replace=False)
        factors = [0.02, 0.3, 3, 10, 100, 1e3, 1e6] + [0, 1e-3, 0.7, 1.3] * (silence < 9)
        values[units, odd] *= survey.rng.choice(factors, 3)
        values[units, odd + 1 : odd + 1 + silence] = np.nan
        assert_recovered(survey.levels(values)[5:], clean[5:])


def test_a_typo_in_the_history_of_an_unsampled_unit_predicts_nothing_large(population):
    survey = population(0)
    clean = survey.levels()
    survey.true[np.flatnonzero(~survey.sampled)[:3], 3] *= 1000
    assert survey.levels() == pytest.approx(clean, rel=0.01)


@pytest.mark.parametrize("seed", range(3))
def test_a_cell_whose_units_all_report_is_their_plain_sum(population, seed):
    survey = population(seed, per_cell=60)
    whole = survey.area == 0
    survey.weight[whole], survey.sampled[whole] = 1, True
    survey.true[whole, 13:] *= survey.rng.choice([1, 1, 1, 0, 0.1, 5], (60, 7))
    values = survey.reports
    values[np.flatnonzero(whole)[:4], 15] = np.nan
    result, complete = survey.run(values, stratum="region,weight", replicates=4), np.arange(8) != 3
    assert survey.grid(result)[complete, 0] == pytest.approx(survey.truth[complete, 0])
    assert survey.grid(result, "change_se")[1, 0] < 1e-3 < survey.grid(result, "change_se")[3, 0]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("share", [0.5, 1])
def test_a_closure_that_history_did_not_foretell_shows_and_ends(population, seed, share):
    survey = population(seed, per_cell=400, swing=0.02)
    clean = survey.levels()
    survey.true[np.flatnonzero(survey.area == 0)[: int(400 * share)], 14:16] = 0
    levels = survey.levels()
    assert levels[2:4, 0] == pytest.approx(survey.truth[2:4, 0], abs=0.12 * clean[0, 0])
    assert levels[2:4, 1:] == pytest.approx(clean[2:4, 1:], rel=0.03)
    assert_recovered(levels[4:], clean[4:])


@pytest.mark.parametrize("closed", [[2, 3, 14, 15], [0, 1, 11, 12, 13]])
def test_a_closure_that_comes_every_year_is_foretold_whether_or_not_the_benchmark_falls_in_it(population, closed):
    survey = population(0, swing=0.02)
    survey.true[np.ix_(np.flatnonzero(survey.area == 0)[:75], closed)] = 0
    survey.sampled &= survey.true[:, 12] > 0
    assert survey.levels() == pytest.approx(survey.truth, rel=0.07)


def test_a_cell_that_was_closed_at_the_benchmark_alone_reopens(population):
    survey = population(0, swing=0.02)
    survey.true[survey.area == 0, 12] = 0
    weighted = np.nansum((survey.weight[:, None] * survey.reports)[survey.area == 0, 13:], axis=0)
    assert survey.levels()[1:, 0] == pytest.approx(weighted, rel=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_a_strike_counts_once_in_its_own_cell_despite_nonresponse(population, seed):
    survey = population(seed)
    survey.weight[0], survey.sampled[0], survey.true[0] = 1, True, 2e7
    values = np.where(survey.rng.random(survey.true.shape) < 0.6, survey.reports, np.nan)
    values[0, 12:] = 2e7
    expected = survey.levels(values).copy()
    values[0, 14:16] *= 0.2
    expected[2:4, 0] -= 0.8 * 2e7
    assert survey.levels(values) == pytest.approx(expected, rel=0.02)


def override(unit, action):
    return pl.DataFrame({"unit": [unit], "period": "2016-03", "action": action})


def test_overrides_confirm_exclude_set_aside_and_move_a_report(population):
    survey = population(0)
    survey.weight[0], survey.sampled[0] = 1, True
    clean, values = survey.levels(), survey.reports
    values[0, 15:] *= 1000
    result = survey.run(values)
    assert_recovered(survey.grid(result), clean)
    assert result.review.filter(reason="misscaled", unit="0").height == 5
    for action in ("confirm", "atypical"):
        levels = survey.levels(values, overrides=override(0, action))
        assert levels[:, 0] == pytest.approx(clean[:, 0] + values[0, 12:] - survey.true[0, 12:], rel=0.01)
    values[0, 15:] /= 20
    assert survey.levels(values, overrides=override(0, "exclude")) == pytest.approx(clean, rel=0.005)

    area = np.repeat(survey.area[:, None], 20, axis=1)
    area[0, 15:] = 1
    result = survey.run(area=area)
    assert survey.grid(result) == pytest.approx(clean) and "reclassified" in result.review["reason"]
    moved = survey.levels(area=area, overrides=override(0, "move"))
    assert (moved - clean)[3, :2] == pytest.approx(np.array([-1, 1]) * survey.true[0, 15])


def test_one_typo_leaves_the_errors_of_other_cells_alone(population):
    survey = population(2)
    values = survey.reports
    values[np.flatnonzero((survey.area == 0) & (survey.weight == 8) & survey.sampled)[0], 14] *= 100
    clean, typo = (survey.run(each, stratum="region,weight", replicates=8) for each in (survey.reports, values))
    for column in ("level_se", "change_se"):
        assert survey.grid(typo, column)[1:, 1:] == pytest.approx(survey.grid(clean, column)[1:, 1:], rel=0.5)


def test_open_periods_equal_those_of_a_run_from_the_benchmark(population):
    survey = population(1, turnover=0.01)
    early = survey.reports
    early[:, 17:] = np.nan
    assert survey.levels(early) == pytest.approx(survey.levels()[:5])
    early[np.flatnonzero(survey.sampled)[0], 13] *= 10
    assert survey.levels(previous=survey.run(early))[3:] == pytest.approx(survey.levels()[3:])
