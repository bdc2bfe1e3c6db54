"""The `rebenchmark` command."""

import numpy as np
import polars as pl

from stratune.business.inputs.census import read_amounts, read_cell_values
from stratune.business.layout import about_cells, cell_layout, cell_names, total_labels
from stratune.business.outputs.series import Columns, figures, total_levels
from stratune.business.releases.benchmarking import carry_forward, wedge
from stratune.business.releases.saved import places, revisions, saved_grid
from stratune.business.result import EstimateResult, RebenchmarkResult
from stratune.business.settings import RebenchmarkSettings
from stratune.commands.command import build_result, command
from stratune.core.arrays import Bools, Floats
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode, look_up
from stratune.core.periods import Calendar
from stratune.io import parse_period, read_panel


@command(RebenchmarkSettings)
def rebenchmark(settings: RebenchmarkSettings) -> RebenchmarkResult:
    """Move saved estimates onto a later census level, and chain the periods after it from there.

    Returns:
        The new `estimates` and `totals`, and in `revisions` each level that moved.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "cells": ["state", "industry", "area"]}
        >>> columns["census"] = "demo/census.csv"
        >>> result = stratune.estimate("demo/sample.csv", benchmark_period="2015-12", fit_by="industry", **columns)
        >>> stratune.rebenchmark(result, census="demo/census.csv", method="wedge").benchmark_period
        '2016-12'
    """
    old = EstimateResult.load(settings.result)
    summary = old.summary
    names, periods, calendar = summary["columns"], summary["periods"], Calendar(summary["calendar"])
    cells = encode(old.tables["estimates"].select(summary["cell_columns"]))[1]
    table = read_panel(settings.census, "census", settings, period=names["period"], value=names["value"])
    given = read_cell_values(
        table,
        read_amounts(table, names["value"]),
        known=cells,
        source="the estimates",
        cells=names["cells"],
        period=names["period"],
        calendar=calendar,
    )
    first = parse_period(periods[0], calendar)
    census = given.grid(cells, first, first + len(periods) - 1)
    levels = saved_grid(old, "level", cells, periods)
    start = periods.index(summary["benchmark_period"])
    end = _new_benchmark(settings, census, periods, start, calendar)

    moved = slice(start + 1, end + 1)
    needed = slice(end, end + 1) if settings.method == "wedge" else moved
    _refuse_gaps(np.isnan(census[needed]) & np.isfinite(levels[needed]), cells, periods[needed], table.name, settings)
    revised = levels[: end + 1].copy()
    if settings.method == "wedge":
        revised[start:] = wedge(revised[start:], census[end])
    else:
        revised[moved] = np.where(np.isnan(levels[moved]), np.nan, census[moved])
    new = carry_forward(levels, saved_grid(old, "link", cells, periods), revised)

    kept = ("method", "calendar", "periods", "columns", "cell_columns", "group_columns", "cell_count")
    headline = {name: summary[name] for name in kept}
    headline |= {"benchmark_period": periods[end], "total_revision": np.nansum(new[end] - levels[end])}
    counted = encode(given.cells.filter((given.period == first + end) & (given.value > 0)))[1]
    return build_result(
        RebenchmarkResult,
        settings,
        tables=_tables(old, cells, new, periods[moved]),
        headline=headline,
        inputs={"census": table},
        warnings=_warnings(old, counted, cells.filter(np.isfinite(levels[end])), periods[end]),
    )


def _new_benchmark(
    settings: RebenchmarkSettings, census: Floats, periods: list[str], start: int, calendar: Calendar
) -> int:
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


def _warnings(old: EstimateResult, counted: pl.DataFrame, estimated: pl.DataFrame, benchmark: str) -> list[str]:
    """What only a new run of `estimate` can give. `counted` holds the cells of the census at the new benchmark."""
    cure = f"run estimate with --benchmark-period {benchmark}"
    left_out = look_up(counted, estimated) < 0
    warnings = about_cells(counted, left_out, f"in the census that stay out of the totals until you {cure}")
    if "level_se" in old.tables["estimates"]:
        warnings.append(f"Standard errors are not carried over: {cure}.")
    return warnings


def _tables(old: EstimateResult, cells: pl.DataFrame, levels: Floats, moved: list[str]) -> dict[str, pl.DataFrame]:
    """A cell keeps its link, except in the `moved` periods, where it becomes the ratio of the new levels."""
    periods, fit_by = old.summary["periods"], old.summary["group_columns"]
    of_cells = figures(levels)
    implied = np.isin(periods, moved)[:, None] & np.isfinite(levels)
    of_cells["link"] = np.where(implied, of_cells["link"], saved_grid(old, "link", cells, periods))
    of_totals = figures(total_levels(levels, cell_layout(cells, fit_by)))
    return {
        "estimates": _with_figures(old.tables["estimates"], cells, periods, of_cells),
        "totals": _with_figures(old.tables["totals"], total_labels(cells, fit_by), periods, of_totals),
        "revisions": revisions(old, cells, periods, levels),
    }


def _with_figures(table: pl.DataFrame, labels: pl.DataFrame, periods: list[str], columns: Columns) -> pl.DataFrame:
    """The table with new figures, and without the columns after `flags`, which they outdate."""
    place = places(table, labels, periods)
    kept = table[:, : table.get_column_index("flags") + 1]
    return kept.with_columns(pl.Series(name, grid[place], nan_to_null=True) for name, grid in columns.items())
