"""Where more strata stop paying."""

from typing import NamedTuple

import numpy as np
import polars as pl


class Knee(NamedTuple):
    """A number of strata, and what each further stratum takes off the objective up to there and beyond."""

    n_strata: int
    before: float
    after: float


def find_knee(cases: pl.DataFrame) -> Knee | None:
    """The case that lies farthest below the line from the fewest strata to the most, at the widest tolerance."""
    solved = cases.drop_nulls("objective_value").sort("tolerance", descending=True, maintain_order=True)
    curve = solved.unique("n_strata", keep="first").sort("n_strata")
    counts, values = curve["n_strata"].to_numpy(), curve["objective_value"].to_numpy()
    below = np.interp(counts, counts[[0, -1]], values[[0, -1]]) - values
    if not 0 < (at := int(below.argmax())) < len(counts) - 1:
        return None
    before, after = -np.diff(values[[0, at, -1]]) / np.diff(counts[[0, at, -1]])
    return Knee(int(counts[at]), float(before), float(after))
