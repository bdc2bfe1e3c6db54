"""What the kernels work on. A stratum is described by sums over its units, so that a change costs O(d) to judge."""

from typing import NamedTuple

import numpy as np

from stratune.core.arrays import Bools, Floats, Ints
from stratune.strata.moments import Moments, moments_of
from stratune.strata.problem import FREE, Problem

MOST_CANDIDATES = 8
"""The most strata listed for one unit."""


class SearchSpace(NamedTuple):
    """A problem, as the kernels read it."""

    moments: Moments
    points: Floats
    by_size: Ints
    """The units, from the smallest to the largest."""
    movable: Bools
    rival_starts: Ints
    rivals: Ints
    """Unit i must stay apart from `rivals[rival_starts[i]:rival_starts[i + 1]]`."""
    lower: tuple[float, float]
    upper: tuple[float, float]
    """The bounds on a stratum's two *loads*: its size and its count."""
    fixed_charges: tuple[float, float]
    """Any breach of a bound counts as larger than it is, by this much."""
    n_loads: int
    """1 where the bounds on counts ask only that no stratum be empty, and otherwise 2."""


class Chain(NamedTuple):
    """A partition in the course of annealing, and the best feasible one that it has passed through."""

    labels: Ints
    sums: Floats
    energies: Floats
    """Each stratum's cost plus its penalties."""
    prices: Floats
    stiffness: Floats
    """The two terms of the penalty, by stratum and load."""
    best_labels: Ints
    best_cost: Floats
    """One number, infinite until the chain has been feasible."""
    random_state: np.ndarray[tuple[int], np.dtype[np.uint64]]


class NearStrata(NamedTuple):
    """The changes that are worth proposing, with the working space for listing them."""

    moves: np.ndarray[tuple[int, int], np.dtype[np.int32]]
    """Rows of a unit, a stratum for it, and the place in `roster` of that stratum's member nearest to it in size."""
    roster: Ints
    """The units by stratum, and by size within it."""
    roster_starts: Ints
    cursors: Ints
    centres: Floats
    """d × k."""
    rates: Floats
    """4 × k: the two coefficients of each stratum's cost, and the prices of its two loads."""
    scores: Floats
    shortlist: Ints


def typical(amounts: Floats) -> float:
    """The mean of the amounts, weighted by themselves: Σ a² / Σ a. It is 1 if all are 0."""
    return float((amounts**2).sum() / amounts.sum()) if amounts.any() else 1.0


def frame_of(problem: Problem, charge: float) -> SearchSpace:
    """Lay a problem out for the kernels, with a fixed charge of this share of a typical unit's size."""
    pairs = np.vstack([problem.apart, problem.apart[:, ::-1]]).astype(np.int64)
    pairs = pairs[np.argsort(pairs[:, 0], kind="stable")]
    counts_bind = problem.min_count > 1 or problem.max_count < problem.counts.sum()
    return SearchSpace(
        moments=moments_of(problem),
        points=problem.points,
        by_size=np.argsort(problem.sizes, kind="stable"),
        movable=problem.pins == FREE,
        rival_starts=np.searchsorted(pairs[:, 0], np.arange(problem.n_units + 1)),
        rivals=pairs[:, 1].copy(),
        lower=(float(problem.min_size), float(problem.min_count)),
        upper=(float(problem.max_size), float(problem.max_count)),
        fixed_charges=(charge * typical(problem.sizes), 0.0),
        n_loads=2 if counts_bind else 1,
    )


def new_chain(frame: SearchSpace, labels: Ints, n_strata: int, seed: int) -> Chain:
    """A chain that starts from labels that leave no stratum empty and respect the pins."""
    return Chain(
        labels=labels.astype(np.int64),
        sums=np.zeros((n_strata, frame.moments.rows.shape[1])),
        energies=np.zeros(n_strata),
        prices=np.zeros((n_strata, 2)),
        stiffness=np.zeros((n_strata, 2)),
        best_labels=labels.astype(np.int64),
        best_cost=np.full(1, np.inf),
        random_state=np.full(1, seed, dtype=np.uint64),
    )


def new_candidates(frame: SearchSpace, n_strata: int) -> NearStrata:
    """Empty lists, large enough for any stage."""
    n, d = frame.points.shape
    return NearStrata(
        moves=np.empty((n * MOST_CANDIDATES, 3), dtype=np.int32),
        roster=np.empty(n, dtype=np.int64),
        roster_starts=np.empty(n_strata + 1, dtype=np.int64),
        cursors=np.empty(n_strata, dtype=np.int64),
        centres=np.empty((d, n_strata)),
        rates=np.empty((4, n_strata)),
        scores=np.empty(n_strata),
        shortlist=np.empty(MOST_CANDIDATES, dtype=np.int64),
    )
