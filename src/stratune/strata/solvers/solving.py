"""What every solver takes and returns: `solve(problem, effort) -> Solution`."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from threading import Event
from typing import Any, Literal, Self

from numba.core import event

from stratune.core.arrays import Ints
from stratune.strata.problem import Problem

StopReason = Literal["completed", "optimal", "time-limit", "interrupted"]
StopRule = Literal["trace-w", "distance-sum"]

_compiling = event.TimingListener()
event.register("numba:compile", _compiling)


def clock() -> float:
    """Seconds, without those spent compiling kernels, which would use up the time limit of a first run."""
    return time.monotonic() - (float(_compiling.duration) if _compiling.done else 0.0)


@dataclass(frozen=True, eq=False)
class Effort:
    """How hard a solver works, and from where. Its clock starts when it is made."""

    seed: int = 0
    jobs: int | None = None
    time_limit: float | None = None
    """Seconds to spend. Without them a solver does a fixed amount of work, and its answer repeats exactly."""
    start: Ints | None = None
    """Labels to begin from, which may break constraints. If they break none, the answer is no worse."""
    interrupt: Event = field(default_factory=Event)
    """Set by Ctrl-C. The solver then returns the best that it has."""
    advance: Callable[[float], None] = lambda share: None
    """Moves the progress bar on by a share of this solver's whole work."""
    restarts: int = 10
    """Fresh starts of the paper's two algorithms."""
    stop_rule: StopRule = "trace-w"
    """The figure whose repetition ends a run of pseudo-assignment."""
    work: float = 1.0
    """A multiple of the search's usual work, where there is no time limit."""
    is_trial: bool = False
    """Whether to give up, rather than try anything slow, if no feasible partition is found quickly."""
    began: float = field(default_factory=clock)

    def part(self, share: float, **changes: Any) -> Self:
        """An effort that begins now, with this share of the time that remains."""
        seconds = None if self.time_limit is None else share * self.seconds_left()
        return replace(self, **{"time_limit": seconds, "began": clock(), **changes})

    def seconds_left(self) -> float:
        """The time that remains, which is infinite without a limit."""
        if self.time_limit is None:
            return math.inf
        return max(0.0, self.began + self.time_limit - clock())

    def reason_to_stop(self) -> StopReason | None:
        """Why the solver must return now, if it must."""
        if self.interrupt.is_set():
            return "interrupted"
        return "time-limit" if self.seconds_left() == 0 else None


@dataclass(frozen=True, eq=False)
class Solution:
    """A solver's answer."""

    labels: Ints | None
    """A partition that meets every constraint, or None if none was found."""
    stop_reason: StopReason
    history: tuple[tuple[int, float], ...] = ()
    """The work done and the best objective value by then. Work is counted in iterations, so that it repeats."""


Solver = Callable[[Problem, Effort], Solution]
