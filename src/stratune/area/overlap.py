"""What a redesign keeps of the old sample, and the form that every overlap method has.

A method plans from the two designs alone, and only its draw sees the old sample. That keeps the probabilities right.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from stratune.area.selection import AreaDesign, FreshDraw, IndependentDraw
from stratune.core.arrays import Bools, Floats, Ints
from stratune.strata.problem import totals


class PsuLinks(NamedTuple):
    """The pairs of an old and a new PSU that have counties in common, and the share of the new PSU's size in those."""

    old: Ints
    new: Ints
    shares: Floats


def link(old_of: Ints, new_of: Ints, sizes: Floats) -> PsuLinks:
    """Link PSUs through their counties. `old_of` is −1 for a county that no old PSU held."""
    common = (old_of >= 0) & (sizes > 0)
    pairs, pair_of = np.unique(np.column_stack([old_of, new_of])[common], axis=0, return_inverse=True)
    old, new = pairs.T
    return PsuLinks(old, new, totals(sizes[common], pair_of, len(pairs)) / np.bincount(new_of, sizes)[new])


@dataclass(frozen=True, eq=False)
class Redesign:
    """Two designs and their links. Every linked PSU has a positive probability."""

    old: AreaDesign
    new: AreaDesign
    links: PsuLinks
    sampler: FreshDraw | None = None
    """How the new design is drawn, if not stratum by stratum."""

    def draw_with(self, probabilities: Floats, rng: np.random.Generator) -> Bools:
        """Select the new sample with probabilities that the old one has shaped."""
        return (self.sampler or IndependentDraw(self.new)).draw_with(probabilities, rng)

    def covered(self, old_sample: Bools | Floats) -> Floats:
        """The share of each new PSU's size that was in the old sample, or its expectation for old probabilities."""
        return totals(self.links.shares * old_sample[self.links.old], self.links.new, len(self.new.strata))

    def stratum_pairs(self) -> Ints:
        """Number each link's pair of a new and an old stratum."""
        keys = self.new.strata[self.links.new] * self.old.n_strata + self.old.strata[self.links.old]
        return np.unique(keys, return_inverse=True)[1]


class OverlapPlan(Protocol):
    """How the new sample will depend on the old one."""

    def expected_overlap(self) -> Floats:
        """For each new PSU, the expectation of its covered share if it is selected and 0 if not."""

    def draw(self, old_sample: Bools, rng: np.random.Generator) -> Bools:
        """Select the new sample."""


@dataclass(frozen=True, eq=False)
class Independent:
    """The plan that ignores the old sample."""

    redesign: Redesign

    def expected_overlap(self) -> Floats:
        """π_k Σ_s p_s share_sk."""
        return self.redesign.new.probabilities * self.redesign.covered(self.redesign.old.probabilities)

    def draw(self, old_sample: Bools, rng: np.random.Generator) -> Bools:
        """Select the new sample."""
        return self.redesign.draw_with(self.redesign.new.probabilities, rng)
