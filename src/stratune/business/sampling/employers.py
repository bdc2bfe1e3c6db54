"""A CES-style design: simple random samples of whole firms, within groups and size classes."""

from typing import Literal, NamedTuple

import numpy as np

from stratune.business.sampling.allocation import allocate, ranks
from stratune.business.sampling.size_classes import find_classes
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InfeasibleError


class SamplingFrame(NamedTuple):
    """The units that exist in the benchmark period. Codes count from 0, and none is skipped."""

    cluster: Ints
    """The sampling unit to which each unit belongs: its firm, or itself."""
    group: Ints
    values: Floats
    """By period and unit, with the benchmark period last, and 0 where a unit has no value."""


class SampleRules(NamedTuple):
    """A design. Exactly one of `n` and `fraction` is given, and every number counts sampling units."""

    classes: tuple[float, ...] | Literal["auto"]
    """The size at which each class after the first begins."""
    n: int | None = None
    fraction: float | None = None
    certainty: bool = True
    min_per_group: int = 0
    min_per_stratum: int = 2
    max_per_stratum: int | None = None
    max_weight: float | None = None

    def quotas(self, counts: Floats | Ints) -> Ints:
        """The least to draw from groups of these counts. Half a unit rounds up."""
        return np.maximum(np.floor(counts * (self.fraction or 0) + 0.5).astype(np.int64), self.min_per_group)


class SizeStrata(NamedTuple):
    """The strata that hold any unit, in order of group and size class."""

    group: Ints
    size_class: Ints
    """Counts from 1."""
    size_from: Floats
    is_top: Bools
    frame_count: Ints
    spread: Floats


class SamplePlan(NamedTuple):
    """All that a draw needs."""

    stratum: Ints
    """The stratum of each sampling unit."""
    strata: SizeStrata
    sample_count: Ints

    @property
    def weight(self) -> Floats:
        """N_h / n_h, for each stratum."""
        return self.strata.frame_count / self.sample_count

    def draw(self, numbers: Floats) -> Bools:
        """Select, in each stratum, the sampling units with the lowest random numbers."""
        return ranks(self.stratum, numbers) < self.sample_count[self.stratum]


def plan_sample(frame: SamplingFrame, rules: SampleRules) -> SamplePlan:
    """Stratify the sampling units by their size at the benchmark, and allocate the sample."""
    sizes = np.bincount(frame.cluster, frame.values[-1]).astype(np.float64)
    group, classes = _home_groups(frame), rules.classes
    if classes == "auto":
        counts = np.bincount(group)
        wanted = rules.n or int(np.minimum(counts, rules.quotas(counts)).sum())
        classes = find_classes(sizes, wanted, int(np.count_nonzero(counts)))
    size_class, width = 1 + np.searchsorted(classes, sizes, side="right"), len(classes) + 2
    keys, stratum, counts = np.unique(group * width + size_class, return_inverse=True, return_counts=True)
    spreads = _residual_spreads(frame, stratum) if len(frame.values) > 1 else np.zeros(len(keys))
    if not spreads.any():
        spreads = np.sqrt(_variances(sizes, stratum))
    number = keys % width
    starts, is_top = np.array([0.0, *classes])[number - 1], number > max(1, len(classes))
    strata = SizeStrata(keys // width, number, starts, is_top, counts, spreads)
    return SamplePlan(stratum, strata, _sample_counts(strata, rules))


def _home_groups(frame: SamplingFrame) -> Ints:
    """For each sampling unit, the group that holds most of its size."""
    width = frame.group.max() + 1
    parts, part = np.unique(frame.cluster * width + frame.group, return_inverse=True)
    largest = ranks(parts // width, -np.bincount(part, frame.values[-1])) == 0
    return np.asarray(parts[largest] % width)


def _variances(values: Floats | Ints, stratum: Ints) -> Floats:
    counts = np.bincount(stratum)
    deviations = values - (np.bincount(stratum, values) / counts)[stratum]
    return np.bincount(stratum, deviations**2) / np.maximum(counts - 1, 1)


def _residual_spreads(frame: SamplingFrame, stratum: Ints) -> Floats:
    """The root mean, over periods, of each stratum's variance of y_t − R y_{t−1}, with the group's matched link R."""
    variances = []
    for before, after in zip(frame.values[:-1], frame.values[1:], strict=True):
        previous, current = before * (after > 0), after * (before > 0)
        base = np.bincount(frame.group, previous)
        links = np.bincount(frame.group, current) / np.where(base > 0, base, 1)
        variances.append(_variances(np.bincount(frame.cluster, current - links[frame.group] * previous), stratum))
    return np.asarray(np.sqrt(np.mean(variances, axis=0)))


def _bounds(strata: SizeStrata, rules: SampleRules) -> tuple[Ints, Ints]:
    """The least and most of each stratum. Certainty and the lower bounds come before `max_per_stratum`."""
    counts = strata.frame_count
    lower = np.minimum(counts, rules.min_per_stratum)
    if rules.max_weight:
        lower = np.maximum(lower, np.ceil(counts / rules.max_weight).astype(np.int64))
    if rules.certainty:
        lower = np.where(strata.is_top, counts, lower)
    return lower, np.clip(rules.max_per_stratum or counts, lower, counts)


def _sample_counts(strata: SizeStrata, rules: SampleRules) -> Ints:
    """Meet each group's quota, then share out what remains of `n` over all strata."""
    counts, spreads = strata.frame_count, strata.spread
    lower, upper = _bounds(strata, rules)
    lower = allocate(counts, spreads, lower, upper, strata.group, rules.quotas(np.bincount(strata.group, counts)))
    if rules.n is None:
        return lower
    if rules.n < lower.sum():
        raise InfeasibleError(
            f"A sample of {rules.n:,} is too small: the certainty class and the lower bounds of the {len(counts):,} "
            f"strata take {lower.sum():,}. Ask for at least that many, use fewer groups, or give --classes auto."
        )
    if rules.n > upper.sum():
        raise InfeasibleError(
            f"A sample of {rules.n:,} is too large: at most {upper.sum():,} of the frame's {counts.sum():,} sampling "
            "units can be drawn."
        )
    return allocate(counts, spreads, lower, upper, np.zeros_like(counts), np.array([rules.n]))
