"""Aligning estimated levels with a later census. Tables have a row for each period and a column for each cell."""

import numpy as np

from stratune.core.arrays import Floats


def wedge(levels: Floats, census: Floats) -> Floats:
    """Spread the difference in the last period evenly back to the first, which stays as it is."""
    return np.asarray(np.maximum(levels + np.linspace(0, 1, len(levels))[:, None] * (census - levels[-1]), 0))


def carry_forward(levels: Floats, links: Floats, revised: Floats) -> Floats:
    """All the levels: the revised early ones, and then the old ones with the difference growing by each link."""
    known = len(revised)
    difference = (revised[-1] - levels[known - 1]) * np.cumprod(links[known:], axis=0)
    return np.vstack([revised, np.maximum(levels[known:] + difference, 0)])
