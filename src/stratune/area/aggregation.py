"""From counties to PSUs."""

import numpy as np

from stratune.area.selection import least_of_each
from stratune.core.arrays import Floats, Ints
from stratune.strata.problem import centres, totals


def weighted_means(values: Floats, sizes: Floats, labels: Ints) -> Floats:
    """The size-weighted mean under each label, skipping missing values. It is NaN where all are missing."""
    n = int(labels.max()) + 1
    known = ~np.isnan(values)
    means = centres(values[known, None], sizes[known], labels[known], n)[:, 0]
    return np.where(totals(known.astype(np.float64), labels, n) > 0, means, np.nan)


def main_categories(categories: Ints, sizes: Floats, psu_of: Ints) -> Ints:
    """For each PSU, the category that holds most of its size. The lowest wins a tie."""
    pairs, pair_of = np.unique(np.column_stack([psu_of, categories]), axis=0, return_inverse=True)
    psus, candidates = pairs.T
    return np.asarray(candidates[least_of_each(psus, -totals(sizes, pair_of, len(pairs)))])
