"""Estimating the variance from one sample, and replicate weights that do so.

Each estimator is a sum of squares |C z|² of the sample's weighted totals z. Replicate r multiplies the weights by
1 + (1 − ρ) h_r C, where h_r is a row of a Hadamard matrix, so that Fay's formula gives exactly that sum.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import count

import numpy as np

from stratune.core.arrays import Floats, Ints
from stratune.core.seeds import random_stream
from stratune.core.sums import ratio

FAY = 0.7
"""Fay's ρ. At the more usual 0.5, weights could be negative."""
MOST_REPLICATES = 500
MOST_UNEQUAL = 2.0
"""Strata that differ in size by more than this factor are compared on their totals, and not per unit of size."""


@dataclass(frozen=True, eq=False)
class CollapsedStrata:
    """Compares the PSUs of each variance stratum: Σ A² / (n − 1) × Σ (r − r̄)², where r = z / A.

    A is the size that a PSU stands for. With equal sizes this is the usual n / (n − 1) × Σ (z − z̄)².
    """

    sets: Ints
    """Each sample PSU's variance stratum, from 0 without gaps. One that is alone adds no variance."""
    represented: Floats

    @cached_property
    def _counts(self) -> Floats:
        return np.bincount(self.sets)[self.sets].astype(np.float64)

    @cached_property
    def _sizes(self) -> Floats:
        least, most = np.full(self.sets.max() + 1, np.inf), np.zeros(self.sets.max() + 1)
        np.minimum.at(least, self.sets, self.represented)
        np.maximum.at(most, self.sets, self.represented)
        return np.where((most < MOST_UNEQUAL * least)[self.sets], self.represented, 1.0)

    @cached_property
    def _scales(self) -> Floats:
        return np.sqrt(ratio(np.bincount(self.sets, self._sizes**2)[self.sets], self._counts - 1, 0.0))

    @property
    def freedom(self) -> int:
        """The degrees of freedom."""
        return len(self.sets) - int(self.sets.max()) - 1

    def _centred(self, values: Floats) -> Floats:
        sums = np.zeros((self.sets.max() + 1, values.shape[1]))
        np.add.at(sums, self.sets, values)
        return np.asarray(values - sums[self.sets] / self._counts[:, None])

    def contrasts(self, weighted: Floats) -> Floats:
        """C z, for each column z."""
        return np.asarray(self._scales[:, None] * self._centred(weighted / self._sizes[:, None]))

    def shifts(self, signs: Floats) -> Floats:
        """Cᵀ h, for each column h."""
        return np.asarray((self._scales / self._sizes)[:, None] * self._centred(signs))


def rebalanced(contrasts: Floats, balanced: Floats, covariance: Floats, freedom: int) -> Floats:
    """Give a balanced draw its due: apply the symmetric matrix that turns C into the closer estimator's.

    `balanced` is C z for the balanced variables. What they explain of a column is replaced by the little that is left
    of it under the draw, whose `covariance` of them is known. The rest is scaled up for the freedom that it has lost.
    """
    scales = np.sqrt((balanced**2).sum(axis=0))
    basis, lengths, turn = np.linalg.svd(ratio(balanced, scales, 0.0), full_matrices=False)
    kept = lengths > 1e-8
    basis, slopes = basis[:, kept], ratio(turn[kept], scales, 0.0) / lengths[kept, None]
    explained = basis.T @ contrasts
    residuals = (contrasts - basis @ explained) * np.sqrt(freedom / (freedom - kept.sum()))
    return np.asarray(residuals + basis @ _root(slopes @ covariance @ slopes.T) @ explained)


def sample_joints(joints: list[tuple[Ints, Floats]], sample: Ints) -> list[tuple[Ints, Floats]]:
    """The strata's joint probabilities, cut down to a sample's PSUs, with the places that those have in it."""
    chosen = [np.flatnonzero(np.isin(members, sample)) for members, _ in joints]
    return [
        (np.searchsorted(sample, members[own]), joint[np.ix_(own, own)])
        for (members, joint), own in zip(joints, chosen, strict=True)
    ]


def sen_yates_grundy(joint: Floats) -> Floats:
    """The symmetric C of one stratum for which |C z|² = Σ_{i<j} (π_i π_j / π_ij − 1) (z_i − z_j)²."""
    pairs = np.outer(joint.diagonal(), joint.diagonal()) / joint - 1
    return _root(np.diag(pairs.sum(axis=1)) - pairs)


def _root(matrix: Floats) -> Floats:
    values, vectors = np.linalg.eigh(matrix)
    return np.asarray(vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T)


def hadamard_signs(n: int) -> Floats:
    """n orthogonal rows of ±1 that each add up to 0, by Paley's construction. Past the limit, rows are used again."""
    first = min(n, MOST_REPLICATES - 1) // 4 * 4 + 3
    prime = next(q for q in count(first, 4) if all(q % divisor for divisor in range(2, q)))
    residues = -np.ones(prime)
    residues[np.arange(1, prime) ** 2 % prime] = 1
    rows = np.column_stack([np.ones(prime), residues[np.subtract.outer(np.arange(prime), np.arange(prime)) % prime]])
    flips = np.where(np.arange(n) < prime, 1, random_stream(0, "replicates").choice([-1, 1], n))
    return np.asarray(rows[np.arange(n) % prime] * flips[:, None])
