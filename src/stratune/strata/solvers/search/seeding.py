"""Partitions to start a chain from. They need not meet the bounds."""

import numpy as np

from stratune.core.arrays import Ints
from stratune.strata.numbering import renumbered
from stratune.strata.problem import FREE, Problem, centres


def halved(problem: Problem, rng: np.random.Generator) -> Ints:
    """Strata of about equal size, from cutting the units in two again and again across a line through two of them."""
    labels = np.empty(problem.n_units, dtype=np.int64)
    sizes = problem.sizes if problem.sizes.any() else problem.counts
    pending = [(np.arange(problem.n_units), 0, problem.n_strata)]
    while pending:
        units, first, n_strata = pending.pop()
        if n_strata == 1:
            labels[units] = first
            continue
        units, half = lined_up(problem, units, rng), n_strata // 2
        running = np.cumsum(sizes[units])
        cut = min(max(int(np.searchsorted(running, running[-1] * half / n_strata)), half), len(units) - n_strata + half)
        pending += [(units[:cut], first, half), (units[cut:], first + half, n_strata - half)]
    return pinned(problem, labels)


def relocated(problem: Problem, labels: Ints, rng: np.random.Generator) -> Ints:
    """Share one stratum's units among the nearest others, and found it anew from half of another stratum."""
    k, points = problem.n_strata, problem.points
    dissolved, split = rng.permutation(k)[[0, -1]]
    leaving, dividing = np.flatnonzero(labels == dissolved), np.flatnonzero(labels == split)
    if k == 1 or len(dividing) == 1:
        return labels
    middles = centres(points, problem.masses, labels, k)
    distances = np.array([((points[leaving] - middle) ** 2).sum(axis=1) for middle in middles])
    distances[dissolved] = np.inf
    labels = labels.copy()
    labels[leaving] = distances.argmin(axis=0)
    labels[lined_up(problem, dividing, rng)[: len(dividing) // 2]] = dissolved
    return pinned(problem, labels)


def lined_up(problem: Problem, units: Ints, rng: np.random.Generator) -> Ints:
    """The units in their order along the line through two of them."""
    points = problem.points[units]
    one, other = points[rng.integers(len(units), size=2)]
    return units[np.argsort((points * (one - other)).sum(axis=1), kind="stable")]


def grafted(labels: Ints, donated: Ints, region: Ints) -> Ints:
    """Number a region's units as in the donor where it keeps them in the region, unless that empties a stratum."""
    mixed = np.where(np.isin(donated, region), donated, labels)
    return np.searchsorted(region, mixed if len(np.unique(mixed)) == len(region) else labels)


def pinned(problem: Problem, labels: Ints) -> Ints:
    """The same strata, renumbered and amended to respect the pins. None is emptied."""
    is_free = problem.pins == FREE
    return labels if is_free.all() else np.where(is_free, renumbered(problem, labels), problem.pins)
