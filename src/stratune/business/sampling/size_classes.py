"""Size classes found from the sizes themselves."""

import numpy as np

from stratune.business.links import VARIANCE_POWER
from stratune.core.arrays import Floats

MOST_CLASSES = 7
"""Below the top one."""
PER_STRATUM = 5
"""The average stratum should get at least this many sampling units."""
MOST_CERTAIN = 0.5
"""The top class takes at most this share of the sample."""


def find_classes(sizes: Floats, wanted: int, groups: int) -> tuple[float, ...]:
    """The sizes at which the classes after the first begin, for a sample of `wanted` from so many groups.

    A change's standard deviation is taken to be a power of the size. The top class holds the units whose share of its
    sum would earn them a whole place in the sample, and each of the other classes holds an equal part of the rest.
    """
    ranked = np.sort(sizes[sizes > 0])[::-1]
    if not len(ranked):
        return ()
    spreads = ranked ** (VARIANCE_POWER / 2)
    from_here, places = spreads[::-1].cumsum()[::-1], np.arange(len(ranked))
    certain = np.count_nonzero(((wanted - places) * spreads >= from_here) & (places + 1 <= MOST_CERTAIN * wanted))
    certain = np.maximum(certain, 1)
    count = int(np.clip((wanted - certain) // (groups * PER_STRATUM), 1, MOST_CLASSES))
    shares = spreads[certain:].sum() * np.arange(1, count) / count
    starts = ranked[[certain - 1, *(certain + np.searchsorted(spreads[certain:].cumsum(), shares))]]
    rounded = {_two_digits(start) for start in starts}
    if np.count_nonzero(ranked >= max(rounded)) > max(1, MOST_CERTAIN * wanted):  # many sizes are tied
        above = ranked[ranked > starts[0]]
        rounded.add(float(above[-1]) if len(above) else _two_digits(1.1 * ranked[0]))
    return tuple(sorted(start for start in rounded if start > sizes.min()))


def _two_digits(size: float) -> float:
    return float(f"{size:.2g}")
