"""The exact variance that selecting PSUs adds to an estimated total, for a design and for two simpler ones."""

import numpy as np

from stratune.area.selection import proportional
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import members_of


def variance(strata: Ints, sizes: Floats, psu_totals: Floats) -> Floats:
    """Σ_h Σ_i π_i (Y_i / π_i − Y_h)² for each column of totals Y, with one independent draw in each stratum.

    Every size is positive.
    """
    probabilities = proportional(strata, sizes).probabilities
    stratum_totals = np.column_stack([np.bincount(strata, column) for column in psu_totals.T])
    return probabilities @ (psu_totals / probabilities[:, None] - stratum_totals[strata]) ** 2


def unstratified_variance(n_draws: int, sizes: Floats, psu_totals: Floats) -> Floats:
    """The variance of independent draws from all PSUs, with probability proportional to size and with replacement."""
    return variance(np.zeros(len(sizes), dtype=np.int64), sizes, psu_totals) / n_draws


def size_sorted_strata(strata: Ints, groups: Ints, sizes: Floats) -> Ints:
    """As many strata in each group as the design has, cut from the list of its PSUs in descending order of size."""
    labels = np.empty_like(strata)
    for members in members_of(groups):
        names = np.unique(strata[members])
        order = members[np.argsort(-sizes[members], kind="stable")]
        labels[order] = np.repeat(names, _run_lengths(sizes[order], len(names)))
    return labels


def _run_lengths(sizes: Floats, n_runs: int) -> Ints:
    """Cut a list into runs, each as near as it can be to an equal part of what remains, and none empty."""
    ends = np.cumsum(sizes)
    middles = ends - sizes / 2
    cuts, used = [0], 0.0
    for remaining in range(n_runs, 1, -1):
        nearest = int(np.searchsorted(middles, used + (ends[-1] - used) / remaining))
        cuts.append(min(max(nearest, cuts[-1] + 1), len(sizes) - remaining + 1))
        used = ends[cuts[-1] - 1]
    return np.diff([*cuts, len(sizes)])
