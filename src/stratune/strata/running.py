"""Solving every group, within one time limit and until Ctrl-C."""

import math
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from stratune.core.jobs import thread_map, worker_count
from stratune.core.progress import progress
from stratune.strata.partitioning import Outcome, is_immediate, partition
from stratune.strata.planning import GroupProblem
from stratune.strata.problem import violations
from stratune.strata.refusals import refusal
from stratune.strata.settings import StrataSettings
from stratune.strata.solvers.solving import Effort
from stratune.strata.units import GroupedPsus

SECONDS_AFTER_INTERRUPT = 2.0
"""Shared by the groups that had not begun, each of which still needs an answer."""


def solve_groups(layout: GroupedPsus, plans: list[GroupProblem], options: StrataSettings) -> list[Outcome]:
    """An outcome for each group, with checked labels for its PSUs.

    Where the strata are the whole answer, Ctrl-C keeps the best so far. Anywhere else, as before a draw, it cancels.
    """
    with interruptible(options.keeps_best) as interrupt, progress("Stratifying", total=1) as advance:
        whole = Effort(
            seed=options.search_seed,
            jobs=options.jobs,
            time_limit=options.time_limit,
            restarts=options.restarts,
            stop_rule=options.stop_rule,
            interrupt=interrupt,
            work=options.search_work,
            is_trial=options.is_trial,
        )

        def solve(plan: GroupProblem, effort: Effort) -> Outcome:
            outcome = partition(plan.problem, options.method, effort, prove=options.prove, fallback=plan.fallback)
            if outcome.labels is None:
                raise refusal(layout, plans, plan, options, is_proven=outcome.bound == math.inf)
            labels = outcome.labels[plan.unit_of]
            if broken := violations(plan.original, labels):
                raise RuntimeError(f"The solver's answer breaks {' and '.join(broken)}. Please report this bug.")
            return replace(outcome, labels=labels)

        outcomes = {
            plan: solve(plan, whole.part(0, start=plan.start))
            for plan in plans
            if is_immediate(plan.problem, options.method)
        }
        outcomes |= _share_effort([plan for plan in plans if plan not in outcomes], whole, solve, advance)
    return [outcomes[plan] for plan in plans]


def _share_effort(
    plans: list[GroupProblem],
    whole: Effort,
    solve: Callable[[GroupProblem, Effort], Outcome],
    advance: Callable[[float], None],
) -> dict[GroupProblem, Outcome]:
    """Give each group time in proportion to its units. Without a limit, small groups run side by side."""
    total = sum(plan.problem.n_units for plan in plans)

    def run(plan: GroupProblem, time_share: float, jobs: int | None) -> Outcome:
        share = plan.problem.n_units / total
        effort = whole.part(time_share, start=plan.start, jobs=jobs, advance=lambda done: advance(done * share))
        if not whole.interrupt.is_set():
            return solve(plan, effort)
        hurried = replace(effort, interrupt=threading.Event(), time_limit=SECONDS_AFTER_INTERRUPT * share)
        return replace(solve(plan, hurried), stop_reason="interrupted")

    small_enough = total / (4 * worker_count(whole.jobs)) if whole.time_limit is None else 0
    small = [plan for plan in plans if plan.problem.n_units < small_enough]
    outcomes = dict(zip(small, thread_map(lambda plan: run(plan, 1, 1), small, whole.jobs), strict=True))
    units_left = total
    for plan in sorted((plan for plan in plans if plan not in outcomes), key=lambda plan: plan.problem.n_units):
        outcomes[plan] = run(plan, plan.problem.n_units / units_left, whole.jobs)
        units_left -= plan.problem.n_units
    return outcomes


@contextmanager
def interruptible(keeps_best: bool) -> Iterator[threading.Event]:
    """Let the first Ctrl-C set an event, so that solvers return. Unless their best is kept, it stops the program."""
    event = threading.Event()
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield event
        return

    def note_interrupt(*_: object) -> None:
        event.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        if not keeps_best:
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, note_interrupt)
    try:
        yield event
        if event.is_set() and not keeps_best:  # an exception that is raised inside a compiler's callback is lost
            raise KeyboardInterrupt
    finally:
        event.set()  # whatever still runs on a thread ends too
        signal.signal(signal.SIGINT, signal.default_int_handler)
