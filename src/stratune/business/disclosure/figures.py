"""A result's levels as the figures of a release: what each is, what lies behind it, and what was shown of it before."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from stratune.business.disclosure.contributions import Contributions
from stratune.business.disclosure.rules import DisclosureRules, Verdicts, apply_rules
from stratune.business.outputs.rows import cells_and_totals, grids
from stratune.core.arrays import Bools, Floats
from stratune.core.labels import encode

EXACT = 1e-9
"""The share of a level below which a difference is floating-point noise."""


class Figures(NamedTuple):
    """Variables that sums tie together. Tables have a row for each period, and a column for each variable's series."""

    series: pl.DataFrame
    """The cell columns of each cell and total, null where they are summed over."""
    variables: list[str]
    sums: Mapping[str, Sequence[str]]
    level: Floats
    listed: Bools
    """The figures that this release can hold. The others have no level, or are totals of an earlier release."""
    behind: Contributions
    verdicts: Verdicts
    revision: Floats
    """How far a level has moved since it was last shown, or infinity if it never was."""
    withheld_before: Bools


def rules_of(summary: Mapping[str, Any]) -> DisclosureRules:
    """The rules under which a result was estimated."""
    return DisclosureRules(summary["survey"]["min_units"], summary["survey"]["p_percent"])


def keys_of(table: pl.DataFrame, summary: Mapping[str, Any]) -> pl.DataFrame:
    """The cell columns, `variable` and `period` of each row. A table of one variable does not name it."""
    variable = "variable" if len(summary["variables"]) > 1 else pl.lit(summary["variables"][0]).alias("variable")
    return table.with_columns(variable)[[*summary["cell_columns"], "variable", "period"]]


def read_figures(
    tables: Mapping[str, pl.DataFrame], summary: Mapping[str, Any], earlier: pl.DataFrame | None
) -> list[Figures]:
    """Each family of variables, without ratios.

    `earlier` has the keys of the figures of earlier releases, `withheld` in the latest of them, and the `shown_level`
    that was last given, if any was, to within `shown_within`.
    """
    levels, periods = cells_and_totals(tables), summary["periods"]
    keys = keys_of(levels, summary)
    if earlier is None:
        earlier = keys.clear().with_columns(withheld=False, shown_level=0.0, shown_within=0.0)
    earlier = _carried_over(earlier, periods, summary)
    series = encode(pl.concat([keys, earlier[keys.columns]])[summary["cell_columns"]])[1]

    def family(variables: list[str]) -> Figures:
        labels = pl.concat(series.with_columns(variable=pl.lit(name)) for name in variables)

        def read(table: pl.DataFrame, *columns: str) -> Floats:
            return grids(keys_of(table, summary).hstack(table[list(columns)]), columns, labels, periods)

        level, change = read(levels, "level", "change")
        listed, found = np.isfinite(level), Contributions(*read(tables["sensitivity"], *Contributions._fields))
        behind = Contributions(*np.nan_to_num(found))._replace(largest_firm=np.nan_to_num(found.largest_firm, nan=-1))
        verdicts = apply_rules(behind, level, rules_of(summary), change)
        withheld, shown, within = grids(earlier, ["withheld", "shown_level", "shown_within"], labels, periods)
        level = _with_unlisted_totals(level, np.isfinite(shown), series)
        moved = np.maximum(np.abs(level - shown) - within - EXACT * level, 0)
        sums = {name: parts for name, parts in summary["sums"].items() if name in variables}
        revision = np.where(np.isnan(moved), np.inf, moved)
        return Figures(series, variables, sums, np.nan_to_num(level), listed, behind, verdicts, revision, withheld > 0)

    return [family(variables) for variables in _families(summary)]


def _carried_over(earlier: pl.DataFrame, periods: list[str], summary: Mapping[str, Any]) -> pl.DataFrame:
    """Where the series starts after the earlier release ended, it starts with what that withheld at its end."""
    if earlier.is_empty() or earlier["period"].is_in(periods).any():
        return earlier.filter(pl.col("period").is_in(periods))
    last = earlier.filter(pl.col("period") == pl.col("period").last())
    return last.with_columns(period=pl.lit(periods[0]), shown_level=None)


def _families(summary: Mapping[str, Any]) -> list[list[str]]:
    families = [[name] for name in summary["variables"] if name not in summary["ratios"]]
    for name, parts in summary["sums"].items():
        tied = [family for family in families if {name, *parts} & {*family}]
        families = [family for family in families if family not in tied] + [[one for each in tied for one in each]]
    return families


def _with_unlisted_totals(level: Floats, was_shown: Bools, series: pl.DataFrame) -> Floats:
    """A total that only an earlier release gave still binds its cells."""
    level = level.reshape(len(level), -1, series.height).copy()
    summed = series.select(pl.all().is_null()).to_numpy()
    cells, unlisted = np.flatnonzero(~summed.any(axis=1)), np.isnan(level) & was_shown.reshape(level.shape)
    for total in np.flatnonzero(unlisted.any(axis=(0, 1)) & summed.any(axis=1)):
        codes = [series[int(total), name] for name in series.columns]
        agree = [
            (column == code).to_numpy()[cells]
            for column, code in zip(series.fill_null(""), codes, strict=True)
            if code is not None
        ]
        level[..., total] = np.nansum(level[..., cells[np.all([cells >= 0, *agree], axis=0)]], axis=-1)
    return level.reshape(len(level), -1)
