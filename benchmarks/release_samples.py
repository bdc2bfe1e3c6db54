"""Samples of the real populations, for the benchmarks of a release."""

from typing import NamedTuple

import numpy as np
import polars as pl

import stratune

WELLS = {"oil_bbl": "oil", "water_bbl": "water", "liquids_bbl": "liquids", "gas_mcf": "gas", "days_producing": "days"}


class Population(NamedTuple):
    """A row for every unit and period, with the first period as the benchmark."""

    rows: pl.DataFrame
    cells: list[str]
    fit_by: list[str]
    design: dict

    def census(self, variables):
        return self.rows.group_by(*self.cells, "period").agg(pl.col(variables).sum())

    def sample(self, seed):
        first = self.rows.filter(period=self.rows["period"].min())
        drawn = stratune.sample(first, id="unit", seed=seed, **self.design).sample
        return self.rows.join(drawn.select(pl.col("unit").cast(pl.Int32), "stratum", "weight"), "unit")

    def estimate(self, sample, census, **options):
        columns = {"id": "unit", "cells": self.cells, "fit_by": self.fit_by}
        return stratune.estimate(
            sample, census=census, benchmark_period=self.rows["period"].min(), **columns, **options
        )


def well_records(data):
    return pl.read_parquet(data / "wells" / "population.parquet").rename(WELLS)


def wells(data, year):
    """The wells with a row in the year from the December before. An absent row is zero."""
    rows = well_records(data).filter(pl.col("period").is_between(pl.lit(f"{year - 1}-12"), pl.lit(f"{year}-12")))
    units = rows.sort("period").group_by("unit").agg(pl.col("region", "category").first())
    every = units.join(rows.select("period").unique(), how="cross")
    rows = every.join(rows.select("unit", "period", *WELLS.values()), ["unit", "period"], "left").fill_null(0)
    size = pl.col("liquids") + pl.col("gas") / 6
    design = {"value": "size", "by": "category", "classes": [1, 2000, 6000, 15000, 40000, 100000], "fraction": 0.25}
    return Population(rows.with_columns(size=size).sort("unit", "period"), ["region", "category"], ["category"], design)


def employment(data, states=None):
    """Jobs in 2016, beside those of a year before as a second variable."""
    rows = pl.read_parquet(data / "employment" / "population.parquet").sort("unit", "period")
    if states:
        rows = rows.filter(pl.col("state").is_in(np.unique(rows["state"])[:: -(-51 // states)].tolist()))
    before = pl.col("employment").shift(12).fill_null(pl.col("employment").first()).over("unit")
    rows = rows.with_columns(year_before=before).filter(pl.col("period") >= "2015-12")
    design = {"value": "employment", "by": "state,industry", "classes": [50, 100, 250, 500, 1000, 2500, 5000]}
    return Population(
        rows,
        ["state", "industry", "area"],
        ["state", "industry"],
        design | {"fraction": 0.15, "min_per_group": 30, "certainty": False},
    )


def receipts(data):
    """The permits that were open in December 2015, with each report as first filed and the months that it took."""
    rows = pl.read_parquet(data / "receipts" / "population.parquet").filter(pl.col("period") >= "2015-12")
    classes = [5000, 15000, 30000, 60000, 120000, 250000]
    design = {"value": "receipts", "by": "region", "classes": classes, "fraction": 0.15}
    return Population(rows, ["region", "area"], ["region"], design)
