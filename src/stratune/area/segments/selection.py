"""Selecting segments and households within one PSU, both systematically."""

from typing import NamedTuple

import numpy as np

from stratune.area.selection import proportional
from stratune.core.arrays import Floats, Ints


class SegmentDesign(NamedTuple):
    """How one PSU is sampled. Segments are numbered after joining."""

    segment_of: Ints
    """For each row of the PSU's list."""
    probabilities: Floats
    """Each segment's, given the PSU."""
    rate: float
    """The probability, given the PSU, that every household should have."""


def by_rate_and_take(sizes: Ints, rate: float, take: int, min_size: int) -> SegmentDesign:
    """A segment of size N has the probability N × rate ÷ take, or more where the PSU would expect less than one.

    The probabilities need not add up to a whole number. That keeps both the take and the rate exact.
    """
    segment_of, rate = join_small(sizes, max(min_size, take)), min(1, rate)
    per_household = max(rate / take, 1 / sizes.sum())
    return SegmentDesign(segment_of, np.minimum(1, np.bincount(segment_of, sizes) * per_household), rate)


def by_rate_and_count(sizes: Ints, rate: float, count: int, min_size: int) -> SegmentDesign:
    """A fixed number of segments, whose take is what the rate needs."""
    segment_of = join_small(sizes, max(min_size, min(1, rate) * sizes.sum() / count))
    return SegmentDesign(segment_of, _fixed_count(np.bincount(segment_of, sizes), count), min(1, rate))


def by_take_and_count(sizes: Ints, take: int, count: int, min_size: int) -> SegmentDesign:
    """A fixed number of segments with a fixed take, from which the rate follows."""
    segment_of = join_small(sizes, max(min_size, take))
    joined = np.bincount(segment_of, sizes)
    probabilities = _fixed_count(joined, count)
    return SegmentDesign(segment_of, probabilities, min(1, take * (probabilities / joined).max()))


def _fixed_count(sizes: Floats | Ints, count: int) -> Floats:
    return proportional(
        np.zeros(len(sizes), dtype=np.int64), sizes.astype(np.float64), min(count, len(sizes))
    ).probabilities


def join_small(sizes: Ints, least: float) -> Ints:
    """Number runs of rows, each closed once it reaches the least size. A short last run joins the one before."""
    segment_of = np.empty(len(sizes), dtype=np.int64)
    segment = held = 0
    for row, size in enumerate(sizes.tolist()):
        segment_of[row] = segment
        held += size
        if held >= least:
            segment, held = segment + 1, 0
    return np.minimum(segment_of, max(segment - 1, 0))


def systematic_hits(probabilities: Floats, number: float) -> Ints:
    """The certain places in a list, and those of the others that points a step of 1 apart fall on."""
    certain = probabilities >= 1
    passed = np.floor(np.cumsum(np.where(certain, 0, probabilities)) + number)
    return np.flatnonzero(certain | (np.diff(passed, prepend=0) > 0))


def household_lines(size: int, interval: float, start: float) -> Ints:
    """The lines of a list, from 1: start + k × interval rounded up, for k = 0, 1, ... and 0 < start ≤ interval."""
    points = start + interval * np.arange(int(size / interval) + 1)
    return np.ceil(points[points <= size]).astype(np.int64)
