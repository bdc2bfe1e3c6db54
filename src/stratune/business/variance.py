"""Standard errors of levels and changes, for cells and totals."""

from typing import NamedTuple

import numpy as np

from stratune.business.estimators.protocol import Estimates, Estimator
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import FayReplicates
from stratune.core.arrays import Floats


class StandardErrors(NamedTuple):
    """Tables with a row for each period and the columns of `CellLayout.with_totals`."""

    level: Floats
    change: Floats
    t_value: float


def standard_errors(
    pairs: MatchedPairs, estimator: Estimator, estimates: Estimates, fay: FayReplicates
) -> StandardErrors:
    """Root mean squared errors."""
    found, with_totals = estimator.replicates(pairs, estimates, fay), pairs.layout.with_totals
    levels = np.stack([with_totals(level - found.full) for level in found.replicates])
    changes = np.diff(levels, axis=1, prepend=levels[:, :1])
    level, change = (found.standard_error(np.zeros(1), deviations) for deviations in (levels, changes))
    return StandardErrors(level, change, found.t_value)
