import numpy as np
import polars as pl
import pytest

import stratune
from stratune.business.history.births import forecast_births


def drift(survey, levels):
    return levels[-1].sum() / survey.truth[-1].sum() - 1


@pytest.fixture(scope="module")
def growing(population):
    return population(0, per_cell=1000, past=13, ahead=12, swing=0.02, turnover=0.012)


@pytest.mark.parametrize("periods", [4, 12, 13, 30])
def test_a_steady_stream_of_births_is_forecast_from_any_length_of_history(periods):
    born = np.append(np.zeros(1000, dtype=int), np.repeat(np.arange(1, periods), 2))
    values = (np.arange(periods)[:, None] >= born) * 1.0
    forecast = forecast_births(values, np.arange(len(born)) % 2, np.zeros(2, dtype=int), 12).over(25)
    assert forecast.births[1:] == pytest.approx(np.ones((24, 2)), rel=0.1) and not forecast.deaths.any()


@pytest.mark.parametrize("method", ["composite", "loess", "robust"])
def test_the_forecast_removes_the_drift(growing, method):
    result, without = (growing.run(method=method, forecast_births=each) for each in (True, False))
    assert abs(drift(growing, growing.grid(result))) < 0.025 < 0.05 < -drift(growing, growing.grid(without))
    assert result.births_source == "frame" and "Births are left out" in " ".join(without.conclusion())


def test_units_that_close_without_a_word_are_allowed_for(growing):
    silent = np.where(growing.reports > 0, growing.reports, np.nan)
    closed = 1 - growing.true[growing.true[:, -1] > 0, 12].sum() / growing.truth[0].sum()
    assert abs(drift(growing, growing.levels(silent))) < 0.025 < closed / 2


def test_given_births_replace_the_forecast(growing):
    result = growing.run(births=pl.DataFrame({"region": [0], "area": 0, "period": "2016-02", "sales": 1234}))
    assert result.estimates["births"].sum() == pytest.approx(1234) and result.births_source == "given"


@pytest.mark.parametrize("method", ["composite", "loess"])
def test_the_error_of_the_total_allows_for_the_forecast(growing, method):
    runs = (growing.run(method=method, stratum="weight", replicates=4, forecast_births=each) for each in (True, False))
    forecast, without = (run.totals.filter(total="all") for run in runs)
    assert forecast["level_se"][-1] ** 2 > without["level_se"][-1] ** 2 + (0.08 * forecast["births"].sum()) ** 2


def test_a_rebenchmarked_series_forecasts_births_from_its_revisions(population):
    survey = population(1, per_cell=1000, past=1, ahead=24, swing=0.02, turnover=0.012)
    census = survey.frame.group_by("region", "area", "period").agg(pl.col("sales").sum())
    first_year = survey.reports
    first_year[:, 13:] = np.nan
    first = survey.run(first_year, frame=None, census=census)
    assert "Births are left out" in " ".join(first.conclusion())
    aligned = stratune.rebenchmark(first, census=census, method="wedge", benchmark_period="2016-12")
    options = {"frame": None, "census": census, "previous": aligned, "benchmark_period": "2016-12"}
    result, without = (survey.run(forecast_births=each, **options) for each in (True, False))
    assert abs(drift(survey, survey.grid(result))) < 0.03 < 0.06 < -drift(survey, survey.grid(without))
    assert result.births_source == "revisions"
