"""The review list, and its rows as overrides."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stratune

JOBS, PERIOD, UNIT = pl.col("jobs"), pl.col("period"), pl.col("unit")


@pytest.fixture
def survey(make_survey):
    return make_survey()


def test_the_latest_period_comes_first_and_the_length_can_be_set(survey, run, edit):
    sample = edit(survey[0], "u009", "2016-02", jobs=600_000)
    options = {"review_threshold": 0.0005}
    whole, short = run(sample, survey[1], **options), run(sample, survey[1], review_length=3, **options)
    assert whole.review.height > 3 and whole.review["period"].is_sorted(descending=True)
    assert short.review.head(2).equals(whole.review.head(2))
    assert short.review["period", "reason"].rows()[2:] == [("2016-02", "misscaled")]
    assert all(text.endswith(".") for text in (*whole.review["what_happened"], *whole.review["what_to_do"]))
    assert run(sample, survey[1], previous=whole, review_length=3, **options).review.height == 3


@pytest.mark.parametrize("format", ["csv", "xlsx"])
def test_a_saved_row_confirms_a_report(survey, run, edit, cell, tmp_path, format):
    sample = edit(edit(survey[0], "u000", jobs=7), "u000", "2016-04", jobs=7000)
    sample, census = (table.rename({"period": "month"}) for table in (sample, survey[1]))
    sample = sample.with_columns(UNIT.replace("u000", "a; b"))
    draft = run(sample, census, period="month")
    row = draft.review.filter(reason="misscaled")
    assert row["unit", "action"].rows() == [("a; b", "confirm")]
    assert "jobs of 7,000, where it usually has about 7" in row["what_happened"].item()
    assert draft.review_units.filter(reason="misscaled")["unit"].to_list() == ["a; b"]
    getattr(row, "write_csv" if format == "csv" else "write_excel")(tmp_path / f"decided.{format}")
    decided = run(sample, census, period="month", overrides=tmp_path / f"decided.{format}")
    assert "misscaled" not in decided.review["reason"]
    assert cell(decided.estimates, "2016-04")["level"] > cell(draft.estimates, "2016-04")["level"] + 6900


def test_a_row_moves_a_reclassified_unit(survey, run, edit, cell):
    sample = edit(edit(survey[0], "u000", jobs=900, weight=1.0), "u000", "2016-03", "2016-04", area="02")
    draft = run(sample, survey[1])
    row = draft.review.filter(reason="reclassified")
    assert (
        row["area", "period", "unit"].rows() == [("01", "2016-03", "u000")] and "Mining / 02" in row["what_happened"][0]
    )
    moved = run(sample, survey[1], overrides=row)
    assert "reclassified" not in moved.review["reason"]
    assert cell(moved.estimates, "2016-04")["level"] == pytest.approx(
        cell(draft.estimates, "2016-04")["level"] - 900, abs=40
    )
    assert moved.total_level == pytest.approx(draft.total_level, rel=1e-3)
    with pytest.raises(stratune.InputError, match="never changes cell"):
        run(*survey, overrides=row)
    with pytest.raises(stratune.InputError, match="robust takes every report as it stands"):
        run(sample, survey[1], overrides=row, method="robust")


def test_the_whole_list_serves_as_overrides_and_rows_without_an_action_decide_nothing(survey, run):
    sample = survey[0].with_columns(
        pl.when((UNIT > "u150") | (PERIOD < "2016-04") | (pl.col("area") != "01")).then(JOBS)
    )
    review = run(sample, survey[1], review_threshold=0.0005).review
    assert 0 < review["action"].null_count() < review.height
    typed = review.drop_nulls("action").select("unit", "period", "action")
    assert_frame_equal(
        run(sample, survey[1], overrides=review).estimates, run(sample, survey[1], overrides=typed).estimates
    )
    with pytest.raises(stratune.InputError, match="Give a report one override"):
        run(sample, survey[1], overrides=pl.concat([typed, typed.with_columns(action=pl.lit("keep"))]))


def test_an_override_acts_on_its_variable_and_those_that_a_sum_ties_to_it(survey, run):
    sample, census = (table.with_columns(a=JOBS, b=JOBS, both=2 * JOBS) for table in survey)
    options = {"value": "jobs,a,b,both", "sums": "both=a+b", "method": "design-weights"}

    def left_out(variable):
        decision = pl.DataFrame({"unit": ["u000"], "period": "2016-04", "action": "exclude", "variable": variable})
        kept = run(sample, census, overrides=decision, **options).weights.filter(unit="u000", period="2016-04")
        return {"jobs", "a", "b", "both"} - set(kept["variable"])

    assert [left_out(name) for name in ("jobs", "a", "both")] == [{"jobs"}, {"a", "both"}, {"a", "b", "both"}]
    assert len(left_out(None)) == 4
    with pytest.raises(stratune.InputError, match="variable is unknown"):
        left_out("c")


def test_a_misscaled_report_that_comes_after_its_period_was_closed_is_still_listed(survey, run, edit):
    late = run(edit(survey[0], "u009", "2016-02", jobs=600_000), survey[1], previous=run(*survey))
    assert late.review.filter(reason="misscaled")["period", "unit"].rows() == [("2016-02", "u009")]


def test_nonresponse_is_judged_against_what_is_usual_at_that_closing(make_survey, run):
    sample, census = make_survey(units=800)
    number = UNIT.str.slice(1).cast(pl.Int64) // 8

    def closing(month, previous, late):
        known = sample.filter(month >= PERIOD, (month > PERIOD) | ~late)
        result = run(known, census, previous=previous, method="design-weights")
        return result, set(result.flags.filter(flag="nonresponse", period=month)["area"])

    always_slow = (number % 2 == 0) | ((pl.col("area") == "01") & (number % 8 > 1))
    result, flagged = closing("2016-01", None, always_slow)
    assert flagged == {"01"}  # half is missing everywhere, and there is no record of this area yet
    result, flagged = closing("2016-02", result, always_slow)
    assert not flagged
    result, flagged = closing("2016-03", result, always_slow | ((pl.col("area") == "03") & (number % 8 > 1)))
    assert (
        flagged == {"03"}
        and result.review.filter(period="2016-03", reason="nonresponse")["what_happened"].str.contains("is usual").all()
    )
