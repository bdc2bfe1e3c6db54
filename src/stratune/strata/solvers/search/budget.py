"""How much work the search does. It is counted in proposals, so that a run repeats exactly."""

from threading import Lock

from stratune.strata.problem import Problem
from stratune.strata.solvers.solving import Effort, clock

USUAL_SPEED = 5e6
"""Proposals a second: the plan under a time limit assumes it until the speed has been measured."""
BRIEF = 500_000
"""Proposals that take a few hundredths of a second."""


def default_proposals(problem: Problem) -> int:
    """The work without a time limit. It grows quickly with a small problem, and slowly with a large one."""
    n, d = problem.points.shape
    while_small = n * min(problem.n_strata, 25) * min(150 * n, 12_000)
    once_large = max(30e6 * n**0.25 * 20 / (16 + d), 300 * n)  # a proposal's time grows like 16 + d
    return int(max(300_000, min(while_small, once_large)))


class Budget:
    """The work done and the work allowed. Threads may spend from it."""

    def __init__(self, problem: Problem, effort: Effort) -> None:
        self.effort = effort
        self.spent = 0
        usual = default_proposals(problem)
        self.total = max(min(usual, BRIEF), int(effort.work * usual))
        """Under a time limit, the proposals that it allows at the speed so far."""
        if effort.time_limit is not None:
            self.total = 1 + int(effort.seconds_left() * USUAL_SPEED)
        self.heeds_clock = False
        """Not until the first chain has ended: before that there is no partition worth returning."""
        self._first: tuple[int, float] | None = None
        self._shown = 0.0
        self._lock = Lock()

    @property
    def must_stop(self) -> bool:
        """Whether a chain must end where it is."""
        return bool(self.effort.reason_to_stop()) if self.heeds_clock else self.effort.interrupt.is_set()

    @property
    def is_used_up(self) -> bool:
        """Whether the search must end."""
        return self.must_stop or (self.effort.time_limit is None and self.spent >= self.total)

    def affordable(self, proposals: float, share: float) -> int:
        """The proposals for one chain, cut to a share of all the work if they would take noticeable time."""
        return int(min(proposals, max(share * self.total, BRIEF)))

    def spend(self, proposals: int) -> None:
        """Count some work, and move the progress bar."""
        with self._lock:
            self.spent += proposals
            if self.effort.time_limit is not None:
                self._measure()
            share = max(self._shown, min(1.0, self.spent / self.total))
            self.effort.advance(share - self._shown)
            self._shown = share

    def _measure(self) -> None:
        """The speed is measured from the end of the first work, which has to load the kernels."""
        if self._first is None:
            self._first = self.spent, clock()
        elif seconds := clock() - self._first[1]:
            self.total = self.spent + int((self.spent - self._first[0]) / seconds * self.effort.seconds_left())
