"""Random numbers that depend on a seed and a unit's id alone, and so stay with it when the frame changes."""

from collections.abc import Iterable
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from stratune.core.arrays import Floats

Keys = NDArray[np.uint64]


def id_keys(ids: Iterable[str]) -> Keys:
    """A 64-bit hash of each id."""
    return np.frombuffer(b"".join(blake2b(name.encode(), digest_size=8).digest() for name in ids), dtype="<u8")


def permanent_numbers(keys: Keys, *seed: int) -> Floats:
    """A uniform number in (0, 1) for each key: the SplitMix64 output function of the key plus a hash of the seed."""
    bits = keys + id_keys([" ".join(map(str, seed))])
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return np.asarray((((bits ^ (bits >> 31)) >> 12) + 0.5) / 2**52)
