import numpy as np
import polars as pl
import pytest

import stratune

COLUMNS = {"id": "unit", "value": "jobs", "cells": "industry,area", "fit_by": "industry"}
MONTHS = ["2015-12", *(f"2016-{month:02d}" for month in range(1, 13))]


@pytest.fixture(scope="session")
def make_survey():
    """A seeded sample of 2 industries × 4 areas in 4 size classes, and its weighted totals as the census."""

    def make(seed=0, units=240, months=4):
        rng = np.random.default_rng(seed)
        size_class = rng.integers(0, 4, units)
        jobs = [np.ceil(np.array([6, 30, 120, 600])[size_class] * rng.uniform(0.6, 1.4, units))]
        for _ in range(months):
            jobs.append(np.maximum(1, np.round(jobs[-1] + 0.15 * jobs[-1] ** 0.7 * rng.standard_t(4, units))))
        frame = pl.DataFrame(
            {
                "unit": [f"u{number:03d}" for number in range(units)],
                "industry": np.array(["Mining", "Retail"])[np.arange(units) % 2],
                "area": np.array(["01", "02", "03", "04"])[np.arange(units) // 2 % 4],
                "size_class": size_class,
                "weight": np.array([30.0, 10.0, 3.0, 1.0])[size_class],
            }
        )
        sample = pl.concat(
            frame.with_columns(period=pl.lit(month), jobs=values) for month, values in zip(MONTHS, jobs, strict=False)
        )
        census = sample.group_by("industry", "area", "period").agg((pl.col("jobs") * pl.col("weight")).sum())
        return sample, census.sort("industry", "area", "period")

    return make


@pytest.fixture(scope="session")
def run():
    def estimate(sample, census, **options):
        return stratune.estimate(sample, census=census, **{**COLUMNS, "benchmark_period": "2015-12", **options})

    return estimate


@pytest.fixture(scope="session")
def edit():
    """Set some columns in the rows of one unit, in the given periods or in all."""

    def change(sample, unit, *periods, **values):
        chosen = (pl.col("unit") == unit) & pl.col("period").is_in(periods or MONTHS)
        return sample.with_columns(
            pl.when(chosen).then(pl.lit(value)).otherwise(name).alias(name) for name, value in values.items()
        )

    return change


@pytest.fixture(scope="session")
def cell():
    """The row of one period in the cell Mining / 01, to which the units u000, u008, u016 ... belong."""

    def row(table, period):
        return table.filter(industry="Mining", area="01", period=period).row(0, named=True)

    return row
