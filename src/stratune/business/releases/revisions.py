"""How published figures have changed, and why."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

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


class Stage(NamedTuple):
    """A step from the previous result towards this run, and the cause of what it changes."""

    cause: str
    series: SeriesLevels


def run_revisions(
    previous: Saved, tables: Tables, series: SeriesLevels, closed: int, stages: Sequence[Stage]
) -> pl.DataFrame:
    """Revisions since the last estimate, so with those of a rebenchmark that came between.

    What is left after the last stage is due to late reports. A rebenchmark of format 1 has no stages, and the causes
    after it cannot be told apart.
    """
    labels, periods, found = series.layout.labels, series.periods, {}
    rebenchmarked = previous.summary["command"] == "rebenchmark"
    for name in series.variables.names:
        reached, now = (published_figures(each, name, labels, periods) for each in (previous.tables, tables))
        then = reached
        if rebenchmarked:
            then = grids(of_variable(previous.tables["last_estimated"], name), FIGURES, labels, periods)
        causes = {"benchmark": reached - then}
        for cause, between in stages:
            level = between.level(name)
            figures = np.concatenate([level, change_over(level, between.cells_behind(name), 1)])
            figures[:, :closed] = now[:, :closed]
            causes[cause], reached = causes.get(cause, 0) + figures - reached, figures
        causes["late_reports"] = now - reached
        if rebenchmarked and not stages:
            causes["late_reports"][:, closed:] = np.nan
            causes["new_sample"] = causes["late_reports"]
        found[name] = _table(series, then, now, causes)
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
