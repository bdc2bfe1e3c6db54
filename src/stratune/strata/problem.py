"""The partition problem of one group, its objective, and the check that every answer must pass."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from stratune.core.arrays import Floats, Ints

Objective = Literal["trace-w", "between-psu"]
FREE = -1
"""The pin of a unit that may go to any stratum."""
ROUNDING = 1e-12
"""The relative error that a sum of sizes is allowed."""


@dataclass(frozen=True, eq=False)
class Problem:
    """Split n units into `n_strata` non-empty strata, labelled from 0, at the least total cost.

    A stratum of mass M = Σ m_i and centre c = Σ m_i x_i / M has the sum of squares W = Σ (m_i |x_i − c|² + scatter_i),
    which is 0 when M is. Its cost is W for `trace-w`, where a PSU's mass is 1, and M × W for `between-psu`, where a
    PSU's mass is its size. A unit is one PSU, or several that must stay together (see `merging`).
    """

    points: Floats
    """n × d and C-contiguous: standardised, and scaled by the square roots of the variables' weights."""
    masses: Floats
    scatter: Floats
    """The sum of squares within each unit: 0 for a single PSU."""
    sizes: Floats
    counts: Ints
    """The number of PSUs in each unit."""
    objective: Objective
    n_strata: int
    min_size: float
    max_size: float
    """The size bounds are finite and inclusive, and already allow for rounding, so plain comparisons are right."""
    min_count: int
    """At least 1."""
    max_count: int
    apart: Ints
    """m × 2: the pairs of units that may not share a stratum."""
    pins: Ints
    """Each unit's required stratum, or `FREE`. After merging, a stratum has at most one pinned unit."""

    @property
    def n_units(self) -> int:
        """The number of units."""
        return len(self.sizes)


def plain_problem(
    points: Floats, sizes: Floats, n_strata: int, bounds: tuple[float, float], objective: Objective = "trace-w"
) -> Problem:
    """A problem of single PSUs with size bounds alone. `dataclasses.replace` adds other constraints."""
    n = len(sizes)
    sizes = np.ascontiguousarray(sizes, dtype=np.float64)
    return Problem(
        points=np.ascontiguousarray(points, dtype=np.float64),
        masses=sizes if objective == "between-psu" else np.ones(n),
        scatter=np.zeros(n),
        sizes=sizes,
        counts=np.ones(n, dtype=np.int64),
        objective=objective,
        n_strata=n_strata,
        min_size=float(bounds[0]),
        max_size=float(bounds[1]),
        min_count=1,
        max_count=n,
        apart=np.empty((0, 2), dtype=np.int64),
        pins=np.full(n, FREE, dtype=np.int64),
    )


def workable_bounds(sizes: Floats, least: float, most: float) -> tuple[float, float]:
    """Size bounds that a sum may be compared with as it is: wider by `ROUNDING`, and whole if the sizes are."""
    least, most = least * (1 - ROUNDING), min(most, sizes.sum()) * (1 + ROUNDING)
    return (least, most) if (sizes % 1).any() else (math.ceil(least), math.floor(most))


def standardise(values: Floats, groups: Ints | None = None, *, as_one: bool = False) -> Floats:
    """Centre each column, and divide it by its n − 1 standard deviation, within groups numbered from 0.

    A column that is constant in a group becomes 0 there. With `as_one` the columns share a divisor, which makes
    their variances add up to 1: a variable with many categories then weighs no more than any other.
    """
    groups = np.zeros(len(values), dtype=np.int64) if groups is None else groups
    _, first, counts = np.unique(groups, return_index=True, return_counts=True)
    ones = np.ones(len(values))
    centred = values - values[first][groups].astype(np.float64)  # exact for a constant, whose mean might not be
    centred -= centres(centred, ones, groups, len(counts))[groups]
    variances = centres(centred**2, ones, groups, len(counts)) * (counts / np.maximum(counts - 1, 1))[:, None]
    if as_one:
        variances = variances.sum(axis=1, keepdims=True)
    return np.asarray(centred / np.sqrt(np.where(variances > 0, variances, 1))[groups])


def totals(values: Floats | Ints, labels: Ints, n_strata: int) -> Floats:
    """The sum of the values in each stratum."""
    return np.bincount(labels, values, n_strata).astype(np.float64)


def centres(points: Floats, masses: Floats, labels: Ints, n_strata: int) -> Floats:
    """The weighted mean of each stratum, or its plain mean where it has no mass."""
    weights = np.where(totals(masses, labels, n_strata)[labels] > 0, masses, 1)
    sums = np.column_stack([totals(weights * column, labels, n_strata) for column in points.T])
    mass = totals(weights, labels, n_strata)
    return np.asarray(sums / np.where(mass > 0, mass, 1)[:, None])


def unit_squares(problem: Problem, labels: Ints, n_strata: int) -> Floats:
    """Each unit's term in its stratum's W."""
    offsets = problem.points - centres(problem.points, problem.masses, labels, n_strata)[labels]
    return np.asarray(problem.masses * (offsets**2).sum(axis=1) + problem.scatter)


def unit_costs(problem: Problem, labels: Ints) -> Floats:
    """Each unit's share of the objective."""
    squares = unit_squares(problem, labels, problem.n_strata)
    if problem.objective == "trace-w":
        return squares
    return squares * totals(problem.masses, labels, problem.n_strata)[labels]


def stratum_costs(problem: Problem, labels: Ints) -> Floats:
    """Each stratum's share of the objective."""
    return totals(unit_costs(problem, labels), labels, problem.n_strata)


def objective_value(problem: Problem, labels: Ints) -> float:
    """The total cost of a partition."""
    return float(stratum_costs(problem, labels).sum())


def violations(problem: Problem, labels: Ints) -> list[str]:
    """The kinds of constraint that a partition breaks: none if it is feasible. No solver's state is trusted."""
    if labels.shape != problem.sizes.shape or labels.min() < 0 or labels.max() >= problem.n_strata:
        return ["the number of strata"]
    sizes, counts = (totals(values, labels, problem.n_strata) for values in (problem.sizes, problem.counts))
    broken = {
        "the size bounds": sizes.min() < problem.min_size or sizes.max() > problem.max_size,
        "the count bounds": counts.min() < problem.min_count or counts.max() > problem.max_count,
        "the PSUs to keep apart": (labels[problem.apart[:, 0]] == labels[problem.apart[:, 1]]).any(),
        "the pins": ((problem.pins != FREE) & (problem.pins != labels)).any(),
    }
    return [name for name, is_broken in broken.items() if is_broken]
