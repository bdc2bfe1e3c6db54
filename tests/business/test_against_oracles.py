"""The baselines against R, the slow textbook formulas and the known figures of the real sample."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import stratune

R = json.loads((Path(__file__).parents[1] / "oracles" / "links.json").read_bytes())


def test_links_and_standard_errors_agree_with_r_survey():
    result = stratune.estimate(
        pl.DataFrame(R["sample"]),
        census=pl.DataFrame(R["census"]),
        id="unit",
        value="jobs",
        cells="area",
        method="design-weights",
        stratum="size_class",
        replicates=16,
    )
    for area, answer in R["answers"].items():
        series = result.totals if area == "all" else result.estimates.filter(area=area)
        assert series["level_se"][2] == pytest.approx(answer["level_se"], rel=1e-10)
        assert series["change_se"][2] == pytest.approx(answer["change_se"], rel=1e-10)
        if area != "all":
            assert series["link"][1:].to_list() == pytest.approx(answer["links"], abs=1e-10)


def slow_robust(level, before, after, weight):
    link = weight @ after / (weight @ before)
    influence = (weight - 1) * (after - link * before)
    trimmed, atypical = weight.copy(), np.zeros(len(weight), dtype=bool)
    for sign in (1, -1):
        tail = sorted(np.flatnonzero(sign * influence > 0), key=lambda unit: -abs(influence[unit]))
        sizes = [abs(influence[unit]) for unit in tail]
        for unit, size in zip(tail, sizes, strict=True):
            cutoff = max(sum(sizes[:count]) / (count + 1) for count in range(1, len(sizes) + 1))
            trimmed[unit] = 1 + (weight[unit] - 1) * min(1, cutoff / size)
        if tail and sizes[0] >= 2 * [*sizes, 0][1]:
            atypical[tail[0]] = True
    atypical &= not atypical.all()
    link = trimmed[~atypical] @ after[~atypical] / (trimmed[~atypical] @ before[~atypical])
    return (level - before[atypical].sum()) * link + after[atypical].sum()


def slow_conditional_bias(level, before, after, weight):
    link = weight @ after / (weight @ before)
    influence = (weight - 1) * (after - link * before)
    return level * (link - (influence.min() + influence.max()) / (2 * weight @ before))


@pytest.mark.parametrize("units", [16, 30, 240])
@pytest.mark.parametrize(("method", "step"), [("robust", slow_robust), ("conditional-bias", slow_conditional_bias)])
def test_baselines_follow_their_formulas(make_survey, run, method, step, units):
    sample, census = make_survey(seed=units, units=units)
    estimates = run(sample, census, method=method).estimates
    for (industry, area), reports in sample.group_by("industry", "area"):
        jobs = reports["jobs"].to_numpy().reshape(5, -1)
        levels = estimates.filter(industry=industry, area=area)["level"]
        for month in range(1, 5):
            expected = step(
                levels[month - 1], jobs[month - 1], jobs[month], reports["weight"].to_numpy()[: jobs.shape[1]]
            )
            assert levels[month] == pytest.approx(expected, rel=1e-11)


def test_published_loess_is_the_public_smoother_on_the_group_residuals(make_survey, run):
    sample, census = make_survey(months=1)
    before, after = (sample.filter(industry="Retail", period=month) for month in ("2015-12", "2016-01"))
    weight = after["weight"]
    residuals = after["jobs"] - (weight * after["jobs"]).sum() / (weight * before["jobs"]).sum() * before["jobs"]
    found = run(sample, census, method="loess-published").weights.filter(industry="Retail")
    assert found["link_weight"].to_numpy() == pytest.approx(stratune.loess(residuals, weight, (0, 0.8)).fitted)


def test_evaluate_restarts_each_year_and_scores_as_the_paper_does():
    quarters = [f"{year}-Q{quarter}" for year in (2014, 2015, 2016) for quarter in (1, 2, 3, 4)][3:]
    sample = pl.DataFrame({"unit": "a", "area": "x", "weight": 2, "period": quarters, "jobs": 10.0 * 2 ** np.arange(9)})
    census = pl.DataFrame({"area": "x", "period": quarters, "jobs": 100 + 10 * np.arange(9)})
    result = stratune.evaluate(sample, census=census, id="unit", value="jobs", cells="area", methods="design-weights")
    assert result.cells["benchmark_period"].to_list() == ["2014-Q4", "2015-Q4"]
    assert result.cells["revision"].to_list() == [1600 - 140, 2240 - 180]
    assert result.cells["relative_revision"].to_list() == pytest.approx([1460 / 140, 2060 / 180])
    assert result.cells["change_error"].to_list() == [1460 / 4, 2060 / 4]
    assert result.tables["tables"].filter(criterion="revision", scope="all")["median"].to_list() == [1460, 2060]


@pytest.mark.reference
def test_figures_of_the_real_sample(data):
    options = {"id": "unit", "value": "employment", "cells": "state,industry,area", "fit_by": "state,industry"}
    sample, census = data / "employment" / "sample.parquet", pl.read_parquet(data / "employment" / "census.parquet")
    methods = "design-weights,conditional-bias,robust,loess-published,loess,spline,composite"
    result = stratune.evaluate(sample, census=census, methods=methods, **options)
    median = result.median_change_error
    assert [round(median[name], 3) for name in methods.split(",")[:3]] == [261.531, 234.435, 215.674]
    assert median["loess-published"] <= 0.85 * median["design-weights"]
    assert median["loess"] <= 186 and median["spline"] <= 190 and median["composite"] <= 160
    for _, _, mean, revision in result.overview().tail(3).iter_rows():
        assert mean < 318.5 and revision < 1.24
    no_history = census.filter(pl.col("period") >= "2015-12")
    assert (
        stratune.evaluate(sample, census=no_history, methods="composite", **options).median_change_error["composite"]
        <= 172
    )
