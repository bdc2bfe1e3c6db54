"""Reading and checking a sample and its census."""

import numpy as np
import polars as pl

from stratune.business.inputs.census import CellValues, read_amounts, read_cell_values, refuse_repeats
from stratune.business.layout import OUR_COLUMNS, cell_names
from stratune.business.panel import BusinessPanel, PanelNames
from stratune.business.settings import SurveySettings
from stratune.core.arrays import Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode, look_up, output_names
from stratune.core.periods import Calendar
from stratune.io import Source, Table, parse_period, read_panel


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
    """The sample and the census, long whichever way they are laid out."""
    sample = read_panel(settings.sample, "sample", settings, period=settings.period, value=settings.value)
    return {"sample": sample, "census": read_companion(settings.census, "census", sample, settings)}


def read_companion(source: Source, role: str, sample: Table, settings: SurveySettings) -> Table:
    """A table by cell and period, whose numbers are written as the sample's are unless it shows otherwise."""
    return read_panel(source, role, settings, period=settings.period, value=settings.value, companion=sample)


def read_survey(sample: Table, census: Table, settings: SurveySettings) -> tuple[BusinessPanel, CellValues]:
    """Check both tables. A row with no value counts as not reported."""
    calendar, period = sample.periods(settings.period)
    value = read_amounts(sample, settings.value)
    reported = ~np.isnan(value)
    weight = sample.numbers(settings.weight, allow_missing=True)
    sample.refuse(reported & np.isnan(weight), settings.weight, "is empty", "Every report needs its design weight.")
    cure = "A design weight is 1 over the probability of selection."
    sample.refuse(reported & (weight < 1), settings.weight, "is below 1", cure)
    if not reported.any():
        raise InputError(f"{sample.name} has no values in {settings.value}.")

    def codes(*columns: str) -> tuple[Ints, pl.DataFrame]:
        return encode(
            pl.DataFrame({ours: sample.codes(name) for name, ours in output_names(columns, OUR_COLUMNS).items()})
        )

    unit, units = codes(settings.id)
    rows = np.lexsort((period, unit))
    refuse_repeats(sample, rows, unit, period, settings.id, "Keep one report for each unit and period.")
    cell, cells = codes(*settings.cells)
    group, groups = codes(*settings.fit_by) if settings.fit_by else (np.zeros_like(unit), pl.DataFrame())
    truth = read_cell_values(
        census,
        read_amounts(census, settings.value),
        known=cells,
        source=sample.name,
        cells=settings.cells,
        period=settings.period,
        calendar=calendar,
    )
    if (look_up(cells, truth.cells.unique()) < 0).all():
        raise InputError(
            f"No cell of {sample.name} is in {census.name}. The sample has {cell_names(cells)}; "
            f"the census has {cell_names(truth.cells.unique(maintain_order=True))}."
        )
    stratum = codes(*settings.stratum)[0] if settings.stratum else None
    cluster = codes(settings.cluster)[0] if settings.cluster else None
    names = PanelNames(calendar, 0, units, cells, groups)
    panel = BusinessPanel(unit, period, cell, group, weight, {settings.value: value}, stratum, cluster, names=names)
    return panel.take(rows), truth
