"""The `publish` command."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from stratune.business.disclosure.audit import Exposure, audit
from stratune.business.disclosure.figures import Figures, keys_of, rules_of
from stratune.business.disclosure.withholding import Withholding, withhold
from stratune.business.layout import cell_name
from stratune.business.outputs.rows import grids
from stratune.business.publication.result import PublishResult
from stratune.business.publication.settings import PublishSettings
from stratune.business.publication.tables import SUPPRESSED, Release, public_levels, release_tables, usual_decimals
from stratune.business.result import EstimateResult
from stratune.commands.command import build_result, command
from stratune.core.errors import InputError, RunError, listing, suggestion
from stratune.core.periods import Calendar
from stratune.io import parse_period


@command(PublishSettings)
def publish(settings: PublishSettings) -> PublishResult:
    """Make a release that is fit for the public: rounded, marked with its status, and with no firm's figure in it.

    Returns:
        The levels in `published`, with `changes` and `averages`. Saved, they come with a formatted workbook.

    Example:
        >>> columns = {"id": "unit", "value": "employment", "cells": ["state", "industry", "area"]}
        >>> columns["census"] = "demo/census.csv"
        >>> result = stratune.estimate("demo/sample.csv", benchmark_period="2015-12", fit_by="industry", **columns)
        >>> stratune.publish(result).published.columns
        ['state', 'industry', 'area', 'period', 'level', 'status']
    """
    source = EstimateResult.load(settings.result)
    summary, earlier, previous = source.summary, source.tables.get("shown_before"), None
    _refuse_unknown_variables(settings, summary)
    settings.expect_rows("published", source.estimates.height + source.totals.height)
    if settings.previous is not None:
        loaded = PublishResult.load(settings.previous)
        previous = Release(loaded.tables, loaded.summary)
        _refuse_other_series(previous.summary, summary)
        earlier = previous.earlier(summary["cell_columns"], earlier)
    decision = withhold(source.tables, summary, earlier)
    levels = public_levels(source.tables, decision)
    decimals = _decimals(settings, usual_decimals(levels, summary), previous, summary)
    tables = release_tables(source.tables, levels, decision, earlier, decimals)
    published = tables["published"]
    columns = published.columns[: len(summary["cell_columns"])]
    warnings = _audited(published, {**summary, "cell_columns": columns}, decision)
    if previous is None and earlier is not None:
        warnings.append(
            "These estimates continue earlier ones. If those were published, give that release as --previous, so that "
            "the two protect the same figures."
        )
    heading = previous.summary["heading"] if previous else f"Estimates of {listing(summary['variables'])}"
    headline = {name: summary[name] for name in ("calendar", "periods", "variables", "ratios")} | {
        "heading": settings.title or heading,
        "cell_columns": columns,
        "decimals": decimals,
        "rules": rules_of(summary).sentences(),
        "caveats": _caveats(source),
        "figure_count": published.height,
        "suppressed_count": (published["status"] == SUPPRESSED).sum(),
    }
    return build_result(PublishResult, settings, tables=tables, headline=headline, inputs={}, warnings=warnings)


def _refuse_unknown_variables(settings: PublishSettings, summary: Mapping[str, Any]) -> None:
    for name in settings.decimals if isinstance(settings.decimals, dict) else ():
        if name not in summary["variables"]:
            raise InputError(
                f"--decimals names {name!r}, which is no variable. {suggestion(name, summary['variables'])}"
            )


def _refuse_other_series(before: Mapping[str, Any], now: Mapping[str, Any]) -> None:
    cure = "Give --previous the last release of the same series."
    columns = [[name.removesuffix("_input") for name in each["cell_columns"]] for each in (before, now)]
    if columns[0] != columns[1]:
        raise InputError(
            f"The previous release has the cell columns {listing(columns[0])}, and the estimates "
            f"{listing(columns[1])}. {cure}"
        )
    if not {*before["variables"]} & {*now["variables"]}:
        raise InputError(
            f"The previous release gives {listing(before['variables'])}, and the estimates "
            f"{listing(now['variables'])}. {cure}"
        )
    ends = [each["periods"][-1] for each in (before, now)]
    calendar = Calendar(now["calendar"])
    if before["calendar"] != calendar or parse_period(ends[0], calendar) > parse_period(ends[1], calendar):
        raise InputError(f"The previous release runs to {ends[0]}, and the estimates to {ends[1]}. {cure}")


def _decimals(
    settings: PublishSettings, usual: dict[str, int], previous: Release | None, summary: Mapping[str, Any]
) -> dict[str, int]:
    given = settings.decimals
    if isinstance(given, int):
        given = {name: given for name in usual if name not in summary["ratios"]}
    chosen = usual | (previous.summary["decimals"] if previous else {}) | (given or {})
    return {name: chosen[name] for name in usual}


def _audited(published: pl.DataFrame, summary: Mapping[str, Any], decision: Withholding) -> list[str]:
    """Audit the table as it will be written. Refuse it if it exposes a figure, and warn of what is out already."""
    rows = keys_of(published, summary).with_columns(level=published["level"])
    exposed, already = list[str](), list[str]()
    for figures in decision.families:
        labels = pl.concat(figures.series.with_columns(variable=pl.lit(name)) for name in figures.variables)
        labels.columns = rows.columns[: labels.width]
        shown = np.isfinite(grids(rows, ["level"], labels, summary["periods"])[0])
        for exposure in audit(figures, shown):
            (already if exposure.by_earlier_releases else exposed).append(_named(exposure, figures, summary))
    if exposed:
        raise RunError(
            f"Nothing was written. The audit found that the release would give away {listing(exposed, most=3)}. "
            "Numbers of very different sizes can cause this: look for a value in the wrong unit."
        )
    return [
        f"Earlier releases already tell too much of figures that are sensitive now ({len(already):,}: "
        f"{listing(already, most=3)}). They are withheld, but what was published cannot be recalled."
    ] * bool(already)


def _named(exposure: Exposure, figures: Figures, summary: Mapping[str, Any]) -> str:
    variable, series = divmod(exposure.figure, figures.series.height)
    codes = figures.series.fill_null("all").row(series)
    return f"{figures.variables[variable]} of {cell_name(codes)} in {summary['periods'][exposure.period]}"


def _caveats(source: EstimateResult) -> list[str]:
    """The public must know if the totals are not whole."""
    lacking = source.flags.filter(flag="no_benchmark", period=source.periods[-1])
    count = lacking[source.cell_columns].n_unique()
    return [f"Cells that have no estimate, and are left out of the totals: {count:,}."] * bool(count)
