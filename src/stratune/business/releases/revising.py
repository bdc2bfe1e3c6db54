"""A monthly run after a previous one: late reports revise its last periods, and the earlier ones stay as published."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from stratune.business.layout import cell_names
from stratune.business.outputs.details import largest_first
from stratune.business.pairs import MatchedPairs
from stratune.business.releases.saved import saved_grid
from stratune.business.result import EstimateResult
from stratune.core.arrays import Floats
from stratune.core.errors import InputError, listing, option

MUST_AGREE = (
    *("id", "value", "cells", "fit_by", "stratum", "cluster"),
    *("method", "smoother", "reconcile", "keep_zeros", "min_units", "p_percent"),
)


def frozen_levels(previous: EstimateResult, pairs: MatchedPairs, settings: Mapping[str, Any]) -> Floats:
    """The previous run's levels, from the benchmark up to the periods that are open to revision."""
    if previous.command != "estimate":
        raise InputError("--previous cannot be a rebenchmarked result. Start again from its --benchmark-period.")
    before, published = previous.summary["settings"], previous.summary["periods"]
    if changed := [_as_typed(name, before[name]) for name in MUST_AGREE if before[name] != settings[name]]:
        raise InputError(f"The previous run had {listing(changed)}. A run that continues it must have the same.")
    if published != pairs.periods[: len(published)]:
        raise InputError(
            f"The previous run covers {published[0]} to {published[-1]}, and this one {pairs.periods[0]} to "
            f"{pairs.periods[-1]}. It must start at the same benchmark and reach at least as far."
        )
    levels = saved_grid(previous, "level", pairs.names.cells, published[: max(1, len(published) - settings["revise"])])
    same = np.isclose(levels[0], pairs.benchmark, rtol=1e-12, atol=0, equal_nan=True)
    if not same.all():
        raise InputError(
            f"The census levels for {published[0]} differ from those of the previous run in "
            f"{cell_names(pairs.names.cells, ~same)}, or only one run has a sample there at the "
            "start. Give the same census and groups, or start afresh without --previous."
        )
    return levels


def _as_typed(name: str, value: object) -> str:
    if isinstance(value, bool):
        return option(name if value else f"no_{name}")
    if value is None or value == []:
        return f"no {option(name)}"
    return f"{option(name)} {','.join(value) if isinstance(value, list) else value}"


def too_late(
    tables: Mapping[str, pl.DataFrame], previous: EstimateResult, pairs: MatchedPairs, closed: list[str]
) -> list[str]:
    """Warnings of overrides and births that the closed periods were published without."""
    overrides = pairs.panel.overrides
    decided = pairs.panel.take(overrides.excluded | overrides.fixed if overrides else slice(0))
    overridden = pairs.names.units[decided.unit].with_columns(period=pl.Series(pairs.periods).gather(decided.period))
    overridden = overridden.filter(pl.col("period").is_in(closed))
    now, published = (
        weights.join(overridden, overridden.columns, "semi", maintain_order="left").select(
            *overridden.columns, pl.col("link_weight").round(9), "atypical"
        )
        for weights in (tables["weights"], previous.tables["weights"])
    )
    late = [] if set(now.rows()) == set(published.rows()) else ["overrides"]
    if "births" in tables["estimates"]:
        has_births = "births" in previous.tables["estimates"]
        births = np.nan_to_num(saved_grid(previous, "births", pairs.names.cells, closed[1:])) if has_births else 0.0
        if not np.allclose(pairs.births[1 : len(closed)] * pairs.has_level, births):
            late.append("births")
    return [
        f"Some {name} fall in periods up to {closed[-1]}, which stay as published, so they changed nothing. "
        "A larger --revise opens more periods."
        for name in late
    ]


def keep_published(
    tables: Mapping[str, pl.DataFrame], previous: EstimateResult, pairs: MatchedPairs, closed: list[str]
) -> dict[str, pl.DataFrame]:
    """The tables, with the previous run's rows for the closed periods."""
    is_closed = pl.col("period").is_in(closed)
    in_time = pl.col("period").replace_strict(pairs.periods, range(len(pairs.periods)))
    label_columns = {"estimates": pairs.names.cells.columns, "totals": ["total", *pairs.names.cells.columns]}

    def merged(name: str, table: pl.DataFrame) -> pl.DataFrame:
        published = previous.tables.get(name, table).filter(is_closed)
        rows = pl.concat([table.filter(~is_closed), published], how="diagonal_relaxed")
        if name == "review":
            return largest_first(rows, "effect")
        return rows.sort(*label_columns.get(name, []), in_time, maintain_order=True)

    return {name: merged(name, table) for name, table in tables.items()}
