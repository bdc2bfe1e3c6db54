"""The `rebenchmark` command."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from stratune.business.disclosure.withholding import shown_so_far
from stratune.business.inputs.census import CellValues, read_cell_values
from stratune.business.inputs.scale import refuse_other_units
from stratune.business.inputs.survey import census_amounts
from stratune.business.layout import about_cells, cell_names
from stratune.business.outputs.rows import grids, of_variable
from stratune.business.releases.benchmarking import aligned
from stratune.business.releases.realigned import realigned_tables
from stratune.business.releases.saved import Saved
from stratune.business.result import EstimateResult, RebenchmarkResult
from stratune.business.series import SeriesLevels
from stratune.business.settings import RebenchmarkSettings
from stratune.commands.command import build_result, command
from stratune.core.arrays import Bools, Floats
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode, look_up
from stratune.io import Table, parse_period, read_panel

KEPT = (
    *("method", "calendar", "origin", "periods", "revise", "variables", "sums", "ratios", "through_ratio", "columns"),
    *(
        "id_column",
        "cell_columns",
        "group_columns",
        "total_columns",
        "survey",
        "replication",
        "births_source",
        "cell_count",
    ),
)


@command(RebenchmarkSettings)
def rebenchmark(settings: RebenchmarkSettings) -> RebenchmarkResult:
    """Move saved estimates onto a later census level, and chain the periods after it from there.

    Returns:
        The new `estimates`, `totals`, `changes` and `averages`, and in `revisions` each figure that moved.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "cells": ["state", "industry", "area"]}
        >>> columns["census"] = "demo/census.csv"
        >>> result = stratune.estimate("demo/sample.csv", benchmark_period="2015-12", fit_by="industry", **columns)
        >>> stratune.rebenchmark(result, census="demo/census.csv", method="wedge").benchmark_period
        '2016-12'
    """
    loaded = EstimateResult.load(settings.result)
    old, summary = Saved(loaded.tables, loaded.summary), loaded.summary
    series = old.series(old.layout)
    cells, periods, first = series.layout.cells, series.periods, series.variables.estimated[0]
    table, given = _read_census(settings, old, series)
    census = {name: each.grid(cells, series.origin, series.origin + len(periods) - 1) for name, each in given.items()}
    start = periods.index(summary["benchmark_period"])
    end = _new_benchmark(settings, census[first], series, start)
    census = {
        name: truth
        for name, truth in census.items()
        if name not in summary["through_ratio"] or np.isfinite(truth[end]).any()
    }

    moved = slice(start + 1, end + 1)
    needed = slice(end, end + 1) if settings.method == "wedge" else moved
    for name, truth in census.items():
        levels, subject = series.stacks[name][0], table.name + f" ({name})" * (len(series.stacks) > 1)
        _refuse_gaps(np.isnan(truth[needed]) & np.isfinite(levels[needed]), cells, periods[needed], subject, settings)
        for period in range(len(periods))[needed]:
            refuse_other_units(levels[period], truth[period], f"In {periods[period]}, the total of {subject}")
    links = {
        name: grids(of_variable(old.tables["estimates"], name), ["link"], cells, periods)[0] for name in series.stacks
    }
    new = aligned(series, census, links, moved, wedged=settings.method == "wedge")

    tables = realigned_tables(old, series, new, links, moved, list(census))
    tables["shown_before"] = shown_so_far(old.tables, summary)
    headline = {name: summary[name] for name in KEPT} | {
        "benchmark_period": periods[end],
        "benchmarks": [*summary["benchmarks"], periods[end]],
        "open_periods": periods[start + 1 :],
        "total_revision": np.nansum(new.stacks[first][0, end] - series.stacks[first][0, end]),
    }
    counted = encode(
        given[first].cells.filter((given[first].period == series.origin + end) & (given[first].value > 0))
    )[1]
    warnings = _warnings(tables, old, counted, cells.filter(np.isfinite(new.stacks[first][0, end])), periods[end])
    return build_result(
        RebenchmarkResult, settings, tables=tables, headline=headline, inputs={"census": table}, warnings=warnings
    )


def _read_census(
    settings: RebenchmarkSettings, old: Saved, series: SeriesLevels
) -> tuple[Table, dict[str, CellValues]]:
    names, variables = old.summary["columns"], series.variables
    table = read_panel(settings.census, "census", settings, period=names["period"], value=variables.estimated)
    amounts = census_amounts(table, variables)
    if lacking := [name for name in variables.estimated if name not in (*amounts, *old.summary["through_ratio"])]:
        raise InputError(f"{table.name} has no {listing(lacking)}, which the estimates took from their last census.")
    return table, {
        name: read_cell_values(
            table,
            values,
            known=series.layout.cells,
            source="the estimates",
            cells=names["cells"],
            period=names["period"],
            calendar=series.calendar,
        )
        for name, values in amounts.items()
    }


def _new_benchmark(settings: RebenchmarkSettings, census: Floats, series: SeriesLevels, start: int) -> int:
    periods, calendar = series.periods, series.calendar
    held = [period for period in periods[start + 1 :] if np.isfinite(census[periods.index(period)]).any()]
    if not held:
        raise InputError(
            f"The census has no level for these cells after their benchmark, {periods[start]}, and up to {periods[-1]}."
        )
    typed = settings.benchmark_period
    chosen = held[-1] if typed is None else calendar.label(parse_period(typed, calendar, "--benchmark-period"))
    if chosen not in held:
        raise InputError(f"--benchmark-period {typed} must be one of {listing(held, most=12)}.")
    return periods.index(chosen)


def _refuse_gaps(
    lacking: Bools, cells: pl.DataFrame, periods: list[str], name: str, settings: RebenchmarkSettings
) -> None:
    if lacking.any():
        other_cure = "use --method wedge" if settings.method == "replace" else "name an earlier --benchmark-period"
        raise InputError(
            f"{name} lacks {cell_names(cells, lacking.sum(axis=0) > 0)} in "
            f"{listing(np.array(periods)[lacking.any(axis=1)])}. "
            f"Give every estimated cell a level there, or {other_cure}."
        )


def _warnings(
    tables: Mapping[str, pl.DataFrame], old: Saved, counted: pl.DataFrame, estimated: pl.DataFrame, benchmark: str
) -> list[str]:
    """What only a new run of `estimate` can give. `counted` holds the cells of the census at the new benchmark."""
    cure = f"run estimate from {benchmark}, with this result as --previous"
    left_out = look_up(counted, estimated) < 0
    warnings = about_cells(counted, left_out, f"in the census that stay out of the totals until you {cure}")
    if "level_se" in old.tables["estimates"] and "level_se" not in tables["estimates"]:
        warnings.append(
            f"The estimates were saved without replicates, so there are no standard errors until you {cure}."
        )
    return warnings
