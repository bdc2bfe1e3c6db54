"""What a report may show. Reports get forwarded, so by default they tell nothing of any one unit."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.business.estimators.guarded import SMALLEST_MODELLED
from stratune.core.errors import InputError

UNSAFE = pl.col("flags").str.contains("few_units|dominance")
COVER = 2
"""A cell that hides others in a total must be this many times their size, for the sum to pass the p% rule."""


class PublicView(NamedTuple):
    """All that a page of estimates receives."""

    tables: dict[str, pl.DataFrame]
    """The rows of `estimates`, `review` and `revisions` whose cells may be shown."""
    total: pl.DataFrame | None
    """The overall total, unless it is withheld."""
    withheld: int
    entries: int
    """The length of the whole review list."""


def public_view(tables: Mapping[str, pl.DataFrame], columns: list[str], *, show_units: bool) -> PublicView:
    """Apply the disclosure rules to a result's tables. With `show_units`, nothing is withheld."""
    estimates, whole = tables["estimates"], tables["totals"].filter(total="all")
    withheld, total_withheld = (
        (estimates.select(columns).clear(), False) if show_units else withheld_cells(estimates, whole, columns)
    )
    names = [name for name in ("estimates", "review", "revisions") if name in tables]
    shown = {name: tables[name].join(withheld, columns, "anti", maintain_order="left") for name in names}
    return PublicView(shown, None if total_withheld else whole, withheld.height, len(tables.get("review", ())))


def public_scores(cells: pl.DataFrame, keys: list[str], *, show_units: bool) -> tuple[pl.DataFrame, int]:
    """A study's scores without the confidential cells, and the number of those."""
    withheld = cells.filter(pl.col("confidential") & (not show_units)).select(keys).unique()
    return cells.join(withheld, keys, "anti", maintain_order="left"), withheld.height


def withheld_cells(estimates: pl.DataFrame, whole: pl.DataFrame, columns: list[str]) -> tuple[pl.DataFrame, bool]:
    """The cells to leave out, and whether the overall total must go too.

    Levels are chained, so a cell that fails a rule in one period is withheld in all. Where taking the other cells from
    the total would give it away, the smallest cell that can hide it is withheld with it.
    """
    cells = estimates.group_by(columns, maintain_order=True).agg(UNSAFE.any(), "level")
    unsafe = cells["flags"].to_numpy(writable=True)
    least, most = cells["level"].list.min().to_numpy(), cells["level"].list.max().to_numpy()
    total_unsafe = whole.select(UNSAFE.any()).item()
    if not total_unsafe and whole["flags"].str.contains("differencing").any():
        covers = np.flatnonzero(~unsafe & (least >= COVER * np.nansum(most[unsafe])))
        if len(covers):
            unsafe[covers[least[covers].argmin()]] = True
        else:
            total_unsafe = True
    return cells.filter(unsafe).select(columns), total_unsafe


def rounded_curve(group: pl.DataFrame) -> pl.DataFrame:
    """The fitted weights at residuals of 0, ±1, ±2, ±5, ±10 and so on, stopping short of the outermost three units."""
    if group.height < SMALLEST_MODELLED:
        raise InputError(f"The curve of {group.height} units would tell too much of each. Use show_units=True.")
    residuals, weights = group.sort("residual").select("residual", "smoothed_weight").to_numpy().T
    low, high = residuals[3], residuals[-4]
    top = int(np.log10(max(abs(low), abs(high), 1e-9)))
    steps = np.outer(10.0 ** np.arange(top - 3, top + 1), [1, 2, 5]).ravel()
    grid = np.concatenate([-steps[::-1], [0], steps])
    grid = grid[(grid >= low) & (grid <= high)]
    return pl.DataFrame({"residual": grid, "smoothed_weight": np.interp(grid, residuals, weights).round(1)})


def unsafe_extremes(cells: pl.DataFrame, keys: list[str], criteria: Iterable[str]) -> pl.DataFrame:
    """For each run and criterion, whether only confidential cells reach the minimum, and the maximum."""
    labels, value = [*keys, "confidential"], pl.col("value")
    scores = cells.select(*labels, *criteria).unpivot(index=labels, variable_name="criterion")
    confidential = pl.col("confidential")
    return scores.group_by(*keys, "criterion").agg(
        unsafe_min=confidential.filter(value == value.min()).all() & value.is_not_null().any(),
        unsafe_max=confidential.filter(value == value.max()).all() & value.is_not_null().any(),
    )
