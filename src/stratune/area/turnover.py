"""Which areas a redesign keeps, opens and closes."""

import numpy as np
import polars as pl

from stratune.core.arrays import Bools


def statuses(is_in: Bools, was_in: Bools) -> pl.Series:
    """Whether each area is kept, new or dropped. It is null for one that is in neither sample."""
    return pl.Series("status", [None, "dropped", "new", "kept"]).gather(2 * is_in.astype(np.int64) + was_in)


def whole_numbers(status: pl.Series, previous_psus: pl.DataFrame) -> dict[str, int]:
    """The sample's PSUs with a county of the old sample and without, and the old one's with none in the new."""
    dropped = previous_psus.filter("selected", ~pl.col("kept")).height
    return {"n_kept": int((status == "kept").sum()), "n_new": int((status == "new").sum()), "n_dropped": dropped}
