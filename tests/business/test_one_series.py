"""One series through late reports, a benchmark and a new sample."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stratune

JOBS, PERIOD, UNIT = pl.col("jobs"), pl.col("period"), pl.col("unit")
OPTIONS = {"method": "design-weights", "stratum": "size_class"}
CAUSES = ("late_reports", "benchmark", "new_sample")
SAVED = Path(__file__).parents[1] / "commands" / "saved" / "1"


@pytest.fixture(scope="module")
def year(make_survey, run):
    """An old sample to August, moved onto a higher census for March, and a new one that shares half its units."""
    frame, census = make_survey(units=360, months=12)
    census = census.with_columns(pl.when(PERIOD > "2015-12").then(JOBS * 0.7).otherwise(JOBS * 2 / 3).round())
    old, new = frame.filter(UNIT < "u240"), frame.filter(UNIT >= "u120", PERIOD >= "2016-03")
    august = run(old.filter(PERIOD <= "2016-08"), census, **OPTIONS)
    moved = stratune.rebenchmark(august, census=census, benchmark_period="2016-03", method="wedge")
    return {"old": old, "new": new, "census": census, "august": august, "moved": moved}


def after(year, run, sample, **options):
    return run(
        sample,
        year["census"],
        **{"previous": year["moved"], "benchmark_period": None, "forecast_births": False, **OPTIONS, **options},
    )


def test_a_new_sample_continues_the_series_with_its_history_and_errors(year, run, tmp_path):
    saved = year["moved"].save(tmp_path / "moved", report=False)
    result = after(year, run, year["new"], previous=saved)
    assert result.periods[0] == "2015-12" and result.benchmarks == ["2015-12", "2016-03"]
    history, columns = PERIOD <= "2016-03", year["moved"].estimates.columns
    assert_frame_equal(result.estimates.filter(history)[columns], year["moved"].estimates.filter(history))
    fresh = run(year["new"], year["census"], benchmark_period="2016-03", **OPTIONS)
    assert_frame_equal(result.estimates.filter(~history), fresh.estimates.filter(~history))
    whole = dict(result.totals.filter(total="all")["period", "level"].rows())
    on_year = result.changes.filter(total="all", span=12).row(0, named=True)
    assert on_year["percent_change"] == pytest.approx(100 * (whole["2016-12"] / whole["2015-12"] - 1))
    assert on_year["change_se"] == pytest.approx(result.totals.filter(total="all")["level_se"][-1])
    annual = result.averages.filter(total="all", period="2016").row(0, named=True)
    assert annual["level"] == pytest.approx(np.mean(list(whole.values())[1:])) and annual["level_se"] > 0
    again = after(year, run, year["new"], previous=result)
    assert again.revisions.is_empty() and again.unrevised.is_empty() and not again.warnings
    for name in ("estimates", "totals", "changes", "averages", "response", "replicate_deviations"):
        assert_frame_equal(again.tables[name], result.tables[name])


def test_a_run_keeps_the_number_of_replicates_of_the_one_before(year, run):
    few = run(year["old"].filter(PERIOD <= "2016-02"), year["census"], replicates=8, **OPTIONS)
    assert run(year["old"], year["census"], previous=few, **OPTIONS).replication["size"] == 8
    with pytest.raises(stratune.InputError, match="previous run had replicates=8"):
        run(year["old"], year["census"], previous=few, replicates=16, **OPTIONS)


def test_a_wedge_is_drawn_in_every_replicate(year):
    def deviations(result):
        rows = result.replicate_deviations.filter(industry="Mining", area="01")
        return rows.select("^replicate_.*$").to_numpy()

    old, errors = deviations(year["august"]), year["moved"].estimates["level_se"]
    assert errors[1] == pytest.approx(np.sqrt(((old[1] - old[3] / 3) ** 2).sum() * 4 / 32))
    assert errors[3] == 0 < errors[4] < year["august"].estimates["level_se"][4]


def test_revisions_are_split_by_cause(year, run, edit):
    amended = edit(year["new"], "u120", "2016-08", jobs=2000)
    on_time, result = after(year, run, year["new"]), after(year, run, amended)
    rows = result.revisions
    for prefix in ("", "change_"):
        parts = sum(rows[prefix + cause] for cause in CAUSES)
        assert parts.fill_null(0).to_numpy() == pytest.approx(
            rows[f"{prefix}revision"].fill_null(0).to_numpy(), abs=1e-6
        )
    stages = [
        each.totals.filter(total="all", period="2016-08") for each in (year["august"], year["moved"], on_time, result)
    ]
    total = rows.filter(total="all", period="2016-08")
    for figure, prefix in (("level", ""), ("change", "change_")):
        steps = np.diff([stage[figure].item() for stage in stages])
        assert [total[prefix + cause].item() for cause in ("benchmark", "new_sample", "late_reports")] == pytest.approx(
            steps
        )
    assert "The new sample moved published cells by" in result.conclusion()[-1]


def test_births_forecast_from_a_benchmark_are_its_revision_and_not_the_new_samples(year, run):
    without, result = (after(year, run, year["new"], forecast_births=each).revisions for each in (False, True))
    without, result = (each.filter(total="all", period="2016-08").row(0, named=True) for each in (without, result))
    assert result["new_sample"] == pytest.approx(without["new_sample"]) and result["benchmark"] > without["benchmark"]


def test_the_same_sample_is_not_called_new(year, run):
    result = after(year, run, year["old"], method="loess")
    assert (result.revisions["new_sample"] == 0).all() and (result.revisions["late_reports"] == 0).all()


def test_a_cell_that_the_new_census_adds_gives_no_change_across_the_benchmark(year, run):
    first_cell = (pl.col("industry") == "Mining") & (pl.col("area") == "01")
    without = run(year["old"].filter(PERIOD <= "2016-04"), year["census"].filter(~first_cell), **OPTIONS)
    moved = stratune.rebenchmark(without, census=year["census"], benchmark_period="2016-03", method="wedge")
    changes = after(year, run, year["new"], previous=moved).changes.filter(span=3, period="2016-04")
    assert changes.filter(pl.col("total").is_in(["all", "by industry"]))["industry"].to_list() == ["Retail"]


def test_a_later_benchmark_needs_a_rebenchmark_and_a_sample_that_reaches_it(year, run):
    with pytest.raises(stratune.InputError, match="run rebenchmark first"):
        after(year, run, year["new"], previous=year["august"], benchmark_period="2016-03", forecast_births=True)
    with pytest.raises(stratune.InputError, match=r"benchmark in 2016-03, so both .* must reach back"):
        after(year, run, year["new"].filter(PERIOD > "2016-04"))


@pytest.mark.parametrize("factor", [1e-3, 0.1, 12, 1000])
def test_a_census_in_other_units_is_refused(year, run, factor):
    census = year["census"].with_columns(JOBS * factor)
    with pytest.raises(stratune.InputError, match="same units"):
        stratune.rebenchmark(year["august"], census=census, method="wedge")
    with pytest.raises(stratune.InputError, match="same units"):
        run(year["old"], census)


def test_one_cell_of_a_census_in_thousands_is_refused_but_a_few_such_reports_are_not(year, run, edit):
    census = year["census"].with_columns(pl.when(industry="Retail", area="02").then(JOBS / 1000).otherwise(JOBS))
    with pytest.raises(stratune.InputError, match="times apart in Retail / 02"):
        run(year["old"], census)
    slips = pl.when(UNIT < "u008", period="2015-12").then(JOBS * 1000).otherwise(JOBS)
    assert not run(year["old"].with_columns(slips), year["census"]).warnings


def test_sums_and_ratios_survive_a_benchmark(year, run):
    extra = {"women": (JOBS * 0.4).ceil(), "men": JOBS - (JOBS * 0.4).ceil(), "hours": JOBS * 38}
    sample, census = year["old"].with_columns(**extra), year["census"].with_columns(**extra).drop("hours")
    variables = {"value": "jobs,women,men,hours", "sums": "jobs=women+men", "ratios": "week=hours/jobs"}
    june = run(sample.filter(PERIOD <= "2016-06"), census, **variables, **OPTIONS)
    moved = stratune.rebenchmark(june, census=census, benchmark_period="2016-03", method="replace")
    for result in (moved, run(sample, census, previous=moved, benchmark_period=None, **variables, **OPTIONS)):
        jobs, women, men, _, week = (rows["level"].to_numpy() for rows in result.estimates.partition_by("variable"))
        assert jobs == pytest.approx(women + men, rel=1e-13) and week == pytest.approx(38)


@pytest.mark.parametrize("seed", range(2))
def test_replaying_late_and_amended_reports_gives_the_figures_of_one_run(make_survey, run, seed):
    sample, census = make_survey(seed, months=6)
    rng, month = np.random.default_rng(seed), PERIOD.rank("dense") - 1
    arrives = month + pl.Series(rng.choice(4, sample.height, p=[0.7, 0.15, 0.1, 0.05]))
    first_filed = JOBS * pl.Series(rng.choice([1, 10], sample.height, p=[0.97, 0.03]))
    result = None
    for now in (3, 4, 5, 6, 99):
        known = sample.with_columns(jobs=pl.when(arrives < now).then(JOBS).when(arrives == now).then(first_filed))
        last, result = result, run(known.filter(month <= now), census, previous=result)
    fresh, is_open = run(sample, census), PERIOD.is_in(result.open_periods)
    assert result.open_periods == ["2016-05", "2016-06"]
    assert_frame_equal(result.totals.filter(is_open), fresh.totals.filter(is_open), check_exact=True)
    assert_frame_equal(result.totals.filter(~is_open), last.totals.filter(~is_open), check_exact=True)
    stale = result.unrevised.filter(total="cell").join(fresh.estimates, ["industry", "area", "period"])
    assert stale.height == 8 * 4 and stale["level"].equals(stale["level_right"]) and "unrevised" in result.warnings[0]


@pytest.mark.parametrize("name", ["estimate", "rebenchmark"])
def test_a_folder_of_the_first_release_serves_as_previous(name):
    old = stratune.load(SAVED / name)
    periods, benchmark = [*old.periods, "2016-03"], old.benchmark_period
    units = pl.DataFrame({"unit": range(12), "state": "01", "area": ["0", "1"] * 6, "stratum": 1, "weight": 2.2})
    sample = pl.concat(
        units.with_columns(period=pl.lit(period), employment=7 + UNIT * n % 3) for n, period in enumerate(periods)
    )
    census = old.estimates.filter(period=benchmark).select("state", "area", "period", employment="level")
    columns = {"id": "unit", "value": "employment", "cells": "state,area", "fit_by": "state", "stratum": "stratum"}
    result = stratune.estimate(sample, census=census, previous=SAVED / name, revise=1, **columns)
    kept = PERIOD <= "2016-01"
    assert result.estimates.filter(kept)["level"].equals(old.estimates.filter(kept)["level"])
    assert result.periods == periods and result.changes.filter(span=3)["change_se"].null_count() in (0, 6)
    total = result.revisions.filter(total="all", period="2016-02")
    assert total["benchmark"].item() == pytest.approx(old.summary.get("total_revision", 0))
    assert "Estimates" in result.report_html()
