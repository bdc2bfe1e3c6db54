"""The `sample` command."""

import numpy as np
import polars as pl

from stratune.business.sampling.description import plan_headline, plan_warnings, refuse_far_from_asked, strata_table
from stratune.business.sampling.employers import SamplePlan, plan_sample
from stratune.business.sampling.inputs import FrameInput, coded, own_numbers, read_frame_input
from stratune.business.sampling.permanent_numbers import permanent_numbers
from stratune.business.sampling.result import SampleResult
from stratune.business.sampling.settings import SampleSettings
from stratune.commands.command import build_result, command
from stratune.core.arrays import Bools
from stratune.core.errors import InputError
from stratune.core.labels import beside
from stratune.core.periods import Calendar
from stratune.core.seeds import seed_to_record
from stratune.io import Periods, Table, parse_period, read_panel, read_table, unit_ids


@command(SampleSettings)
def sample(settings: SampleSettings) -> SampleResult:
    """Draw a stratified sample of employers, with optimum allocation over size classes.

    Returns:
        The selected units' rows and weights in `sample`, and the allocation in `strata`.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "benchmark_period": "2015-12"}
        >>> stratune.sample("demo/population.csv", n=500, **columns).sample_count
        500
    """
    table, periods, benchmark = _read_frame(settings)
    source = read_frame_input(
        table, settings, id=settings.id, value=settings.value, periods=periods, benchmark=benchmark
    )
    rules = settings.design
    plan = plan_sample(source.frame, rules)
    refuse_far_from_asked(plan, rules)
    settings.expect_rows("units", len(plan.stratum))
    if settings.prn:
        seed, numbers = None, own_numbers(source, settings.prn)
    else:
        seed = seed_to_record(settings.seed)
        numbers = permanent_numbers(source.keys, seed)
    selected = plan.draw(numbers)
    units = {"stratum": plan.stratum + 1, "prn": numbers, "probability": 1 / plan.weight[plan.stratum]}
    tables = {
        "sample": _sample_table(source, plan, selected, settings),
        "strata": strata_table(plan, source.groups),
        "units": beside(source.names, units | {"selected": selected}),
    }
    if settings.cells and settings.period:
        tables["census"] = _census_table(source, periods, settings.cells, settings.period, settings.value)
    headline = {"seed": seed, "sample_units": selected[source.frame.cluster].sum(), **plan_headline(plan)}
    warnings = plan_warnings(plan, rules)
    if absent := len(np.unique(source.panel.unit[source.sampling_unit < 0])):
        warnings.append(
            f"{absent:,} units have no value in {periods.calendar.label(benchmark)}, and could not be drawn."
        )
    return build_result(
        SampleResult, settings, tables=tables, headline=headline, inputs={"frame": table}, warnings=warnings
    )


def _read_frame(settings: SampleSettings) -> tuple[Table, Periods, int]:
    """The table, its periods and the benchmark. A frame without periods is a panel of one."""
    if not settings.period:
        table = read_table(settings.frame, "frame", settings)
        if table.has("period") and table.codes(settings.id).is_duplicated().any():
            raise InputError(f"{table.name} looks like a panel: its ids repeat. Give --period and --benchmark-period.")
        unit_ids(table, settings.id)
        return table, Periods(Calendar.NUMBER, np.zeros(len(table.numbers(settings.value)), dtype=np.int64)), 0
    table = read_panel(settings.frame, "frame", settings, period=settings.period, value=settings.value)
    periods = table.periods(settings.period)
    if settings.benchmark_period:
        return table, periods, parse_period(settings.benchmark_period, periods.calendar, "--benchmark-period")
    first, last = int(periods.values.min()), int(periods.values.max())
    if first < last:
        raise InputError(
            f"{table.name} covers {periods.calendar.label(first)} to {periods.calendar.label(last)}. Name the period "
            "that serves as the frame with --benchmark-period."
        )
    return table, periods, first


def _sample_table(source: FrameInput, plan: SamplePlan, selected: Bools, settings: SampleSettings) -> pl.DataFrame:
    """Every row of the selected units."""
    drawn = (source.sampling_unit >= 0) & selected[source.sampling_unit]
    stratum = plan.stratum[source.sampling_unit[drawn]]
    columns = source.table.tidied(
        codes=dict.fromkeys([settings.id, settings.cluster or settings.id, *settings.by, *settings.cells]),
        numbers=[settings.value],
        periods=filter(None, [settings.period]),
    )
    design = {"size_class": plan.strata.size_class[stratum], "stratum": stratum + 1, "weight": plan.weight[stratum]}
    return beside(columns[source.row[drawn]], design)


def _census_table(
    source: FrameInput, periods: Periods, cells: tuple[str, ...], period: str, value: str
) -> pl.DataFrame:
    """The total of every cell in every period of the file."""
    cell, labels = coded(source.table, cells, source.row)
    known = ~np.isnan(source.panel.value)
    distinct, place = np.unique(periods.values[source.row[known]], return_inverse=True)
    totals = np.bincount(cell[known] * len(distinct) + place, source.panel.value[known], labels.height * len(distinct))
    names = [periods.calendar.label(number) for number in distinct.tolist()]
    ours = {source.table.column(period): names * labels.height, source.table.column(value): totals}
    return beside(labels[np.arange(len(totals)) // len(distinct)], ours)
