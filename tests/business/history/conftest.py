import numpy as np
import polars as pl
import pytest

import stratune
from stratune.core.periods import Calendar

CELLS = 6


class Population:
    """Two regions of three areas, with sales by unit and period. Each unit has its own season, which repeats."""

    def __init__(self, seed, per_cell=150, past=13, ahead=7, swing=0.1, turnover=0.0, calendar=Calendar.MONTH):
        self.rng = rng = np.random.default_rng(seed)
        self.calendar, self.benchmark, count, periods = calendar, past - 1, CELLS * per_cell, past + ahead
        year = calendar.per_year or 12
        self.area, self.size_class = np.arange(count) % CELLS, rng.choice(4, count, p=[0.5, 0.3, 0.15, 0.05])
        sizes = np.array([2e4, 5e4, 1e5, 3e5])[self.size_class] * rng.uniform(0.7, 1.3, count)
        seasons = swing * rng.normal(size=(count, year))[:, np.arange(periods) % year]
        steps = rng.normal(0, 0.01, periods) + 0.015 * rng.standard_t(5, (count, periods))
        self.true = np.round(sizes[:, None] * np.exp(steps.cumsum(axis=1) + seasons))
        if turnover:
            event, when = rng.random(count) / (turnover * periods), rng.integers(1, periods, (count, 1))
            self.true[(event < 1)[:, None] & (np.arange(periods) < when)] = 0
            self.true[((event > 1) & (event < 1.5))[:, None] & (np.arange(periods) >= when)] = 0
        self.weight = np.array([8.0, 4.0, 2.0, 1.0])[self.size_class]
        self.sampled = (rng.random(count) < 1 / self.weight) & (self.true[:, self.benchmark] > 0)

    def label(self, column):
        """The benchmark is the last period of 2015."""
        return self.calendar.label((2016 * (self.calendar.per_year or 0) or 100) - 1 + column - self.benchmark)

    def long(self, values, area=None):
        unit, column = np.nonzero(~np.isnan(values))
        areas = self.area[unit] if area is None else area[unit, column]
        periods = pl.Series([self.label(each) for each in range(values.shape[1])]).gather(column)
        columns = {"unit": unit, "region": areas // 3, "area": areas, "period": periods, "sales": values[unit, column]}
        return pl.DataFrame(columns | {"weight": self.weight[unit]})

    @property
    def frame(self):
        return self.long(self.true).drop("weight")

    @property
    def reports(self):
        """A copy of the true values, with NaN for the units and periods that the survey does not cover."""
        return np.where(self.sampled[:, None] & (np.arange(self.true.shape[1]) >= self.benchmark), self.true, np.nan)

    @property
    def truth(self):
        return np.stack([np.bincount(self.area, column) for column in self.true.T[self.benchmark :]])

    def run(self, reports=None, area=None, **options):
        roles = {"id": "unit", "value": "sales", "cells": "region,area", "fit_by": "region", "jobs": 1}
        given = roles | {"frame": self.frame, "benchmark_period": self.label(self.benchmark)} | options
        return stratune.estimate(self.long(self.reports if reports is None else reports, area), **given)

    def levels(self, reports=None, **options):
        return self.grid(self.run(reports, **options))

    def change_error(self, **options):
        return np.abs(np.diff(self.levels(**options) - self.truth, axis=0)).mean()

    @staticmethod
    def grid(result, column="level"):
        return result.estimates[column].to_numpy().reshape(CELLS, -1).T


@pytest.fixture(scope="session")
def population():
    return Population
