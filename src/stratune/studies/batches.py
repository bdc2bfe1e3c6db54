"""One figure's sums over batches of samples: exact, or in a sixth of the space. Sample i belongs to batch i mod B."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from stratune.core.arrays import Floats


class ExactBatches(NamedTuple):
    """A row of sums for each batch."""

    sums: Floats

    @classmethod
    def empty(cls, batches: int, shape: tuple[int, ...]) -> Self:
        return cls(np.zeros((batches, *shape)))

    def add(self, number: int, values: Floats | float) -> None:
        self.sums[number % len(self.sums)] += values

    def total(self) -> Floats:
        return np.asarray(self.sums.sum(axis=0))

    def mean_without(self, batch: int, size: int, count: int) -> Floats:
        return np.asarray((self.total() - self.sums[batch]) / (count - size))


class CompactBatches(NamedTuple):
    """The exact total, and to 16 bits each batch's sum of departures from a value that all batches share."""

    whole: Floats
    departures: NDArray[np.uint16]
    least: Floats
    """Zero, or the least value seen if that is lower. No mean is rounded below it, so no mean square is negative."""

    @classmethod
    def empty(cls, batches: int, shape: tuple[int, ...]) -> Self:
        return cls(np.zeros(shape), np.zeros((batches, *shape), np.uint16), np.zeros(1))

    def add(self, number: int, values: Floats | float) -> None:
        batch, departures = number % len(self.departures), _unpacked(self.departures)
        if number:
            shared = (self.whole - departures.sum(axis=0, dtype=np.float64)) / number
            departures[batch] += values - shared
            self.departures[batch] = _packed(departures[batch])
        if batch == len(departures) - 1:  # the batches are of one size, so the shared value can move to their mean
            self.departures[:] = _packed(departures - departures.mean(axis=0))
        self.whole[...] += values
        self.least[0] = np.fmin.reduce(values, axis=None, initial=self.least[0])

    def total(self) -> Floats:
        return self.whole

    def mean_without(self, batch: int, size: int, count: int) -> Floats:
        departures = _unpacked(self.departures)
        excess = departures[batch] - departures.sum(axis=0, dtype=np.float64) * size / count
        return np.asarray(np.maximum(self.whole / count - excess / (count - size), self.least))


def _packed(values: NDArray[np.float32]) -> NDArray[Any]:
    """The leading half of each number's bits, rounded. It is good to 0.4%."""
    return ((values.view(np.uint32) + 0x8000) >> 16).astype(np.uint16)


def _unpacked(bits: NDArray[np.uint16]) -> NDArray[np.float32]:
    return np.left_shift(bits, 16, dtype=np.uint32).view(np.float32)
