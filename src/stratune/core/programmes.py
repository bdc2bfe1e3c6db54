"""Linear and integer programmes on HiGHS, with every status checked."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Event
from typing import Any, NamedTuple

import highspy
import numpy as np
from scipy import sparse

from stratune.core.arrays import Floats, Ints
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
        self._highs, self._seconds_left, self._interrupt = highspy.Highs(), seconds_left, interrupt or Event()
        for name, value in {"output_flag": False, "threads": 1, **options}.items():
            _check(self._highs.setOptionValue(name, value), f"take the option {name}")
        none = np.empty(0, dtype=np.int32)
        _check(self._highs.addRows(len(lower), lower, upper, 0, none, none, np.empty(0)), "take the constraints")

    def add_columns(self, costs: Floats, matrix: Any, upper: Floats | float = np.inf) -> None:
        """Add the columns of a dense or sparse matrix."""
        columns, n = sparse.csc_array(matrix, dtype=np.float64), len(costs)
        entries = columns.nnz, columns.indptr[:-1], columns.indices, columns.data
        _check(self._highs.addCols(n, costs, np.zeros(n), np.zeros(n) + upper, *entries), "take the coefficients")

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
        n, interrupt = self._highs.getNumCol(), self._interrupt
        columns = np.arange(n, dtype=np.int32)
        _check(self._highs.changeColsIntegrality(n, columns, np.ones(n, dtype=np.uint8)), "make the columns whole")
        if start is not None:
            _check(self._highs.setSolution(n, columns, start), "take the start")
        self._highs.cbMipInterrupt.subscribe(lambda event: event.interrupt(interrupt.is_set()))
        self._run()
        if self._highs.getInfo().primal_solution_status != highspy.kSolutionStatusFeasible:
            return None
        return np.array(self._highs.getSolution().col_value).round().astype(np.int64)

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

    def _run(self) -> None:
        """HiGHS fixes a thread's number of workers at its first model, and fails any model that asks for another.

        On a thread of its own, a run neither meets nor sets the number of the caller's other models.
        """
        _check(self._highs.setOptionValue("time_limit", self._highs.getRunTime() + self._seconds_left()), "keep time")
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(self._solve)
            try:
                while wait([running], timeout=0.2).not_done:  # on Windows, Ctrl-C cannot end a wait without a limit
                    pass
            except KeyboardInterrupt:
                self._interrupt.set()
                raise
        _check(running.result(), f"solve it ({self._highs.modelStatusToString(self._highs.getModelStatus())})")

    def _solve(self) -> Any:
        status = self._highs.run()
        highspy.Highs.resetThreadScheduler(False)  # or the thread can hang as it ends, on Windows
        return status


def _check(status: Any, task: str) -> None:
    if status == highspy.HighsStatus.kError:
        raise RunError(
            f"HiGHS, the solver, was given a programme and could not {task}. Numbers of very different sizes can "
            "cause this: look for a value in the wrong unit."
        )
