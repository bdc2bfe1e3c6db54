"""What every estimator takes and gives."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Protocol, Self

import numpy as np

from stratune.business.links import Links
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import FayReplicates, ReplicateEstimates
from stratune.business.screening import Screening
from stratune.core.arrays import Bools, Floats
from stratune.core.sums import lagged
from stratune.smoothers.groups import join_fits
from stratune.smoothers.options import GroupFits, Model, SmootherOptions


class Replicate(NamedTuple):
    """The sample as an estimator sees it: the full sample, or one of Fay's perturbations of it."""

    factors: Floats
    """How many times each pair counts."""
    targets: Floats
    """The weights to which the smoother is fitted."""


class Weighting(NamedTuple):
    """A value for each pair, and the smoother's fits."""

    weights: Floats
    atypical: Bools
    residuals: Floats
    fits: GroupFits | None = None
    say: Floats | None = None
    full_say: Floats | None = None
    """Under the guards, the weight in the link of the unobserved part, after trimming and before."""


class Borrowing(NamedTuple):
    """What the composite took from other cells."""

    share: Floats
    """By period and cell, the share of the link that rests on the model rather than on the cell's own units."""


def join_weightings(parts: Sequence[Weighting]) -> Weighting:
    """The weightings of successive periods, as one."""

    def joined(columns: tuple[Any, ...]) -> Any:
        return (
            columns[0]
            if columns[0] is None
            else (np.concatenate if isinstance(columns[0], np.ndarray) else join_fits)(columns)
        )

    return Weighting._make(map(joined, zip(*parts, strict=True)))


class Estimates(NamedTuple):
    """Tables by period and cell, and how they came about."""

    level: Floats
    adjustment: Floats | None
    """The part of each change that reconciliation added."""
    links: Links
    weighting: Weighting
    borrowing: Borrowing | None
    pairs: MatchedPairs
    """The pairs that the method linked by, with which `weighting` is aligned."""
    screening: Screening | None = None
    parts: Mapping[str, Floats] | None = None
    """Named parts that add up to each change."""
    births: Floats | None = None
    """What was added for births in each period, where the method forecast them."""

    @property
    def before(self) -> Floats:
        """The level of the period before, or 0 where there is none."""
        return np.nan_to_num(lagged(self.level))


class Tuning(NamedTuple):
    """The settings from which each estimator takes those that it uses."""

    smoothing: SmootherOptions = SmootherOptions()
    smoother: Model = "loess"
    reconcile: bool = True
    jobs: int | None = None


class Estimator(Protocol):
    """A pure function from matched pairs to levels, which replicates and simulations rerun."""

    unbiased: ClassVar[bool]
    """Whether its standard errors need no allowance for bias."""
    sets_aside: ClassVar[bool]
    """Whether it adds some reports to the levels as they are, so that both must be in the same units."""
    pairs_itself: ClassVar[bool]
    """Whether it makes its own pairs from the panel, and so can be given none."""

    @property
    def name(self) -> str:
        """What `method` calls it."""

    @property
    def tuning(self) -> Tuning:
        """Its settings."""

    @property
    def uses(self) -> tuple[str, ...]:
        """The names of the settings that steer it."""

    def tuned(self, tuning: Tuning) -> Self:
        """The same method under other settings."""

    def estimate(self, pairs: MatchedPairs, replicate: Replicate | None = None) -> Estimates:
        """The levels."""

    def replicates(self, pairs: MatchedPairs, estimates: Estimates, fay: FayReplicates) -> ReplicateEstimates:
        """Its levels in each replicate, from which any figure gets its standard error."""

    def rival(self) -> "Estimator | None":
        """A similar method, whose disagreement is a reason for review."""

    def doubts(self, pairs: MatchedPairs, estimates: Estimates) -> dict[str, Bools]:
        """Its own reasons for review, each with the fits that it concerns."""
