"""The 0-1 programme that assigns units to strata."""

from typing import Any

import numpy as np
from scipy import sparse

from stratune.core.arrays import Floats, Ints
from stratune.core.programmes import Programme
from stratune.strata.problem import FREE, Problem, violations
from stratune.strata.solvers.solving import Effort


def assign(
    problem: Problem, costs: Floats, effort: Effort, start: Ints | None = None, **options: Any
) -> tuple[Ints | None, bool]:
    """Minimise Σ costs[i, h] x_ih under all constraints; an infinite cost forbids x_ih.

    Return the checked labels, if any were found, and whether it was proven that there are none.
    """
    n, k = costs.shape
    is_allowed = np.isfinite(costs) & ((problem.pins[:, None] == FREE) | (problem.pins[:, None] == np.arange(k)))
    matrix, lower, upper = _assignment_rows(problem)
    programme = Programme(lower, upper, seconds_left=effort.seconds_left, interrupt=effort.interrupt, **options)
    programme.add_columns(np.where(is_allowed, costs, 0).ravel(), matrix, is_allowed.ravel().astype(np.float64))
    chosen = programme.whole(None if start is None else (start[:, None] == np.arange(k)).ravel().astype(np.float64))
    if chosen is None:
        return None, programme.is_infeasible
    labels = chosen.reshape(n, k).argmax(axis=1)
    return None if violations(problem, labels) else labels, False


def _assignment_rows(problem: Problem) -> tuple[Any, Floats, Floats]:
    """One stratum for each unit; and in each stratum the size, the count, and at most one of each pair kept apart."""
    n, k, pairs = problem.n_units, problem.n_strata, len(problem.apart)
    scale = 1000 / (problem.max_size or 1)  # HiGHS's tolerance of 1e-6 is then a billionth of a stratum
    blocks = [(sparse.kron(sparse.eye_array(n), np.ones((1, k))), 1.0, 1.0)]
    in_each = [(problem.sizes[None] * scale, problem.min_size * scale, problem.max_size * scale)]
    if problem.min_count > 1 or problem.max_count < problem.counts.sum() or problem.min_size <= 0:
        in_each.append((problem.counts[None].astype(np.float64), problem.min_count, problem.max_count))
    if pairs:
        places = np.repeat(np.arange(pairs), 2), problem.apart.ravel()
        in_each.append((sparse.coo_array((np.ones(2 * pairs), places), (pairs, n)), 0, 1))
    blocks += [(sparse.kron(rows, sparse.eye_array(k)), low, high) for rows, low, high in in_each]
    matrices, lower, upper = zip(*blocks, strict=True)
    heights = [matrix.shape[0] for matrix in matrices]
    matrix = sparse.vstack(matrices, format="csc")
    matrix.eliminate_zeros()
    return matrix, np.repeat(lower, heights), np.repeat(upper, heights)
