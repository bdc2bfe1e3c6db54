"""The frame's history, reduced to what an estimate needs: sums by cell, and the past of the units that may report."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from stratune.business.history.births import BirthForecast, forecast_births
from stratune.business.history.predictors import UnitHistories
from stratune.business.layout import CellLayout
from stratune.core.arrays import Floats, Ints
from stratune.core.periods import Calendar
from stratune.core.sums import add_up, ratio

YEARS = 3
"""History from longer ago is not used."""
BLOCK = 16_384
"""Units that are worked on together, few enough to stay in the processor's cache."""


class FrameSums(NamedTuple):
    """Sums over some units that have a value at the benchmark. Cells are on the last axis."""

    units: Floats
    size: Floats
    exposure: Floats
    variance: Floats
    """Of the squared spreads."""


class FrameHistory(NamedTuple):
    """One variable of a frame, up to the benchmark."""

    year: int
    """The number of seasons."""
    typical: float
    """The median of the positive values at the benchmark."""
    growth: Floats
    """Last year's growth of each cell and of its group, by season, which of the two, and cell."""
    sums: FrameSums
    predictors: Floats
    """Their sums over the frame, by season, predictor and cell."""
    forecast: BirthForecast | None
    """None where the user gives the births."""
    past: Floats
    """By period and unit of the panel."""
    home: Ints
    """For each unit of the panel, its cell on the frame, or −1 if the frame lacks it."""


def seasons(calendar: Calendar) -> int:
    """The length of the cycle in which history may repeat. Numbered periods are tried as months."""
    return calendar.per_year or 12


def periods_needed(calendar: Calendar) -> int:
    """The shortest history that shows a rate of births. In one month or quarter, most come from a short absence."""
    return 2 if calendar is Calendar.YEAR else 3


def frame_history(
    values: Floats, cell: Ints, place: Ints, layout: CellLayout, calendar: Calendar, *, forecast: bool = True
) -> FrameHistory:
    """From `values` by period and frame unit, the benchmark last. `place` is each panel unit's column there, or −1."""
    year, cells = seasons(calendar), len(layout.domain)
    values = values[-YEARS * year - 1 :]
    active = np.flatnonzero(values[-1] > 0)
    active = active[np.argsort(cell[active], kind="stable")]
    typical = float(np.median(values[-1, active]))

    def blocks() -> Iterator[tuple[UnitHistories, Ints]]:
        for start in range(0, len(active), BLOCK):
            units = active[start : start + BLOCK]
            yield UnitHistories(values.take(units, axis=1), year, typical), cell[units]

    moved, sums = np.zeros((2, year, cells)), np.zeros((len(FrameSums._fields), cells))
    for units, own in blocks():
        moved += by_cell(np.stack([units.capped(units.changes, 2), units.size * units.continuing]), own, cells)
        sums += unit_sums(units, np.ones(len(own)), own, cells)
    wider = [add_up(each, layout.parent)[:, layout.parent] for each in moved]
    growth = np.stack([ratio(moved[0], moved[1], 0.0), ratio(wider[0], wider[1], 0.0)], axis=1)
    predictors = sum(
        np.stack([by_cell(units.predictors(season, growth[season][:, own]), own, cells) for season in range(year)])
        for units, own in blocks()
    )
    return FrameHistory(
        year,
        typical,
        growth,
        FrameSums._make(sums),
        np.asarray(predictors),
        forecast_births(values, cell, layout.domain, year) if forecast else None,
        values.take(place, axis=1) * (place >= 0),
        np.where(place >= 0, cell[place], -1),
    )


def unit_sums(units: UnitHistories, counted: Floats, cell: Ints, cells: int) -> Floats:
    """The rows of `FrameSums`, with each unit counted so many times."""
    rows = np.stack([np.ones(len(cell)), units.latest, units.exposure, units.spread**2])
    return by_cell(rows * counted, cell, cells)


def by_cell(table: Floats, cell: Ints, cells: int) -> Floats:
    """Sum the last axis, on which the units of each cell stand together."""
    starts, sums = np.flatnonzero(np.diff(cell, prepend=-1)), np.zeros((*table.shape[:-1], cells))
    sums[..., cell[starts]] = np.add.reduceat(table, starts, axis=-1)
    return sums
