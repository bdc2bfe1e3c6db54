"""A run after a previous one: it estimates from the benchmark again, and the closed periods stay as published."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from stratune.business.layout import CELL, by_period, cell_name, cell_names
from stratune.business.outputs.review import ALWAYS_LISTED, latest_first
from stratune.business.outputs.rows import by_variable, grids, of_variable
from stratune.business.outputs.sentences import figure
from stratune.business.releases.revisions import TOLERANCE, largest_first
from stratune.business.releases.saved import Saved, Tables, published_figures
from stratune.business.series import SeriesLevels
from stratune.business.survey import Survey
from stratune.core.errors import InputError, listing, option
from stratune.core.labels import look_up

MUST_AGREE = (
    *("id", "value", "sums", "ratios", "cells", "totals", "fit_by", "stratum", "cluster", "replicates"),
    *("method", "smoother", "reconcile", "keep_zeros", "forecast_births", "min_units", "p_percent"),
)
MAY_CHANGE_AT_A_BENCHMARK = (
    *("fit_by", "stratum", "cluster"),
    *("method", "smoother", "reconcile", "keep_zeros", "forecast_births"),
)
OF_UNITS = ("weights", "fits", "replicates", "review_units")


def check_settings(previous: Saved, settings: Mapping[str, Any]) -> None:
    """Refuse settings under which the new periods would not continue the old."""
    before = previous.summary["survey"]
    free: tuple[str, ...] = MAY_CHANGE_AT_A_BENCHMARK if previous.summary["command"] == "rebenchmark" else ()
    free += ("replicates",) * (previous.summary["replication"] is None)  # none were kept, so none must line up
    changed = [name for name in MUST_AGREE if name in before and name not in free and before[name] != settings[name]]
    if changed:
        had = listing(_as_typed(name, before[name]) for name in changed)
        raise InputError(f"The previous run had {had}. A run that continues it must have the same.")


def _as_typed(name: str, value: object) -> str:
    if isinstance(value, bool):
        return option(name if value else f"no_{name}")
    if value in (None, [], {}):
        return f"no {option(name)}"
    if isinstance(value, dict):
        return f'{option(name)} "{";".join(map("=".join, value.items()))}"'
    return f"{option(name)} {','.join(value) if isinstance(value, list) else value}"


def closed_periods(previous: Saved, survey: Survey, kinds: Mapping[str, Any], revise: int) -> list[str]:
    """The periods that stay as published. A new benchmark opens all those after it."""
    summary, periods = previous.summary, survey.periods
    published, benchmark = summary["periods"], summary["benchmark_period"]
    since = published[published.index(benchmark) :]
    if since != periods[: len(since)]:
        cure = "To move the series onto a later census, run rebenchmark first, and give its result as --previous."
        raise InputError(
            f"The previous run goes from its benchmark, {benchmark}, to {published[-1]}, and this one from "
            f"{periods[0]} to {periods[-1]}. It must start at the same benchmark and reach at least as far. "
            + (cure if periods[0] in since[1:] else "")
        )
    if kinds != summary["total_columns"]:
        raise InputError(
            f"The previous run has the totals {listing(map(repr, summary['total_columns']), most=9)}. Choose --fit-by "
            "and --totals so that this one has the same."
        )
    rebenchmarked, cells = summary["command"] == "rebenchmark", survey.panel.names.cells
    if not rebenchmarked and (differing := {*survey.through_ratio} ^ {*summary["through_ratio"]}):
        raise InputError(
            f"Only one of the two runs has a census of {listing(sorted(differing))}. Give the same census."
        )
    for name in survey.census:
        then = grids(of_variable(previous.tables["estimates"], name), ["level"], cells, [benchmark])[0, 0]
        same = np.isclose(then, survey.benchmark(name), rtol=1e-9, atol=0, equal_nan=True)
        if not (same := same | (np.isnan(then) & rebenchmarked)).all():
            raise InputError(
                f"The census levels for {benchmark} differ from those of the previous run in "
                f"{cell_names(cells, ~same)}, or only one run has a sample there at the "
                "start. Give the same census and groups, or start afresh without --previous."
            )
    return list(published[: len(published) - min(len(since) - 1, len(since) if rebenchmarked else revise)])


def keep_published(tables: Tables, previous: Saved, closed: list[str], series: SeriesLevels) -> dict[str, pl.DataFrame]:
    """The tables, with the previous result's rows for the closed periods."""
    names = pl.DataFrame({"variable": series.variables.names})

    def merged(name: str, table: pl.DataFrame) -> pl.DataFrame:
        if name not in previous.tables or name in ("closings", "reports"):
            return table
        is_closed = pl.col("last_period" if name == "averages" else "period").is_in(closed)
        published, fresh = previous.tables[name].filter(is_closed), table.filter(~is_closed)
        if name in ("review", "review_units"):  # a late report can be misscaled too
            keys = tables["review_units"].columns
            late = table.filter(is_closed, pl.col("reason").is_in(ALWAYS_LISTED)).join(
                published, keys, "anti", maintain_order="left"
            )
            fresh = pl.concat([late, fresh])
        rows = pl.concat([published, fresh], how="diagonal_relaxed")
        rows = rows.select(dict.fromkeys([*table.columns, *rows.columns]).keys())
        if name == "review":
            return latest_first(rows, series.periods)
        labels = series.layout.labels if "total" in rows else series.layout.cells
        orders = [names] * ("variable" in rows) + [labels] * (name not in OF_UNITS)
        ranks = [pl.Series(look_up(rows.select(order.columns), order)) for order in orders]
        return rows.sort(ranks, maintain_order=True) if ranks else rows

    return {name: merged(name, table) for name, table in tables.items()}


def shortened(tables: Tables, length: int) -> dict[str, pl.DataFrame]:
    """The review list, cut to a length at the expense of its earliest periods."""
    review, units = tables["review"], tables["review_units"]
    always = pl.col("reason").is_in(ALWAYS_LISTED)
    kept = review.filter(always | ((~always).cum_sum() + always.sum() <= length))
    entries = kept.select(units.columns[:-1]).unique()
    return {"review": kept, "review_units": units.join(entries, entries.columns, "semi", maintain_order="left")}


def unrevised_table(series: SeriesLevels, previous: Saved, closed: list[str]) -> pl.DataFrame:
    """The closed levels that a run from the benchmark would now put elsewhere."""
    labels, tables = series.layout.labels, {}
    for name in series.variables.names:
        published = published_figures(previous.tables, name, labels, closed)[0]
        level = series.full_sample.level(name)[0, : len(closed)]
        table = by_period(
            labels, closed, {"published_level": published, "level": level, "difference": level - published}
        )
        tables[name] = largest_first(
            table.filter(pl.col("difference").abs() > TOLERANCE * pl.col("level")), "difference"
        )
    return by_variable(tables, series.variables)


def unrevised_warnings(unrevised: pl.DataFrame, series: SeriesLevels, closed: list[str]) -> list[str]:
    """A sentence on the closed levels that would now differ, which names the largest difference in a cell."""
    cells = unrevised.filter(total=CELL)
    if cells.is_empty():
        return []
    worst = cells.row(0, named=True)
    name = cell_name(worst[column] for column in series.layout.cells.columns)
    return [
        f"Periods up to {closed[-1]} are closed and stay as published, but with today's sample, overrides and births "
        f"{cells.height:,} of their cells' levels would differ. The most is {worst.get('variable', 'the level')} "
        f"in {name} in {worst['period']}: {figure(worst['level'])} for {figure(worst['published_level'])}. "
        "The table unrevised lists them, and a larger --revise opens more periods."
    ]
