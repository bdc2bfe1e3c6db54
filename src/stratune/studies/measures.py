"""What a study measures: the figures of one sample, and the statistics that follow from their means.

A series is a cell or a total. Arrays have the series on their last axis, as `CellLayout.with_totals` orders them.
"""

from collections.abc import Callable, Sequence

import numpy as np

from stratune.business.variance import StandardErrors
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import ratio
from stratune.studies.criteria import PAPER_STATISTICS, covered, criteria
from stratune.studies.tally import Figures

Scope = Ints
"""The series over which a statistic is taken, such as all cells or the totals of the states."""


def error_figures(levels: Floats, truth: Floats, scopes: Sequence[Scope]) -> dict[str, Floats]:
    """One method's errors in one sample. The first scope holds all the cells."""
    scores = criteria(levels, truth)
    errors = np.diff(levels - truth, axis=0)
    relative = np.abs(scores.relative_revision)
    return {
        "errors": errors,
        "squared_error": (errors**2).mean(axis=0),
        "change_error": scores.change_error,
        "squared_revision": scores.revision**2,
        "revision": scores.revision,
        "relative_revision": scores.relative_revision,
        "median_change_error": over_scopes(scores.change_error, scopes, np.median),
        "median_absolute_relative_revision": over_scopes(relative, scopes, np.median),
        **{
            name: np.concatenate([over_scopes(criterion, scopes[:1], summary) for criterion in scores])
            for name, summary in PAPER_STATISTICS.items()
        },
    }


def interval_figures(levels: Floats, truth: Floats, errors: StandardErrors) -> dict[str, Floats]:
    """Whether one method's 95% intervals hold the true changes, and the true last level."""
    misses = levels - truth
    return {
        "has_intervals": np.ones(1),
        "coverage": covered(np.diff(misses, axis=0), errors.t_value * errors.change[1:]).mean(axis=0),
        "level_coverage": covered(misses[-1], errors.t_value * errors.level[-1]),
        "variance": (errors.change[1:] ** 2).mean(axis=0),
        "level_variance": errors.level[-1] ** 2,
    }


def over_scopes(values: Floats, scopes: Sequence[Scope], summary: Callable[..., Floats] = np.mean) -> Floats:
    """Summarise the last axis within each scope. A series whose figure is undefined is left out."""
    defined = np.asarray(~np.isnan(values).reshape(-1, values.shape[-1]).any(axis=0))
    parts = [values[..., scope[defined[scope]]] for scope in scopes]
    return np.stack([summary(part, axis=-1) if part.size else np.full(part.shape[:-1], np.nan) for part in parts], -1)


def statistics(means: Figures, count: int, scopes: Sequence[Scope] | None) -> dict[str, Floats]:
    """Statistics by method and scope or, without scopes, by method and series.

    The square of a mean error overstates the squared bias by its own variance, which `rms_bias` takes off.
    """

    def average(values: Floats) -> Floats:
        return values if scopes is None else over_scopes(values, scopes)

    def where_measured(name: str) -> Floats:
        """The mean over just the samples that have intervals."""
        if name not in means:
            return np.full_like(rmse, np.nan)
        return ratio(average(means[name]), means["has_intervals"], np.nan)

    rmse = np.sqrt(average(means["squared_error"]))
    squared_bias = (count * (means["errors"] ** 2).mean(axis=1) - means["squared_error"]) / (count - 1)
    found = {
        "bias": average(means["errors"].mean(axis=1)),
        "rmse": rmse,
        "rmse_ratio": ratio(rmse, rmse[0], np.nan),
        "rms_bias": np.sqrt(np.maximum(0, average(squared_bias))),
        "change_error": average(means["change_error"]),
        "revision": average(means["revision"]),
        "relative_revision": average(means["relative_revision"]),
        "level_rmse": np.sqrt(average(means["squared_revision"])),
    }
    if scopes is not None:
        found |= {name: values for name, values in means.items() if name.startswith("median_")}
    return found | {
        "coverage": where_measured("coverage"),
        "rms_se": np.sqrt(where_measured("variance")),
        "level_coverage": where_measured("level_coverage"),
        "level_rms_se": np.sqrt(where_measured("level_variance")),
    }


def paper_statistics(means: Figures, count: int) -> dict[str, Floats]:
    """The second paper's Tables 1 to 3, by method and criterion, as the average sample gives them."""
    return {name: means[name] for name in PAPER_STATISTICS}
