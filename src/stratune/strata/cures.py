"""Changes that make an impossible stratification possible. Each is offered only after strata were built with it."""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from stratune.core.arrays import Floats
from stratune.core.errors import InfeasibleError, InputError, listing, option
from stratune.strata.obstacles import obstacle
from stratune.strata.planning import GroupProblem, plan_groups
from stratune.strata.problem import ROUNDING, Problem, totals, workable_bounds
from stratune.strata.settings import StrataSettings
from stratune.strata.solvers.feasibility import balanced, find_quickly
from stratune.strata.solvers.solving import Effort
from stratune.strata.units import GroupedPsus

TOLERANCES = (0.0001, 0.0002, 0.0005, 0.001, 0.002, 0.005, *(percent / 100 for percent in range(1, 101)))
MOST_UNITS_TRIED = 2_000
"""Other numbers of strata are tried until their units add up to this."""
MOST_NAMES = 10
"""A cure that must name more groups or PSUs than this is left out."""
NOT_GIVEN = {"min_count": 1, "max_count": None, "together": (), "apart": (), "pin": None}


def working_changes(
    layout: GroupedPsus, plans: list[GroupProblem], failed: GroupProblem, options: StrataSettings
) -> list[str]:
    """Each change by itself suits every group."""
    plans = [failed, *(plan for plan in plans if plan is not failed)]
    dropped = [
        f"leaving out {option(name)}"
        for name, default in NOT_GIVEN.items()
        if getattr(options, name) != default and _all_work(layout, options, **{name: default})
    ]
    return [
        *_wider_bounds(plans, options),
        *_other_counts(layout, plans, options),
        *dropped,
        *_without_oversized(layout, plans, options),
    ]


def _works(problem: Problem, options: StrataSettings, **changes: Any) -> bool:
    """Whether one group is shown to be feasible, within the size bounds of the changed options."""
    nominal = options.model_copy(update=changes).size_bounds(problem.sizes.sum(), problem.n_strata)
    least, most = workable_bounds(problem.sizes, *nominal)
    problem = replace(problem, min_size=least, max_size=most)
    return not obstacle(problem) and find_quickly(problem) is not None


def _all_work(layout: GroupedPsus, options: StrataSettings, **changes: Any) -> bool:
    """Whether the whole job is shown to be feasible, with the strata shared out anew."""
    changed = options.model_copy(update=changes)
    try:
        return all(_works(plan.problem, changed) for plan in plan_groups(layout, changed))
    except (InputError, InfeasibleError):
        return False


def _wider_bounds(plans: list[GroupProblem], options: StrataSettings) -> Iterator[str]:
    """About the least tolerance that works, or else the range of the most even strata that were found."""
    if any(plan.problem.n_strata > plan.problem.n_units for plan in plans):
        return
    wider = [tolerance for tolerance in TOLERANCES if options.has_tolerance and tolerance > options.tolerance]
    for problem in (plan.problem for plan in plans):
        if wider and not _works(problem, options, tolerance=wider[0]):
            del wider[: bisect_left(wider, True, key=lambda tried: _works(problem, options, tolerance=tried))]
    if wider and all(_works(plan.problem, options, tolerance=wider[0]) for plan in plans):
        yield f"--tolerance {wider[0]:g}"
        return
    sizes = np.concatenate([_even_sizes(plan.problem) for plan in plans])
    least, most = math.floor(sizes.min()), math.ceil(sizes.max())
    if most and all(_works(plan.problem, options, min_size=least, max_size=most) for plan in plans):
        yield f"--min-size {least} --max-size {most}" + " in place of a tolerance" * options.has_tolerance


def _even_sizes(problem: Problem) -> Floats:
    loose = replace(problem, min_size=0.0, max_size=2 * problem.sizes.sum())
    labels = balanced(loose, np.argsort(-problem.sizes, kind="stable"), Effort())
    return totals(problem.sizes, labels, problem.n_strata)


def _other_counts(layout: GroupedPsus, plans: list[GroupProblem], options: StrataSettings) -> Iterator[str]:
    """The nearest number of strata for each group that fails, while the others keep theirs."""
    by_hand, total = dict(options.strata_per_group or {}), 0
    for plan in plans:
        if (k := _nearest_count(plan.problem, options)) is None:
            return
        if k != plan.problem.n_strata and plan.name is not None:
            by_hand[plan.name] = k
        total += k
    changes = {"n_strata": total, **({"strata_per_group": by_hand} if by_hand else {})}
    if len(by_hand) <= MOST_NAMES and _all_work(layout, options, **changes):
        named = ";".join(f"{name}={k}" for name, k in by_hand.items())
        yield f"--n-strata {total}" + f' --strata-per-group "{named}"' * bool(named)


def _nearest_count(problem: Problem, options: StrataSettings) -> int | None:
    step, tried = 2 if options.allocation == "even" else 1, 0
    total, largest, psus = problem.sizes.sum(), problem.sizes.max(), problem.counts.sum()
    counts = {problem.n_strata, *range(step, problem.n_units + 1, step)}
    for k in sorted(counts, key=lambda k: (abs(k - problem.n_strata), k)):
        least, most = options.size_bounds(total, k)
        fits = least <= total / k and max(total / k, largest) <= most * (1 + ROUNDING)
        if fits and problem.min_count <= psus / k <= problem.max_count and k > problem.pins.max():
            if _works(replace(problem, n_strata=k), options):
                return k
            if (tried := tried + problem.n_units) > MOST_UNITS_TRIED and k != problem.n_strata:
                break
    return None


def _without_oversized(layout: GroupedPsus, plans: list[GroupProblem], options: StrataSettings) -> Iterator[str]:
    """Removing the PSUs that are above the upper bound."""
    oversized = [layout.order[plan.rows][plan.original.sizes > plan.original.max_size] for plan in plans]
    units, removed = layout.units, np.concatenate(oversized)
    kept = np.delete(np.arange(len(units.ids)), removed)
    if not (0 < len(removed) <= MOST_NAMES and len(kept)) or getattr(options, "start", None):
        return
    rest = replace(units.keeping(kept), marks={})
    if _all_work(GroupedPsus(rest), options):
        yield f"making PSU {listing(units.ids[removed], MOST_NAMES)} self-representing, outside these strata"
