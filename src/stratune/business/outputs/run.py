"""All the tables of one run of `estimate`, before any are replaced by those of a previous run."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.business.disclosure.contributions import Contributions, largest_contributions
from stratune.business.disclosure.rules import DisclosureRules, Flags, rule_flags
from stratune.business.estimators.protocol import Estimator
from stratune.business.joint import VariableEstimates
from stratune.business.layout import CellLayout, by_period
from stratune.business.outputs import details
from stratune.business.outputs.changes import quoted_tables
from stratune.business.outputs.explanation import explanation_tables
from stratune.business.outputs.response import closings_table, response_table, usual_response
from stratune.business.outputs.review import Reviewed, review_tables, screened_flags
from stratune.business.outputs.rows import by_variable, of_variable
from stratune.business.outputs.series import annotate, coverage_flags, level_tables
from stratune.business.review import reported_again, review
from stratune.business.series import SeriesLevels
from stratune.business.survey import Survey
from stratune.core.arrays import Floats


class Run(NamedTuple):
    """A survey and what was estimated from it."""

    survey: Survey
    estimated: Mapping[str, VariableEstimates]
    series: SeriesLevels
    """It may start before the survey's benchmark."""

    def each(self, table: Callable[[str, VariableEstimates], pl.DataFrame]) -> pl.DataFrame:
        """One table from those of the estimated variables."""
        return by_variable({name: table(name, own) for name, own in self.estimated.items()}, self.survey.variables)


def review_run(
    run: Run,
    estimator: Estimator,
    rivals: Mapping[str, Floats],
    threshold: float,
    length: int | None,
    closings: pl.DataFrame | None,
) -> tuple[dict[str, pl.DataFrame], dict[str, Flags]]:
    """The tables of the review, and each variable's flags by period and cell. `rivals` holds a rival's levels."""
    cells, periods = run.series.layout.cells, run.survey.periods
    reviewed, flags, records = {}, {}, {}
    for name, own in run.estimated.items():
        earlier = None if closings is None else of_variable(closings, name)
        again = reported_again(own.given.panel, own.given.shape)
        usual = usual_response(again, cells, periods, earlier)
        findings = review(estimator, own.estimates, threshold, usual, rivals.get(name))
        reviewed[name] = Reviewed(own.estimates, findings, usual)
        flags[name] = screened_flags(name, own.estimates) | {reason: each.raised for reason, each in findings.items()}
        records[name] = closings_table(again, cells, periods, earlier)
    tables = review_tables(reviewed, run.survey.panel, run.survey.variables, length)
    return tables | {"closings": by_variable(records, run.survey.variables)}, flags


def series_tables(run: Run, findings: Mapping[str, Flags], rules: DisclosureRules) -> dict[str, pl.DataFrame]:
    """The tables with rows for cells and totals."""
    survey, layout, periods = run.survey, run.series.layout, run.survey.periods
    behind, notes = {}, {}
    for name, own in run.estimated.items():
        level = own.stack[0]
        behind[name] = largest_contributions(own.estimates.pairs, survey.leaders.get(name))
        no_totals = ((0, 0), (0, layout.labels.height - layout.cells.height))
        flags = coverage_flags(level, layout) | {
            key: np.pad(raised, no_totals) for key, raised in findings[name].items()
        }
        flags |= disclosure(behind[name], level, survey.layout, rules)
        births = own.estimates.births
        if births is None and (name in survey.births or own.given.births.any()):
            births = own.given.births
        notes[name] = annotate(own, layout, flags, births)
    return {
        **level_tables(run.series, notes),
        **quoted_tables(run.series),
        **explanation_tables(run.estimated, layout, periods, survey.variables),
        "response": run.each(lambda name, _: response_table(survey.panel, name, layout, periods)),
        "sensitivity": run.each(lambda name, _: by_period(layout.labels, periods, behind[name]._asdict())),
    }


def disclosure(behind: Contributions, level: Floats, layout: CellLayout, rules: DisclosureRules) -> Flags:
    """The flags of the disclosure rules, for the cells and totals side by side."""
    cells, totals = rule_flags(behind, level, layout, rules)
    return {
        name: np.hstack([cells.get(name, np.zeros(level.shape, dtype=bool)), raised]) for name, raised in totals.items()
    }


def unit_tables(run: Run, *, replicate_weights: bool) -> dict[str, pl.DataFrame]:
    """The tables with a row for each unit or fit."""
    tables = {"weights": run.each(lambda _, own: details.weights_table(own.estimates))}
    if all(own.estimates.weighting.fits for own in run.estimated.values()):
        tables["fits"] = run.each(lambda _, own: details.fits_table(own.estimates))
    if replicate_weights:
        weights = {
            name: details.replicates_table(own.estimates.pairs, own.fay)
            for name, own in run.estimated.items()
            if own.fay
        }
        tables["replicates"] = by_variable(weights, run.survey.variables)
    return tables
