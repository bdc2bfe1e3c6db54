"""How published figures have changed, and why."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from stratune.business.layout import by_period
from stratune.business.outputs.changes import change_over
from stratune.business.outputs.rows import by_variable, grids, of_variable
from stratune.business.releases.saved import FIGURES, Saved, Tables, published_figures
from stratune.business.series import SeriesLevels
from stratune.core.arrays import Floats

CAUSES = ("late_reports", "benchmark", "new_sample")
TOLERANCE = 1e-10
"""A smaller share of a level is the computer's rounding."""


def rebenchmark_revisions(old: Tables, tables: Tables, series: SeriesLevels) -> pl.DataFrame:
    """Every revision is due to the benchmark."""
    found = {}
    for name in series.variables.names:
        then, now = (published_figures(each, name, series.layout.labels, series.periods) for each in (old, tables))
        found[name] = _table(series, then, now, {"benchmark": now - then})
    return by_variable(found, series.variables)


def run_revisions(
    previous: Saved, tables: Tables, series: SeriesLevels, closed: int, interim: tuple[str, SeriesLevels] | None
) -> pl.DataFrame:
    """Revisions since the last estimate, so with those of a rebenchmark that came between.

    `interim` holds this run's levels from the reports that the last one had, and the cause of their revision. What
    the reports since then add is due to them. Without it, the sample is the same, unless the cause cannot be told.
    """
    labels, periods, found = series.layout.labels, series.periods, {}
    rebenchmarked = previous.summary["command"] == "rebenchmark"
    for name in series.variables.names:
        then, now = (published_figures(each, name, labels, periods) for each in (previous.tables, tables))
        first = (
            grids(of_variable(previous.tables["last_estimated"], name), FIGURES, labels, periods)
            if rebenchmarked
            else then
        )
        causes = {"benchmark": then - first, "late_reports": now - then}
        if interim:
            cause, levels = interim
            level = levels.level(name)
            between = np.concatenate([level, change_over(level, levels.cells_behind(name), 1)])
            between[:, :closed] = now[:, :closed]
            causes |= {"late_reports": now - between, cause: causes.get(cause, 0) + between - then}
        elif rebenchmarked:
            unknown = np.where(np.arange(len(periods))[:, None] < closed, 0 * now, np.nan)
            causes |= {"late_reports": unknown, "new_sample": unknown}
        found[name] = _table(series, first, now, causes)
    return by_variable(found, series.variables)


def _table(series: SeriesLevels, then: Floats, now: Floats, causes: Mapping[str, Floats]) -> pl.DataFrame:
    """The rows whose level or change has moved, the largest first. Each array holds levels and then changes."""
    noise = TOLERANCE * np.fmax(then[0], now[0])
    revision, *parts = (
        np.where(np.abs(each) <= noise, 0.0, each) for each in (now - then, *(causes.get(c, 0 * now) for c in CAUSES))
    )
    columns: dict[str, Floats] = {}
    for place, (figure, prefix) in enumerate((("level", ""), ("change", "change_"))):
        columns |= {f"previous_{figure}": then[place], figure: now[place], f"{prefix}revision": revision[place]}
        columns |= {prefix + cause: part[place] for cause, part in zip(CAUSES, parts, strict=True)}
    moved = (np.abs(revision) > 0).any(axis=0)
    return largest_first(by_period(series.layout.labels, series.periods, columns).filter(moved.T.ravel()), "revision")


def largest_first(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """The rows by the size of a column, whatever its sign."""
    return table.sort(pl.col(column).abs(), descending=True, nulls_last=True, maintain_order=True)
