"""A region is a few neighbouring strata, whose units can be split again without regard to the others."""

from dataclasses import replace

import numpy as np

from stratune.core.arrays import Ints
from stratune.strata.problem import FREE, Problem, centres

LEAP = 0.1
"""The chance that a region goes on growing somewhere else, which lets a stratum move to where it is needed more."""


def nearby_strata(problem: Problem, labels: Ints, first: int, extent: int, rng: np.random.Generator) -> Ints:
    """Begin with one stratum, and again and again add the one whose centre is nearest to a random unit so far."""
    middles = centres(problem.points, problem.masses, labels, problem.n_strata)
    region, units = [first], [np.flatnonzero(labels == first)]
    for _ in range(extent - 1):
        members = units[rng.integers(len(units))]
        unit = rng.integers(problem.n_units) if rng.random() < LEAP else members[rng.integers(len(members))]
        distances = ((middles - problem.points[unit]) ** 2).sum(axis=1)
        distances[region] = np.inf
        region.append(int(distances.argmin()))
        units.append(np.flatnonzero(labels == region[-1]))
    return np.sort(region)


def disputed_strata(problem: Problem, labels: Ints, other: Ints, extent: int, rng: np.random.Generator) -> Ints:
    """Strata between which two partitions, numbered alike but not the same, exchange the most size."""
    disputed = np.flatnonzero(labels != other)
    ours, theirs = labels[disputed], other[disputed]
    weights = problem.sizes[disputed] + 0.1 * (problem.sizes.mean() or 1)
    is_in = np.zeros(problem.n_strata, dtype=bool)
    is_in[ours[rng.integers(len(ours))]] = True
    for _ in range(extent - 1):
        crosses = is_in[ours] != is_in[theirs]
        if not crosses.any():
            break
        outer = np.where(is_in[ours], theirs, ours)
        is_in[np.bincount(outer[crosses], weights[crosses]).argmax()] = True
    return np.flatnonzero(is_in)


def restricted(problem: Problem, units: Ints, region: Ints) -> Problem:
    """The problem of splitting a region's units among its strata. Both are sorted, and are renumbered from 0."""
    pins = problem.pins[units]
    return replace(
        problem,
        points=problem.points[units],
        masses=problem.masses[units],
        scatter=problem.scatter[units],
        sizes=problem.sizes[units],
        counts=problem.counts[units],
        n_strata=len(region),
        apart=np.searchsorted(units, problem.apart[np.isin(problem.apart, units).all(axis=1)]),
        pins=np.where(pins == FREE, FREE, np.searchsorted(region, pins)),
    )
