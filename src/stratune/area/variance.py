"""The variance that selecting PSUs adds to an estimated total, under a design and under simpler ones."""

from collections.abc import Callable

import numpy as np

from stratune.area.selection import AreaDesign, proportional, stratum_joints
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import members_of, ratio
from stratune.strata.problem import centres

Variance = Callable[[Floats], Floats]
"""From PSU × variable totals to the variance of each estimated total."""


def design_variance(design: AreaDesign, trials: Ints, *, independent: bool) -> Variance:
    """The exact variance where strata are drawn independently, and otherwise that of the trial draws."""
    return independent_variance(design) if independent else trial_variance(design, trials)


def independent_variance(design: AreaDesign) -> Variance:
    """Σ_i π_i d_i² + Σ_{i≠j} π_ij d_i d_j within strata, where d_i is Y_i / π_i less its stratum's mean."""
    strata, probabilities = design.separated()
    joints = [(members, joint - np.diag(probabilities[members])) for members, joint in stratum_joints(design)]

    def variance(totals: Floats) -> Floats:
        expanded = ratio(totals, probabilities[:, None], 0.0)
        deviations = expanded - centres(expanded, probabilities, strata, int(strata.max()) + 1)[strata]
        pairs = (joint @ deviations[own] * deviations[own] for own, joint in joints)
        return np.maximum(probabilities @ deviations**2 + sum(part.sum(axis=0) for part in pairs), 0)

    return variance


def trial_errors(design: AreaDesign, trials: Ints) -> Callable[[Floats], Floats]:
    """From PSU × variable totals to each trial draw's error in each estimated total."""
    from scipy import sparse

    rows, shape = np.repeat(np.arange(len(trials)), trials.shape[1]), (len(trials), len(design.strata))
    weights = sparse.csc_array((1 / design.probabilities[trials.ravel()], (rows, trials.ravel())), shape)
    is_random = (design.probabilities > 0) & (design.probabilities < 1)

    def errors(totals: Floats) -> Floats:
        psus = np.flatnonzero(is_random & totals.any(axis=1))
        return np.asarray(weights[:, psus] @ totals[psus] - totals[psus].sum(axis=0))

    return errors


def trial_variance(design: AreaDesign, trials: Ints) -> Variance:
    """The mean squared error of the trial draws."""
    errors = trial_errors(design, trials)
    return lambda totals: (errors(totals) ** 2).mean(axis=0)


def systematic_variance(probabilities: Floats, order: Ints) -> Variance:
    """The exact variance of a systematic draw down a list, over all starts.

    As the start goes from 0 to 1, each PSU in turn gives way to the next on the list, where its interval ends.
    """
    order = order[(probabilities[order] > 0) & (probabilities[order] < 1)]
    ends = np.cumsum(probabilities[order]) % 1
    turns = np.argsort(ends, kind="stable")
    widths = np.diff(ends[turns], append=ends[turns[:1]] + 1)

    def variance(totals: Floats) -> Floats:
        expanded = totals[order] / probabilities[order, None]
        estimates = np.cumsum((np.roll(expanded, -1, axis=0) - expanded)[turns], axis=0)
        return np.asarray(widths @ (estimates - widths @ estimates) ** 2)

    return variance


def replacement_variance(strata: Ints, counts: Ints, sizes: Floats, totals: Floats) -> Floats:
    """The variance of these numbers of draws from the strata, in proportion to size and with replacement."""
    return independent_variance(proportional(strata, sizes))(totals / np.sqrt(counts)[strata, None])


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
