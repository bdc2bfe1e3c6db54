"""What happens to the panels that agencies really have."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stratune


@pytest.fixture
def survey(make_survey):
    return make_survey()


def linked(result, unit):
    return result.weights.filter(unit=unit)["period"].to_list()


def test_a_unit_that_skips_a_month_is_linked_across_it_only_under_the_guards(survey, run, edit):
    sample, census = survey
    without = sample.filter((pl.col("unit") != "u000") | (pl.col("period") != "2016-02"))
    assert linked(run(without, census), "u000") == ["2016-01", "2016-03", "2016-04"]
    assert linked(run(without, census, method="robust"), "u000") == ["2016-01", "2016-04"]
    blank = edit(sample, "u000", "2016-02", jobs=None, weight=None)
    assert_frame_equal(run(blank, census).estimates, run(without, census).estimates)


def test_a_baseline_matches_a_zero_report_only_on_request(survey, run, edit):
    sample = edit(survey[0], "u000", "2016-02", "2016-03", jobs=0)
    assert linked(run(sample, survey[1], method="robust"), "u000") == ["2016-01"]
    assert linked(run(sample, survey[1], method="robust", keep_zeros=True), "u000") == ["2016-01", "2016-02", "2016-04"]


def test_a_late_joiner_counts_from_its_second_report(survey, run):
    sample = survey[0].filter((pl.col("unit") != "u000") | (pl.col("period") >= "2016-02"))
    assert linked(run(sample, survey[1]), "u000") == ["2016-03", "2016-04"]


def test_a_pair_takes_the_weight_and_cell_of_its_later_report(survey, run, edit, cell):
    sample, census = survey
    result = run(edit(sample, "u000", "2016-02", weight=7.0, area="02"), census, method="design-weights")
    assert result.weights.filter(unit="u000", period="2016-02")["design_weight"].item() == 7
    assert [cell(result.estimates, month)["matched_units"] for month in ("2016-01", "2016-02", "2016-03")] == [
        30,
        29,
        30,
    ]


def test_no_link_spans_an_absent_month(survey, run):
    with pytest.raises(stratune.InputError, match="no reports for 2016-02"):
        run(survey[0].filter(pl.col("period") != "2016-02"), survey[1])


def test_a_month_with_no_matched_unit_is_refused(survey, run):
    renamed = pl.when(period="2016-04").then(pl.col("unit") + "x").otherwise("unit").alias("unit")
    with pytest.raises(stratune.InputError, match="No unit has a positive value both in 2016-04"):
        run(survey[0].with_columns(renamed), survey[1])


def test_a_cell_with_no_sample_takes_its_groups_link(survey, run, cell):
    sample = survey[0].filter((pl.col("industry") != "Mining") | (pl.col("area") != "01"))
    result = run(sample, survey[1], method="design-weights", stratum="industry,size_class")
    group = (
        sample.filter(industry="Mining")
        .group_by("period")
        .agg((pl.col("jobs") * pl.col("weight")).sum())
        .sort("period")
    )
    row = cell(result.estimates, "2016-01")
    assert row["link"] == pytest.approx(group["jobs"][1] / group["jobs"][0])
    assert "fallback_group_link" in row["flags"] and row["matched_units"] == 0
    assert (
        row["change_se"]
        > cell(run(*survey, method="design-weights", stratum="size_class").estimates, "2016-01")["change_se"] / 2
    )
    assert "Mining / 01" in result.warnings[0]


def test_a_cell_that_the_census_lacks_has_links_but_no_levels(survey, run, cell):
    result = run(survey[0], survey[1].filter((pl.col("industry") != "Mining") | (pl.col("area") != "01")))
    row = cell(result.estimates, "2016-01")
    assert row["level"] is None and row["link"] > 0 and "no_benchmark" in row["flags"]
    assert "incomplete" in result.totals["flags"][0] and "Mining / 01" in result.warnings[0]


def test_a_group_outside_the_sample_is_not_made_up(survey, run):
    result = run(survey[0].filter(industry="Retail"), survey[1], method="composite", stratum="size_class")
    assert result.estimates.filter(industry="Mining")["level"].is_null().all()
    assert result.totals["level"][0] == survey[1].filter(industry="Retail", period="2015-12")["jobs"].sum()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"weight": None}, "weight is empty"),
        ({"weight": 0.5}, "weight is below 1"),
        ({"jobs": -9}, "jobs is negative"),
        ({"period": "2016-01"}, "unit is duplicated"),
    ],
)
def test_bad_rows_are_named(survey, run, edit, values, message, tmp_path):
    edit(survey[0], "u003", "2015-12", **values).write_csv(tmp_path / "sample.csv")
    with pytest.raises(stratune.InputError, match=rf"sample.csv.*{message}.* rows? 5\b"):
        run(tmp_path / "sample.csv", survey[1])


@pytest.mark.parametrize("labels", [["2015-Q4", "2016-Q1", "2016-Q2"], ["2015", "2016", "2017"], ["9", "10", "11"]])
def test_other_calendars_give_the_same_levels(make_survey, run, labels):
    monthly = make_survey(months=2)
    renamed = [
        table.with_columns(pl.col("period").replace(["2015-12", "2016-01", "2016-02"], labels)) for table in monthly
    ]
    result = run(*renamed, benchmark_period=labels[0], method="composite")
    assert result.periods == labels
    assert result.estimates["level"].equals(run(*monthly, method="composite").estimates["level"])


def test_a_column_with_one_of_our_names_is_kept_apart(survey, run):
    result = run(*(table.rename({"area": "level"}) for table in survey), cells="industry,level")
    assert result.estimates.columns[:5] == ["industry", "level_input", "period", "link", "level"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"benchmark_period": None}, "benchmark_period"),
        ({"benchmark_period": "2014-12"}, "must be in both"),
        ({"benchmark_period": "2016-04"}, "no period after the benchmark"),
        ({"fit_by": None}, "fit_by is required"),
        ({"method": "robust", "reconcile": False}, "`reconcile` does not apply"),
        ({"knots": 10}, "`knots` does not apply"),
        ({"smoother": "spline"}, "`smoother` does not apply"),
        ({"replicates": 64}, "only with `stratum`"),
        ({"method": "lowess"}, "Did you mean 'loess'"),
    ],
)
def test_unusable_settings_are_refused(survey, run, options, message):
    with pytest.raises(stratune.InputError, match=message):
        run(*survey, **options)
