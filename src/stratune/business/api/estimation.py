"""The `estimate` command."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.business.disclosure.withholding import shown_so_far
from stratune.business.estimators.protocol import Estimator
from stratune.business.inputs.run import read_run
from stratune.business.inputs.scale import check_scale
from stratune.business.inputs.survey import any_reported
from stratune.business.joint import VariableEstimates, estimate_jointly
from stratune.business.layout import SeriesLayout, series_layout
from stratune.business.outputs.details import as_text
from stratune.business.outputs.rows import of_variable
from stratune.business.outputs.run import Run, review_run, series_tables, unit_tables
from stratune.business.outputs.series import wide_table
from stratune.business.pairs import MatchedPairs
from stratune.business.releases import revising, saved
from stratune.business.releases.revisions import Stage, run_revisions
from stratune.business.releases.saved import Saved
from stratune.business.result import EstimateResult
from stratune.business.series import Replication, SeriesLevels
from stratune.business.settings import EstimateSettings
from stratune.business.survey import Survey
from stratune.commands.command import Provenance, build_result, command
from stratune.core.progress import progress


@command(EstimateSettings)
def estimate(settings: EstimateSettings) -> EstimateResult:
    """Estimate each cell's level and change in every period since the benchmark.

    Returns:
        The cells in `estimates` and their sums in `totals`, what a release quotes in `changes`, `averages` and
        `response`, and what an analyst should look at in `review`.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "cells": ["state", "industry", "area"]}
        >>> columns["census"] = "demo/census.csv"
        >>> result = stratune.estimate("demo/sample.csv", benchmark_period="2015-12", fit_by="industry", **columns)
        >>> result.estimates["period"].max()
        '2016-12'
    """
    (estimator,) = settings.estimators([settings.method])
    previous = None
    if settings.previous is not None:
        loaded = EstimateResult.load(settings.previous)
        previous = Saved(loaded.tables, loaded.summary)
        if loaded.replication and "replicates" not in settings.model_fields_set:
            settings = settings.model_copy(update={"replicates": loaded.replication["size"]})
        revising.check_settings(previous, settings.model_dump(mode="json"))
    draft = _draft(settings, estimator, previous)
    series, warnings = draft.series, draft.warnings
    tables = {name: as_text(draft.tables.pop(name)) for name in list(draft.tables)}
    if previous:
        tables = _continued(tables, previous, draft, settings)
        warnings += revising.unrevised_warnings(tables["unrevised"], series, draft.closed)
    if settings.wide_series:
        tables["series"] = wide_table(tables, series.layout.cells.columns, series.periods, "level")
    latest = of_variable(tables["totals"], series.variables.estimated[0]).filter(total="all").row(-1, named=True)
    headline = draft.headline | {"total_level": latest["level"], "total_change": latest["change"]}
    return build_result(
        EstimateResult, settings, tables=tables, headline=headline, inputs=draft.inputs, warnings=warnings
    )


class _Draft(NamedTuple):
    """What is left of a run from the benchmark once the reports and their weights have been let go."""

    tables: dict[str, pl.DataFrame]
    series: SeriesLevels
    stages: list[Stage]
    closed: list[str]
    headline: dict[str, object]
    warnings: list[str]
    inputs: dict[str, Provenance]


def _draft(settings: EstimateSettings, estimator: Estimator, previous: Saved | None) -> _Draft:
    with progress("Reading"):
        survey, warnings, inputs = read_run(settings, estimator, previous)
    layout = series_layout(survey.panel.names.cells, survey.panel.names.groups.columns, settings.crossings)
    closed = revising.closed_periods(previous, survey, layout.kinds, settings.revise) if previous else []
    pairs, first = _pairs(survey), survey.variables.estimated[0]
    _expect_rows(settings, survey, layout)
    warnings += [warning for each in pairs.values() for warning in check_scale(each, [estimator])]

    with progress("Comparing"):  # first, so that no two estimates of a large sample are held at once
        stages = _stages(previous, survey, layout, estimator) if previous else []
        rival = None if first in survey.histories else estimator.rival()
        rivals = {first: rival.estimate(pairs[first]).level} if rival else {}
    estimated = estimate_jointly(survey, pairs, estimator, settings.replicates if settings.stratum else None)
    run = Run(survey, estimated, _series(survey, estimated, layout, previous))
    warnings += dict.fromkeys(warning for own in estimated.values() if own.fay for warning in own.fay.warnings)
    with progress("Reviewing"):
        closings = previous.tables.get("closings") if previous else None
        threshold, length = settings.review_threshold, settings.review_length
        reviewing, findings = review_run(run, estimator, rivals, threshold, length, closings)
    headline = _headline(run, settings, previous)
    with progress("Tabulating"):
        tables = series_tables(run, findings, settings.rules) | reviewing
        tables["reports"] = saved.reports_table(survey.panel, survey.variables, survey.periods)
        tables |= unit_tables(run, replicate_weights=settings.replicate_weights)
        if run.series.replication:
            tables["replicate_deviations"] = saved.deviations_table(run.series)

    headline["open_periods"] = [period for period in survey.periods[1:] if period not in closed]
    headline["findings"] = counts = Counter[str]()
    for flags in findings.values():
        counts.update({reason: int(raised.sum()) for reason, raised in flags.items()})
    return _Draft(tables, run.series, stages, closed, headline, warnings, inputs)


def _pairs(survey: Survey) -> dict[str, MatchedPairs]:
    return {name: survey.pairs(name) for name in survey.census}


def _expect_rows(settings: EstimateSettings, survey: Survey, layout: SeriesLayout) -> None:
    follows = survey.panel.follows()[1:]
    matched = [follows & (values[1:] > 0) & (values[:-1] > 0) for values in survey.panel.values.values()]
    settings.expect_rows("weights", int(np.count_nonzero(matched)))
    settings.expect_rows("changes", layout.labels.height * (survey.period_count - 1) * len(survey.variables.names))


def _series(
    survey: Survey, estimated: Mapping[str, VariableEstimates], layout: SeriesLayout, previous: Saved | None
) -> SeriesLevels:
    names, fay = survey.panel.names, next(iter(estimated.values())).fay
    stacks = {name: own.stack for name, own in estimated.items()}
    replication = Replication(fay.size, fay.freedom) if fay else None
    series = SeriesLevels(layout, survey.variables, names.calendar, names.origin, stacks, replication)
    return saved.with_history(series, previous) if previous else series


def _continued(
    fresh: dict[str, pl.DataFrame], previous: Saved, draft: _Draft, settings: EstimateSettings
) -> dict[str, pl.DataFrame]:
    """The tables with their closed rows as published, and those that compare the two runs."""
    tables = revising.keep_published(fresh, previous, draft.closed, draft.series)
    if settings.review_length:
        tables |= revising.shortened(tables, settings.review_length)
    tables["revisions"] = run_revisions(previous, tables, draft.series, len(draft.closed), draft.stages)
    tables["unrevised"] = revising.unrevised_table(draft.series, previous, draft.closed)
    tables["shown_before"] = shown_so_far(previous.tables, previous.summary)
    if "benchmark_revisions" in previous.tables:
        tables["benchmark_revisions"] = previous.tables["benchmark_revisions"]
    return tables


def _stages(previous: Saved, survey: Survey, layout: SeriesLayout, estimator: Estimator) -> list[Stage]:
    """Where the sample or the benchmark is new, the steps from the previous result to this run without late reports."""
    reports, rebenchmarked = previous.tables.get("reports"), previous.summary["command"] == "rebenchmark"
    if reports is None:
        return []
    new_sample = saved.is_new_sample(survey.panel, reports, survey.periods)
    if not (new_sample or rebenchmarked):
        return []
    then = replace(survey, panel=saved.as_known_then(survey.panel, reports, survey.periods, new_sample=new_sample))
    steps = {"new_sample" if new_sample else "benchmark": then}
    if new_sample and rebenchmarked and survey.births_source == "revisions":  # that forecast comes from the benchmark
        steps = {"new_sample": replace(then, forecasts={}), "benchmark": then}
    return [
        Stage(cause, _series(each, estimate_jointly(each, _pairs(each), estimator, None), layout, previous))
        for cause, each in steps.items()
    ]


def _headline(run: Run, settings: EstimateSettings, previous: Saved | None) -> dict[str, object]:
    survey, series, given = run.survey, run.series, settings.model_dump(mode="json")
    names, variables = survey.panel.names, survey.variables
    return {
        "method": settings.method,
        "calendar": names.calendar,
        "origin": series.origin,
        "periods": series.periods,
        "benchmark_period": survey.periods[0],
        "benchmarks": previous.summary["benchmarks"] if previous else survey.periods[:1],
        "revise": settings.revise,
        "variables": variables.names,
        "sums": variables.sums,
        "ratios": variables.ratios,
        "through_ratio": survey.through_ratio,
        "columns": {"cells": settings.cells, "period": settings.period, "value": variables.estimated[0]},
        "id_column": names.units.columns[0],
        "cell_columns": names.cells.columns,
        "group_columns": names.groups.columns,
        "total_columns": series.layout.kinds,
        "survey": {name: given[name] for name in revising.MUST_AGREE},
        "replication": series.replication and series.replication._asdict(),
        "births_source": survey.births_source,
        "cell_count": names.cells.height,
        "unit_count": pl.Series(survey.panel.unit).filter(any_reported(survey.panel.values)).n_unique(),
    }
