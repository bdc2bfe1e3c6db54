"""Review, disclosure, overrides, births, late reports and rebenchmarking."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stratune


@pytest.fixture
def survey(make_survey):
    return make_survey()


def reasons(result, period):
    return dict(result.review.filter(industry="Mining", area="01", period=period).select("reason", "units").rows())


def test_review_names_a_certainty_unit_that_drives_the_change(survey, run, edit):
    sample = edit(edit(survey[0], "u000", weight=1.0, jobs=3000), "u000", "2016-02", jobs=500)
    result = run(sample, survey[1])
    assert reasons(result, "2016-02")["one_unit"] == "u000"
    assert result.review["period"].is_sorted(descending=True) and result.review.height < 6


def test_review_notices_zeros_nonresponse_and_small_groups(survey, run, edit, make_survey):
    sample = edit(edit(survey[0], "u000", weight=30.0, jobs=400), "u000", "2016-02", jobs=0)
    assert reasons(run(sample, survey[1]), "2016-02")["dropped_to_zero"] == "u000"
    silent = edit(sample, "u000", "2016-02", jobs=None)
    assert reasons(run(silent, survey[1]), "2016-02")["nonresponse"] == "u000"
    assert "fallback_small_group" in run(*make_survey(units=16)).review["reason"]


def test_review_notices_smoothers_that_disagree(survey, run, edit):
    result = run(
        edit(survey[0], "u000", "2016-02", jobs=900, weight=30.0), survey[1], method="loess-published", span=0.8
    )
    assert "smoothers_disagree" in reasons(result, "2016-02")


def test_disclosure_rules(survey, run, edit, cell):
    sample, census = survey
    assert "dominance" not in cell(run(*survey).estimates, "2016-01")["flags"]
    giant = run(edit(sample, "u000", weight=1.0, jobs=10**6), census)
    assert "dominance" in cell(giant.estimates, "2016-01")["flags"]
    assert "differencing" in giant.totals["flags"][1]
    firms = sample.with_columns(firm=pl.when(area="01").then(pl.col("size_class") % 2).otherwise("unit"))
    assert "few_units" in cell(run(firms, census, cluster="firm").estimates, "2016-01")["flags"]
    assert "few_units" not in cell(run(firms, census, cluster="firm", min_units=2).estimates, "2016-01")["flags"]


def override(action, **more):
    return pl.DataFrame({"unit": ["u000"], "period": "2016-01", "action": action, **more})


@pytest.mark.parametrize("method", ["loess", "robust", "design-weights"])
def test_overrides_are_obeyed(make_survey, run, edit, cell, method):
    sample, census = make_survey(months=1)
    sample = edit(edit(sample, "u000", weight=30.0, jobs=5), "u000", "2016-01", jobs=505)

    def under(*action, **more):
        result = run(sample, census, method=method, overrides=override(*action, **more))
        return result.weights.filter(unit="u000")["link_weight"].to_list(), cell(result.estimates, "2016-01")["change"]

    without = cell(run(sample.filter(pl.col("unit") != "u000"), census, method=method).estimates, "2016-01")["change"]
    assert under("exclude") == ([], pytest.approx(without))
    assert under("atypical") == ([1], pytest.approx(without + 500, abs=40))
    assert under("keep")[0] == [30] and under("keep")[1] > 10_000
    assert under("weight", link_weight=4)[0] == [4]


@pytest.mark.parametrize("name", ["overrides.csv", "overrides.xlsx"])
def test_a_file_of_overrides_may_hold_only_its_header(survey, run, tmp_path, name):
    write = pl.DataFrame.write_csv if name.endswith("csv") else pl.DataFrame.write_excel
    write(override("keep").clear(), tmp_path / name)
    assert_frame_equal(run(*survey, overrides=tmp_path / name).estimates, run(*survey).estimates)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (override("drop"), "action is unknown"),
        (override("keep").with_columns(unit=pl.lit("nobody")), "unit is not in"),
        (override("keep").with_columns(period=pl.lit("2015-12")), "not both reported"),
        (override("weight", link_weight=0.2), "below 1"),
    ],
)
def test_an_override_that_would_do_nothing_is_refused(survey, run, table, message):
    with pytest.raises(stratune.InputError, match=message):
        run(*survey, overrides=table)


def test_births_enter_the_level_and_are_carried_on(survey, run, cell):
    births = pl.DataFrame({"industry": ["Mining"], "area": "01", "period": "2016-02", "jobs": -250})
    plain, result = (run(*survey, method="design-weights", births=table).estimates for table in (None, births))
    assert cell(result, "2016-02")["level"] == pytest.approx(cell(plain, "2016-02")["level"] - 250)
    assert cell(result, "2016-03")["level"] == pytest.approx(
        cell(result, "2016-02")["level"] * cell(plain, "2016-03")["link"]
    )
    with pytest.raises(stratune.InputError, match="not in the census"):
        run(*survey, births=births.with_columns(area=pl.lit("77")))


def test_late_reports_revise_only_the_last_periods(make_survey, run, tmp_path):
    sample, census = make_survey(months=5)
    first = run(
        sample.filter((pl.col("period") <= "2016-04") & (pl.col("unit") > "u030")), census, stratum="size_class"
    )
    first.save(tmp_path / "april", report=False)
    second = run(sample, census, previous=tmp_path / "april", stratum="size_class")
    closed = pl.col("period") <= "2016-02"
    for name in ("estimates", "totals", "weights", "fits", "review"):
        assert_frame_equal(second.tables[name].filter(closed), first.tables[name].filter(closed), check_exact=True)
    assert set(second.revisions["period"]) == {"2016-03", "2016-04"}
    fresh = run(sample, census, stratum="size_class")
    for name in ("estimates", "totals", "changes", "response", "weights", "flags"):
        assert_frame_equal(second.tables[name].filter(~closed), fresh.tables[name].filter(~closed), check_exact=True)
    assert run(sample, census, previous=second, revise=0, stratum="size_class").revisions.is_empty()
    with pytest.raises(stratune.InputError, match="previous run had method="):
        run(sample, census, previous=first, method="robust", stratum="size_class")
    with pytest.raises(stratune.InputError, match="census levels for 2015-12 differ"):
        run(sample, census.with_columns(pl.col("jobs") + 1), previous=first, stratum="size_class")


def test_rebenchmarking(make_survey, run, tmp_path):
    sample, census = make_survey(months=6)
    census = census.with_columns(pl.when(pl.col("period") > "2015-12").then(pl.col("jobs") + 400).otherwise("jobs"))
    old = run(sample, census, method="design-weights", out=tmp_path / "old", report=False)
    known = census.filter(pl.col("period") <= "2016-04")
    wedged = stratune.rebenchmark(tmp_path / "old", census=known, method="wedge")
    replaced = stratune.rebenchmark(old, census=known, method="replace")

    def moved(result):
        return (result.estimates["level"] - old.estimates["level"]).to_numpy().reshape(8, 7)

    assert moved(wedged)[:, :5] == pytest.approx(np.tile([0, 100, 200, 300, 400], (8, 1)))
    assert moved(replaced)[:, 1:5] == pytest.approx(400)
    fresh = run(sample, census, method="design-weights", benchmark_period="2016-04")
    for result in (wedged, replaced):
        assert result.totals.filter(pl.col("period") >= "2016-04")["level"].to_numpy() == pytest.approx(
            fresh.totals["level"]
        )
    again = stratune.rebenchmark(wedged, census=census, method="wedge")
    assert again.benchmark_period == "2016-06" and set(again.revisions["period"]) == {"2016-05", "2016-06"}
    with pytest.raises(stratune.InputError, match=r"lacks .* in 2016-01"):
        stratune.rebenchmark(old, census=known.filter(pl.col("period") != "2016-01"), method="replace")
