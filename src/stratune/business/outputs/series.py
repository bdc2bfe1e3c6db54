"""The tables of an estimate that have a row for each period and each cell or total."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from stratune.business.disclosure.rules import Flags
from stratune.business.estimators.protocol import Estimates
from stratune.business.layout import CellLayout, by_period, total_labels
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Floats
from stratune.core.sums import lagged, ratio

Columns = Mapping[str, Floats]
"""Tables with a row for each period, by the name of the column that each becomes."""


def figures(level: Floats) -> dict[str, Floats]:
    """Levels, with the ratios and changes that they imply."""
    before = lagged(level)
    return {"link": ratio(level, before, np.nan), "level": level, "change": level - before}


def total_levels(level: Floats, layout: CellLayout) -> Floats:
    """The sums of the cells' levels, or NaN where none of a total's cells has one."""
    return np.where(layout.add_up(np.isfinite(level).astype(np.float64)) > 0, layout.add_up(level), np.nan)


def cells_table(
    pairs: MatchedPairs, estimates: Estimates, flags: Flags, errors: Columns, added: Columns
) -> pl.DataFrame:
    """A level is the one before × link + atypical_effect + whatever was `added`."""
    level, count = estimates.level, pairs.names.cells.height
    details = {name: table[:, :count] for name, table in errors.items()}
    details |= {"atypical_effect": estimates.links.atypical_effect(level), **added}
    if estimates.borrowing:
        details["borrowed"] = estimates.borrowing.share
    main = figures(level) | {"link": estimates.links.link}
    flags = {"no_benchmark": np.isnan(level), **flags}
    return _table(pairs.names.cells, pairs.periods, main, _matched_units(pairs), flags, details)


def totals_table(
    pairs: MatchedPairs, estimates: Estimates, flags: Flags, errors: Columns, added: Columns
) -> pl.DataFrame:
    """Sums over the cells that have a level."""
    add_up, count = pairs.layout.add_up, pairs.names.cells.height
    has_level = np.isfinite(estimates.level).astype(np.float64)
    level = total_levels(estimates.level, pairs.layout)
    details = {name: table[:, count:] for name, table in errors.items()}
    details |= {name: add_up(has_level * table) for name, table in added.items()}
    flags = {"incomplete": add_up(1 - has_level) > 0, **flags}
    labels = total_labels(pairs.names.cells, pairs.names.groups.columns)
    matched = add_up(has_level * _matched_units(pairs))
    return _table(labels, pairs.periods, figures(level), matched, flags, details)


def _matched_units(pairs: MatchedPairs) -> Floats:
    return pairs.sums(np.ones(len(pairs.slot)))


def _table(
    labels: pl.DataFrame, periods: list[str], main: Columns, matched: Floats, flags: Flags, details: Columns
) -> pl.DataFrame:
    """The details describe a change, so they are empty where there is none."""
    no_change = np.isnan(main["change"])
    details = {name: np.where(no_change, np.nan, table) for name, table in details.items()}
    table = by_period(labels, periods, {**main, "matched_units": matched.astype(np.int64), **details})
    raised = [pl.when(pl.Series(where.T.ravel())).then(pl.lit(name)) for name, where in flags.items()]
    names = pl.concat_str(raised, separator=";", ignore_nulls=True).alias("flags")
    return table.insert_column(table.width - len(details), names)
