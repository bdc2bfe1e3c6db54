"""The tables `estimates`, `totals` and `flags`, which have rows for each period and each cell or total."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.business.disclosure.rules import Flags
from stratune.business.joint import VariableEstimates
from stratune.business.layout import CELL, SeriesLayout, by_period, cell_name
from stratune.business.outputs.changes import change_over
from stratune.business.outputs.rows import Columns, by_variable, cells_and_totals, grids
from stratune.business.series import SeriesLevels, earlier
from stratune.core.arrays import Bools, Floats
from stratune.core.errors import InputError, suggestion
from stratune.core.labels import beside
from stratune.core.sums import ratio

ERRORS = ("level_se", "change_se", "level_lower", "level_upper", "change_lower", "change_upper")
OF_CELLS_ONLY = ("atypical_effect", "borrowed", "balancing")


class Annotations(NamedTuple):
    """What stands beside a variable's figures, in the last periods of its series. Columns are cells and totals."""

    matched_units: Floats
    flags: Flags
    link: Floats | None = None
    """The cells' own links, where they are not the ratios of the levels."""
    terms: Columns | None = None
    """What else went into each change."""


def annotate(run: VariableEstimates, layout: SeriesLayout, flags: Flags, births: Floats | None) -> Annotations:
    """A level is the one before × link + atypical_effect + adjustment + births + balancing."""
    estimates, level, link = run.estimates, run.stack[0], run.estimates.links.link
    added = {"adjustment": estimates.adjustment, "births": births}
    terms = {name: table for name, table in added.items() if table is not None}
    rest = estimates.level - earlier(estimates.level, 1) * link - sum(terms.values())
    stopped = estimates.level == 0
    terms = {"atypical_effect": np.where(stopped | (np.abs(rest) > 1e-12 * estimates.level), rest, 0.0), **terms}
    if estimates.borrowing:
        terms["borrowed"] = estimates.borrowing.share
    if not np.array_equal(shift := level - estimates.level, 0 * level, equal_nan=True):
        terms["balancing"] = shift - earlier(shift, 1) * link
    counted = np.where(np.isfinite(level), 1.0, np.nan)
    matched = sum(stretch.sums(np.ones(len(stretch.slot))) for _, stretch in estimates.pairs.stretches())
    units = np.nan_to_num(layout.with_totals(matched * counted))
    units[:, : level.shape[1]] = matched
    return Annotations(units, flags, link, {name: layout.with_totals(table * counted) for name, table in terms.items()})


def coverage_flags(level: Floats, layout: SeriesLayout) -> Flags:
    """The cells without a level, and the totals that lack such a cell."""
    lacking = layout.with_totals(np.isnan(level).astype(np.float64)) > 0
    is_cell = np.arange(lacking.shape[1]) < level.shape[1]
    return {"no_benchmark": lacking & is_cell, "incomplete": lacking & ~is_cell}


def level_tables(series: SeriesLevels, notes: Mapping[str, Annotations]) -> dict[str, pl.DataFrame]:
    """The tables of the periods that the `notes` cover. A ratio has the flags of both its terms."""
    figures, flags = {}, {}
    for name in series.variables.names:
        own = notes.get(name) or _of_ratio(*(notes[term] for term in series.variables.terms(name)))
        figures[name] = _figures(series, name, own)
        flags[name] = flags_table(series.layout.labels, series.periods[-len(own.matched_units) :], own.flags)
    table, is_cell = by_variable(figures, series.variables), pl.col("total") == CELL
    return {
        "estimates": table.filter(is_cell).drop("total"),
        "totals": table.filter(~is_cell).drop(OF_CELLS_ONLY, strict=False),
        "flags": by_variable(flags, series.variables),
    }


def _of_ratio(above: Annotations, below: Annotations) -> Annotations:
    flags = {
        name: above.flags.get(name, False) | below.flags.get(name, False) for name in {**above.flags, **below.flags}
    }
    return Annotations(
        np.minimum(above.matched_units, below.matched_units), {n: np.asarray(f) for n, f in flags.items()}
    )


def _figures(series: SeriesLevels, variable: str, notes: Annotations) -> pl.DataFrame:
    """Errors and terms describe a change, so they are empty where there is none, unless the level is uncertain."""
    recent, stack = slice(-len(notes.matched_units), None), series.level(variable)
    change = change_over(stack, series.cells_behind(variable), 1)
    found = series.with_errors("level", stack, least=0) | series.with_errors("change", change)
    found = {name: table[recent] for name, table in found.items()}
    link = ratio(stack[0], stack[0] - change[0], np.nan)[recent]
    if notes.link is not None:
        link[:, : notes.link.shape[1]] = notes.link
    main = {"link": link, "level": found["level"], "change": found["change"]}
    bare = np.isnan(found["change"]) & ~(found.get("level_se", link * 0) > 0)
    details = {name: found[name] for name in ERRORS if name in found} | dict(notes.terms or {})
    details = {name: np.where(bare, np.nan, table) for name, table in details.items()}
    counts = {"matched_units": notes.matched_units.astype(np.int64)}
    table = by_period(series.layout.labels, series.periods[recent], main | counts | details)
    raised = [pl.when(pl.Series(where.T.ravel())).then(pl.lit(name)) for name, where in notes.flags.items()]
    text = pl.concat_str(raised, separator=";", ignore_nulls=True).alias("flags")
    return table.insert_column(table.width - len(details), text)


def flags_table(labels: pl.DataFrame, periods: list[str], flags: Mapping[str, Bools]) -> pl.DataFrame:
    """A row for each flag that is raised."""
    label, period, flag = np.nonzero(np.array(list(flags.values())).T)
    return beside(
        labels[label], {"period": pl.Series(periods).gather(period), "flag": pl.Series(list(flags)).gather(flag)}
    )


def wide_table(tables: Mapping[str, pl.DataFrame], columns: list[str], periods: list[str], figure: str) -> pl.DataFrame:
    """A row for each period and a column for each series, named by its variable and codes, with "all" for a sum."""
    rows = cells_and_totals(tables)
    figures = [name for name in rows.columns if rows.schema[name].is_numeric()]
    if figure not in figures:
        raise InputError(f"The estimates have no figure {figure!r}. {suggestion(figure, figures)}")
    keys = ["variable"] * ("variable" in rows) + columns
    labels = rows.select(keys).unique(maintain_order=True)
    summed = "all"
    while any((labels[name] == summed).any() for name in columns):
        summed = f"({summed})"
    names = [cell_name(codes) for codes in labels.fill_null(summed).iter_rows()]
    if len({*names, "period"}) <= len(names):
        names = [f"{number}: {name}" for number, name in enumerate(names, start=1)]
    wide = pl.DataFrame(grids(rows, [figure], labels, periods)[0], names, orient="row", nan_to_null=True)
    return wide.fill_nan(None).insert_column(0, pl.Series("period", periods))
