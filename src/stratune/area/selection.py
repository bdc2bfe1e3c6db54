"""Drawing one PSU from each stratum, with probability proportional to size."""

from typing import NamedTuple

import numpy as np

from stratune.core.arrays import Bools, Floats, Ints


class AreaDesign(NamedTuple):
    """Each PSU's stratum, numbered from 0 without gaps, and its probability. A self-representing PSU is a stratum."""

    strata: Ints
    probabilities: Floats

    @property
    def n_strata(self) -> int:
        """The number of strata."""
        return int(self.strata.max()) + 1

    @property
    def sample_counts(self) -> Ints:
        """The number of PSUs to draw from each stratum, to which its probabilities add up."""
        return np.rint(np.bincount(self.strata, self.probabilities)).astype(np.int64)


def proportional(strata: Ints, sizes: Floats) -> AreaDesign:
    """The design in which a PSU's probability is its share of its stratum's size."""
    return AreaDesign(strata, sizes / np.bincount(strata, sizes)[strata])


def draw(design: AreaDesign, rng: np.random.Generator) -> Bools:
    """Select one PSU in each stratum, independently of the other strata."""
    return race(design, rng.standard_exponential(len(design.strata)))


def race(design: AreaDesign, numbers: Floats) -> Bools:
    """Select each stratum's least E_i / π_i. For independent standard exponential E, that is i with probability π_i."""
    possible = design.probabilities > 0
    times = np.divide(numbers, design.probabilities, out=np.full(len(numbers), np.inf), where=possible)
    return least_of_each(design.strata, times)


def least_of_each(labels: Ints, values: Floats) -> Bools:
    """Mark the least value under each label. The first wins a tie."""
    lowest = np.full(labels.max() + 1, np.inf)
    np.minimum.at(lowest, labels, values)
    tied = np.flatnonzero(values == lowest[labels])
    least = np.zeros(len(labels), dtype=np.bool_)
    least[tied[np.unique(labels[tied], return_index=True)[1]]] = True
    return least
