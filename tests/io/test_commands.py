"""Both inputs of `estimate` in the same awkward form give the clean files' estimates, with no option added."""

from datetime import date

import numpy as np
import polars as pl
import pyreadstat
import pytest

import stratune

random = np.random.default_rng(3)
SAMPLE = pl.DataFrame(
    [
        (f"{unit:04d}", f"0{unit % 2 + 1}", 1.25 + unit, month, int(random.integers(500, 3000)))
        for unit in range(12)
        for month in (date(2015, 12, 1), date(2016, 1, 1), date(2016, 2, 1))
    ],
    schema=["unit", "state", "weight", "period", "jobs"],
    orient="row",
)
CENSUS = pl.DataFrame({"state": ["01", "02"], "period": [date(2015, 12, 1)] * 2, "jobs": [251_560, 84_125]})
period = pl.col("period")


def grouped(frame, mark):
    return frame.with_columns(jobs=pl.Series([f"{jobs:,}".replace(",", mark) for jobs in frame["jobs"]]))


def as_sas(frame, path):
    pyreadstat.write_xport(frame.with_columns((period - date(1960, 1, 1)).dt.total_days()), str(path))


FORMS = {
    "thousands.csv": lambda frame, path: grouped(frame, ",").write_csv(path),
    "german.csv": lambda frame, path: grouped(frame, ".").write_csv(
        path, separator=";", decimal_comma=True, date_format="%d.%m.%Y"
    ),
    "wide.csv": lambda frame, path: (
        frame.with_columns(period.dt.strftime("%b %Y")).pivot("period", values="jobs").write_csv(path)
    ),
    "year-month.csv": lambda frame, path: (
        frame.with_columns(year=period.dt.year(), month=period.dt.month()).drop("period").write_csv(path)
    ),
    "capitals.xlsx": lambda frame, path: frame.rename(str.upper).write_excel(path, position="B3"),
    "day-numbers.xpt": as_sas,
}


def estimates(sample, census):
    columns = {"id": "unit", "period": "period", "value": "jobs", "weight": "weight", "cells": "state"}
    return stratune.estimate(sample, census=census, method="design-weights", **columns).estimates


@pytest.mark.parametrize("form", FORMS)
def test_estimates_do_not_depend_on_the_form(tmp_path, form):
    paths = tmp_path / f"sample-{form}", tmp_path / f"census-{form}"
    FORMS[form](SAMPLE, paths[0])
    FORMS[form](CENSUS.with_columns(pl.col("state").cast(int)), paths[1])
    assert estimates(*paths).equals(estimates(SAMPLE, CENSUS))
