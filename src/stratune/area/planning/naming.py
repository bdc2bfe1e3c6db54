"""Targets and CVs in sentences."""

import numpy as np
import polars as pl


def target_names(targets: pl.DataFrame) -> list[str]:
    """Such as "income in West". The kind of estimate and the domain's column are named only where they must be."""
    shared = pl.len().over("variable", "by", "domain") > 1
    estimate = pl.when(shared).then(pl.col("estimate") + " of")
    by = pl.when(pl.col("by").n_unique().over("domain") > 1).then("by")
    inside = pl.when(pl.col("domain").is_not_null()).then(pl.lit("in"))
    words = pl.concat_str(estimate, "variable", inside, by, "domain", separator=" ", ignore_nulls=True)
    return targets.select(words).to_series().to_list()


def percent(share: float) -> str:
    """With three significant digits."""
    return np.format_float_positional(100 * share, precision=3, fractional=False, trim="-") + "%"
