"""Holding new strata near the old ones. This sees the old strata, and never the old sample."""

import numpy as np

from stratune.area.overlap import PsuLinks
from stratune.area.selection import AreaDesign
from stratune.core.arrays import Floats, Ints
from stratune.core.seeds import random_stream
from stratune.core.sums import members_of

MOST_COORDINATES = 24
SCALE = 0.5
"""At a weight of 1, the old strata have this many times the variance of all the variables together."""


def ties_to_strata(old: AreaDesign, links: PsuLinks, groups: Ints, weight: float) -> Floats:
    """Coordinates in which PSUs are close if they were in one stratum. Each old stratum of a group has a direction.

    The directions are at right angles, or nearly so where there are too many for that. A PSU lies at the mean of its
    counties' directions. One that was self-representing has none, since it is kept equally well in any stratum.
    """
    ties = np.zeros((len(groups), MOST_COORDINATES))
    drawn = np.flatnonzero(old.probabilities[links.old] < 1)
    for among in (drawn[members] for members in members_of(groups[links.new[drawn]])):
        strata, stratum_of = np.unique(old.strata[links.old[among]], return_inverse=True)
        np.add.at(ties, links.new[among], links.shares[among, None] * _directions(len(strata))[stratum_of])
    return np.asarray(np.sqrt(SCALE * weight) * ties)


def _directions(n: int) -> Floats:
    if n <= MOST_COORDINATES:
        return np.eye(n, MOST_COORDINATES)
    return np.asarray(random_stream(0, "directions").choice([-1, 1], (n, MOST_COORDINATES)) / np.sqrt(MOST_COORDINATES))
