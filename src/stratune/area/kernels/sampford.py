"""Sampford's (1967) design for one stratum, in which sample s has a chance proportional to P(s) Σ_{i in s} (1 − π_i).

P(s) is its chance under Poisson sampling. The sums below run over subsets of some PSUs, by the number m in the subset:
`plain` is Σ P(s), and `loaded` is Σ P(s) Σ_{i in s} (1 − π_i). Every π lies strictly between 0 and 1.
"""

import numpy as np

from stratune.core.arrays import Bools, Floats
from stratune.core.kernels import kernel


@kernel(_nrt=False)
def extend(plain: Floats, loaded: Floats, probability: float) -> None:
    """Take one more PSU into the sums."""
    for m in range(len(plain) - 1, 0, -1):
        loaded[m] = (1 - probability) * (loaded[m] + probability * plain[m - 1]) + probability * loaded[m - 1]
        plain[m] = (1 - probability) * plain[m] + probability * plain[m - 1]
    plain[0] *= 1 - probability


@kernel
def tail_sums(probabilities: Floats, n: int) -> tuple[Floats, Floats]:
    """Row k has the sums over the PSUs from k on."""
    plain, loaded = np.zeros((len(probabilities) + 1, n + 1)), np.zeros((len(probabilities) + 1, n + 1))
    plain[-1, 0] = 1.0
    for k in range(len(probabilities) - 1, -1, -1):
        for m in range(n + 1):
            plain[k, m], loaded[k, m] = plain[k + 1, m], loaded[k + 1, m]
        extend(plain[k], loaded[k], probabilities[k])
    return plain, loaded


@kernel
def draw_sampford(probabilities: Floats, n: int, rng: np.random.Generator) -> Bools:
    """Go down the list, and take each PSU with its probability given the choices so far."""
    plain, loaded = tail_sums(probabilities, n)
    selected, load = np.zeros(len(probabilities), dtype=np.bool_), 0.0
    for k, probability in enumerate(probabilities):
        if n:
            taking = probability * ((load + 1 - probability) * plain[k + 1, n - 1] + loaded[k + 1, n - 1])
            leaving = (1 - probability) * (load * plain[k + 1, n] + loaded[k + 1, n])
            if rng.random() < taking / (taking + leaving):
                selected[k], load, n = True, load + 1 - probability, n - 1
    return selected


@kernel
def joint_sampford(probabilities: Floats, n: int) -> Floats:
    """π_ij, with π_i on the diagonal."""
    plain_after, loaded_after = tail_sums(probabilities, n)
    joint = np.zeros((len(probabilities), len(probabilities)))
    plain_before, loaded_before = plain_after[-1].copy(), loaded_after[-1].copy()
    for i, first in enumerate(probabilities):
        joint[i, i] = first
        plain, loaded = plain_before.copy(), loaded_before.copy()
        for j in range(i + 1, len(probabilities)):
            second, others = probabilities[j], 0.0
            for m in range(n - 1):
                others += ((2 - first - second) * plain[m] + loaded[m]) * plain_after[j + 1, n - 2 - m]
                others += plain[m] * loaded_after[j + 1, n - 2 - m]
            joint[i, j] = joint[j, i] = first * second * others / loaded_after[0, n]
            extend(plain, loaded, second)
        extend(plain_before, loaded_before, first)
    return joint
