from datetime import date
from functools import cache

import numpy as np
import polars as pl
import pytest

import stratune
from stratune.studies.simulation import sample_seed
from stratune.studies.synthetic import synthetic_population

POPULATION = synthetic_population(seed=2, units=1500)
COLUMNS = {"id": "unit", "value": "employment", "cells": "state,area", "cluster": "account", "period": "period"}
DESIGN = {"by": "state", "fraction": 0.3, "classes": "10,50,250", "benchmark_period": "2015-12"}
QUICK = {"methods": "design-weights", "samples": 3, "coverage_samples": 0, "jobs": 1}
SAMPLES = 4
T_VALUE = 3.182446
"""Four replicates have three degrees of freedom."""


def simulate(population=POPULATION, **options):
    return stratune.simulate(population, **COLUMNS | DESIGN | QUICK | options)


@cache
def study():
    return simulate(methods="robust,composite", fit_by="state", samples=SAMPLES, coverage_samples=3, replicates=4)


@cache
def by_hand(method):
    """Errors and standard errors by sample, cell and period, from the public `sample` and `estimate`."""
    runs = []
    for number in range(SAMPLES):
        drawn = stratune.sample(POPULATION, seed=sample_seed(0, number), **COLUMNS, **DESIGN)
        options = {"benchmark_period": "2015-12", "fit_by": "state", "stratum": "stratum", "replicates": 4}
        options["frame"] = POPULATION if method == "composite" else None
        found = stratune.estimate(drawn.sample, census=drawn.census, method=method, **options, **COLUMNS).estimates
        runs.append(found.join(drawn.census, ["state", "area", "period"]).sort("state", "area", "period"))
    columns = ["level", "employment", "level_se", "change_se"]
    level, truth, *errors = (pl.concat(runs)[name].to_numpy().reshape(SAMPLES, -1, 13) for name in columns)
    return level - truth, truth, *errors


@pytest.mark.parametrize("method", ["robust", "composite"])
def test_a_study_equals_sampling_and_estimating_by_hand(method):
    miss, truth, level_se, change_se = by_hand(method)
    errors = np.diff(miss)
    pairs = [(errors[a] * errors[b]).mean() for a in range(SAMPLES) for b in range(a)]
    relative = miss[..., -1] / truth[..., -1]
    expected = {
        "bias": errors.mean(),
        "bias_mc_error": errors.mean(axis=(1, 2)).std(ddof=1) / np.sqrt(SAMPLES),
        "rmse": np.sqrt(np.mean(errors**2)),
        "rmse_ratio": np.sqrt(np.mean(errors**2) / np.mean(np.diff(by_hand("robust")[0]) ** 2)),
        "rms_bias": np.sqrt(np.mean(pairs)),
        "change_error": np.abs(errors).mean(),
        "median_change_error": np.median(np.abs(errors).mean(axis=2), axis=1).mean(),
        "revision": miss[..., -1].mean(),
        "relative_revision": relative.mean(),
        "median_absolute_relative_revision": np.median(np.abs(relative), axis=1).mean(),
        "level_rmse": np.sqrt(np.mean(miss[..., -1] ** 2)),
        "coverage": (np.abs(errors) <= T_VALUE * change_se[..., 1:] + 1e-6)[:3].mean(),
        "level_coverage": (np.abs(miss) <= T_VALUE * level_se + 1e-6)[:3, :, -1].mean(),
        "rms_se": np.sqrt(np.mean(change_se[:3, :, 1:] ** 2)),
    }
    assert study().methods.filter(method=method).select(*expected).row(0, named=True) == pytest.approx(expected)
    revisions = study().tables["tables"].filter(method=method, criterion="revision")
    assert revisions["max"].item() == pytest.approx(miss[..., -1].max(axis=1).mean())


def test_cells_quarters_and_totals_hold_the_right_series():
    errors = np.diff(by_hand("robust")[0])
    cells = study().cells.filter(method="robust")
    assert cells["rmse"].to_numpy() == pytest.approx(np.sqrt((errors**2).mean(axis=(0, 2))))
    quarters = study().by_size.filter(method="robust")
    assert quarters["rmse"][0] == pytest.approx(np.sqrt(np.mean(errors[:, cells["quarter"].to_numpy() == 1] ** 2)))
    assert (quarters["max_sample_units"][:3] <= quarters["min_sample_units"][1:]).all()
    states = errors.reshape(SAMPLES, 6, 3, 12).sum(axis=2)
    rmse = dict(study().by_total.filter(method="robust")["total", "rmse"].rows())
    assert rmse["by state"] == pytest.approx(np.sqrt(np.mean(states**2)))
    assert rmse["all"] == pytest.approx(np.sqrt(np.mean(states.sum(axis=1) ** 2)))
    each = study().totals.filter(method="robust", total="by state")
    assert each["bias"].to_numpy() == pytest.approx(states.mean(axis=(0, 2)))


def test_a_full_enumeration_misses_only_births_and_deaths():
    total = simulate(fraction=1)
    assert total.methods["rmse"].item() == pytest.approx(total.enumeration_rmse)
    assert total.enumeration_rmse > 1
    assert "whole frame reporting" in " ".join(total.conclusion())
    matched = simulate(fraction=1, truth="matched", coverage_samples=2).methods
    assert matched["rmse", "coverage"].row(0) == pytest.approx((0, 1), abs=1e-9)


def test_nonresponse_adds_error_even_to_a_full_enumeration():
    rmse = [simulate(fraction=1, truth="matched", nonresponse=rate).methods["rmse"].item() for rate in (0.05, 0.4)]
    assert 0.1 < rmse[0] < rmse[1] / 2


def test_row_order_and_clashing_names_change_nothing():
    renamed = POPULATION.sample(fraction=1, shuffle=True, seed=0).rename({"state": "method", "area": "rmse"})
    result = simulate(renamed, cells="method,rmse", by="method")
    assert result.methods.equals(simulate().methods)
    assert result.cell_columns == ["method_input", "rmse_input"]


def test_the_synthetic_population_needs_no_options_and_the_result_can_be_reopened(tmp_path):
    result = stratune.simulate(scenario="strike", units=600, out=tmp_path, report=False, **QUICK)
    assert (result.benchmark_period, result.last_period) == ("2015-12", "2016-12")
    assert result.methods["coverage"].item() is None
    assert repr(stratune.load(tmp_path)) == repr(result)


def test_the_options_of_evaluate_and_a_date_are_accepted():
    assert simulate(weight="weight", benchmark_period=date(2015, 12, 1)).methods.equals(simulate().methods)


def test_gaps_in_the_population_are_reported():
    gappy = POPULATION.filter((pl.col("unit") > 50) | (pl.col("period") != "2016-03"))
    assert "between two others" in simulate(gappy).warnings[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"scenario": "strike"}, "only to the synthetic"),
        ({"methods": "loess"}, "fit_by is required"),
        ({"replicates": 8}, "coverage_samples=0"),
        ({"stratum": "area", "coverage_samples": 2}, "not a column of the design"),
        ({"benchmark_period": "2016-12"}, "covers 2015-01 to 2016-12"),
        ({"horizon": 13}, "and 13 after it"),
        ({"nonresponse": 0.99}, "cannot be linked"),
        ({"population": POPULATION.filter(pl.col("period") != "2016-05")}, "no values for 2016-05"),
    ],
)
def test_bad_input_is_explained(options, message):
    with pytest.raises(stratune.InputError, match=message):
        simulate(**options)


@pytest.mark.reference
def test_design_weights_are_unbiased_on_real_employers(data):
    result = stratune.simulate(
        pl.read_parquet(data / "employment" / "population.parquet").filter(pl.col("state") < "CT"),
        by="state,industry",
        classes="50,100,250,500,1000,2500,5000",
        fraction=0.15,
        min_per_group=30,
        certainty=False,
        **QUICK | {"samples": 60},
    )
    methods = result.methods.row(0, named=True)
    assert abs(methods["bias"]) < 3 * methods["bias_mc_error"]
    assert methods["rms_bias"] < 0.1 * methods["rmse"]


def test_a_cell_of_one_firm_is_marked_confidential():
    alone = POPULATION.with_columns(area=pl.when(pl.col("unit") == 1).then(pl.lit("alone")).otherwise("area"))
    cells = simulate(alone, p_percent=0).cells
    assert cells.filter("confidential")["area"].to_list() == ["alone"]
