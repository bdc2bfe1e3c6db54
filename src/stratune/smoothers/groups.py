"""Fitting one model to many groups at once."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np

from stratune.core.arrays import Floats, Ints
from stratune.core.jobs import thread_map
from stratune.smoothers.options import GroupFits, Model, SmootherOptions

_BATCH_ROWS: dict[Model, int] = {"loess": 32_768, "spline": 8_192, "bayes": 2_048}
"""Rows that a thread takes at a time: enough to hide the cost of a call, and few enough to stay in the cache."""


def smooth_groups(
    model: Model, residuals: Floats, weights: Floats, starts: Ints, options: SmootherOptions, jobs: int | None
) -> GroupFits:
    """Model the weights on the residuals in each group. Group g is rows `starts[g]:starts[g + 1]`, in any order.

    A parameter is NaN where it is undefined.
    """
    if not len(weights):
        return GroupFits(np.empty(0), {}, np.empty(0, np.bool_))
    fit_groups = _fitter(model)
    residuals, weights = (np.require(values, np.float64, ["C", "W"]) for values in (residuals, weights))
    starts = np.asarray(starts, np.int64)

    def fit_batch(groups: tuple[int, int]) -> GroupFits:
        bounds = starts[groups[0] : groups[1] + 1]
        rows = slice(bounds[0], bounds[-1])
        return fit_groups(residuals[rows], weights[rows], bounds - bounds[0], options)

    cuts = np.flatnonzero(np.diff(starts[:-1] // _BATCH_ROWS[model])) + 1
    fits = join_fits(thread_map(fit_batch, pairwise([0, *cuts, len(starts) - 1]), jobs if len(cuts) else 1))
    return fits._replace(
        parameters={name: np.where(np.isfinite(values), values, np.nan) for name, values in fits.parameters.items()}
    )


def join_fits(parts: Sequence[GroupFits]) -> GroupFits:
    """The fits of several runs of groups, as one. A run in which nothing was fitted names no parameters."""
    names = dict.fromkeys(name for part in parts for name in part.parameters)
    return GroupFits(
        np.concatenate([part.weights for part in parts]),
        {
            name: np.concatenate([part.parameters.get(name, np.full(len(part.accurate), np.nan)) for part in parts])
            for name in names
        },
        np.concatenate([part.accurate for part in parts]),
    )


def _fitter(model: Model) -> Callable[[Floats, Floats, Ints, SmootherOptions], GroupFits]:
    """Models are imported late, since loading their compiled code takes longer than many a run."""
    if model == "bayes":
        from stratune.smoothers import bayes_model

        return bayes_model.fit_groups
    if model == "loess":
        from stratune.smoothers.loess_model import fit_groups
    else:
        from stratune.smoothers.spline_model import fit_groups
    return fit_groups
