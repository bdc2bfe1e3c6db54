import numpy as np
import polars as pl
import pytest

import stratune
from stratune.cli.main import main
from stratune.io import parts

ROLES = {"id": "unit", "value": "sales", "cells": "region,area", "fit_by": "region", "jobs": 1}


@pytest.fixture(scope="module")
def survey(population):
    return population(0, per_cell=80)


def test_a_parquet_file_in_parts_gives_the_same_as_one_table(survey, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "PART_CELLS", 10_000)
    frame, path = survey.frame.sample(fraction=1, shuffle=True, seed=0), tmp_path / "frame.parquet"
    frame.write_parquet(path, row_group_size=700)
    assert (survey.levels(frame=path) == survey.levels()).all()
    early = frame.filter(period="2015-06")[:1]
    for row, message in [(early, "duplicated in 2015-06"), (early.with_columns(sales=-1.0), "in row 9601 ")]:
        pl.concat([frame, row]).write_parquet(path)
        with pytest.raises(stratune.InputError, match=message):
            survey.run(frame=path)


def test_the_command_line_takes_a_wide_frame_with_padded_ids(survey, tmp_path):
    wide = survey.frame.with_columns(pl.col("unit").cast(pl.String).str.zfill(6)).pivot("period", values="sales")
    wide.write_csv(tmp_path / "frame.csv")
    survey.long(survey.reports).write_csv(tmp_path / "sample.csv")
    options = "--id unit --value sales --cells region,area --fit-by region --benchmark-period 2015-12 --no-report"
    paths = [tmp_path / "sample.csv", "--frame", tmp_path / "frame.csv", "--out", tmp_path / "out"]
    assert not main(["estimate", *map(str, paths), *options.split()])
    result = stratune.load(tmp_path / "out")
    assert result.method == "composite" and survey.grid(result) == pytest.approx(survey.levels())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda frame: frame.with_columns(pl.col("sales") / 1000), "same units"),
        (lambda frame: frame.with_columns(pl.col("unit") + 10**6), "are not in frame"),
        (lambda frame: frame.with_columns(pl.col("area") + 10), "No cell of sample"),
        (lambda frame: frame.filter(pl.col("period") < "2015-12"), "no period in common"),
        (lambda frame: frame.filter(pl.col("period") > "2015-12"), "must hold the benchmark period"),
        (lambda frame: frame.drop("sales"), "no column 'sales'"),
        (lambda frame: None, "is required"),
    ],
)
def test_a_frame_that_does_not_fit_is_refused(survey, change, message):
    with pytest.raises(stratune.InputError, match=message):
        survey.run(frame=change(survey.frame))


def test_a_missing_period_is_not_taken_for_zero(survey):
    result = survey.run(frame=survey.frame.filter(pl.col("period") != "2015-06"))
    assert "no rows for 2015-06" in result.warnings[0]
    assert (survey.grid(result) == survey.levels(frame=survey.frame.filter(pl.col("period") > "2015-06"))).all()


def test_the_benchmark_alone_serves_as_a_census(survey):
    frame = survey.frame.filter(period="2015-12")
    result, census = survey.run(frame=frame), frame.group_by("region", "area", "period").agg(pl.col("sales").sum())
    assert "too short" in result.warnings[0] and result.births_source == "none"
    assert survey.grid(result) == pytest.approx(survey.levels(frame=None, census=census, method="composite"))


def test_sampled_units_that_the_frame_lacks_count_once(survey):
    lacking = np.flatnonzero(survey.sampled)[:12]
    frame, values = survey.frame.filter(~pl.col("unit").is_in(lacking)), survey.reports
    values[lacking[:6], 12] = np.nan
    census = survey.frame.group_by("region", "area", "period").agg(pl.col("sales").sum())
    result = survey.run(values, frame=frame, census=census)
    assert "lacks (12:" in result.warnings[0] and survey.grid(result) == pytest.approx(survey.levels(), rel=0.015)
    values[lacking, 12] = np.nan
    assert survey.levels(values, frame=frame)[1:] == pytest.approx(survey.levels()[1:], rel=0.015)


def test_several_variables_add_up_in_the_explanation_too(survey):
    def split(table):
        return table.with_columns(home=pl.col("sales") * (0.3 + pl.col("unit") % 5 / 10)).with_columns(
            abroad=pl.col("sales") - pl.col("home"), staff=pl.col("sales") / 1e4
        )

    options = ROLES | {"value": "sales,home,abroad,staff", "sums": "sales=home+abroad", "benchmark_period": "2015-12"}
    frame = split(survey.frame).drop("staff")
    result = stratune.estimate(
        split(survey.long(survey.reports)), frame=frame, stratum="weight", replicates=4, **options
    )
    sales, home, abroad, staff = (
        result.estimates.filter(variable=name)["level"].to_numpy() for name in result.variables
    )
    assert sales == pytest.approx(home + abroad) and staff == pytest.approx(sales / 1e4, rel=1e-3)
    table = result.explanation
    assert table[:, -6:].sum_horizontal().to_numpy() == pytest.approx(table["change"].to_numpy(), abs=1e-3)


def test_evaluate_scores_with_and_without_the_frame_and_says_who_loses_on_the_total(survey):
    result = stratune.evaluate(survey.long(survey.reports), frame=survey.frame, **ROLES)
    errors = result.cells.group_by("method").agg(pl.col("change_error").mean())
    assert errors.filter(method="composite")["change_error"].item() == pytest.approx(survey.change_error())
    assert "composite misses the change from one month to the next" in result.conclusion()[1]
    assert "(sales)" in result.conclusion()[1]
    totals = result.totals.with_columns(pl.col("change_error") + 1e9 * (pl.col("method") == "composite"))
    result = type(result)({**result.tables, "totals": totals}, result.summary)
    assert "composite is worse on the total: it misses the change by 1,000," in " ".join(result.conclusion())
