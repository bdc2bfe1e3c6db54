"""Hill climbing by moves and exchanges, on a mix of the objective and the distance from feasibility."""

from typing import NamedTuple

import numpy as np

from stratune.core.arrays import Floats, Ints
from stratune.core.kernels import kernel
from stratune.strata.moments import COUNT, NOBODY, Moments, add_unit, cost_after, excess_after, moments_of
from stratune.strata.problem import FREE, Problem, totals
from stratune.strata.solvers.solving import Effort

TRIALS_PER_CALL = 2_000_000
"""Time and Ctrl-C are checked between calls of the kernel."""


class Rule(NamedTuple):
    """What a climb minimises, and by which steps."""

    cost_weight: float
    """Scales the objective so that a stratum costs about 1."""
    penalty: float
    """The price of breaking constraints."""
    partners: int
    """The number of following units with which each may be exchanged."""
    moves: bool = True


class _State(NamedTuple):
    labels: Ints
    sums: Floats
    pins: Ints
    rival_starts: Ints
    rivals: Ints
    """The units to keep apart from unit i are `rivals[rival_starts[i]:rival_starts[i + 1]]`."""


def climb(problem: Problem, labels: Ints, rule: Rule, effort: Effort) -> Ints:
    """Give each unit in turn its best step, until none has a step that gains. Pinned units stay where they are."""
    n, k, moments = problem.n_units, problem.n_strata, moments_of(problem)
    pairs = np.unique(np.vstack([problem.apart, problem.apart[:, ::-1]]), axis=0)
    sums = np.column_stack([totals(column, labels, k) for column in moments.rows[:-1].T])
    state = _State(
        labels.copy(), sums, problem.pins, np.searchsorted(pairs[:, 0], np.arange(n + 1)), pairs[:, 1].copy()
    )
    stride = max(1, TRIALS_PER_CALL // (k + rule.partners))
    steps = 1
    while steps:
        steps = 0
        for first in range(0, n, stride):
            steps += _sweep(moments, state, rule, first, min(first + stride, n))
            if effort.reason_to_stop():
                return state.labels
    return state.labels


@kernel(_nrt=False)
def _sweep(moments: Moments, state: _State, rule: Rule, first: int, last: int) -> int:
    """Take the best gaining step of each unit in a range, and count the steps."""
    labels, sums = state.labels, state.sums
    n, k, steps = len(labels), len(sums), 0
    for unit in range(first, last):
        home = labels[unit]
        if state.pins[unit] != FREE:
            continue
        best, best_target, best_partner = -1e-10 - 1e-13 * rule.penalty, home, NOBODY
        may_move = rule.moves and sums[home, COUNT] > moments.rows[unit, COUNT]
        for trial in range(0 if may_move else k, k + rule.partners):
            partner = NOBODY if trial < k else (unit + 1 + trial - k) % n
            target = trial if trial < k else labels[partner]
            if target != home and (partner == NOBODY or state.pins[partner] == FREE):
                change = _change(moments, state, rule, unit, target, partner)
                if change < best:
                    best, best_target, best_partner = change, target, partner
        if best_target != home:
            for mover, source, target in ((unit, home, best_target), (best_partner, best_target, home)):
                if mover != NOBODY:
                    add_unit(moments, sums[source], mover, -1.0)
                    add_unit(moments, sums[target], mover, 1.0)
                    labels[mover] = target
            steps += 1
    return steps


@kernel(_nrt=False)
def _change(moments: Moments, state: _State, rule: Rule, unit: int, target: int, partner: int) -> float:
    """What it adds when the unit goes to the target stratum and its partner, if any, comes from there."""
    home = state.labels[unit]
    cost = excess = 0.0
    for leaving, joining, here, there in ((unit, partner, home, target), (partner, unit, target, home)):
        total = state.sums[here]
        if rule.cost_weight > 0:
            cost += cost_after(moments, total, joining, leaving) - cost_after(moments, total, NOBODY, NOBODY)
        excess += excess_after(moments, total, joining, leaving) - excess_after(moments, total, NOBODY, NOBODY)
        if leaving != NOBODY:
            for rival in state.rivals[state.rival_starts[leaving] : state.rival_starts[leaving + 1]]:
                if rival != joining:
                    excess += int(state.labels[rival] == there) - int(state.labels[rival] == here)
    return rule.cost_weight * cost + rule.penalty * excess
