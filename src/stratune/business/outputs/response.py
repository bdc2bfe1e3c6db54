"""Response rates, and what is usual at each closing.

A period's first *closing* is the run in which it is the latest, its second the run after that, and so on.
"""

import numpy as np
import polars as pl

from stratune.business.layout import SeriesLayout, by_period
from stratune.business.outputs.rows import grids
from stratune.business.panel import BusinessPanel
from stratune.core.arrays import Floats
from stratune.core.sums import ratio

RATES = ("response_rate", "weighted_response_rate", "value_response_rate")
CLOSINGS = 3
"""By the closings after this one, few reports are still to come."""


def response_table(panel: BusinessPanel, variable: str, layout: SeriesLayout, periods: list[str]) -> pl.DataFrame:
    """A unit is in the sample from its first row on, whether that holds a value or not.

    Until its next row, it counts with the cell and weight of its last, and with the last value that it reported.
    """
    units, sums = panel.names.units.height, []
    cell, weight, size = np.full(units, -1), np.zeros(units), np.zeros(units)
    for period in range(len(periods)):
        rows = np.flatnonzero(panel.period == period)
        unit, value = panel.unit[rows], panel.values[variable][rows]
        cell[unit] = panel.cell[rows]
        weight[unit] = np.where(np.isnan(panel.weight[rows]), weight[unit], panel.weight[rows])
        size[unit] = np.where(np.isnan(value), size[unit], value)
        chosen = np.flatnonzero(cell >= 0), unit[~np.isnan(value)], unit[value == 0]
        amounts = np.ones(units), weight, weight * size
        sums.append([[np.bincount(cell[who], each[who], layout.cells.height) for each in amounts] for who in chosen])
    sampled, reporting, zero = layout.with_totals(np.moveaxis(np.array(sums, dtype=np.float64), 0, 2))
    counts = {"sampled_units": sampled[0], "reporting_units": reporting[0], "zero_units": zero[0]}
    rates = dict(zip(RATES, ratio(reporting, sampled, np.nan), strict=True))
    return by_period(layout.labels, periods, {name: count.astype(np.int64) for name, count in counts.items()} | rates)


def closings_table(
    again: Floats, cells: pl.DataFrame, periods: list[str], earlier: pl.DataFrame | None
) -> pl.DataFrame:
    """The record of how much of each cell had `reported_again` at the first closings, with this run's added."""
    recent = slice(max(1, len(periods) - CLOSINGS), None)
    closing = np.broadcast_to(np.arange(len(periods), 0, -1)[:, None], again.shape)
    table = by_period(cells, periods[recent], {"closing": closing[recent], "reported_again": again[recent]})
    both = pl.concat([table] if earlier is None else [earlier, table]).drop_nulls("reported_again")
    return both.unique([*cells.columns, "period", "closing"], keep="last", maintain_order=True)


def usual_response(again: Floats, cells: pl.DataFrame, periods: list[str], earlier: pl.DataFrame | None) -> Floats:
    """A cell's median at the same closing of earlier periods or, with no such record, the period's median cell."""
    typical = pl.DataFrame(again.T).fill_nan(None).median().fill_null(1.0).to_numpy().T
    usual = np.repeat(typical, again.shape[1], axis=1)
    for closing, period in enumerate(periods[:0:-1][:CLOSINGS], start=1):
        if earlier is not None:
            record = earlier.filter(pl.col("period") != period, closing=closing)
            medians = record.group_by(cells.columns).agg(pl.col("reported_again").median(), period=pl.lit(period))
            own = grids(medians, ["reported_again"], cells, [period])[0, 0]
            usual[-closing] = np.where(np.isnan(own), usual[-closing], own)
    return np.where(usual > 0, usual, -np.inf)
