"""Cells: their layout, their past, and their rows in output tables."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import listing
from stratune.core.labels import beside, encode
from stratune.core.sums import add_up

CELLS_PER_DOMAIN = 4
CELL = "cell"
"""What the column `total` holds in a cell's row, in a table of both cells and totals."""
OUR_COLUMNS = {
    *("period", "link", "level", "change", "matched_units", "flags", "level_se", "change_se", "total"),
    *("atypical_effect", "adjustment", "borrowed", "births", "reason", "effect", "units", "previous_level", "revision"),
    *("design_weight", "residual", "smoothed_weight", "link_weight", "atypical", "accurate"),
    *("span", "penalty", "rss", "trace", "aicc", "tau", "mu", "nu", "log_sigma", "alpha", "error", "effective_draws"),
    *("method", "benchmark_period", "relative_revision", "change_error", "coverage", "scope", "confidential"),
    *("variable", "flag", "action", "what_happened", "what_to_do", "percent_of_total", "last_period", "sum"),
    *("percent_change", "late_reports", "benchmark", "new_sample", "difference", "closing", "estimate", "census"),
    *("observed", "season", "related_cells", "own_sample", "net"),
    *("withheld", "rule", "shown_level", "shown_within", "contributors", "reported_sum", "largest_report"),
}
"""A user's column with one of these names gets the suffix `_input` in the output."""


class CellLayout(NamedTuple):
    """How cells relate to one another. Each array gives every cell a code."""

    columns: dict[str, Ints]
    """The cell columns."""
    fitted_by: tuple[str, ...]
    """Those among them that also define the fit-by groups, the broadest first."""
    parent: Ints
    """The cell's fit-by group, as far as the cell columns determine it."""
    domain: Ints
    """The broad class, such as an industry, whose cells are taken to be alike in noise and in season."""
    totals: dict[str, Ints]
    """For each kind of total, the one to which the cell belongs."""

    def with_totals(self, table: Floats) -> Floats:
        """A table's columns for the cells, and then for each kind of total in turn."""
        return np.hstack([table, self.add_up(table)])

    def add_up(self, table: Floats) -> Floats:
        """A table's columns for each kind of total in turn."""
        return np.hstack([add_up(table, codes) for codes in self.totals.values()])


@dataclass(frozen=True)
class SeriesLayout:
    """The series that a release has of each variable: the cells, and then each kind of total in turn."""

    cells: pl.DataFrame
    kinds: Mapping[str, Sequence[str]]
    """The columns that each kind of total keeps apart."""

    @cached_property
    def labels(self) -> pl.DataFrame:
        """A row for each series: its kind, and the cell columns, empty where they are summed over."""
        parts = [self.cells.with_columns(total=pl.lit(CELL))]
        for kind, names in self.kinds.items():
            distinct = encode(self.cells.select(names))[1] if names else pl.DataFrame({"total": [kind]})
            parts.append(distinct.with_columns(total=pl.lit(kind)))
        return pl.concat(parts, how="diagonal").select(pl.col("total"), pl.exclude("total"))

    @cached_property
    def totals(self) -> dict[str, Ints]:
        """For each kind of total, the one to which each cell belongs."""
        return {kind: _codes(self.cells, names) for kind, names in self.kinds.items()}

    def with_totals(self, table: Floats) -> Floats:
        """The cells along the last axis, followed by their totals: NaN where none of a total's cells has a value."""
        known, parts = np.isfinite(table), [table]
        for codes in self.totals.values():
            order = np.argsort(codes, kind="stable")
            starts = np.flatnonzero(np.diff(codes[order], prepend=-1))
            sums = np.add.reduceat(np.where(known, table, 0.0)[..., order], starts, axis=-1)
            parts.append(np.where(np.logical_or.reduceat(known[..., order], starts, axis=-1), sums, np.nan))
        return np.concatenate(parts, axis=-1)


def cell_layout(
    cells: pl.DataFrame, fit_by: Sequence[str], in_census: Bools | None = None, crossings: Iterable[Sequence[str]] = ()
) -> CellLayout:
    """How the cells relate. The domain is the fit-by column with the fewest values, if each has several cells."""
    known = cells if in_census is None else cells.filter(in_census)
    shared = [name for name in cells.columns if name in fit_by]
    values = {name: known[name].n_unique() for name in shared}
    fitted_by = tuple(sorted((name for name in shared if values[name] > 1), key=values.__getitem__))
    has_domains = fitted_by and known.height >= CELLS_PER_DOMAIN * values[fitted_by[0]]
    return CellLayout(
        columns={name: _codes(cells, [name]) for name in cells.columns},
        fitted_by=fitted_by,
        parent=_codes(cells, shared),
        domain=_codes(cells, fitted_by[:1] if has_domains else []),
        totals=series_layout(cells, fit_by, crossings).totals,
    )


def _codes(cells: pl.DataFrame, names: Sequence[str]) -> Ints:
    return encode(cells.select(names))[0] if names else np.zeros(cells.height, dtype=np.int64)


def series_layout(cells: pl.DataFrame, fit_by: Sequence[str], crossings: Iterable[Sequence[str]] = ()) -> SeriesLayout:
    """Totals over all, by each cell column, by the fit-by columns together, and by each further crossing."""
    columns = cells.columns
    together = [[name for name in columns if name in chosen] for chosen in (fit_by, *crossings)]
    kept = sorted([[name] for name in columns] + together, key=", ".join)
    kinds = {f"by {', '.join(names)}": names for names in kept if 0 < len(names) < len(columns)}
    return SeriesLayout(cells, {"all": [], **kinds})


def total_labels(cells: pl.DataFrame, fit_by: Sequence[str]) -> pl.DataFrame:
    """The labels of the usual totals."""
    return series_layout(cells, fit_by).labels[cells.height :]


def by_period(labels: pl.DataFrame, periods: Sequence[str], tables: Mapping[str, NDArray[Any]]) -> pl.DataFrame:
    """A row for each label and period, from tables with a row for each period and a column for each label."""
    label, period = np.indices((labels.height, len(periods))).reshape(2, -1)
    columns = {name: table.T.ravel() for name, table in tables.items()}
    return beside(labels[label], {"period": pl.Series(periods, dtype=pl.String).gather(period), **columns})


def past_links(history: Floats, periods: int, per_year: int | None) -> Floats:
    """For each of periods 0 to `periods`, the latest census link of the same season.

    `history` holds the census from a year before the benchmark up to it. Where it starts a period later, the first
    season's link is taken round the year, from the last level to the first, which adds only the year's trend.
    """
    links = np.full((periods + 1, history.shape[1]), np.nan)
    if per_year:
        levels = np.where(history > 0, history, np.nan)[-per_year - 1 :]
        if per_year > 1:
            levels[0] = np.where(np.isnan(levels[0]), levels[-1], levels[0])
        links[1:] = (levels[1:] / levels[:-1])[np.arange(periods) % per_year]
    return links


def cell_names(cells: pl.DataFrame, chosen: Bools | None = None) -> str:
    """The first few of the cells, or of the chosen ones, as messages name them."""
    named = cells if chosen is None else cells.filter(chosen)
    return listing(map(cell_name, named.iter_rows()), most=3)


def cell_name(codes: Iterable[object]) -> str:
    """A cell or group as pages name it."""
    return " / ".join(map(str, codes))


def about_cells(cells: pl.DataFrame, chosen: Bools, problem: str) -> list[str]:
    """A warning that counts the chosen cells and names the first few, if there are any."""
    return [f"Cells {problem} ({chosen.sum():,}: {cell_names(cells, chosen)})."] if chosen.any() else []
