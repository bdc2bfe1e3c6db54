"""Probabilities proportional to size, the form that every way of drawing has, and the draw of independent strata."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np

from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError
from stratune.core.jobs import thread_map
from stratune.core.progress import progress
from stratune.core.sums import members_of, ratio

NEGLIGIBLE = 1e-12
"""A probability this near to 1 is 1."""
MOST_PAIRS = 100_000_000
DRAWS_AT_ONCE = 50
"""Each batch of draws has its own random numbers, so that the number of threads does not matter."""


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

    def separated(self) -> "AreaDesign":
        """The same probabilities, with each PSU that is certain in a stratum of its own."""
        alone = (self.probabilities == 1) & (self.sample_counts > 1)[self.strata]
        strata = np.where(alone, self.n_strata + np.arange(len(alone)), self.strata)
        return AreaDesign(np.unique(strata, return_inverse=True)[1], self.probabilities)


def proportional(strata: Ints, sizes: Floats, counts: Ints | int = 1) -> AreaDesign:
    """The design that draws each stratum's count in proportion to size. A PSU that would pass 1 is certain."""
    certain = np.zeros(len(sizes), dtype=np.bool_)
    while True:
        left, rest = counts - np.bincount(strata, certain), np.bincount(strata, sizes * ~certain)
        probabilities = np.where(certain, 1.0, ratio(sizes * left[strata], rest[strata], 0.0))
        if not (reached := ~certain & (probabilities > 1 - NEGLIGIBLE)).any():
            return AreaDesign(strata, probabilities)
        certain |= reached


def draw(design: AreaDesign, rng: np.random.Generator) -> Bools:
    """Select in each stratum independently of the others: one PSU by a race, and several by Sampford's method."""
    counts, probabilities = design.sample_counts, design.probabilities
    sample = race(design, rng.standard_exponential(len(design.strata)))
    if (counts != 1).any():
        from stratune.area.kernels.sampford import draw_sampford

        several = (counts != 1)[design.strata]
        sample[several] = probabilities[several] > 1 - NEGLIGIBLE
        for members in random_members(design):
            if several[members[0]] and (n := round(probabilities[members].sum())):
                sample[members] = draw_sampford(probabilities[members], n, rng)
    return sample


def random_members(design: AreaDesign) -> list[Ints]:
    """Stratum by stratum, the PSUs that may or may not be selected."""
    psus = np.flatnonzero((design.probabilities > 0) & (design.probabilities <= 1 - NEGLIGIBLE))
    return [psus[members] for members in members_of(design.strata[psus])]


def stratum_joints(design: AreaDesign) -> list[tuple[Ints, Floats]]:
    """For each stratum with several random draws, its random members and their π_ij under `draw`, with π_ii = π_i."""
    counted = [(members, round(design.probabilities[members].sum())) for members in random_members(design)]
    if all(n < 2 for _, n in counted):
        return []
    if (n_pairs := sum(len(members) ** 2 for members, n in counted if n > 1)) > MOST_PAIRS:
        raise InputError(
            f"Independent strata with several PSUs each need {n_pairs:,} joint probabilities, and the limit is "
            f"{MOST_PAIRS:,}. Form more strata, or use --selection balanced."
        )
    from stratune.area.kernels.sampford import joint_sampford

    return [(members, joint_sampford(design.probabilities[members], n)) for members, n in counted if n > 1]


class Sampler(ABC):
    """A way of drawing a design's sample."""

    design: AreaDesign

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Bools:
        """Select a sample."""

    def draws(self, n: int, rng: np.random.Generator, jobs: int | None = 1) -> Ints:
        """n samples, each a row of its PSUs in ascending order."""
        sizes = np.diff([*range(0, n, DRAWS_AT_ONCE), n]).tolist()
        with progress("Making trial draws", total=n) as advance:

            def batch(task: tuple[int, np.random.Generator]) -> Ints:
                samples = np.array([np.flatnonzero(self.draw(task[1])) for _ in range(task[0])])
                advance(len(samples))
                return samples

            return np.concatenate(thread_map(batch, zip(sizes, rng.spawn(len(sizes)), strict=True), jobs))


class FreshDraw(Sampler):
    """A draw that needs no earlier sample. A redesign gives it probabilities that depend on one."""

    @abstractmethod
    def draw_with(self, probabilities: Floats, rng: np.random.Generator) -> Bools:
        """Select with other probabilities, which have the same sum in each stratum."""

    def draw(self, rng: np.random.Generator) -> Bools:
        """Select with the design's own probabilities."""
        return self.draw_with(self.design.probabilities, rng)


class IndependentDraw(FreshDraw):
    """Each stratum is drawn by itself."""

    def __init__(self, design: AreaDesign) -> None:
        self.design = design

    def draw_with(self, probabilities: Floats, rng: np.random.Generator) -> Bools:
        return draw(AreaDesign(self.design.strata, probabilities), rng)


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
