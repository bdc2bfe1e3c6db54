"""Reading and checking a sample and its census."""

from collections.abc import Mapping
from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from stratune.business.inputs.census import CellValues, read_amounts, read_cell_values, refuse_repeats
from stratune.business.layout import OUR_COLUMNS, cell_names
from stratune.business.panel import BusinessPanel, PanelNames
from stratune.business.settings import SurveySettings
from stratune.business.variables import Variables
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode, look_up, output_names
from stratune.core.periods import Calendar
from stratune.io import Source, Table, parse_period, read_panel

ROUNDING = 1e-3
"""A sum may miss its parts by this share or, among whole numbers, by half a unit for each term."""


def shared_periods(panel: BusinessPanel, census: CellValues) -> list[int]:
    """The periods that both files hold."""
    ours, theirs = np.unique(panel.period[~np.isnan(panel.value)]), np.unique(census.period)
    if not (shared := np.intersect1d(ours, theirs).tolist()):
        spans = [panel.names.calendar.span(periods[0], periods[-1]) for periods in (ours, theirs)]
        raise InputError(
            f"The sample ({spans[0]}) and the census ({spans[1]}) have no period in common. "
            "Both must hold the benchmark period."
        )
    return list(shared)


def benchmark_period(typed: str | None, shared: list[int], calendar: Calendar) -> int:
    """The benchmark period that the user named, or else the first that both files hold."""
    period = shared[0] if typed is None else parse_period(typed, calendar, "--benchmark-period")
    if period not in shared:
        raise InputError(
            f"--benchmark-period {typed} must be in both the sample and the census. "
            f"Both hold {listing(map(calendar.label, shared), most=13)}."
        )
    return period


def read_tables(settings: SurveySettings) -> dict[str, Table]:
    """The sample and any census, long whichever way they are laid out."""
    value = settings.variables.estimated
    sample = read_panel(settings.sample, "sample", settings, period=settings.period, value=value)
    sample = replace(sample, block=replace(sample.block, frame=sample.frame.clone()))  # ours, to drop columns from
    if settings.census is None:
        return {"sample": sample}
    return {"sample": sample, "census": read_companion(settings.census, "census", sample, settings)}


def read_companion(source: Source, role: str, sample: Table, settings: SurveySettings) -> Table:
    """A table by cell and period, whose numbers are written as the sample's are unless it shows otherwise."""
    value = settings.variables.estimated
    return read_panel(source, role, settings, period=settings.period, value=value, companion=sample)


def read_sample(sample: Table, settings: SurveySettings) -> tuple[BusinessPanel, list[str]]:
    """The panel, and any warnings. An empty value counts as not reported."""
    calendar, period = sample.periods(settings.period)
    period, variables = _narrow(period), settings.variables
    values = _amounts(sample, variables, needed=[name for name in variables.estimated if name not in variables.sums])
    if empty := [name for name, column in values.items() if np.isnan(column).all()]:
        raise InputError(f"{sample.name} has no values in {listing(empty)}.")
    reported = any_reported(values)
    weight = sample.numbers(settings.weight, allow_missing=True)
    sample.refuse(reported & np.isnan(weight), settings.weight, "is empty", "Every report needs its design weight.")
    cure = "A design weight is 1 over the probability of selection."
    sample.refuse(reported & (weight < 1), settings.weight, "is below 1", cure)
    warnings = [
        f"{sample.name}: {name} is not {' + '.join(variables.sums[name])} in {rows.sum():,} of its rows "
        f"({listing(np.asarray(sample.block.rows)[rows])}). They count as reported, and the estimates still add up."
        for name, rows in _unequal_sums(values, variables).items()
        if rows.any()
    ]

    labels = [settings.id, *settings.cells, *settings.fit_by, *settings.stratum, *filter(None, [settings.cluster])]
    sample.keep_only([settings.period, *labels], [*filter(sample.has, variables.estimated)])  # most of a run's memory

    def codes(*columns: str, rows: Ints | slice) -> tuple[Ints, pl.DataFrame]:
        named = {ours: sample.codes(name) for name, ours in output_names(columns, OUR_COLUMNS).items()}
        numbers, labels = encode(pl.DataFrame(named))
        return _narrow(numbers)[rows], labels

    unit, units = codes(settings.id, rows=slice(None))
    rows = _narrow(np.lexsort((period, unit)))
    refuse_repeats(sample, rows, unit, period, settings.id, "Keep one report for each unit and period.")
    unit, period, weight = unit[rows], period[rows], weight[rows]
    values = {name: column[rows] for name, column in values.items()}
    cell, cells = codes(*settings.cells, rows=rows)
    group, groups = codes(*settings.fit_by, rows=rows) if settings.fit_by else (np.zeros_like(unit), pl.DataFrame())
    stratum = codes(*settings.stratum, rows=rows)[0] if settings.stratum else None
    cluster = codes(settings.cluster, rows=rows)[0] if settings.cluster else None
    names = PanelNames(calendar, 0, units, cells, groups)
    return BusinessPanel(unit, period, cell, group, weight, values, stratum, cluster, names=names), warnings


def _narrow(codes: Ints) -> Ints:
    """The codes in 32 bits, if that leaves room for the products that index tables."""
    return cast("Ints", codes.astype(np.int32)) if np.abs(codes).max() < 2**26 else codes


def any_reported(values: Mapping[str, Floats]) -> Bools:
    """The rows that hold at least one of the variables."""
    return np.asarray(np.any([~np.isnan(column) for column in values.values()], axis=0))


def read_census(census: Table, panel: BusinessPanel, sample: str, settings: SurveySettings) -> dict[str, CellValues]:
    """The true levels of each variable that the census has. It must have the first."""
    cells = panel.names.cells
    truth = {
        name: read_by_cell(census, values, panel, sample, settings)
        for name, values in census_amounts(census, settings.variables).items()
    }
    counted = next(iter(truth.values())).cells.unique(maintain_order=True)
    if (look_up(cells, counted) < 0).all():
        raise InputError(
            f"No cell of {sample} is in {census.name}. The sample has {cell_names(cells)}; "
            f"the census has {cell_names(counted)}."
        )
    return truth


def read_by_cell(
    table: Table, values: Floats, panel: BusinessPanel, sample: str, settings: SurveySettings
) -> CellValues:
    """Values of a table by cell and period, with its codes spelt as the sample's are."""
    names = panel.names
    return read_cell_values(
        table,
        values,
        known=names.cells,
        source=sample,
        cells=settings.cells,
        period=settings.period,
        calendar=names.calendar,
    )


def census_amounts(census: Table, variables: Variables) -> dict[str, Floats]:
    """The columns of a census that hold any value. Its sums must hold, and rounding is then taken out of them."""
    first = variables.estimated[0]
    has_parts = all(map(census.has, variables.leaves(first)))
    values = _amounts(census, variables, needed=[] if has_parts else [first])
    for name, rows in _unequal_sums(values, variables).items():
        column = next(filter(census.has, (name, *variables.leaves(name))))
        problem = f"does not fit {name} = {' + '.join(variables.sums[name])}"
        census.refuse(rows, column, problem, "Mend the census, or leave that out of --sums.")
    added = variables.added_up(values)
    return {name: column for name, column in added.items() if name == first or not np.isnan(column).all()}


def _amounts(table: Table, variables: Variables, needed: list[str]) -> dict[str, Floats]:
    absent = np.full(table.frame.height, np.nan)
    read = {name: read_amounts(table, name) for name in variables.estimated if name in needed or table.has(name)}
    return variables.completed({name: read.get(name, absent) for name in variables.estimated})


def _unequal_sums(values: Mapping[str, Floats], variables: Variables) -> dict[str, Bools]:
    unequal = {}
    for name, parts in variables.sums.items():
        terms = np.array([values[term] for term in (name, *parts)])
        whole = not (terms % 1 > 0).any()
        unequal[name] = np.abs(terms[0] - terms[1:].sum(axis=0)) > np.maximum(
            ROUNDING * terms[0], whole * len(terms) / 2
        )
    return unequal
