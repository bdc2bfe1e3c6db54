"""Sums over samples, in fixed memory, from which any statistic and its Monte Carlo error follow."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from stratune.core.arrays import Floats
from stratune.studies.batches import CompactBatches, ExactBatches

BATCHES = 20
LARGE_STUDY, LARGE_FIGURE = 500_000, 1000
"""A study with more numbers than the first in a sample has half the batches, and compacts figures above the second.

That coarsens its Monte Carlo errors, and changes none of its statistics.
"""

Figures = Mapping[str, Floats]
Statistics = Callable[[Figures, int], Figures]
"""From the means of the samples' figures, and the number of samples, to named statistics."""


@dataclass
class Tally:
    """Sums by batch. Samples arrive in order, so the sums are the same wherever they ran."""

    count: int = 0
    batches: int = BATCHES
    sums: dict[str, ExactBatches | CompactBatches] = field(default_factory=dict)

    def add(self, figures: Figures) -> None:
        """Add the next sample. A figure that it lacks counts as zero."""
        if not self.count and sum(values.size for values in figures.values()) > LARGE_STUDY:
            self.batches = BATCHES // 2
        for name, values in figures.items():
            if name not in self.sums:
                is_compact = self.batches < BATCHES and values.size > LARGE_FIGURE
                self.sums[name] = (CompactBatches if is_compact else ExactBatches).empty(self.batches, values.shape)
        for name, sums in self.sums.items():
            sums.add(self.count, figures.get(name, 0.0))
        self.count += 1

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The whole state, from which `restored` makes the same tally."""
        parts = {f"{name}.{part}": array for name, sums in self.sums.items() for part, array in sums._asdict().items()}
        return {"count": np.array(self.count), "batches": np.array(self.batches), **parts}

    @classmethod
    def restored(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The tally whose `arrays` these are."""
        tally = cls(int(arrays["count"]), int(arrays["batches"]))
        for name in dict.fromkeys(key.rpartition(".")[0] for key in arrays if "." in key):
            kind = ExactBatches if f"{name}.sums" in arrays else CompactBatches
            tally.sums[name] = kind._make(arrays[f"{name}.{part}"] for part in kind._fields)
        return tally

    def estimate(self, statistics: Statistics) -> dict[str, Floats]:
        """Each statistic, followed by its `_mc_error` from the jackknife that leaves out one batch at a time.

        With n samples, m_b in batch b and B batches, its square is Σ (n − m_b)² (θ_b − θ)² / (n m_b (B − 1)).
        """
        whole = statistics({name: sums.total() / self.count for name, sums in self.sums.items()}, self.count)
        sizes = np.bincount(np.arange(self.count) % self.batches).tolist()
        variances = {name: np.zeros_like(values) for name, values in whole.items()}
        for batch, size in enumerate(sizes):
            rest = self.count - size
            means = {name: sums.mean_without(batch, size, self.count) for name, sums in self.sums.items()}
            for name, values in statistics(means, rest).items():
                variances[name] += (values - whole[name]) ** 2 * rest**2 / (self.count * size * (len(sizes) - 1))
        return {
            label: values
            for name in whole
            for label, values in [(name, whole[name]), (f"{name}_mc_error", np.sqrt(variances[name]))]
        }
