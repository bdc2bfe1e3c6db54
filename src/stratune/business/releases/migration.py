"""Results of format 1, in today's form."""

from typing import Any

import numpy as np
import polars as pl

from stratune.business.disclosure.migration import presumed_contributions
from stratune.business.layout import CELL, by_period, series_layout
from stratune.business.outputs.changes import quoted_tables
from stratune.business.outputs.rows import cells_and_totals, grids
from stratune.business.releases.revising import MUST_AGREE
from stratune.business.releases.revisions import CAUSES
from stratune.business.releases.saved import Saved
from stratune.business.series import SeriesLevels, earlier
from stratune.core.intervals import Z_95


def migrate(tables: dict[str, pl.DataFrame], summary: dict[str, Any], origin: int) -> None:
    """Add what follows from the saved tables. Replicates and reports were not kept, and so cannot be added."""
    _complete_summary(tables, summary, origin)
    keys = ["total", *summary["cell_columns"], "period"]
    for name in ("estimates", "totals"):
        tables[name] = _with_bounds(tables[name])
    rows = cells_and_totals(tables)
    tables["flags"] = _listed(rows.select(*keys, flag="flags"), "flag", ";")
    old = Saved(tables, summary)
    series = old.series(old.layout)
    tables |= quoted_tables(series)
    if "level_se" in rows:
        errors = rows.select(*keys, pl.col("^change_(se|lower|upper)$"), span=pl.lit(1, pl.Int64))
        tables["changes"] = tables["changes"].join(
            errors, [*keys, "span"], "left", nulls_equal=True, maintain_order="left"
        )
    if "review" in tables:
        tables |= _review(tables, summary)
    if "revisions" in tables:
        cause = "benchmark" if summary["command"] == "rebenchmark" else "late_reports"
        tables["revisions"] = _revisions(tables, cause)
    if summary["command"] == "rebenchmark":
        tables["last_estimated"] = _last_estimated(tables, series)
    tables["sensitivity"] = presumed_contributions(tables, summary)


def _complete_summary(tables: dict[str, pl.DataFrame], summary: dict[str, Any], origin: int) -> None:
    settings, periods, value = summary["settings"], summary["periods"], summary["columns"]["value"]
    given = {name: settings[name] for name in MUST_AGREE if name in settings and summary["command"] == "estimate"}
    cells = tables["estimates"].select(summary["cell_columns"])
    summary |= {
        "origin": origin,
        "benchmarks": list(dict.fromkeys([periods[0], summary["benchmark_period"]])),
        "open_periods": periods[1:],
        "revise": settings.get("revise", 2),
        "variables": [value],
        "sums": {},
        "ratios": {},
        "through_ratio": [],
        "id_column": tables["weights"].columns[0] if "weights" in tables else None,
        "total_columns": series_layout(cells, summary["group_columns"]).kinds,
        "survey": {"min_units": 3, "p_percent": 10.0, **given}
        | {"value": [value], "sums": {}, "ratios": {}, "cells": summary["columns"]["cells"]},
        "replication": None,
        "whole_levels_chained": True,
        "births_source": "given" if "births" in tables["estimates"] else "none",
    }


def _with_bounds(table: pl.DataFrame) -> pl.DataFrame:
    """The intervals that the report of the time drew."""
    if "level_se" not in table:
        return table
    level, change = (pl.col(name) for name in ("level", "change"))
    level_margin, change_margin = (Z_95 * pl.col(name) for name in ("level_se", "change_se"))
    return table.with_columns(
        level_lower=(level - level_margin).clip(0),
        level_upper=level + level_margin,
        change_lower=change - change_margin,
        change_upper=change + change_margin,
    )


def _listed(table: pl.DataFrame, column: str, separator: str) -> pl.DataFrame:
    """A row for each item of a column that holds them as one text."""
    return table.filter(pl.col(column) != "").with_columns(pl.col(column).str.split(separator)).explode(column)


def _review(tables: dict[str, pl.DataFrame], summary: dict[str, Any]) -> dict[str, pl.DataFrame]:
    review, unit, nothing = tables["review"], summary["id_column"], pl.lit(None, pl.String)
    whole = tables["totals"].filter(total="all")
    total = pl.col("period").replace_strict(whole["period"], whole["level"], return_dtype=pl.Float64)
    keys = [*summary["cell_columns"], "period", "reason"]
    first = pl.col("units").str.split("; ").list.first().replace("", None)
    return {
        "review": review.select(
            *keys,
            "effect",
            (100 * pl.col("effect") / total).alias("percent_of_total"),
            first.alias(unit),
            action=nothing,
            units="units",
            what_happened=nothing,
            what_to_do=nothing,
        ),
        "review_units": _listed(review.select(*keys, pl.col("units").alias(unit)), unit, "; "),
    }


def _revisions(tables: dict[str, pl.DataFrame], cause: str) -> pl.DataFrame:
    """Format 1 listed only the cells' levels."""
    causes = {name: pl.col("revision") if name == cause else pl.lit(0.0) for name in CAUSES}
    return tables["revisions"].select(pl.lit(CELL).alias("total"), pl.all(), **causes)


def _last_estimated(tables: dict[str, pl.DataFrame], series: SeriesLevels) -> pl.DataFrame:
    layout, (stack,) = series.layout, series.stacks.values()
    revision = np.nan_to_num(grids(tables["revisions"], ["revision"], layout.cells, series.periods))
    level = layout.with_totals(stack - revision)[0]
    return by_period(layout.labels, series.periods, {"level": level, "change": level - earlier(level, 1)})
