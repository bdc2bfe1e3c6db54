"""What a release quotes: several variables, changes, averages, response and further totals."""

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stratune

R = json.loads((Path(__file__).parents[1] / "oracles" / "release.json").read_bytes())
JOBS, PERIOD, UNIT = pl.col("jobs"), pl.col("period"), pl.col("unit")
PARTS = {"value": "jobs,women,men", "sums": "jobs=women+men"}


@pytest.fixture
def survey(make_survey):
    return make_survey()


def with_parts(sample, seed=0):
    """The sample with its jobs split in two, and the census of all three."""
    share = np.random.default_rng(seed).uniform(0.3, 0.6, sample.height)
    sample = sample.with_columns(women=(JOBS * share).ceil()).with_columns(men=JOBS - pl.col("women"))
    totals = (pl.col("jobs", "women", "men") * pl.col("weight")).sum()
    return sample, sample.group_by("industry", "area", "period", maintain_order=True).agg(totals)


def levels(table, variable):
    return table.filter(variable=variable)["level"].to_numpy()


def test_ratios_percent_changes_and_averages_agree_with_r_survey():
    result = stratune.estimate(
        pl.DataFrame(R["sample"]),
        census=pl.DataFrame(R["census"]),
        id="unit",
        value="hours,pay",
        ratios="hourly_pay=pay/hours",
        cells="area",
        method="design-weights",
        stratum="stratum",
        replicates=16,
    )
    tables = {**result.tables, "levels": pl.concat([result.estimates, result.totals], how="diagonal")}
    for answer in pl.DataFrame(R["answers"]).iter_rows(named=True):
        keys = [name for name in ("area", "variable", "period", "span") if name in tables[answer["table"]]]
        row = tables[answer["table"]].filter(pl.col(key).eq_missing(answer[key]) for key in keys)
        assert row[answer["figure"]].item() == pytest.approx(answer["value"], rel=1e-8)
        assert row[answer["figure"] + "_se"].item() == pytest.approx(answer["se"], rel=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_sums_hold_in_every_cell_and_total_whatever_is_reported(make_survey, run, seed):
    sample, census = with_parts(make_survey(seed)[0], seed)
    rng = np.random.default_rng(seed)
    gaps = [pl.when(pl.Series(rng.random(sample.height) > 0.2)).then(name) for name in ("jobs", "women", "men")]
    result = run(sample.with_columns(gaps), census, **PARTS)
    for table in (result.estimates, result.totals, result.averages):
        assert levels(table, "jobs") == pytest.approx(levels(table, "women") + levels(table, "men"), rel=1e-13)
    rows = result.estimates.with_columns(before=pl.col("level").shift()).drop_nulls("change")
    terms = rows["before"] * rows["link"] + rows["atypical_effect"] + rows["adjustment"] + rows["balancing"]
    assert terms.to_numpy() == pytest.approx(rows["level"].to_numpy())


def test_sums_may_nest_and_need_no_column_of_their_own(survey, run):
    sample, census = (table.with_columns(temps=JOBS // 5 + 1) for table in with_parts(survey[0]))
    result = run(
        sample.drop("jobs"), census.drop("jobs"), value="women,men,temps", sums="all=jobs+temps;jobs=women+men"
    )
    assert result.variables == ["women", "men", "temps", "all", "jobs"]
    parts = sum(levels(result.estimates, name) for name in ("women", "men", "temps"))
    assert levels(result.estimates, "all") == pytest.approx(parts, rel=1e-13)


def test_a_sum_that_is_better_reported_than_its_parts_keeps_its_own_estimate(survey, run):
    sample, census = with_parts(survey[0])
    sample = sample.with_columns(pl.when(UNIT > "u100").then(pl.col("women", "men")))
    assert levels(run(sample, census, **PARTS).estimates, "jobs") == pytest.approx(
        run(sample, census).estimates["level"]
    )


def test_an_unrelated_variable_changes_nothing(survey, run):
    sample, census = with_parts(survey[0])
    alone, together = (run(sample, census, value=value, stratum="size_class") for value in ("jobs", "jobs,men"))
    assert "variable" not in alone.estimates.columns
    for name in ("estimates", "changes", "response", "weights"):
        assert_frame_equal(together.tables[name].filter(variable="jobs").drop("variable"), alone.tables[name])


@pytest.mark.parametrize("method", ["design-weights", "loess"])
def test_a_variable_that_the_census_lacks_follows_the_first(survey, run, method):
    sample = survey[0].with_columns(hours=pl.when(UNIT.str.slice(-1) != "3").then(JOBS * 38))
    births = pl.DataFrame({"industry": ["Mining"], "area": "01", "period": "2016-02", "jobs": 900})
    result = run(sample, survey[1], value="jobs,hours", ratios="week=hours/jobs", births=births, method=method)
    assert levels(result.estimates, "week") == pytest.approx(38)
    assert result.through_ratio == ["hours"] and "The census lacks hours" in " ".join(result.conclusion())


def test_such_a_variable_is_the_ratio_estimate_and_is_uncertain_at_the_benchmark(survey, run):
    sample, census = with_parts(survey[0])
    options = {"method": "design-weights", "stratum": "size_class", "replicate_weights": True}
    result = run(sample, census.drop("women", "men").with_columns(JOBS * 1.1), **PARTS, **options)
    women = result.estimates.filter(variable="women", period="2015-12", industry="Mining", area="01")
    units = sample.filter(industry="Mining", area="01", period="2015-12")
    weights = units.select("unit").join(
        result.replicates.filter(variable="women", period="2016-01"), "unit", maintain_order="left"
    )
    weights = np.column_stack([units["weight"], weights.select("^replicate_.*$")]).T
    expected = (
        1.1
        * (units["weight"] * units["jobs"]).sum()
        * (weights @ units["women"].to_numpy())
        / (weights @ units["jobs"].to_numpy())
    )
    assert women["level"].item() == pytest.approx(expected[0])
    assert women["level_se"].item() == pytest.approx(2 * np.sqrt(np.mean((expected[1:] - expected[0]) ** 2)))


def test_one_figure_has_one_error_and_bounds(make_survey, run):
    sample, census = (table.with_columns(area=pl.col("industry") + pl.col("area")) for table in make_survey())
    result = run(sample, census, stratum="size_class")
    errors = ["level_se", "change_se", "level_lower", "level_upper", "change_lower", "change_upper"]
    assert_frame_equal(result.totals.filter(total="by area")[errors], result.estimates[errors])
    monthly = result.changes.filter(total="cell", span=1)
    assert_frame_equal(monthly.select("^change.*$"), result.estimates.drop_nulls("change").select("^change.*$"))
    since_benchmark = result.changes.filter(total="cell", span=3, period="2016-03")["change_se"]
    assert since_benchmark.to_numpy() == pytest.approx(result.estimates.filter(period="2016-03")["level_se"].to_numpy())
    reach = result.totals.select((pl.col("level_upper") - pl.col("level")) / pl.col("level_se")).drop_nulls()
    assert reach.to_numpy() == pytest.approx(2.03951, abs=1e-4)  # Student's t with 31 degrees of freedom


def test_only_spans_and_whole_periods_that_the_series_covers_have_rows(make_survey, run):
    sample, census = make_survey(months=7)
    result = run(sample, census, method="design-weights")
    assert result.changes.filter(total="all")["span"].value_counts(sort=True).rows() == [(1, 7), (3, 5)]
    quarters, months = result.averages.filter(total="all"), result.totals.filter(total="all")["level"]
    assert quarters["period", "last_period"].rows() == [("2016-Q1", "2016-03"), ("2016-Q2", "2016-06")]
    assert quarters["sum"].to_list() == pytest.approx([months[1:4].sum(), months[4:7].sum()])
    labels = ["2015-Q3", "2015-Q4", "2016-Q1", "2016-Q2", "2016-Q3", "2016-Q4", "2017-Q1", "2017-Q2"]
    renamed = (table.with_columns(PERIOD.replace(result.periods, labels)) for table in (sample, census))
    quarterly = run(*renamed, method="design-weights", benchmark_period="2015-Q3")
    assert set(quarterly.changes["span"]) == {1, 4}
    assert quarterly.averages.filter(total="all")["period", "level"].rows() == [
        ("2016", pytest.approx(months[2:6].mean()))
    ]


def test_response_rates_match_a_count_by_hand(survey, run):
    sample, rng = survey[0], np.random.default_rng(1)
    lost = pl.Series(rng.random(sample.height) < 0.3) & (sample["period"] > "2015-12")
    blank = sample.with_columns(pl.when(~lost).then(pl.col("jobs", "weight")))
    absent, emptied = (run(table, survey[1]).response for table in (sample.filter(~lost), blank))
    assert_frame_equal(absent, emptied)
    rows = sample.with_columns(came=~lost, size=blank["jobs"]).with_columns(pl.col("size").forward_fill().over("unit"))
    came, weight, size = pl.col("came"), pl.col("weight"), pl.col("size")
    expected = rows.group_by("industry", "area", "period").agg(
        sampled_units=pl.len(),
        reporting_units=came.sum(),
        weighted_response_rate=(weight * came).sum() / weight.sum(),
        value_response_rate=(weight * size * came).sum() / (weight * size).sum(),
    )
    assert_frame_equal(
        absent.filter(total="cell")[expected.columns], expected, check_row_order=False, check_dtypes=False
    )


def test_further_totals_change_no_cell_and_fill_the_wide_table(survey, run):
    sample, census = (table.with_columns(state=pl.col("area") > "02") for table in survey)
    plain = run(sample, census, cells="state,industry,area")
    result = run(sample, census, cells="state,industry,area", totals="industry*state", wide_series=True)
    assert_frame_equal(result.estimates, plain.estimates)
    keys = ["state", "industry", "period"]
    sums = result.estimates.group_by(keys, maintain_order=True).agg(pl.col("level").sum())
    assert_frame_equal(result.totals.filter(total="by state, industry")[sums.columns], sums)
    assert result.series.shape == (5, 1 + 8 + 1 + 2 + 2 + 4 + 4) and result.series.equals(result.wide_series())
    assert result.wide_series("change")["all / Retail / all"].equals(
        result.totals.filter(total="by industry", industry="Retail")["change"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sums": "jobs=women+man"}, "uses 'man'.*Did you mean 'men'"),
        ({"sums": "jobs=women-men"}, r"with '\+' between them"),
        ({"sums": "jobs=women+women"}, "counts 'women' twice"),
        ({"sums": "jobs=women+men;men=jobs+women"}, "a part of itself"),
        ({"sums": "women=jobs+men"}, r"does not fit women = jobs \+ men in rows"),
        ({"ratios": "men=women/jobs"}, "needs a new name"),
        ({"totals": "industry+area"}, "is not one"),
        ({"value": "jobs,hours"}, "no column 'hours'"),
    ],
)
def test_formulas_that_cannot_hold_are_refused(survey, run, options, message):
    with pytest.raises(stratune.InputError, match=message):
        run(*with_parts(survey[0]), **{"value": PARTS["value"], **options})


def test_a_variable_that_few_report_is_refused_or_pointed_out(survey, run):
    with pytest.raises(stratune.InputError, match="No unit has a positive value of hours"):
        run(survey[0].with_columns(hours=0), survey[1], value="jobs,hours")
    sample = survey[0].with_columns(hours=pl.when(industry="Retail").then(JOBS * (30 + pl.col("area").cast(int))))
    result = run(sample, survey[1], value="jobs,hours", stratum="size_class", method="design-weights")
    assert "report no hours at the start" in result.warnings[0] and "Mining / 01" in result.warnings[0]
    unseen = result.estimates.filter(variable="hours", industry="Mining", period="2015-12")
    assert (unseen["level_se"] / unseen["level"] > 0.01).all()


def test_reports_that_do_not_add_up_are_named(survey, run, edit):
    sample, census = with_parts(survey[0])
    (warning,) = run(edit(sample, "u003", "2016-01", men=77), census, **PARTS).warnings
    assert "jobs is not women + men in 1 of its rows (244)" in warning
