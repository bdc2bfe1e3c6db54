"""Exact integer optimum allocation of a sample to strata."""

import numpy as np

from stratune.core.arrays import Floats, Ints


def ranks(sets: Ints, *keys: Floats | Ints) -> Ints:
    """Each item's place in its set, from 0, in ascending order of the first key, then of the next."""
    order = np.lexsort((*reversed(keys), sets))
    counts = np.bincount(sets)
    places = np.empty_like(order)
    places[order] = np.arange(len(sets)) - (np.cumsum(counts) - counts)[sets[order]]
    return places


def allocate(counts: Ints, spreads: Floats, lower: Ints, upper: Ints, group: Ints, totals: Ints) -> Ints:
    """The whole numbers n_h within the bounds that minimise Σ N_h² S_h² / n_h and sum to each group's total.

    The k-th unit of a stratum lowers the sum by N_h² S_h² / (k (k − 1)), which falls with k, so taking the largest
    gains is optimal. Equal gains go to the lowest sampling fraction. A total that its group cannot reach gives the
    nearest that it can. Every lower bound is at least 1.
    """
    stratum = np.repeat(np.arange(len(counts)), upper - lower)
    k = lower[stratum] + 1 + ranks(stratum)
    gains = (counts * spreads)[stratum] ** 2 / (k * (k - 1))
    wanted = totals - np.bincount(group, lower, len(totals))
    taken = ranks(group[stratum], -gains, k / counts[stratum]) < wanted[group[stratum]]
    return lower + np.bincount(stratum[taken], minlength=len(counts))
