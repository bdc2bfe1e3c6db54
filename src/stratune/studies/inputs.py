"""From a population table to a study."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.business.disclosure.rules import confidential_series
from stratune.business.estimators.protocol import Estimator
from stratune.business.estimators.registry import ESTIMATORS
from stratune.business.history.frame import YEARS, FrameHistory, frame_history, periods_needed, seasons
from stratune.business.layout import OUR_COLUMNS, CellLayout, cell_layout, past_links, total_labels
from stratune.business.pairs import match
from stratune.business.panel import BusinessPanel
from stratune.business.sampling.allocation import ranks
from stratune.business.sampling.description import plan_warnings, refuse_far_from_asked, strata_table
from stratune.business.sampling.employers import SamplePlan, plan_sample
from stratune.business.sampling.inputs import FrameInput, coded, read_frame_input
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError, suggestion
from stratune.core.labels import encode, output_names
from stratune.core.periods import Calendar
from stratune.io import Periods, Table, parse_period
from stratune.studies.settings import SimulateSettings
from stratune.studies.simulation import Study

TOO_SHORT = "The population has too few periods before the benchmark to predict from, so composite uses no frame."


class Enumeration(NamedTuple):
    """What matched links give when every unit of the frame reports."""

    level: Floats
    rmse: float
    """The error that remains in the changes of cells."""
    confidential: Bools
    """The cells, and then the totals, that fail a disclosure rule in some period."""


class Prepared(NamedTuple):
    """A study, and what is needed to describe its outcome."""

    study: Study
    periods: list[str]
    cells: pl.DataFrame
    totals: pl.DataFrame
    strata: pl.DataFrame
    sample_units: Floats
    """The expected number of sampled units in each cell."""
    quarter: Ints
    """Each cell's quarter by that number, from 1."""
    enumeration: Enumeration
    warnings: list[str]


def prepare(table: Table, settings: SimulateSettings, estimators: list[Estimator]) -> Prepared:
    """Plan the sample, and find the truth."""
    periods = table.periods(settings.period)
    benchmark, last = _span(table, periods, settings)
    horizon, per_year = last - benchmark, periods.calendar.per_year
    source = read_frame_input(
        table, settings, id=settings.id, value=settings.value, periods=periods, benchmark=benchmark
    )
    names = _period_names(source, periods.calendar, benchmark, horizon)
    plan = plan_sample(source.frame, settings.design)
    if settings.population is not None:
        refuse_far_from_asked(plan, settings.design)
    strata = strata_table(plan, source.groups)

    with_frame = settings.truth == "total" and any("frame" in estimator.uses for estimator in estimators)
    past = YEARS * seasons(periods.calendar) if with_frame else per_year or 0
    used = np.flatnonzero(
        ~np.isnan(source.panel.value) & (source.panel.period >= -past) & (source.panel.period <= horizon)
    )
    cell, cells = coded(table, settings.cells, source.row[used])
    totals = _totals(source.panel.period[used] + past, cell, source.panel.value[used], past + horizon + 1)
    history, truth = totals[:-horizon], totals[-horizon - 1 :]

    population, groups = _population(source, used, cell, settings)
    cells = cells.rename(output_names(cells.columns, OUR_COLUMNS))
    fit_by = list(output_names(groups.columns, OUR_COLUMNS).values())
    layout, total_names = cell_layout(cells, fit_by), total_labels(cells, fit_by)
    links = past_links(history, horizon, per_year)
    enumeration = _enumerate(population, layout, truth, links, settings)
    sample_units = _expected_units(population, plan, cells.height)
    quarter = 1 + 4 * ranks(np.zeros(cells.height, dtype=np.int64), sample_units) // cells.height
    warnings = plan_warnings(plan, settings.design) + _gap_warnings(source, used)
    if with_frame:
        population = replace(population, history=_history(source, used, cell, layout, periods.calendar))
        warnings += [TOO_SHORT] * (population.history is None)
    study = Study(
        population=population.with_codes(np.min_scalar_type),
        plan=plan,
        keys=source.keys,
        layout=layout,
        past_links=links,
        truth=enumeration.level if settings.truth == "matched" else truth,
        scopes=_scopes(quarter, total_names["total"]),
        estimators=tuple(each.tuned(each.tuning._replace(jobs=1)) for each in estimators),
        variance_strata=_variance_strata(strata, settings),
        coverage_samples=settings.coverage_samples,
        replicates=settings.replicates,
        nonresponse=settings.nonresponse,
        keep_zeros=settings.keep_zeros,
        seed=settings.seed,
    )
    return Prepared(study, names, cells, total_names, strata, sample_units, quarter, enumeration, warnings)


def _span(table: Table, periods: Periods, settings: SimulateSettings) -> tuple[int, int]:
    """The benchmark and the last period to estimate."""
    first, last, label = int(periods.values.min()), int(periods.values.max()), periods.calendar.label
    horizon = settings.horizon or periods.calendar.per_year or last - first
    benchmark = max(first, last - horizon)
    if settings.benchmark_period:
        benchmark = parse_period(settings.benchmark_period, periods.calendar, "--benchmark-period")
    needed = settings.horizon or 1
    if not first <= benchmark <= last - needed:
        raise InputError(
            f"{table.name} covers {label(first)} to {label(last)}. The study needs the benchmark period, "
            f"{label(benchmark)}, and {needed} after it."
        )
    return benchmark, min(last, benchmark + horizon)


def _period_names(source: FrameInput, calendar: Calendar, benchmark: int, horizon: int) -> list[str]:
    """The study's periods, each of which must have a positive value."""
    present = set(np.unique(source.panel.period[source.panel.value > 0]).tolist())
    for period in range(horizon + 1):
        if period not in present:
            raise InputError(
                f"{source.table.name} has no values for {calendar.label(benchmark + period)}, and no link can span a "
                "missing period. Choose a --benchmark-period and --horizon that avoid it."
            )
    return [calendar.label(benchmark + period) for period in range(horizon + 1)]


def _totals(period: Ints, cell: Ints, value: Floats, periods: int) -> Floats:
    cells = cell.max() + 1
    return np.bincount(period * cells + cell, value, periods * cells).astype(np.float64).reshape(periods, cells)


def _population(
    source: FrameInput, used: Ints, cell: Ints, settings: SimulateSettings
) -> tuple[BusinessPanel, pl.DataFrame]:
    """The rows that a sample can hold, and the fit-by groups."""
    reachable = (source.sampling_unit[used] >= 0) & (source.panel.period[used] >= 0)
    rows = used[reachable]
    group, groups = coded(source.table, settings.fit_by, source.row[rows])
    return replace(
        source.panel.take(rows), cell=cell[reachable], group=group, cluster=source.sampling_unit[rows]
    ), groups


def _history(source: FrameInput, used: Ints, cell: Ints, layout: CellLayout, calendar: Calendar) -> FrameHistory | None:
    """The population up to the benchmark, as `estimate` would take it from `--frame`."""
    panel, longest = source.panel, YEARS * seasons(calendar)
    rows = np.flatnonzero((panel.period <= 0) & (panel.period >= -longest))
    length = int(np.argmin(np.bincount(-panel.period[rows], minlength=longest + 2) > 0))
    if length < periods_needed(calendar):
        return None
    rows = rows[panel.period[rows] > -length]
    values = np.zeros((length, panel.unit.max() + 1))
    values[panel.period[rows] - 1, panel.unit[rows]] = np.nan_to_num(panel.value[rows])
    home = np.full(values.shape[1], -1)
    known = panel.period[used] <= 0
    home[panel.unit[used][known]] = cell[known]
    listed = home >= 0
    return frame_history(values[:, listed], home[listed], np.where(listed, listed.cumsum() - 1, -1), layout, calendar)


def _enumerate(
    population: BusinessPanel, layout: CellLayout, totals: Floats, links: Floats, settings: SimulateSettings
) -> Enumeration:
    pairs = match(
        population if settings.cluster else replace(population, cluster=None),
        layout,
        totals[0],
        links,
        keep_zeros=settings.keep_zeros,
    )
    level = ESTIMATORS["design-weights"].estimate(pairs).level
    rmse = float(np.sqrt(np.mean(np.diff(level - totals, axis=0) ** 2)))
    return Enumeration(level, rmse, confidential_series(pairs, [totals], settings.rules))


def _expected_units(population: BusinessPanel, plan: SamplePlan, cells: int) -> Floats:
    assert population.cluster is not None
    listed = population.period == 0
    probability = 1 / plan.weight[plan.stratum[population.cluster[listed]]]
    return np.bincount(population.cell[listed], probability, cells).astype(np.float64)


def _scopes(quarter: Ints, kinds: pl.Series) -> tuple[Ints, ...]:
    """All cells, each quarter of them, and each kind of total."""
    return (
        np.arange(len(quarter)),
        *(np.flatnonzero(quarter == number) for number in np.unique(quarter)),
        *(len(quarter) + np.flatnonzero(kinds == kind) for kind in kinds.unique(maintain_order=True)),
    )


def _variance_strata(strata: pl.DataFrame, settings: SimulateSettings) -> Ints:
    """For each stratum of the design, the one that standard errors assume."""
    known = strata.columns[: strata.columns.index("stratum") + 1]
    for name in settings.stratum:
        if name not in known:
            raise InputError(
                f"--stratum names {name!r}, which is not a column of the design. {suggestion(name, known)}"
            )
    return encode(strata.select(*dict.fromkeys(settings.stratum or ["stratum"])).cast(pl.String))[0]


def _gap_warnings(source: FrameInput, used: Ints) -> list[str]:
    unit, period = source.panel.unit[used], source.panel.period[used]
    skipping = np.unique(unit[1:][(np.diff(unit) == 0) & (np.diff(period) > 1) & (period[1:] > 0)])
    if not len(skipping):
        return []
    return [f"{len(skipping):,} units have no value in a period between two others. The truth counts them as 0 there."]
