"""The `evaluate` command."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from stratune.business.disclosure.rules import DisclosureRules, confidential_series
from stratune.business.estimators.protocol import Estimator
from stratune.business.inputs.benchmark import survey_from
from stratune.business.inputs.frame import read_truth
from stratune.business.inputs.history import with_frame
from stratune.business.inputs.scale import check_scale
from stratune.business.inputs.survey import benchmark_period, read_sample, read_tables, shared_periods
from stratune.business.layout import total_labels
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import FayReplicates, split_halves
from stratune.business.variance import standard_errors
from stratune.commands.command import Provenance, build_result, command
from stratune.core.arrays import Floats
from stratune.core.errors import InputError
from stratune.core.labels import beside
from stratune.core.periods import Calendar
from stratune.core.progress import progress
from stratune.io import Table
from stratune.studies.criteria import PAPER_STATISTICS, Criteria, covered, criteria
from stratune.studies.result.evaluation import EvaluateResult
from stratune.studies.settings import EvaluateSettings


@command(EvaluateSettings)
def evaluate(settings: EvaluateSettings) -> EvaluateResult:
    """Score estimators against the census by the second paper's three criteria, restarting at each benchmark.

    Returns:
        Each method's scores in `cells` and `totals`, and the paper's three tables in `tables["tables"]`.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "cells": ["state", "industry", "area"]}
        >>> columns["census"] = "demo/census.csv"
        >>> scores = stratune.evaluate("demo/sample.csv", fit_by="industry", methods=["robust", "loess"], **columns)
        >>> list(scores.median_change_error)
        ['robust', 'loess']
    """
    estimators = settings.estimators(settings.methods)
    inputs = read_tables(settings)
    panel, warnings = read_sample(inputs["sample"], settings)
    truth, frame = read_truth(inputs, panel, settings)
    census = truth[settings.value]
    years = list(_benchmark_years(shared_periods(panel, census), panel.names.calendar, settings))
    parts, spans = [], {}
    with progress("Estimating", len(years) * len(estimators)) as advance:
        for first, last in years:
            survey, notes = survey_from(panel, truth, first, last, settings)
            if frame and any("frame" in estimator.uses for estimator in estimators):
                survey, of_frame = with_frame(survey, frame, model=True, births=True)
                notes += of_frame
            pairs = survey.pairs(settings.value)
            settings.expect_rows("cells", pairs.shape[1] * len(estimators) * len(years))
            replicates = split_halves(pairs.panel, settings.replicates)
            warnings += [*notes, *(replicates.warnings if replicates else []), *check_scale(pairs, estimators)]
            spans[pairs.periods[0]] = pairs.periods[-1]
            for estimator in estimators:
                parts.append(
                    _score(pairs, census.grid(pairs.names.cells, first, last), estimator, replicates, settings.rules)
                )
                advance(1)
    scores = pl.concat(parts)
    cells = scores.filter(pl.col("total").is_null()).drop("total")
    if len({last - first for first, last in years}) > 1:
        warnings.append(f"The last benchmark year is short: it ends in {pairs.periods[-1]}.")
    if cells["change_error"].has_nulls():
        warnings.append("Where the census lacks a period, the criteria that need it are empty and in no statistic.")
    medians = cells.group_by("method", maintain_order=True).agg(pl.col("change_error").median())
    headline = {
        "cell_columns": pairs.names.cells.columns,
        "calendar": panel.names.calendar,
        "benchmark_years": spans,
        "median_change_error": dict(medians.iter_rows()),
    }
    tables = {"cells": cells, "totals": scores.filter(pl.col("total").is_not_null()), "tables": _paper_tables(scores)}
    read: Mapping[str, Table | Provenance] = {**inputs, "frame": frame.source} if frame else inputs
    return build_result(
        EvaluateResult, settings, tables=tables, headline=headline, inputs=read, warnings=dict.fromkeys(warnings)
    )


def _benchmark_years(shared: list[int], calendar: Calendar, settings: EvaluateSettings) -> Iterator[tuple[int, int]]:
    label = calendar.label
    start, end = benchmark_period(settings.benchmark_period, shared, calendar), shared[-1]
    if start == end:
        raise InputError(f"The sample and the census share no period after {label(start)}, so nothing can be scored.")
    length = settings.restart_every or calendar.per_year or end - start
    for first in range(start, end, length):
        if first not in shared:
            raise InputError(
                f"{label(first)} starts a benchmark year, so both the sample and the census must hold it. "
                "Add it, or choose another --benchmark-period or --restart-every."
            )
        yield first, min(first + length, end)


def _score(
    pairs: MatchedPairs, census: Floats, estimator: Estimator, replicates: FayReplicates | None, rules: DisclosureRules
) -> pl.DataFrame:
    """A row for each cell with a level, and for each total of such cells."""
    with_totals, estimates = pairs.layout.with_totals, estimator.estimate(pairs)
    incomplete = with_totals((np.isnan(census) & pairs.has_level).astype(np.float64)) > 0
    truth = np.where(incomplete, np.nan, with_totals(census * pairs.has_level))
    levels = with_totals(estimates.level)
    scores = criteria(levels, truth)._asdict()
    if replicates:
        errors = standard_errors(pairs, estimator, estimates, replicates)
        scores["coverage"] = covered(np.diff(levels - truth, axis=0), errors.t_value * errors.change[1:]).mean(axis=0)
    scores["confidential"] = confidential_series(
        pairs, [estimates.level, np.where(np.isnan(census), estimates.level, census)], rules
    )
    labels = pl.concat([pairs.names.cells, total_labels(pairs.names.cells, pairs.names.groups.columns)], how="diagonal")
    run = pl.DataFrame({"method": estimator.name, "benchmark_period": [pairs.periods[0]] * labels.height})
    cells_behind = with_totals(pairs.has_level[None].astype(np.float64))[0]
    return beside(run.hstack(labels), scores).filter(cells_behind > 0)


def _paper_tables(scores: pl.DataFrame) -> pl.DataFrame:
    """The paper's Tables 1 to 3: six statistics of each criterion, for the cells and for each kind of total."""
    keys, value = ["criterion", "scope", "benchmark_period", "method"], pl.col("value")
    names = [name for name in (*Criteria._fields, "coverage") if name in scores]
    wide = scores.select(*names, "benchmark_period", "method", scope=pl.col("total").fill_null("cells"))
    long = wide.unpivot(names, index=keys[1:], variable_name="criterion")
    table = long.group_by(keys, maintain_order=True).agg(value.drop_nulls(), count=value.count().cast(pl.Int64))
    statistics = {
        name: [float(summary(known)) if known else None for known in table["value"].to_list()]
        for name, summary in PAPER_STATISTICS.items()
    }
    table = table.drop("value").hstack(pl.DataFrame(statistics, dict.fromkeys(statistics, pl.Float64)))
    in_order_of_appearance = [pl.col(key).cast(pl.Enum(table[key].unique(maintain_order=True))) for key in keys]
    return table.sort(in_order_of_appearance)
