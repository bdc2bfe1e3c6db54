"""What one run leaves for the next, and reading it back."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from stratune.business.layout import SeriesLayout, by_period
from stratune.business.outputs.rows import by_variable, cells_and_totals, grids, of_variable
from stratune.business.panel import BusinessPanel
from stratune.business.series import Replication, SeriesLevels
from stratune.business.variables import Variables
from stratune.core.arrays import Floats
from stratune.core.labels import beside, encode, look_up
from stratune.core.periods import Calendar

Tables = Mapping[str, pl.DataFrame]
FIGURES = ("level", "change")


class Saved(NamedTuple):
    """An earlier result."""

    tables: Tables
    summary: Mapping[str, Any]

    @property
    def layout(self) -> SeriesLayout:
        """Its cells and totals."""
        cells = encode(self.tables["estimates"].select(self.summary["cell_columns"]))[1]
        return SeriesLayout(cells, self.summary["total_columns"])

    def series(self, layout: SeriesLayout, replicates: int | None = None) -> SeriesLevels:
        """Its levels as published, for these cells. Replicates that are asked for but were not kept hold NaN."""
        summary, variables = self.summary, Variables.of(self.summary)
        kept = self.tables.get("replicate_deviations", pl.DataFrame())
        count = sum(name.startswith("replicate_") for name in kept.columns[len(layout.cells.columns) :])
        columns = _replicate_columns(count if replicates is None else replicates)
        stacks = {}
        for name in variables.estimated:
            own = of_variable(self.tables["estimates"], name)
            full = grids(own, ["level"], layout.cells, summary["periods"])
            deviations = grids(of_variable(kept, name) if count else own, columns, layout.cells, summary["periods"])
            stacks[name] = np.concatenate([full, full + deviations])
        replication = Replication(**summary["replication"]) if count else None
        return SeriesLevels(layout, variables, Calendar(summary["calendar"]), summary["origin"], stacks, replication)


def _replicate_columns(count: int) -> list[str]:
    return [f"replicate_{number + 1}" for number in range(count)]


def deviations_table(series: SeriesLevels) -> pl.DataFrame:
    """Each replicate's level less the full sample's, from which later runs get the errors of these periods."""
    tables = {
        name: by_period(
            series.layout.cells,
            series.periods,
            dict(zip(_replicate_columns(len(stack) - 1), stack[1:] - stack[0], strict=True)),
        )
        for name, stack in series.stacks.items()
    }
    return by_variable(tables, series.variables)


def with_history(series: SeriesLevels, previous: Saved) -> SeriesLevels:
    """The series, preceded by the previous result's periods before its benchmark."""
    past = previous.series(series.layout, len(next(iter(series.stacks.values()))) - 1)
    before = slice(series.origin - past.origin)
    stacks = {
        name: np.concatenate([past.stacks[name][:, before], stack], axis=1) for name, stack in series.stacks.items()
    }
    return replace(series, origin=past.origin, stacks=stacks)


def published_figures(tables: Tables, variable: str, labels: pl.DataFrame, periods: list[str]) -> Floats:
    """The levels and the changes of cells and totals, each by period and series."""
    return grids(of_variable(cells_and_totals(tables), variable), FIGURES, labels, periods)


def reports_table(panel: BusinessPanel, variables: Variables, periods: list[str]) -> pl.DataFrame:
    """A row for each unit of the sample, with its latest weight and its reports, to tell later what is new."""
    units, tables = panel.names.units, {}
    for name, values in panel.values.items():
        weight, reports = np.full(units.height, np.nan), {}
        for period, label in enumerate(periods):
            rows = np.flatnonzero((panel.period == period) & ~np.isnan(panel.weight))
            reports[label] = np.full(units.height, np.nan)
            weight[panel.unit[rows]], reports[label][panel.unit[rows]] = panel.weight[rows], values[rows]
        tables[name] = beside(units, {"design_weight": weight, **reports}).drop_nulls("design_weight")
    return by_variable(tables, variables)


def is_new_sample(panel: BusinessPanel, reports: pl.DataFrame, periods: list[str]) -> bool:
    """Whether a unit that had reported since the benchmark has left the sample, or has another weight."""
    then = reports.filter(pl.any_horizontal(pl.col(period).is_not_null() for period in periods if period in reports))
    unit = look_up(then[:, :1], panel.names.units)
    weight = np.full(panel.names.units.height + 1, np.nan)
    weight[unit] = then["design_weight"]
    kept = np.bincount(panel.unit, np.isclose(panel.weight, weight[panel.unit]), len(weight)) > 0
    return not kept[unit].all()


def as_known_then(
    panel: BusinessPanel, reports: pl.DataFrame, periods: list[str], *, new_sample: bool
) -> BusinessPanel:
    """The panel with an earlier run's reports in its periods. The units that a new sample brings keep their own."""
    values, held = {}, [period for period in periods if period in reports]
    for name, now in panel.values.items():
        own = of_variable(reports, name)
        row = look_up(panel.names.units, own[:, :1])[panel.unit]
        then = np.vstack([own.select(held).to_numpy(), np.full(len(held), np.nan)])
        changed = (panel.period < len(held)) & ((row >= 0) | (not new_sample)) & ~np.isnan(panel.weight)
        values[name] = np.where(changed, then[row, np.minimum(panel.period, len(held) - 1)], now)
    return replace(panel, values=values)
