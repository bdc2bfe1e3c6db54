"""From PSUs and settings to one problem per group."""

from dataclasses import dataclass, replace

import numpy as np

from stratune.core.apportionment import apportion
from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError, suggestion
from stratune.strata.constraints import group_constraints
from stratune.strata.merging import merged
from stratune.strata.problem import Problem, plain_problem, workable_bounds
from stratune.strata.settings import ExistingStrata, StrataSettings
from stratune.strata.units import GroupedPsus


@dataclass(frozen=True, eq=False)
class GroupProblem:
    """What is to be solved in one group."""

    name: str | None
    rows: slice
    original: Problem
    """The problem over PSUs, against which the answer is checked."""
    unit_of: Ints
    problem: Problem
    """The problem over units, which solvers see."""
    start: Ints | None
    fallback: Ints | None = None

    @property
    def title(self) -> str:
        """The group as messages call it."""
        return "the frame" if self.name is None else f"group {self.name}"


def plan_groups(layout: GroupedPsus, options: StrataSettings) -> list[GroupProblem]:
    """Share the strata among the groups, and state each group's problem."""
    start = layout.existing(options.start) if isinstance(options, ExistingStrata) else None
    n_strata = _strata_counts(layout, options, start and start.per_group)
    hand = group_constraints(layout, options, n_strata)
    points = weighted_points(layout, options)
    plans = []
    for group, (name, rows, k) in enumerate(zip(layout.names, layout.rows, n_strata.tolist(), strict=True)):
        sizes = layout.sizes[rows]
        bounds = workable_bounds(sizes, *options.size_bounds(sizes.sum(), k))
        original = plain_problem(_with_ties(points[rows], layout, rows), sizes, k, bounds, options.objective)
        if options.min_count > 1 or options.max_count:
            original = replace(original, min_count=options.min_count, max_count=options.max_count or len(sizes))
        unit_of, problem = np.arange(len(sizes)), original
        if group in hand:
            unit_of, apart, pins = hand[group].arrays(layout.ids[rows])
            original = replace(original, apart=apart, pins=pins)
            problem = merged(original, unit_of)
        labels = start and unit_labels(start.labels[rows], unit_of)
        plans.append(GroupProblem(name, rows, original, unit_of, problem, labels))
    return plans


def _with_ties(points: Floats, layout: GroupedPsus, rows: slice) -> Floats:
    if layout.units.ties is None:
        return points
    ties = layout.units.ties[layout.order[rows]]
    return np.hstack([points, ties[:, ties.any(axis=0)]])


def unit_labels(labels: Ints, unit_of: Ints) -> Ints:
    """A group's labels, from 0. Each unit takes that of its first PSU."""
    return np.asarray(labels[np.unique(unit_of, return_index=True)[1]] - labels.min())


def weighted_points(layout: GroupedPsus, options: StrataSettings) -> Floats:
    """The standardised values, scaled so that plain sums of squares carry the variables' weights."""
    widths = [len(variable.labels) for variable in layout.units.variables]
    return np.asarray(layout.scores * np.repeat(np.sqrt(options.weights), widths))


def _strata_counts(layout: GroupedPsus, options: StrataSettings, started: Ints | None) -> Ints:
    """Each group's number of strata: as in the start, or set by hand, or else apportioned."""
    if layout.keys is None:
        options.refuse_given(["allocation", "strata_per_group"], "applies only with --by.")
    if started is not None:
        options.refuse_given(["allocation", "strata_per_group"], "cannot be combined with --start, which sets them.")
        if options.n_strata not in (None, started.sum()):
            raise InputError(f"--start has {started.sum():,} strata, but --n-strata is {options.n_strata:,}.")
        return started
    by_hand, names = options.strata_per_group or {}, [name or "" for name in layout.names]
    for name in sorted(by_hand.keys() - set(names)):
        raise InputError(f"--strata-per-group names {name!r}, which is not a group. {suggestion(name, names)}")
    counts = np.array([by_hand.get(name, 0) for name in names])
    shared = counts == 0
    if not shared.any():
        if options.n_strata not in (None, counts.sum()):
            raise InputError(f"--strata-per-group adds up to {counts.sum():,}, but --n-strata is {options.n_strata:,}.")
        return counts
    if options.n_strata is None:
        raise InputError("--n-strata is required. It is the number of strata, over all groups.")
    step = 2 if options.allocation == "even" else 1
    left, least = options.n_strata - int(counts.sum()), step * int(shared.sum())
    if left < least:
        raise InputError(
            f"--n-strata is the total over all {len(names):,} groups, so it must be at least {counts.sum() + least:,}. "
            f"It is {options.n_strata:,}."
        )
    if left % step:
        raise InputError(f"--allocation even cannot share an odd number of strata ({left:,}). Add or drop one.")
    counts[shared] = step * apportion(left // step, np.bincount(layout.group, layout.sizes)[shared])
    return counts
