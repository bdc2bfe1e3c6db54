"""The tables of a rebenchmarked result."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from stratune.business.disclosure.contributions import Contributions
from stratune.business.disclosure.figures import rules_of
from stratune.business.layout import by_period, cell_layout
from stratune.business.outputs.changes import quoted_tables
from stratune.business.outputs.rows import by_variable, cells_and_totals, grids, of_variable, places
from stratune.business.outputs.run import disclosure
from stratune.business.outputs.series import Annotations, level_tables
from stratune.business.releases.benchmarking import implied_links
from stratune.business.releases.revising import keep_published
from stratune.business.releases.revisions import rebenchmark_revisions
from stratune.business.releases.saved import FIGURES, Saved, deviations_table
from stratune.business.series import SeriesLevels
from stratune.core.arrays import Floats

UNCHANGED = ("response", "sensitivity", "reports", "closings", "last_estimated")


def realigned_tables(
    old: Saved, before: SeriesLevels, after: SeriesLevels, links: Mapping[str, Floats], moved: slice, counted: list[str]
) -> dict[str, pl.DataFrame]:
    """New figures from the old benchmark on. `counted` names the variables that the census has."""
    notes = {name: _annotations(old, after, name, links[name], moved) for name in after.variables.estimated}
    tables = level_tables(after, notes) | quoted_tables(after)
    if after.replication:
        tables["replicate_deviations"] = deviations_table(after)
    kept = keep_published(tables, old, after.periods[: moved.start], after)
    tables = {name: kept[name].select(table.columns) for name, table in tables.items()}
    tables["revisions"] = rebenchmark_revisions(old.tables, tables, after)
    record = [old.tables["benchmark_revisions"]] if "benchmark_revisions" in old.tables else []
    tables["benchmark_revisions"] = pl.concat([*record, _benchmark_revisions(old, before, after, moved, counted)])
    released = cells_and_totals(old.tables)
    tables["last_estimated"] = released.select(*released.columns[: released.get_column_index("period") + 1], *FIGURES)
    return tables | {name: old.tables[name] for name in UNCHANGED if name in old.tables}


def _annotations(old: Saved, series: SeriesLevels, variable: str, links: Floats, moved: slice) -> Annotations:
    """The old flags, but for those of disclosure, which depend on the levels. Births stay where nothing was moved."""
    labels, periods, level = series.layout.labels, series.periods, series.stacks[variable][0]
    rows = of_variable(cells_and_totals(old.tables), variable)
    matched, births = grids(rows, ["matched_units", "births"], labels, periods)
    births[: moved.stop] = np.nan
    flags = {}
    for (flag,), raised in of_variable(old.tables["flags"], variable).group_by("flag", maintain_order=True):
        flags[str(flag)] = np.zeros(matched.shape, dtype=bool)
        flags[str(flag)][places(raised, labels, periods)] = True
    terms = {"births": births} if "births" in rows else {}
    behind = grids(of_variable(old.tables["sensitivity"], variable), Contributions._fields, labels, periods)
    layout = cell_layout(series.layout.cells, [])._replace(totals=series.layout.totals)
    rules = rules_of(old.summary)
    flags |= disclosure(Contributions(*behind), level, layout, rules)
    return Annotations(np.nan_to_num(matched), flags, implied_links(level, links, moved), terms)


def _benchmark_revisions(
    old: Saved, before: SeriesLevels, after: SeriesLevels, moved: slice, counted: list[str]
) -> pl.DataFrame:
    """Each cell's estimate and census level at the new benchmark, and the births that the estimate held.

    These are `net` where the usual closures stood in for others, as they will under a forecast from revisions.
    """
    cells, periods, end, tables = after.layout.cells, after.periods, slice(moved.stop - 1, moved.stop), {}
    for name in counted:
        births = grids(of_variable(old.tables["estimates"], name), ["births"], cells, periods[moved])[0]
        columns = {
            "span": np.full((1, cells.height), moved.stop - moved.start),
            "estimate": before.stacks[name][0, end],
            "census": after.stacks[name][0, end],
            "births": np.nansum(births, axis=0, keepdims=True),
            "net": np.full((1, cells.height), old.summary["births_source"] in ("none", "revisions")),
        }
        tables[name] = by_period(cells, periods[end], columns)
    return by_variable(tables, after.variables)
