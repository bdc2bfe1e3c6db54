"""Reading all the files of one run of `estimate`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import polars as pl

from stratune.business.estimators.protocol import Estimator
from stratune.business.inputs.benchmark import survey_from
from stratune.business.inputs.census import CellValues
from stratune.business.inputs.frame import read_truth
from stratune.business.inputs.history import with_frame, with_revisions
from stratune.business.inputs.overrides import read_overrides
from stratune.business.inputs.survey import (
    any_reported,
    benchmark_period,
    read_by_cell,
    read_companion,
    read_sample,
    read_tables,
    shared_periods,
)
from stratune.business.panel import BusinessPanel
from stratune.business.releases.saved import Saved
from stratune.business.settings import EstimateSettings
from stratune.business.survey import Survey
from stratune.commands.command import Provenance
from stratune.core.arrays import Floats
from stratune.core.errors import InputError, listing
from stratune.core.labels import look_up
from stratune.io import Table, read_table


def read_run(
    settings: EstimateSettings, estimator: Estimator, previous: Saved | None
) -> tuple[Survey, list[str], dict[str, Provenance]]:
    """The survey, any warnings, and what the result records of each input."""
    tables = read_tables(settings)
    name = tables["sample"].name
    panel, warnings = read_sample(tables["sample"], settings)
    benchmark = settings.benchmark_period or (previous.summary["benchmark_period"] if previous else None)
    census, frame = read_truth(tables, panel, settings, benchmark)
    births = {}
    if settings.births is not None:
        tables["births"] = read_companion(settings.births, "births", tables["sample"], settings)
        births = _read_births(tables["births"], panel, name, census, settings)
    inputs = {role: _provenance(table) for role, table in tables.items()}
    tables.clear()  # the text of a large sample is most of a run's memory

    first = _first_period(panel, next(iter(census.values())), settings, previous)
    last = int(panel.period[any_reported(panel.values)].max())
    earlier = _cells_with_levels(previous) if previous else None
    survey, notes = survey_from(panel, census, first, last, settings, settings.crossings, earlier)
    if births and not any(((given.period > first) & (given.period <= last)).any() for given in births.values()):
        notes.append(
            f"No row of --births falls in the estimated periods, {panel.names.calendar.span(first + 1, last)}."
        )
    survey = replace(survey, births=_birth_grids(births, survey), paired=not estimator.pairs_itself)
    if frame:
        survey, of_frame = with_frame(survey, frame, model="frame" in estimator.uses, births=settings.forecast_births)
        inputs["frame"], notes = frame.source, notes + of_frame
    if previous and settings.forecast_births and "benchmark_revisions" in previous.tables:
        survey = with_revisions(survey, previous.tables["benchmark_revisions"])
    if settings.overrides is not None:
        table = read_table(settings.overrides, "overrides", settings)
        survey = replace(survey, overrides=read_overrides(table, name, survey, estimator, settings))
        inputs["overrides"] = _provenance(table)
    return survey, warnings + notes, inputs


def _provenance(table: Table) -> Provenance:
    return Provenance(table.name, table.path, table.checksum, table.notes)


def _first_period(panel: BusinessPanel, census: CellValues, settings: EstimateSettings, previous: Saved | None) -> int:
    shared, calendar = shared_periods(panel, census), panel.names.calendar
    if settings.benchmark_period is None and previous:
        benchmark = previous.summary["benchmark_period"]
        if held := [period for period in shared if calendar.label(period) == benchmark]:
            return held[0]
        raise InputError(
            f"The previous run has its benchmark in {benchmark}, so both the sample and the census "
            f"must reach back to it. Both hold {listing(map(calendar.label, shared), most=13)}."
        )
    if settings.benchmark_period is None and len(shared) > 1:
        raise InputError(
            f"The {'frame' if settings.census is None else 'census'} covers several of the sample's periods "
            f"({listing(map(calendar.label, shared))}). Say which one starts the chain with --benchmark-period."
        )
    return benchmark_period(settings.benchmark_period, shared, calendar)


def _cells_with_levels(previous: Saved) -> pl.DataFrame:
    return previous.tables["estimates"].drop_nulls("level").select(previous.summary["cell_columns"]).unique()


def _read_births(
    table: Table, panel: BusinessPanel, sample: str, census: Mapping[str, CellValues], settings: EstimateSettings
) -> dict[str, CellValues]:
    variables = settings.variables
    given = [name for name in variables.estimated if table.has(name)] or [variables.estimated[0]]
    if unfounded := [name for name in given if name not in census]:
        raise InputError(
            f"{table.name} has births of {listing(unfounded)}, which the census lacks. Such a variable follows "
            f"{variables.estimated[0]}, births included, so leave the column out."
        )
    absent = np.full(table.frame.height, np.nan)
    amounts = {name: table.numbers(name) if name in given else absent for name in variables.estimated}
    for name, parts in variables.sums.items():
        if name not in given and any(leaf in given for leaf in variables.leaves(name)):
            amounts[name] = np.nansum([amounts[leaf] for leaf in variables.leaves(name)], axis=0)
        elif name in given and not all(part in given for part in parts if part in census):
            raise InputError(
                f"{table.name} has births of {name}, so it needs those of its parts, {listing(parts)}, too."
            )
    births = {
        name: read_by_cell(table, values, panel, sample, settings)
        for name, values in amounts.items()
        if name in census and values is not absent
    }
    for name, found in births.items():
        unknown = look_up(found.cells, census[name].cells.unique()) < 0
        table.refuse(unknown, settings.cells[-1], "belongs to a cell that is not in the census")
    return births


def _birth_grids(births: Mapping[str, CellValues], survey: Survey) -> dict[str, Floats]:
    names = survey.panel.names
    last = names.origin + survey.period_count - 1
    return {name: np.nan_to_num(given.grid(names.cells, names.origin, last)) for name, given in births.items()}
