"""The chain of link relatives, on which the estimators differ only in their weights and links."""

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np

from stratune.business.allowances import with_allowances
from stratune.business.estimators.protocol import Estimates, Estimator, Replicate, Tuning, Weighting, join_weightings
from stratune.business.links import cell_links, link_residuals, pooled_links
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import FayReplicates, ReplicateEstimates, ReplicateSums
from stratune.core.arrays import Bools, Floats
from stratune.core.jobs import thread_map
from stratune.core.progress import progress


@dataclass(frozen=True)
class LinkRelative:
    """Weigh the pairs, link the cells and chain the levels."""

    name: str
    tuning: Tuning = field(default_factory=Tuning, kw_only=True)
    unbiased: ClassVar[bool] = False
    sets_aside: ClassVar[bool] = False
    pairs_itself: ClassVar[bool] = False

    @property
    def uses(self) -> tuple[str, ...]:
        return ()

    def tuned(self, tuning: Tuning) -> Self:
        return replace(self, tuning=tuning)

    def replicate(self, pairs: MatchedPairs, estimates: Estimates, factors: Floats) -> Replicate:
        return Replicate(factors, pairs.weight)

    def replicates(self, pairs: MatchedPairs, estimates: Estimates, fay: FayReplicates) -> ReplicateEstimates:
        design = design_replicates(pairs, fay)
        return with_allowances(design if self.unbiased else self.rerun(pairs, estimates, fay), design, estimates)

    def rerun(self, pairs: MatchedPairs, estimates: Estimates, fay: FayReplicates) -> ReplicateEstimates:
        """Run the whole estimator again in each replicate."""
        one_core = self.tuned(self.tuning._replace(jobs=1))
        with progress("Replicates", fay.size) as advance:

            def level(number: int) -> Floats:
                found = one_core.estimate(pairs, self.replicate(pairs, estimates, fay.factors(pairs, number))).level
                advance(1)
                return found

            return ReplicateEstimates(
                estimates.level, np.stack(thread_map(level, range(fay.size), self.tuning.jobs)), fay.size, fay.freedom
            )

    def rival(self) -> Estimator | None:
        return None

    def doubts(self, pairs: MatchedPairs, estimates: Estimates) -> dict[str, Bools]:
        return {}

    def weigh(self, pairs: MatchedPairs, replicate: Replicate) -> Weighting:
        """The link weights of some whole periods."""
        residuals = link_residuals(pairs, replicate.factors * pairs.weight * ~pairs.atypical, pairs.slot)
        return Weighting(pairs.weight, pairs.atypical, residuals)

    def estimate(self, pairs: MatchedPairs, replicate: Replicate | None = None) -> Estimates:
        replicate = replicate or Replicate(np.ones(len(pairs.weight)), pairs.weight)
        weighting = join_weightings(
            [
                self.weigh(stretch, Replicate._make(each[rows] for each in replicate))
                for rows, stretch in pairs.stretches()
            ]
        )
        weighting.weights[pairs.fixed], weighting.atypical[pairs.fixed] = (
            pairs.weight[pairs.fixed],
            pairs.atypical[pairs.fixed],
        )
        links = cell_links(pairs, weighting.weights, weighting.atypical, replicate.factors)
        level = np.tile(pairs.benchmark, (pairs.shape[0], 1))
        for period in range(1, len(level)):
            level[period] = np.maximum(
                links.advance(level[period - 1], period, links.link[period]) + pairs.births[period], 0
            )
        return Estimates(level, None, links, weighting, None, pairs)


def design_replicates(pairs: MatchedPairs, fay: FayReplicates) -> ReplicateEstimates:
    """The design-weighted levels in every replicate. Links are ratios of sums, so one pass gives them all."""
    links = cell_links(pairs, pairs.weight, pairs.atypical, np.ones(len(pairs.weight)))
    levels = np.tile(pairs.benchmark, (1 + fay.size, pairs.shape[0], 1))
    starts = np.searchsorted(pairs.period, np.arange(pairs.shape[0] + 1))
    for period in range(1, pairs.shape[0]):
        rows = slice(starts[period], starts[period + 1])
        sums = ReplicateSums(fay, pairs.report[rows], pairs.weight[rows], pairs.cell[rows], pairs.shape[1])
        weights = pairs.weight[rows] * ~pairs.atypical[rows]
        link, _ = pooled_links(sums(weights * pairs.current[rows]), sums(weights * pairs.previous[rows]), pairs.layout)
        levels[:, period] = np.maximum(links.advance(levels[:, period - 1], period, link) + pairs.births[period], 0)
    return ReplicateEstimates(levels[0], levels[1:], fay.size, fay.freedom)
