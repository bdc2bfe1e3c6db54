"""Pairing strata for the collapsed-stratum variance estimator, on frame data alone."""

import numpy as np

from stratune.core.arrays import Floats, Ints
from stratune.core.sums import members_of
from stratune.strata.problem import standardise

MOST_AT_ONCE = 200
"""More strata than this are first split along their widest feature, because pairing takes quadratic time."""


def stratum_features(strata: Ints, sizes: Floats, values: Floats) -> Floats:
    """Each stratum's size and its totals of the standardised variables, about their overall means.

    The estimator's bias is the sum over pairs of the squared difference in these totals, so pairs should be close.
    """
    scores = standardise(values)
    scores -= np.average(scores, axis=0, weights=sizes)
    return np.column_stack([np.bincount(strata, column) for column in [sizes, *(sizes * scores.T)]])


def pair_strata(features: Floats, groups: Ints) -> Ints:
    """Number the variance strata: pairs within each group, and one triple where its count is odd.

    Strata that are alone in their groups pair with each other. If there is only one, it joins its nearest stratum.
    """
    alone = np.bincount(groups)[groups] == 1
    pools = np.where(alone, -1, groups)
    leader = np.arange(len(groups))
    for members in members_of(pools):
        if len(members) > 1:
            leader[members] = members[_leaders(features[members])]
    if alone.sum() == 1 and len(groups) > 1:
        leader[alone] = _nearest_set(features[alone][0], features[~alone], leader[~alone])
    _, firsts, labels = np.unique(leader, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[labels]


def _leaders(points: Floats) -> Ints:
    """For each point, one member of its pair. The odd one out joins the nearest pair."""
    n = len(points)
    if n <= 3:
        return np.zeros(n, dtype=np.int64)
    if n > MOST_AT_ONCE:
        leader = np.empty(n, dtype=np.int64)
        for half in np.split(np.argsort(points[:, points.std(axis=0).argmax()], kind="stable"), [n // 4 * 2]):
            leader[half] = half[_leaders(points[half])]
        return leader
    partner = _exchanged(points, _greedy(points))
    leader = np.minimum(np.arange(n), partner)
    odd = partner == np.arange(n)
    if odd.any():
        leader[odd] = _nearest_set(points[odd][0], points[~odd], leader[~odd])
    return leader


def _nearest_set(point: Floats, others: Floats, labels: Ints) -> int:
    """The label of the smallest set among the others, and of those the one that is nearest on average."""
    names, label_of, counts = np.unique(labels, return_inverse=True, return_counts=True)
    return int(names[np.lexsort((np.bincount(label_of, _distances(others, point)), counts))[0]])


def _greedy(points: Floats) -> Ints:
    """Give each point its nearest free partner, outliers first. The odd one out is its own partner."""
    partner = np.arange(len(points))
    free = np.ones(len(points), dtype=np.bool_)
    for point in np.argsort(-_distances(points, points.mean(axis=0)), kind="stable").tolist():
        if free[point] and free.sum() > 1:
            free[point] = False
            other = int(np.where(free, _distances(points, points[point]), np.inf).argmin())
            free[other] = False
            partner[[point, other]] = other, point
    return partner


def _exchanged(points: Floats, partner: Ints) -> Ints:
    """Turn pairs (a, b) and (c, d) into (a, c) and (b, d), for as long as that lowers the sum of squared distances."""
    costs = _distances(points, points[partner])
    paired = partner != np.arange(len(points))
    improved = True
    while improved:
        improved = False
        for a in np.flatnonzero(paired).tolist():
            b = partner[a]
            to_a, to_b = _distances(points, points[a]), _distances(points, points[b])[partner]
            savings = np.where(paired, costs[a] + costs - to_a - to_b, 0)
            savings[[a, b]] = 0
            c = int(savings.argmax())
            d = partner[c]
            if savings[c] > 1e-9 * (costs[a] + costs[c]):
                partner[[a, c, b, d]] = c, a, d, b
                costs[[a, c]], costs[[b, d]] = to_a[c], to_b[c]
                improved = True
    return partner


def _distances(points: Floats, others: Floats) -> Floats:
    return np.asarray(((points - others) ** 2).sum(axis=1))
