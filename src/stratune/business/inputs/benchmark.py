"""The stretch of a survey from one benchmark onwards, ready for an estimator."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from stratune.business.inputs.census import CellValues
from stratune.business.inputs.survey import any_reported
from stratune.business.layout import about_cells, cell_layout, cell_names
from stratune.business.panel import BusinessPanel
from stratune.business.settings import SurveySettings
from stratune.business.survey import Survey
from stratune.core.arrays import Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode, look_up
from stratune.core.periods import Calendar


def survey_from(
    whole: BusinessPanel,
    census: Mapping[str, CellValues],
    first: int,
    last: int,
    settings: SurveySettings,
    crossings: Iterable[Sequence[str]] = (),
    earlier_cells: pl.DataFrame | None = None,
) -> tuple[Survey, list[str]]:
    """The reports from `first` to `last`, and any warnings. No later census value is looked at.

    The cells are the census's at the benchmark, the sample's since, and those that the series had earlier.
    """
    names, inside = whole.names, (whole.period >= first) & (whole.period <= last)
    reported = inside & any_reported(whole.values)
    census = {name: truth for name, truth in census.items() if (truth.period == first).any()}
    known = [names.cells[np.flatnonzero(np.bincount(whole.cell, reported))]]
    known += [truth.cells.filter(truth.period == first) for truth in census.values()]
    known += [] if earlier_cells is None else [earlier_cells]
    cells = encode(pl.concat(each.rename(dict(zip(each.columns, names.cells.columns, strict=True))) for each in known))[
        1
    ]
    cell = look_up(names.cells, cells).astype(whole.cell.dtype)[whole.cell]
    panel = replace(whole, period=whole.period - first, cell=cell, names=names._replace(origin=first, cells=cells))
    if not (inside := inside & (cell >= 0)).all():
        panel, reported = panel.take(inside), reported[inside]
    for name, values in panel.values.items():
        subject = "The sample has no reports" + f" of {name}" * (len(panel.values) > 1)
        _refuse_absent_periods(names.calendar, panel.period[~np.isnan(values)] + first, first, last, subject)

    history = {name: truth.grid(cells, first - (names.calendar.per_year or 0), first) for name, truth in census.items()}
    counted = np.isfinite(next(iter(history.values()))[-1])
    layout = cell_layout(cells, names.groups.columns, counted, crossings)
    at_start = np.bincount(panel.cell, reported & (panel.period <= 1), cells.height) > 0
    surveyed = np.isin(layout.parent, layout.parent[at_start])
    if not (counted & surveyed).any():
        raise InputError(
            f"In {names.calendar.label(first)} the sample ({cell_names(cells, at_start)}) and the census "
            f"({cell_names(cells, counted)}) have no cell in common. Choose another --benchmark-period."
        )
    survey = Survey(panel, settings.variables, layout, history, surveyed, last - first + 1, settings.keep_zeros)
    _refuse_unlinked_periods(survey, settings.id)
    _refuse_broken_sums(survey)
    return survey, _warnings(survey)


def _warnings(survey: Survey) -> list[str]:
    panel, cells = survey.panel, survey.panel.names.cells
    period, warnings = panel.names.calendar.label(panel.names.origin), []
    sampled = np.bincount(panel.cell, any_reported(panel.values), cells.height) > 0
    leading = np.isfinite(next(iter(survey.census.values()))[-1])
    problems = {
        f"not in the census for {period}: links only, no levels, and not in the totals": ~leading,
        "in groups with no sample at the start: no levels, and not in the totals": leading & ~survey.surveyed,
        "in the census but not in the sample: linked by their groups": leading & survey.surveyed & ~sampled,
    }
    for name, history in survey.census.items():
        of = f" of {name}" * (len(panel.values) > 1)
        positive = np.bincount(panel.cell, panel.values[name] > 0, cells.height) > 0
        problems[f"with no census level{of} in {period}, and so not in its totals"] = leading & np.isnan(history[-1])
        problems[f"with a census level{of} of 0 in {period}, though their sample reports more"] = positive & (
            history[-1] == 0
        )
    for name, values in panel.values.items():
        parent = survey.layout.parent
        covered = np.isin(parent, parent[panel.cell[(panel.period <= 1) & ~np.isnan(values)]])
        problems[f"in groups that report no {name} at the start: it rests on other groups"] = survey.surveyed & ~covered
    for problem, chosen in problems.items():
        warnings += about_cells(cells, chosen, problem)
    return warnings


def _refuse_broken_sums(survey: Survey) -> None:
    """The totals of a sum and of its parts must be over the same cells."""
    cells, first = survey.panel.names.cells, survey.variables.estimated[0]
    for name, parts in survey.variables.sums.items():
        known = np.isfinite([survey.benchmark(term if term in survey.census else first) for term in (name, *parts)])
        if (broken := np.asarray(known.any(axis=0) & ~known.all(axis=0))).any():
            raise InputError(
                f"The census has only some of {listing((name, *parts))} for {cell_names(cells, broken)}, so they "
                "cannot add up. Give them all, with 0 where there is none."
            )


def _refuse_unlinked_periods(survey: Survey, id_column: str) -> None:
    panel, follows = survey.panel, survey.panel.follows()[1:]
    for name, values in panel.values.items():
        usable = ~np.isnan(values) if name in survey.census else ~np.isnan(values + panel.value)
        positive = usable & (values > 0)
        paired = follows & positive[:-1] & (usable if survey.keep_zeros else positive)[1:]
        if unlinked := sorted({*range(1, survey.period_count)} - {*pl.Series(panel.period[1:][paired]).unique()}):
            raise InputError(
                f"No unit has a positive value{f' of {name}' * (len(panel.values) > 1)} both in "
                f"{listing(survey.periods[period] for period in unlinked)} and in the period before, so there is no "
                f"link. Check that {id_column} is written alike in every period."
            )


def _refuse_absent_periods(calendar: Calendar, periods: Ints, first: int, last: int, subject: str) -> None:
    if last <= first:
        raise InputError(f"There is no period after the benchmark, {calendar.label(first)}, to estimate.")
    held = pl.Series(periods).unique().to_numpy()
    present = np.union1d(held, [first - 1, last + 1]).tolist()
    gaps = [calendar.span(before + 1, after - 1) for before, after in pairwise(present) if after > before + 1]
    if gaps:
        quarterly = calendar is Calendar.MONTH and len(held) > 1 and not ((held - first) % 3).any()
        raise InputError(
            f"{subject} for {listing(gaps)}, and no link can span a missing period. Add those reports, "
            "drop the later ones, or start from a later --benchmark-period."
            + " If the months stand for quarters, give --period-format quarter."
            * quarterly
        )
