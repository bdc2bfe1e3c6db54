"""The sizes that a sample can take, each contained in the next."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from stratune.area.resizing.cutting import cut_samples, plan_cut
from stratune.area.resizing.growing import additions
from stratune.area.resizing.stages import FirstDesign, Rung
from stratune.area.selection import AreaDesign, FreshDraw
from stratune.core.arrays import Bools


@dataclass(frozen=True, eq=False)
class Ladder:
    """The first sample, the cuts that were made of it, and the order in which the last of them would grow."""

    first: FirstDesign
    stages: tuple[Rung, ...]
    queue: tuple[int, ...] = ()
    """The PSUs that the real sample gains, as far as they have been drawn."""

    def cut(
        self, count: int, stays: Bools, sampler_for: Callable[[AreaDesign], FreshDraw], rng: np.random.Generator
    ) -> Self:
        """Add a stage below the last. The PSUs that `stays` marks remain certain."""
        last = self.stages[-1]
        stage = cut_samples(last, sampler_for(plan_cut(self.first, last.design, stays, count)), rng)
        return replace(self, stages=(*self.stages, stage), queue=())

    def climb(self, count: int, reserves: int, rng: np.random.Generator) -> tuple[Self, Rung]:
        """The ladder with so many reserves drawn beyond `count` PSUs, and the stage that has that count."""
        reached = last = self.stages[-1]
        samples, queue = last.samples.copy(), list(self.queue)
        for number, step in enumerate(islice(additions(self.first, self.stages), count - last.n_psus + reserves)):
            added = step.draw(samples, rng)
            if number == len(queue):
                queue.append(int(added[0]))
            added[0] = queue[number]
            samples[np.arange(len(samples)), added] = True
            if last.n_psus + number + 1 == count:
                reached = Rung(step.design, samples.copy())
        return replace(self, queue=tuple(queue)), reached
