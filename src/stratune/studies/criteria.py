"""The second paper's three criteria."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from stratune.core.arrays import Floats
from stratune.core.sums import ratio

ROUNDING = 1e-6
"""A cell that was enumerated whole has no standard error, and no error but that of floating point."""


class Criteria(NamedTuple):
    """One value for each series."""

    revision: Floats
    """The estimate minus the truth, in the last period."""
    relative_revision: Floats
    """The revision as a fraction of the truth, or NaN where that is 0."""
    change_error: Floats
    """The mean absolute error of the change from one period to the next."""


def criteria(levels: Floats, truth: Floats) -> Criteria:
    """Score levels with a row for each period, the benchmark first, and a column for each series."""
    errors = levels - truth
    return Criteria(errors[-1], ratio(errors[-1], truth[-1], np.nan), np.abs(np.diff(errors, axis=0)).mean(axis=0))


def covered(errors: Floats, margins: Floats) -> Floats:
    """1 where the nominal 95% interval holds the truth, 0 where it does not, and NaN where the truth is unknown."""
    return np.where(np.isnan(errors), np.nan, np.abs(errors) <= margins + ROUNDING)


PAPER_STATISTICS: dict[str, Callable[..., Floats]] = {
    "min": np.min,
    "first_quartile": partial(np.quantile, q=0.25),
    "median": np.median,
    "mean": np.mean,
    "third_quartile": partial(np.quantile, q=0.75),
    "max": np.max,
}
