"""Response rates, and what is usual at each closing.

A period's first *closing* is the run in which it is the latest, its second the run after that, and so on.
"""

import numpy as np
import polars as pl

from stratune.business.layout import SeriesLayout, by_period
from stratune.business.outputs.rows import grids
from stratune.business.panel import BusinessPanel
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import ratio

CLOSINGS = 3
"""By the closings after this one, few reports are still to come."""


def response_table(panel: BusinessPanel, variable: str, layout: SeriesLayout, periods: list[str]) -> pl.DataFrame:
    """A unit is in the sample from its first row on, whether that holds a value or not.

    Until its next row, it counts with the cell and weight of its last, and with the last value that it reported.
    """
    values, shape = panel.values[variable], (len(periods), layout.cells.height)
    answered, slot = ~np.isnan(values), panel.period * shape[1] + panel.cell
    weight = panel.weight
    if np.isnan(weight).any():
        known = ~np.isnan(weight)
        usual = ratio(np.bincount(panel.unit, np.nan_to_num(weight)), np.bincount(panel.unit, known), 0.0)
        weight = np.where(known, weight, usual[panel.unit])

    def summed(slots: Ints, amounts: Floats | Bools | None) -> Floats:
        return np.bincount(slots, amounts, (shape[0] + 1) * shape[1]).astype(np.float64).reshape(-1, shape[1])[:-1]

    def silent(rows: Bools, amounts: Floats) -> Floats:
        """The amounts of the chosen rows, in each period between them and the unit's next."""
        period = panel.period[rows]
        until = np.where(np.diff(panel.unit[rows], append=-1) == 0, np.roll(period, -1), shape[0])
        gaps = np.flatnonzero(until > period + 1)
        start, amount = slot[rows][gaps], amounts[rows][gaps]
        steps = summed(start + shape[1], amount) - summed(start + (until - period)[gaps] * shape[1], amount)
        return np.asarray(np.maximum(steps.cumsum(axis=0), 0))

    def rate(amounts: Floats, expected: Bools) -> tuple[Floats, Floats]:
        due = summed(slot, np.where(expected, amounts, 0.0)) + silent(expected, amounts)
        return layout.with_totals(summed(slot, np.where(answered, amounts, 0.0))), layout.with_totals(due)

    every_row = np.ones(len(slot), dtype=bool)
    reporting, sampled = rate(np.ones(len(slot)), every_row)
    columns = {
        "sampled_units": sampled.astype(np.int64),
        "reporting_units": reporting.astype(np.int64),
        "zero_units": layout.with_totals(summed(slot, values == 0)).astype(np.int64),
        "response_rate": ratio(reporting, sampled, np.nan),
        "weighted_response_rate": ratio(*rate(weight, every_row), np.nan),
        "value_response_rate": ratio(*rate(weight * values, answered), np.nan),
    }
    return by_period(layout.labels, periods, columns)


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
