"""The stretch of a survey from one benchmark onwards, ready for an estimator."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from stratune.business.inputs.census import CellValues
from stratune.business.layout import about_cells, cell_layout, cell_names, past_links
from stratune.business.pairs import MatchedPairs, match
from stratune.business.panel import BusinessPanel
from stratune.business.settings import SurveySettings
from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode, look_up
from stratune.core.periods import Calendar


def from_benchmark(
    whole: BusinessPanel,
    census: CellValues,
    first: int,
    last: int,
    settings: SurveySettings,
    births: CellValues | None = None,
) -> tuple[MatchedPairs, list[str]]:
    """Match the reports from `first` to `last`, and give any warnings. No later census value is looked at.

    Periods then count from the benchmark. The cells are the census's at the benchmark and the sample's since.
    """
    inside, names = (whole.period >= first) & (whole.period <= last), whole.names
    panel = (whole if inside.all() else whole.take(inside)).reported(settings.value)
    _refuse_absent_periods(names.calendar, panel.period, first, last)
    counted = census.cells.filter(census.period == first)
    counted.columns = names.cells.columns
    cells = encode(pl.concat([names.cells[np.flatnonzero(np.bincount(panel.cell))], counted]))[1]
    cell = look_up(names.cells, cells)[panel.cell]
    panel = replace(panel, period=panel.period - first, cell=cell, names=names._replace(origin=first, cells=cells))

    history = census.grid(cells, first - (names.calendar.per_year or 0), first)
    layout = cell_layout(cells, names.groups.columns, np.isfinite(history[-1]))
    benchmark, warnings = _benchmark(history[-1], cells, panel, layout.parent, names.calendar.label(first))
    if births and not ((births.period > first) & (births.period <= last)).any():
        warnings.append(f"No row of --births falls in the estimated periods, {names.calendar.span(first + 1, last)}.")
    seasons, net = (
        past_links(history, last - first, names.calendar.per_year),
        births and births.grid(cells, first, last),
    )
    pairs = match(
        panel,
        layout,
        benchmark,
        seasons,
        births=None if net is None else np.nan_to_num(net),
        keep_zeros=settings.keep_zeros,
    )
    _refuse_unlinked_periods(pairs, settings.id)
    return pairs, warnings


def _benchmark(
    census: Floats, cells: pl.DataFrame, panel: BusinessPanel, parent: Ints, period: str
) -> tuple[Floats, list[str]]:
    """Each cell's first level, and warnings. A group that the sample does not cover at the start gets none."""
    in_census = np.isfinite(census)
    sampled = np.bincount(panel.cell, minlength=cells.height) > 0
    sampled_at_start = np.bincount(panel.cell[panel.period <= 1], minlength=cells.height) > 0
    surveyed = np.isin(parent, parent[sampled_at_start])
    has_level = in_census & surveyed
    if not has_level.any():
        raise InputError(
            f"In {period} the sample ({cell_names(cells, sampled_at_start)}) and the census "
            f"({cell_names(cells, in_census)}) have no cell in common. Choose another --benchmark-period."
        )
    problems = {
        f"not in the census for {period}: links only, no levels, and not in the totals": ~in_census,
        "in groups with no sample at the start: no levels, and not in the totals": in_census & ~surveyed,
        "in the census but not in the sample: linked by their groups": has_level & ~sampled,
        f"with a census level of 0 in {period}, which no link can raise, though they have a sample": (
            sampled_at_start & (census == 0)
        ),
    }
    warnings = [warning for problem, chosen in problems.items() for warning in about_cells(cells, chosen, problem)]
    return np.where(has_level, census, np.nan), warnings


def _refuse_unlinked_periods(pairs: MatchedPairs, id_column: str) -> None:
    periods, linked = pairs.periods, np.bincount(pairs.period, pairs.previous, pairs.shape[0]) > 0
    if unlinked := [periods[period] for period in np.flatnonzero(~linked)[1:]]:
        raise InputError(
            f"No unit has a positive value both in {listing(unlinked)} and in the period before, so there is no link. "
            f"Check that {id_column} is written alike in every period."
        )


def _refuse_absent_periods(calendar: Calendar, periods: Ints, first: int, last: int) -> None:
    if last <= first:
        raise InputError(f"There is no period after the benchmark, {calendar.label(first)}, to estimate.")
    present = np.union1d(pl.Series(periods).unique(), [last + 1]).tolist()
    gaps = [calendar.span(before + 1, after - 1) for before, after in pairwise(present) if after > before + 1]
    if gaps:
        raise InputError(
            f"The sample has no reports for {listing(gaps)}, and no link can span a missing period. Add those reports, "
            "drop the later ones, or start from a later --benchmark-period."
        )
