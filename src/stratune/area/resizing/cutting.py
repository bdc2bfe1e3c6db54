"""A cut: similar strata form sets, and each set keeps some of its PSUs, in proportion to the sizes they stand for.

A PSU's chance of staying is fixed before the sample is looked at. Its new probability is therefore the old one times
that chance, however the sample was drawn.
"""

import numpy as np

from stratune.area.pairing import stratum_features
from stratune.area.resizing.stages import FirstDesign, Rung, dense, neediest
from stratune.area.selection import AreaDesign, FreshDraw, proportional
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import members_of, ratio
from stratune.strata.partitioning import partition
from stratune.strata.problem import plain_problem
from stratune.strata.solvers.solving import Effort

SEARCH_WORK = 0.05


def plan_cut(first: FirstDesign, design: AreaDesign, stays: Bools, count: int) -> AreaDesign:
    """The design of `count` PSUs. Those that `stays` marks are certain now, and remain so."""
    open_psus = np.flatnonzero(~stays)
    strata = dense(design.strata[open_psus])
    draws = AreaDesign(strata, design.probabilities[open_psus]).sample_counts
    shares = np.bincount(strata, first.shares[open_psus])
    features = stratum_features(strata, first.sizes[open_psus], first.values[open_psus])
    means = np.column_stack([shares / draws, features[:, 1:] / features[:, :1]])
    groups = dense(first.groups[open_psus][np.unique(strata, return_index=True)[1]])
    quotas = _share_out(count - int(stays.sum()), np.bincount(groups, shares), np.bincount(groups, draws))

    set_of, kept = np.empty(len(draws), dtype=np.int64), list[int]()
    for members, quota in zip(members_of(groups), quotas.tolist(), strict=True):
        sets = _similar_sets(means[members], max(1, min(quota, len(members)) // 2))
        set_of[members] = len(kept) + sets
        kept += _share_out(quota, np.bincount(sets, shares[members]), np.bincount(sets, draws[members])).tolist()
    by_draw = proportional(set_of.repeat(draws), (shares / draws).repeat(draws), np.array(kept)).probabilities
    chances, labels = by_draw[np.cumsum(draws) - 1][strata], design.strata.copy()
    labels[open_psus] = np.where(chances < 1, design.n_strata + set_of[strata], labels[open_psus])
    probabilities = design.probabilities.copy()
    probabilities[open_psus] *= chances
    return AreaDesign(dense(labels), probabilities)


def cut_samples(before: Rung, sampler: FreshDraw, rng: np.random.Generator) -> Rung:
    """Cut each sample down to the sampler's design. A balanced one keeps its estimates near the whole sample's."""
    chances = ratio(sampler.design.probabilities, before.design.probabilities, 0)
    return Rung(sampler.design, np.array([sampler.draw_with(chances * sample, rng) for sample in before.samples]))


def _share_out(total: int, weights: Floats | Ints, most: Floats | Ints) -> Ints:
    """Whole numbers from 1 to `most` that add up to the total, and make Σ weight² ÷ number least."""
    counts = np.ones(len(weights), dtype=np.int64)
    for _ in range(total - len(weights)):
        counts[neediest(weights, counts, counts < most)] += 1
    return counts


def _similar_sets(features: Floats, n_sets: int) -> Ints:
    """Sets of nearly equal numbers of strata, with the least sum of squares that a brief search finds."""
    n = len(features)
    problem = plain_problem(
        features - features.mean(axis=0), np.ones(n), n_sets, (n // n_sets, -(-n // n_sets)), "trace-w"
    )
    labels = partition(problem, "search", Effort(jobs=1, work=SEARCH_WORK)).labels
    assert labels is not None, "sets of equal numbers always exist"
    return labels
