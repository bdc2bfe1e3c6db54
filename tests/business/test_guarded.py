"""The guarded estimators: their promises, and the paper's two failures."""

from typing import get_args

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stratune
from stratune.business.estimators.registry import Method

STRATA = {"stratum": "industry,size_class", "replicates": 4}


@pytest.mark.parametrize("method", get_args(Method))
def test_every_method_adds_up_and_ignores_row_order_and_jobs(make_survey, run, method):
    sample, census = make_survey(units=80, months=2)
    result = run(sample, census, method=method, jobs=1, **STRATA)
    shuffled = run(
        *(table.sample(fraction=1, shuffle=True, seed=1) for table in (sample, census)), method=method, jobs=2, **STRATA
    )
    for name, table in result.tables.items():
        assert_frame_equal(table, shuffled.tables[name], check_exact=True)
    cells = result.estimates
    sums = cells.group_by("industry", "period").agg(pl.col("level").sum()).sort("industry", "period")
    assert result.totals.filter(total="by industry")["level"].to_numpy() == pytest.approx(sums["level"], rel=1e-14)
    parts = pl.sum_horizontal(pl.col(r"^(atypical_effect|adjustment)$"))
    rebuilt = cells.with_columns(rebuilt=pl.col("level").shift() * pl.col("link") + parts).drop_nulls("link")
    assert rebuilt["rebuilt"].to_numpy() == pytest.approx(rebuilt["level"], rel=1e-12)
    assert (rebuilt["change_se"] > 0).all()


@pytest.mark.parametrize("method", ["loess", "composite", "robust"])
def test_the_future_changes_no_estimate(make_survey, run, method):
    sample, census = make_survey(months=6)
    history = make_survey(seed=5, months=11)[1].filter(pl.col("period") > "2015-12")
    census = pl.concat([history.with_columns(pl.col("period").str.replace("2016", "2015")), census])
    sample = sample.filter((pl.col("unit") > "u020") | (pl.col("period") > "2016-03"))
    whole = run(sample, census, method=method, **STRATA)
    early = run(
        sample.filter(pl.col("period") <= "2016-03"),
        census.filter(pl.col("period") <= "2015-12"),
        method=method,
        **STRATA,
    )
    for name in ("estimates", "totals", "weights", "review"):
        assert_frame_equal(whole.tables[name].filter(pl.col("period") <= "2016-03"), early.tables[name], rel_tol=1e-12)


def one_cell(weights, before, after):
    units = pl.DataFrame({"unit": np.arange(len(weights)), "industry": "Mining", "area": "01", "weight": weights})
    sample = pl.concat(
        units.with_columns(period=pl.lit(month), jobs=np.asarray(jobs, float))
        for month, jobs in (("2015-12", before), ("2016-01", after))
    )
    return sample, pl.DataFrame({"industry": ["Mining"], "area": "01", "period": "2015-12", "jobs": weights @ before})


def quiet_group():
    """Small units of weight 40 to 8 and large ones of weight 2, whose changes cancel."""
    weights = np.repeat([40.0, 20.0, 8.0, 2.0], 16)
    before = np.repeat([5, 15, 50, 400], 16) + np.arange(64) % 4 // 2
    return weights, before, before + np.repeat([1, 1, 2, 6], 16) * np.tile([1, -1], 32)


def test_the_papers_figure_2_a_large_residual_is_not_upweighted(run):
    weights, before, after = quiet_group()
    weights[-3:], after[-3:] = [2, 45, 50], before[-3:] + np.array([330, 300, 320])
    survey = one_cell(weights, before, after)
    published, guarded = (run(*survey, method=method) for method in ("loess-published", "loess"))
    assert published.weights.filter(unit="61")["link_weight"].item() > 5 * weights[-3]
    assert guarded.weights.filter(unit="61")["link_weight"].item() <= weights[-3]
    own_change = (after - before)[-3:].sum()
    assert published.estimates["change"][1] > 15 * own_change
    assert 0 < guarded.estimates["change"][1] < 8 * own_change


@pytest.mark.parametrize("method", ["loess", "spline", "bayes", "composite"])
def test_the_papers_figure_4_an_outlier_does_not_turn_a_fall_into_a_rise(run, method):
    weights, before, after = quiet_group()
    after[48:] -= 12
    after[0] += 60
    survey = one_cell(weights, before, after)
    published, guarded = (run(*survey, method=name) for name in ("bayes-published", method))
    assert published.weights.filter(unit="0")["link_weight"].item() > 0.5 * weights[0]
    assert published.estimates["change"][1] > 0 > guarded.estimates["change"][1]


@pytest.mark.parametrize("unit", [0, 63])
def test_a_wild_report_enters_once_and_moves_nothing_else(run, unit):
    weights, before, after = quiet_group()
    weights[63] = 1
    calm = run(*one_cell(weights, before, after)).estimates["change"][1]
    jump = 200 * after[unit]
    after[unit] += jump
    result = run(*one_cell(weights, before, after))
    assert result.estimates["change"][1] - jump == pytest.approx(calm, abs=0.005 * weights @ before)
    assert result.review.row(0, named=True).items() >= {"reason": "one_unit", "units": str(unit)}.items()


def test_reconciliation_restores_a_shift_that_all_the_small_units_share(make_survey, run):
    sample, census = make_survey(units=2400, months=1)
    halved = pl.when(period="2016-01", size_class=0).then((pl.col("jobs") / 2).ceil()).otherwise("jobs")
    sample = sample.with_columns(jobs=halved)
    design, bare, reconciled = (
        run(sample, census, **options).total_change
        for options in ({"method": "design-weights"}, {"reconcile": False}, {})
    )
    assert abs(reconciled - design) < 0.05 * abs(design) < abs(bare - design)


def test_a_cell_that_was_enumerated_keeps_its_own_level_with_no_error(make_survey, run, cell):
    sample, _ = make_survey()
    whole = (pl.col("industry") == "Mining") & (pl.col("area") == "01")
    sample = sample.with_columns(weight=pl.when(whole).then(1.0).otherwise("weight"))
    census = sample.group_by("industry", "area", "period").agg((pl.col("jobs") * pl.col("weight")).sum())
    row = cell(run(sample, census, method="composite", stratum="industry,area,size_class").estimates, "2016-04")
    assert row["level"] == pytest.approx(cell(census, "2016-04")["jobs"])
    assert row["borrowed"] == 0 and row["level_se"] == pytest.approx(0, abs=1e-3 * row["level"])


def test_a_thin_cell_borrows_more(make_survey, run, cell):
    sample, census = make_survey(units=800)
    thin = sample.filter((pl.col("industry") != "Mining") | (pl.col("area") != "01") | (pl.col("unit") < "u030"))
    full, few = (
        cell(run(table, census, method="composite").estimates, "2016-01")["borrowed"] for table in (sample, thin)
    )
    assert 0 <= full < few <= 1


@pytest.mark.parametrize("method", ["loess", "spline", "bayes"])
@pytest.mark.parametrize("count", [1, 2, 9, 200])
def test_smooth_weights_keeps_its_guards(method, count):
    rng = np.random.default_rng(count)
    weights = rng.choice([1.0, 2.0, 12.0, 150.0], count)
    residuals = np.round(rng.standard_t(2, count) * 20 / weights**0.5)
    found = stratune.smooth_weights(weights, residuals=residuals, method=method)
    assert ((found >= 1) & (found <= 1.5 * weights)).all() and (found[weights == 1] == 1).all()
    largest = np.argsort(np.abs(residuals))[count - count // 10 :]
    assert (found[largest] <= weights[largest]).all()
    assert np.array_equal(stratune.smooth_weights(weights[::-1], residuals=residuals[::-1], method=method), found[::-1])


def test_smooth_weights_checks_its_input():
    with pytest.raises(stratune.InputError, match="below 1 at position 1"):
        stratune.smooth_weights([2, 0.5], residuals=[0, 1])
    with pytest.raises(stratune.InputError, match="`knots` does not apply"):
        stratune.smooth_weights([2, 3], residuals=[0, 1], knots=4)
