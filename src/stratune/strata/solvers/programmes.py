"""Linear and 0-1 programmes on HiGHS, and the one that assigns units to strata."""

from typing import Any

import highspy
import numpy as np
from scipy import sparse

from stratune.core.arrays import Floats, Ints
from stratune.strata.problem import FREE, Problem, violations
from stratune.strata.solvers.solving import Effort


class Programme:
    """Minimise over columns x ≥ 0, with each row's sum within its bounds."""

    def __init__(self, lower: Floats, upper: Floats, effort: Effort, **options: Any) -> None:
        self.highs = highspy.Highs()
        self.effort = effort
        for name, value in {"output_flag": False, "threads": 1, **options}.items():
            self.highs.setOptionValue(name, value)
        none = np.empty(0, dtype=np.int32)
        self.highs.addRows(len(lower), lower, upper, 0, none, none, np.empty(0))

    def add_columns(self, costs: Floats, matrix: Any, upper: Floats | float = np.inf) -> None:
        """Add the columns of a dense or sparse matrix."""
        columns, n = sparse.csc_array(matrix, dtype=np.float64), len(costs)
        limits = np.zeros(n), np.zeros(n) + upper
        self.highs.addCols(n, costs, *limits, columns.nnz, columns.indptr[:-1], columns.indices, columns.data)

    def change_costs(self, costs: Floats) -> None:
        """Give the first columns new costs."""
        self.highs.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs)

    def relaxed(self) -> Any:
        """The linear programme's solution, or None if it was not reached."""
        self._run()
        return self.highs.getSolution() if self.status == highspy.HighsModelStatus.kOptimal else None

    def whole(self, start: Floats | None = None) -> Ints | None:
        """The columns that are 1 in the best whole solution that was found, if any was."""
        n, effort = self.highs.getNumCol(), self.effort
        columns = np.arange(n, dtype=np.int32)
        self.highs.changeColsIntegrality(n, columns, np.ones(n, dtype=np.uint8))
        if start is not None:
            self.highs.setSolution(n, columns, start)
        self.highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(effort.interrupt.is_set()))
        self._run()
        solution = self.highs.getSolution()
        return np.flatnonzero(np.array(solution.col_value) > 0.5) if solution.value_valid else None

    @property
    def status(self) -> Any:
        """How the last run ended."""
        return self.highs.getModelStatus()

    @property
    def iterations(self) -> int:
        """The simplex iterations of the last run."""
        return int(self.highs.getInfo().simplex_iteration_count)

    @property
    def is_infeasible(self) -> bool:
        """Whether the last run proved that there is no solution."""
        return bool(self.status == highspy.HighsModelStatus.kInfeasible)

    def _run(self) -> None:
        self.highs.setOptionValue("time_limit", self.highs.getRunTime() + self.effort.seconds_left())
        self.highs.run()


def assign(
    problem: Problem, costs: Floats, effort: Effort, start: Ints | None = None, **options: Any
) -> tuple[Ints | None, bool]:
    """Minimise Σ costs[i, h] x_ih under all constraints; an infinite cost forbids x_ih.

    Return the checked labels, if any were found, and whether it was proven that there are none.
    """
    n, k = costs.shape
    is_allowed = np.isfinite(costs) & ((problem.pins[:, None] == FREE) | (problem.pins[:, None] == np.arange(k)))
    matrix, lower, upper = _assignment_rows(problem)
    programme = Programme(lower, upper, effort, **options)
    programme.add_columns(np.where(is_allowed, costs, 0).ravel(), matrix, is_allowed.ravel().astype(np.float64))
    chosen = programme.whole(None if start is None else (start[:, None] == np.arange(k)).ravel().astype(np.float64))
    if chosen is None or len(chosen) != n or violations(problem, chosen % k):
        return None, programme.is_infeasible
    return chosen % k, False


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
