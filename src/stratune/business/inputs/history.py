"""Giving a survey what is known of its past: a frame, or the revisions at its earlier benchmarks."""

from dataclasses import replace

import numpy as np
import polars as pl

from stratune.business.disclosure.contributions import frame_leaders
from stratune.business.history.births import forecast_births
from stratune.business.history.frame import YEARS, frame_history, periods_needed, seasons
from stratune.business.history.net_births import from_revisions, net_of_deaths
from stratune.business.inputs.frame import PopulationFrame
from stratune.business.inputs.survey import any_reported
from stratune.business.outputs.rows import grids, of_variable
from stratune.business.survey import Survey
from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import look_up

OTHER_UNITS = 3.0
"""The same units' values are never this many times apart in the median, unless one file is in thousands or the like."""
MOST_BIRTHS = 0.5


def with_frame(survey: Survey, frame: PopulationFrame, *, model: bool, births: bool) -> tuple[Survey, list[str]]:
    """The survey with the frame's history for the `model`, or else only its forecast of `births`, and any warnings."""
    names = survey.panel.names
    calendar, name = names.calendar, frame.source.name
    rows, warnings = _history_rows(frame, survey)
    warnings += _check_units(frame, survey, rows.stop - 1)
    cell = _latest_cells(frame, rows, survey)
    counted = cell >= 0
    place = np.where((frame.place >= 0) & counted[frame.place], np.cumsum(counted)[frame.place] - 1, -1)
    latest = {variable: values[rows.stop - 1, counted] for variable, values in frame.values.items()}
    survey = replace(survey, leaders={key: frame_leaders(each, cell[counted], place) for key, each in latest.items()})
    if rows.stop - rows.start < periods_needed(calendar):
        return survey, [
            *warnings,
            f"{name} is too short to predict from, so it serves as a census at most. Give at least "
            f"{periods_needed(calendar)} consecutive periods up to the benchmark, and better a year and one period.",
        ]
    histories, forecasts = {}, {}
    for variable in (each for each in survey.census if each in frame.values):
        values = frame.values[variable][rows] if counted.all() else frame.values[variable][rows][:, counted]
        if not values[-1].any():
            raise InputError(
                f"{name} has no {variable} above 0 in {calendar.label(names.origin)} in any sampled group."
            )
        wanted, forecast = births and variable not in survey.births, None
        if model:
            histories[variable] = frame_history(values, cell[counted], place, survey.layout, calendar, forecast=wanted)
            forecast = histories[variable].forecast
        elif wanted:
            forecast = forecast_births(values, cell[counted], survey.layout.domain, seasons(calendar))
            sizes = np.bincount(cell[counted], values[-1], names.cells.height).astype(np.float64)
            forecasts[variable] = net_of_deaths(forecast.over(survey.period_count), sizes * (not survey.keep_zeros))
        if forecast and (share := forecast.births.sum() / values[-1].sum()) > MOST_BIRTHS:
            warnings.append(
                f"Births of {variable} are forecast at {share:.0%} of the total in a year, because so much of {name} "
                "lies in units with no value a year earlier. If they only changed their ids, or their early rows are "
                "missing, mend the frame or give --births."
            )
    return replace(survey, histories=histories, forecasts=forecasts), warnings


def with_revisions(survey: Survey, revisions: pl.DataFrame) -> Survey:
    """The survey with a forecast of births from the last few revisions, for the variables that have no other."""
    forecasts = dict(survey.forecasts)
    for variable in (name for name in survey.census if name not in {*survey.births, *survey.histories, *forecasts}):
        rows = of_variable(revisions, variable).filter("net")
        periods = rows["period"].unique(maintain_order=True).tail(YEARS).to_list()
        columns = ["span", "estimate", "census", "births"]
        span, estimate, census, births = grids(rows, columns, survey.panel.names.cells, periods)
        missed = census - estimate + births
        exposure = np.nansum(span * census * np.isfinite(missed), axis=0)
        if exposure.any():
            benchmark, domain = survey.benchmark(variable), survey.layout.domain
            forecasts[variable] = from_revisions(
                np.nansum(missed, axis=0), exposure, benchmark, domain, survey.period_count
            )
    return replace(survey, forecasts=forecasts)


def _history_rows(frame: PopulationFrame, survey: Survey) -> tuple[slice, list[str]]:
    """The consecutive periods that end with the benchmark. A period without any row is missing, not 0."""
    calendar, benchmark = survey.panel.names.calendar, survey.panel.names.origin
    if benchmark not in frame.periods:
        raise InputError(
            f"{frame.source.name} must hold the benchmark period, {calendar.label(benchmark)}. Before that, it has "
            f"{listing([calendar.label(period) for period in frame.periods if period < benchmark][-3:]) or 'nothing'}."
        )
    start = end = frame.periods.index(benchmark)
    while end - start < YEARS * seasons(calendar) and start:
        if frame.periods[start - 1] < (missing := frame.periods[start] - 1):
            gap = f"{frame.source.name} has no rows for {calendar.label(missing)}, so nothing before that is used."
            return slice(start, end + 1), [gap]
        start -= 1
    return slice(start, end + 1), []


def _latest_cells(frame: PopulationFrame, rows: slice, survey: Survey) -> Ints:
    """Each unit's cell in its last row up to the benchmark, or −1 where that cell has no level."""
    latest = np.full(frame.cell.shape[1], -1)
    for row in frame.cell[rows]:
        np.copyto(latest, row, where=row >= 0)
    cell = look_up(frame.cells, survey.panel.names.cells)
    has_level = np.isfinite(survey.benchmark(survey.variables.estimated[0]))
    return np.asarray(np.append(np.where((cell >= 0) & has_level[cell], cell, -1), -1)[latest])


def _check_units(frame: PopulationFrame, survey: Survey, benchmark: int) -> list[str]:
    """Refuse a frame of other units, or in other units of measure, and name the sampled units that it lacks."""
    panel, name = survey.panel, frame.source.name
    ids, period = panel.names.units.to_series(), survey.periods[0]
    rows = np.flatnonzero(any_reported(panel.values))
    lacking = np.unique(panel.unit[rows][frame.place[panel.unit[rows]] < 0])
    early = np.unique(panel.unit[rows[panel.period[rows] == 0]])
    if 2 * np.count_nonzero(frame.place[early] < 0) > len(early):
        raise InputError(
            f"Most of the units that report in {period} are not in {name} ({listing(ids.gather(lacking[:1000]))}). "
            f"Check that {ids.name} holds the same kind of code in both files, and that the frame includes the sample."
        )
    rows = rows[(panel.period[rows] == 0) & (frame.place[panel.unit[rows]] >= 0)]
    for variable, values in frame.values.items():
        _refuse_other_measure(
            panel.values[variable][rows], values[benchmark, frame.place[panel.unit[rows]]], variable, name
        )
    return [
        f"Sampled units that {name} lacks ({len(lacking):,}: {listing(ids.gather(lacking[:1000]))}). Their own changes "
        f"count. One that first reports after {period} counts as a birth, as far as the census has no room for it."
    ] * bool(len(lacking))


def _refuse_other_measure(reported: Floats, framed: Floats, variable: str, name: str) -> None:
    both = (reported > 0) & (framed > 0)
    times = float(np.median(reported[both] / framed[both])) if both.any() else 1.0
    if not 1 / OTHER_UNITS < times < OTHER_UNITS:
        raise InputError(
            f"At the benchmark, the median sampled unit reports {times:,.4g} times the {variable} that {name} has for "
            "it. Both files must be in the same units: multiply out the one that is in thousands."
        )
