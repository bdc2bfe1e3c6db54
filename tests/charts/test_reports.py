"""What reports show, what they withhold."""

import json
import re

import numpy as np
import polars as pl
import pytest

import stratune

HOSTILE = "</script><script>alert(1)</script><img src=x>"
COLUMNS = {"id": "unit", "value": "jobs", "cells": "industry,area", "fit_by": "industry"}


@pytest.fixture(scope="module")
def survey():
    """Four areas of 30 units, with one wild report, and an area of two units."""
    rng = np.random.default_rng(0)
    areas = [*np.repeat(["North", "South", "East", HOSTILE], 30), "Hamlet", "Hamlet"]
    units = pl.DataFrame({"unit": [f"secret{number}" for number in range(122)], "industry": "Mining", "area": areas})
    units = units.with_columns(weight=np.append(rng.choice([2.0, 8.0], 120), [2.0, 2.0]))
    jobs = rng.integers(100, 200, 122) + rng.integers(-5, 6, (3, 122))
    jobs[:, 60:90] //= 2
    jobs[1, 100], jobs[:, 120] = 76543, 612
    sample = pl.concat(units.with_columns(period=period, jobs=values) for period, values in enumerate(jobs))
    return sample, sample.group_by("industry", "area", "period").agg((pl.col("jobs") * pl.col("weight")).sum())


def estimate(survey, **options):
    return stratune.estimate(survey[0], census=survey[1], benchmark_period=0, stratum="weight", **COLUMNS, **options)


def cells_shown(page):
    return [
        name.removeprefix("Mining / ")
        for name in json.loads(re.search('id="data">(.*?)</script>', page)[1])["entries"]["label"]
    ]


def test_by_default_no_unit_and_no_unsafe_cell_is_shown(survey):
    result = estimate(survey)
    page = result.report_html()
    assert "secret100" in result.review["units"] and "one unit drives the change" not in page
    assert not re.search(r"secret\d|76,?543|Hamlet|design weight", page)
    assert len(cells_shown(page)) == 3, "one more cell must go, or the total would give the small one away"


def test_show_units_adds_them_all(survey):
    page = estimate(survey, show_units=True).report_html()
    assert "secret100" in page and "Confidential" in page and len(cells_shown(page)) == 5


def test_a_total_of_too_few_units_is_withheld(survey):
    result = estimate([table.filter(area="Hamlet") for table in survey])
    page = result.report_html()
    assert "The total is withheld" in page and f"{result.total_level:,.0f}" not in page


def test_scores_of_unsafe_cells_are_withheld(survey):
    hidden, shown = (
        stratune.evaluate(
            survey[0], census=survey[1], methods="robust,loess", stratum="weight", show_units=show, **COLUMNS
        )
        for show in (False, True)
    )
    assert "Hamlet" not in hidden.report_html() and "Hamlet" in shown.report_html()


def test_the_largest_error_is_withheld_if_it_is_an_unsafe_cells(survey):
    at_fault = (pl.col("area") == "Hamlet") & (pl.col("period") == 2)
    census = survey[1].with_columns(pl.col("jobs") + 900_000 * at_fault)
    hidden, shown = (
        stratune.evaluate(survey[0], census=census, methods="robust", show_units=show, **COLUMNS)
        for show in (False, True)
    )
    least, most = (f"{end:,.1f}" for end in hidden.cells["revision"].sort().gather([0, -1]))
    assert least.startswith(("-899,", "-900,")) and least in shown.report_html()
    assert least not in hidden.report_html() and most in hidden.report_html()


def test_charts_are_saved_and_shown(survey, tmp_path):
    result = estimate(survey)
    assert result.series_chart("Mining", "North").save(tmp_path / "cell.png").read_bytes().startswith(b"\x89PNG")
    assert b"Residual (jobs" in result.weight_chart("Mining", period="1").save(tmp_path / "weights.svg").read_bytes()
    assert result.series_chart()._repr_svg_().startswith("<svg") and "<script" not in result._repr_html_()
    with pytest.raises(stratune.InputError, match="Did you mean 'Mining / North'"):
        result.series_chart("Mining", "Norht")
