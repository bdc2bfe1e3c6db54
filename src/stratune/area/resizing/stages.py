"""What cuts and expansions work on. Both are planned from the frame and the design, and never from the sample."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stratune.area.selection import AreaDesign
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import ratio


class Rung(NamedTuple):
    """A design, and samples from it, one a row. The first is the real one, and the others are trial draws."""

    design: AreaDesign
    samples: Bools

    @property
    def n_psus(self) -> int:
        """The number of PSUs in a sample."""
        return int(self.samples[0].sum())


@dataclass(frozen=True, eq=False)
class FirstDesign:
    """The design before any resize, whose shares of the sample by group every resize keeps."""

    design: AreaDesign
    sizes: Floats
    values: Floats
    """The design variables, a column each."""
    groups: Ints
    self_representing: Bools

    @cached_property
    def drawn_counts(self) -> Floats:
        """Each group's number of PSUs that are not self-representing."""
        return np.asarray(np.bincount(self.groups, self.design.probabilities * ~self.self_representing).round())

    @cached_property
    def shares(self) -> Floats:
        """Each PSU's size in units of its group's sampling interval."""
        sizes = np.bincount(self.groups, self.sizes * ~self.self_representing)
        intervals = ratio(sizes, self.drawn_counts, sizes.sum() / self.drawn_counts.sum())
        return np.asarray(self.sizes / intervals[self.groups])


def neediest(weights: Floats | Ints, counts: Floats | Ints, is_open: Bools) -> int:
    """Of the open entries, the one where another PSU lowers Σ weight² ÷ count the most."""
    return int(np.where(is_open, ratio(weights**2, counts * (counts + 1), 0), -1).argmax())


def dense(labels: Ints) -> Ints:
    """The labels numbered from 0 without gaps."""
    return np.unique(labels, return_inverse=True)[1]
