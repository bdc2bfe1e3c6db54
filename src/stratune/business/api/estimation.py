"""The `estimate` command."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from stratune.business.disclosure.rules import disclosure_flags
from stratune.business.estimators.protocol import Estimates
from stratune.business.inputs.run import read_run
from stratune.business.inputs.scale import check_scale
from stratune.business.outputs import details, series
from stratune.business.pairs import MatchedPairs
from stratune.business.releases import revising
from stratune.business.releases.saved import revisions
from stratune.business.replicates import split_halves
from stratune.business.result import EstimateResult
from stratune.business.review import Finding, review
from stratune.business.settings import EstimateSettings
from stratune.business.variance import StandardErrors, standard_errors
from stratune.commands.command import build_result, command
from stratune.core.progress import progress


@command(EstimateSettings)
def estimate(settings: EstimateSettings) -> EstimateResult:
    """Estimate each cell's level and change in every period since the benchmark.

    Returns:
        The cells in `estimates`, their sums in `totals`, and what an analyst should look at in `review`.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "cells": ["state", "industry", "area"]}
        >>> columns["census"] = "demo/census.csv"
        >>> result = stratune.estimate("demo/sample.csv", benchmark_period="2015-12", fit_by="industry", **columns)
        >>> result.estimates["period"].max()
        '2016-12'
    """
    (estimator,) = settings.estimators([settings.method])
    previous = None if settings.previous is None else EstimateResult.load(settings.previous)
    with progress("Reading"):
        pairs, warnings, inputs = read_run(settings)
    replicates = split_halves(pairs.panel, settings.replicates)
    warnings += [*(replicates.warnings if replicates else []), *check_scale(pairs, [estimator])]
    frozen = revising.frozen_levels(previous, pairs, settings.model_dump(mode="json")) if previous else None
    with progress("Estimating"):
        estimates = estimator.estimate(pairs)
    errors = replicates and standard_errors(pairs, estimator, estimates, replicates)
    with progress("Reviewing"):
        findings = review(pairs, estimator, estimates, settings.review_threshold)
    if frozen is not None:
        estimates = estimator.estimate(pairs, frozen=frozen)

    tables = _tables(pairs, estimates, errors, findings, settings)
    if replicates and settings.replicate_weights:
        tables["replicates"] = details.replicates_table(pairs, replicates)
    if previous and frozen is not None:
        closed = pairs.periods[: len(frozen)]
        warnings += revising.too_late(tables, previous, pairs, closed)
        tables = revising.keep_published(tables, previous, pairs, closed)
        tables["revisions"] = revisions(previous, pairs.names.cells, pairs.periods, estimates.level)
    headline = _headline(pairs, estimates, findings, settings)
    return build_result(EstimateResult, settings, tables=tables, headline=headline, inputs=inputs, warnings=warnings)


def _tables(
    pairs: MatchedPairs,
    estimates: Estimates,
    errors: StandardErrors | None,
    findings: Mapping[str, Finding],
    settings: EstimateSettings,
) -> dict[str, pl.DataFrame]:
    cell_flags, total_flags = disclosure_flags(pairs, estimates.level, settings.rules)
    cell_flags = {reason: finding.raised for reason, finding in findings.items()} | cell_flags
    margins = {"level_se": errors.level, "change_se": errors.change} if errors else {}
    added = {} if estimates.adjustment is None else {"adjustment": estimates.adjustment}
    if settings.births is not None:
        added["births"] = pairs.births
    tables = {
        "estimates": series.cells_table(pairs, estimates, cell_flags, margins, added),
        "totals": series.totals_table(pairs, estimates, total_flags, margins, added),
        "review": details.review_table(pairs, findings),
        "weights": details.weights_table(pairs, estimates),
    }
    if estimates.weighting.fits:
        tables["fits"] = details.fits_table(pairs, estimates)
    return tables


def _headline(
    pairs: MatchedPairs, estimates: Estimates, findings: Mapping[str, Finding], settings: EstimateSettings
) -> dict[str, object]:
    return {
        "method": settings.method,
        "calendar": pairs.names.calendar,
        "benchmark_period": pairs.periods[0],
        "periods": pairs.periods,
        "columns": {"cells": settings.cells, "period": settings.period, "value": settings.value},
        "cell_columns": pairs.names.cells.columns,
        "group_columns": pairs.names.groups.columns,
        "cell_count": pairs.names.cells.height,
        "unit_count": np.count_nonzero(np.bincount(pairs.panel.unit)),
        "total_level": np.nansum(estimates.level[-1]),
        "total_change": np.nansum(estimates.level[-1] - estimates.level[-2]),
        "findings": {reason: finding.raised.sum() for reason, finding in findings.items()},
    }
