"""Linear and integer programmes on HiGHS, with every status checked."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event
from typing import Any, NamedTuple

import highspy
import numpy as np
from scipy import sparse

from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import RunError


class Relaxation(NamedTuple):
    """The optimum of a linear programme."""

    values: Floats
    reduced_costs: Floats
    row_prices: Floats


class Programme:
    """Minimise over columns x ≥ 0, with each row's sum within its bounds. Other keywords are options of HiGHS."""

    def __init__(
        self,
        lower: Floats,
        upper: Floats,
        *,
        seconds_left: Callable[[], float] = lambda: math.inf,
        interrupt: Event | None = None,
        **options: Any,
    ) -> None:
        self._highs, self._seconds_left = highspy.Highs(), seconds_left
        self._interrupt = stop = interrupt or Event()
        self._highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(stop.is_set()))
        for name, value in {"output_flag": False, "threads": 1, **options}.items():
            _check(self._highs.setOptionValue(name, value), f"take the option {name}")
        self.add_rows(np.empty((len(lower), 0)), lower, upper)

    def add_columns(self, costs: Floats, matrix: Any, upper: Floats | float = np.inf) -> None:
        """Add the columns of a dense or sparse matrix."""
        columns, n = sparse.csc_array(matrix, dtype=np.float64), len(costs)
        entries = columns.nnz, columns.indptr[:-1], columns.indices, columns.data
        _check(self._highs.addCols(n, costs, np.zeros(n), np.zeros(n) + upper, *entries), "take the coefficients")

    def add_rows(self, matrix: Any, lower: Floats, upper: Floats) -> None:
        """Add the rows of a dense or sparse matrix, with the bounds on their sums."""
        rows = sparse.csr_array(matrix, dtype=np.float64)
        entries = rows.nnz, rows.indptr[:-1], rows.indices, rows.data
        _check(self._highs.addRows(len(lower), lower, upper, *entries), "take the constraints")

    def change_bounds(self, columns: Ints, lower: Floats, upper: Floats) -> None:
        """Give these columns new bounds, which may be negative. The next run starts from the last one's basis."""
        _check(self._highs.changeColsBounds(len(columns), columns.astype(np.int32), lower, upper), "take the bounds")

    def change_costs(self, costs: Floats) -> None:
        """Give the first columns new costs."""
        _check(self._highs.changeColsCost(len(costs), np.arange(len(costs), dtype=np.int32), costs), "take the costs")

    def relaxed(self) -> Relaxation | None:
        """The linear programme's optimum, or None if there is none or it was not reached."""
        self._run()
        if not self.is_optimal:
            return None
        solution = self._highs.getSolution()
        return Relaxation(np.array(solution.col_value), np.array(solution.col_dual), np.array(solution.row_dual))

    def whole(self, start: Floats | None = None) -> Ints | None:
        """The best solution in whole numbers that was found, if any was. Check it: it is rounded."""
        values = self.mixed(np.ones(self._highs.getNumCol(), dtype=np.bool_), start)
        return None if values is None else values.round().astype(np.int64)

    def mixed(self, is_whole: Bools, start: Floats | None = None) -> Floats | None:
        """The best solution that was found, if any was, in which the marked columns are whole to within 1e-6."""
        n = self._highs.getNumCol()
        columns = np.arange(n, dtype=np.int32)
        _check(self._highs.changeColsIntegrality(n, columns, is_whole.astype(np.uint8)), "make the columns whole")
        if start is not None:
            _check(self._highs.setSolution(n, columns, start), "take the start")
        self._run_aside()
        is_found = self._highs.getInfo().primal_solution_status == highspy.kSolutionStatusFeasible
        return np.array(self._highs.getSolution().col_value) if is_found else None

    @property
    def iterations(self) -> int:
        """The simplex iterations of the last run."""
        return int(self._highs.getInfo().simplex_iteration_count)

    @property
    def is_optimal(self) -> bool:
        """Whether the last run proved its solution best, to within HiGHS's gap."""
        return bool(self._highs.getModelStatus() == highspy.HighsModelStatus.kOptimal)

    @property
    def is_infeasible(self) -> bool:
        """Whether the last run proved that there is no solution."""
        return bool(self._highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible)

    def _run_aside(self) -> None:
        """Run on another thread. Raised inside HiGHS's callback, Ctrl-C would come out as a failure to solve."""
        with ThreadPoolExecutor(1) as pool:
            try:
                running = pool.submit(self._run)
                while wait([running], timeout=0.2).not_done:  # on Windows, Ctrl-C cannot end a wait without a limit
                    pass
            except KeyboardInterrupt:
                self._interrupt.set()
                raise
        running.result()

    def _run(self) -> None:
        """HiGHS fixes a thread's number of workers at its first model, and fails any model that asks for another.

        Resetting it before and after keeps a run from meeting, or setting, the number of the caller's other models.
        """
        _check(self._highs.setOptionValue("time_limit", self._highs.getRunTime() + self._seconds_left()), "keep time")
        highspy.Highs.resetThreadScheduler(False)
        try:
            _check(self._highs.run(), "solve it")
        finally:
            highspy.Highs.resetThreadScheduler(False)


def _check(status: Any, task: str) -> None:
    if status == highspy.HighsStatus.kError:
        raise RunError(
            f"HiGHS, the solver, was given a programme and could not {task}. Numbers of very different sizes can "
            "cause this: look for a value in the wrong unit."
        )
