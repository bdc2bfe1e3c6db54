"""Inputs that could give a plausible wrong number, lose a decision, or tell too much."""

import numpy as np
import polars as pl
import pytest

import stratune

PERIOD = pl.col("period")
FIRST_CELL = (pl.col("industry") == "Mining") & (pl.col("area") == "01")


@pytest.fixture
def survey(make_survey):
    return make_survey()


def emptied(census):
    return census.with_columns(jobs=pl.when(FIRST_CELL).then(0).otherwise("jobs"))


def test_a_cell_that_enters_later_changes_no_earlier_composite(survey, run):
    sample, census = (table.with_columns(state=pl.lit("AK")) for table in survey)
    late = sample.filter(PERIOD >= "2016-03", pl.col("unit") < "u020").with_columns(
        pl.col("unit") + "x", state=pl.lit("AL")
    )
    options = {"method": "composite", "cells": "state,industry,area", "fit_by": "state,industry"}
    early = run(sample.filter(PERIOD < "2016-03"), census, **options).estimates
    later = run(pl.concat([sample, late]), census, **options).estimates.filter(PERIOD < "2016-03", state="AK")
    assert later["level"].to_numpy() == pytest.approx(early["level"].to_numpy(), rel=1e-12)


def test_a_census_in_thousands_serves_only_pure_links(survey, run):
    sample, census = survey
    thousands = census.with_columns(pl.col("jobs") / 1000)
    with pytest.raises(stratune.InputError, match=r"1,000 times that of the census.*same units"):
        run(sample, thousands)
    scaled, plain = (run(sample, table, method="design-weights") for table in (thousands, census))
    assert scaled.estimates["level"].to_numpy() * 1000 == pytest.approx(plain.estimates["level"].to_numpy())
    assert "same units" in scaled.warnings[0] and not plain.warnings
    assert f"{scaled.total_level:.2f}" in scaled.conclusion()[0]


def test_a_level_of_zero_under_a_sample_is_pointed_out(survey, run, cell):
    result = run(survey[0], emptied(survey[1]))
    assert "level_below_reports" in cell(result.estimates, "2016-02")["flags"]
    assert "census level of 0" in result.warnings[0] and "Mining / 01" in result.warnings[0]


def test_a_benchmark_that_gives_no_cell_a_level_is_refused(survey, run):
    sample = survey[0].filter((pl.col("industry") == "Mining") | (PERIOD > "2016-01"))
    with pytest.raises(stratune.InputError, match="no cell in common"):
        run(sample, survey[1].filter(industry="Retail"))
    with pytest.raises(stratune.InputError, match="every level would be 0"):
        run(survey[0], survey[1].with_columns(jobs=0))


@pytest.mark.parametrize("options", [{"cells": "industry,period"}, {"id": "jobs"}, {"weight": "jobs"}])
def test_a_column_has_one_role(survey, run, options):
    with pytest.raises(stratune.InputError, match="cannot also be"):
        run(*survey, **options)


def test_an_override_counts_a_closure(survey, run, edit, cell):
    sample = edit(edit(survey[0], "u000", jobs=700), "u000", "2016-02", "2016-03", "2016-04", jobs=0)
    closure = pl.DataFrame({"unit": ["u000"], "period": "2016-02", "action": "atypical"})
    plain, decided = (run(sample, survey[1], method="design-weights", overrides=table) for table in (None, closure))
    link = cell(plain.estimates, "2016-02")["link"]
    expected = (cell(plain.estimates, "2016-01")["level"] - 700) * link
    assert cell(decided.estimates, "2016-02")["level"] == pytest.approx(expected)


def test_decisions_that_come_too_late_are_not_dropped_in_silence(survey, run):
    january = {
        "overrides": pl.DataFrame({"unit": ["u000"], "period": "2016-01", "action": "exclude"}),
        "births": pl.DataFrame({"industry": ["Mining"], "area": "01", "period": "2016-01", "jobs": 9}),
    }
    to_march = survey[0].filter(PERIOD <= "2016-03")
    late = run(*survey, previous=run(to_march, survey[1]), **january)
    assert "Periods up to 2016-01 are closed" in late.warnings[0] and "Mining / 01 in 2016-01" in late.warnings[0]
    assert set(late.unrevised["period"]) == {"2016-01"}
    assert not run(*survey, previous=run(to_march, survey[1], **january), **january).warnings
    misdated = january["births"].with_columns(period=pl.lit("2006-01"))
    assert "No row of --births" in run(*survey, births=misdated).warnings[0]


@pytest.mark.parametrize(
    ("options", "had"),
    [
        ({"min_units": 5}, "min_units=3"),
        ({"keep_zeros": True}, "keep_zeros=False"),
        ({"cluster": "unit"}, "no `cluster`"),
    ],
)
def test_a_run_continues_under_the_same_rules(survey, run, options, had):
    with pytest.raises(stratune.InputError, match=f"previous run had {had}"):
        run(*survey, previous=run(*survey), **options)


def test_a_cell_of_zero_survives_two_rebenchmarks(survey, run, cell):
    sample, census = survey
    old = run(sample, emptied(census), method="design-weights")
    once = stratune.rebenchmark(old, census=emptied(census), benchmark_period="2016-01", method="wedge")
    twice = stratune.rebenchmark(once, census=census, benchmark_period="2016-02", method="wedge")
    expected = cell(census, "2016-02")["jobs"] * cell(old.estimates, "2016-03")["link"]
    assert cell(twice.estimates, "2016-03")["level"] == pytest.approx(expected)


def test_rebenchmarking_names_the_cells_that_it_leaves_out(survey, run):
    old = run(survey[0], survey[1].filter(~FIRST_CELL))
    assert "Mining / 01" in stratune.rebenchmark(old, census=survey[1], method="wedge").warnings[0]


def test_units_outside_the_total_do_not_hide_a_cell_in_it(survey, run):
    sample, census = survey
    alone = sample.filter(~FIRST_CELL | (pl.col("unit") == "u000"))
    strays = sample.filter(pl.col("unit").is_in(["u008", "u016"])).with_columns(area=pl.lit("99"))
    result = run(pl.concat([alone, strays]), census)
    assert all("differencing" in flags for flags in result.totals.filter(total="all")["flags"])


def test_the_review_list_of_small_employers_is_a_few_per_cent(run):
    rng, units = np.random.default_rng(0), 4000
    frame = pl.DataFrame({"unit": range(units), "industry": rng.integers(0, 10, units), "weight": 20})
    frame = frame.with_columns(area=rng.integers(0, 20, units))
    steps = rng.choice([-1, 0, 1], (4, units), p=[0.05, 0.9, 0.05]).cumsum(axis=0)
    jobs = (4 + steps) * (rng.random((4, units)) > 0.02)
    sample = pl.concat(frame.with_columns(period=period, jobs=jobs[period]) for period in range(4))
    census = sample.group_by("industry", "area", "period").agg(pl.col("jobs").sum() * 20)
    result = run(sample, census, benchmark_period=0)
    assert result.review.height == 0.03 * 200 * 3 < sum(result.findings.values()) / 5
    assert set(result.review["reason"]) == {reason for reason, count in result.findings.items() if count}


def test_a_cell_column_may_be_called_value(survey):
    sample, census = (table.rename({"area": "value"}) for table in survey)
    scores = stratune.evaluate(sample, census=census, id="unit", value="jobs", cells="industry,value", methods="robust")
    assert scores.tables["tables"].filter(scope="cells")["count"].to_list() == [8, 8, 8]
