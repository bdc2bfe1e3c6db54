"""Taking the better parts of two partitions."""

import numpy as np

from stratune.core.arrays import Floats, Ints
from stratune.strata.numbering import renumbered
from stratune.strata.problem import Problem, stratum_costs, totals


def faults(problem: Problem, labels: Ints) -> Floats:
    """How far each stratum is from feasible: its excess size as a share of the bound, its excess count and clashes."""
    k = problem.n_strata
    sizes, counts = totals(problem.sizes, labels, k), totals(problem.counts, labels, k)
    first, second = labels[problem.apart.T]
    size_excess = np.abs(sizes - np.clip(sizes, problem.min_size, problem.max_size)) / (problem.max_size or 1)
    count_excess = np.abs(counts - np.clip(counts, problem.min_count, problem.max_count))
    return np.asarray(size_excess + count_excess + np.bincount(first[first == second], minlength=k))


def crossed(problem: Problem, labels: Ints, other: Ints) -> Ints:
    """Adopt the strata of `other` in each block where they have less fault, or as little and cost less.

    Both partitions must respect the pins. If no block is better, `labels` itself is returned.
    """
    k, other = problem.n_strata, renumbered(problem, other, like=labels)
    block = blocks(labels, other, k)
    old_fault, new_fault = (totals(faults(problem, each), block, k) for each in (labels, other))
    old_cost, new_cost = (totals(stratum_costs(problem, each), block, k) for each in (labels, other))
    is_better = (new_fault < old_fault) | ((new_fault == old_fault) & (new_cost < old_cost * (1 - 1e-12)))
    return np.where(is_better[block[labels]], other, labels) if is_better.any() else labels


def blocks(labels: Ints, other: Ints, n_strata: int) -> Ints:
    """Each stratum's block. Blocks are the smallest sets of strata that hold the same units in both partitions."""
    differs = labels != other
    one, another = np.divmod(np.unique(labels[differs] * n_strata + other[differs]), n_strata)
    block = np.arange(n_strata)
    while (block[one] != block[another]).any():
        np.minimum.at(block, one, block[another])
        np.minimum.at(block, another, block[one])
        block = block[block]
    return block
