"""Standard errors of levels and changes, for cells and totals."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from stratune.business.estimators.baselines import DesignWeights
from stratune.business.estimators.protocol import Estimates, Estimator
from stratune.business.extremes import capped
from stratune.business.links import expected_noise
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import GAMMA, FayReplicates
from stratune.core.arrays import Floats, Ints
from stratune.core.jobs import thread_map
from stratune.core.progress import progress
from stratune.core.sums import add_up, ratio

Figure = Callable[[Floats], Floats]
"""From the cells' levels by period to any figures."""


class StandardErrors(NamedTuple):
    """Tables with a row for each period and the columns of `CellLayout.with_totals`."""

    level: Floats
    change: Floats


class ReplicateEstimates(NamedTuple):
    """The cells' levels in the full sample and in each replicate, from which any figure gets its variance."""

    full: Floats
    replicates: Floats

    def deviations(self, figure: Figure) -> Floats:
        """For each replicate, its figure minus the full sample's."""
        return np.stack([figure(levels) for levels in self.replicates]) - figure(self.full)


def replicate_estimates(
    pairs: MatchedPairs, estimator: Estimator, estimates: Estimates, replicates: FayReplicates
) -> ReplicateEstimates:
    """Run the whole estimator again in each replicate."""
    one_core = estimator.tuned(estimator.tuning._replace(jobs=1))
    with progress("Replicates", replicates.size) as advance:

        def rerun(number: int) -> Floats:
            level = one_core.estimate(
                pairs, one_core.replicate(pairs, estimates, replicates.factors(pairs, number))
            ).level
            advance(1)
            return level

        return ReplicateEstimates(
            estimates.level, np.stack(thread_map(rerun, range(replicates.size), estimator.tuning.jobs))
        )


def standard_errors(
    pairs: MatchedPairs, estimator: Estimator, estimates: Estimates, replicates: FayReplicates
) -> StandardErrors:
    """Root mean squared errors: Fay's variance and, for methods other than design weights, an allowance for bias."""
    own = design = replicate_estimates(pairs, estimator, estimates, replicates)
    if not estimator.unbiased:
        unbiased = DesignWeights("design-weights", tuning=estimator.tuning)
        design = replicate_estimates(pairs, unbiased, unbiased.estimate(pairs), replicates)
    with_totals = pairs.layout.with_totals

    def squared_error(figure: Figure, expected: Floats) -> Floats:
        ours, theirs = own.deviations(figure), design.deviations(figure)
        if estimator.unbiased:
            return fay_variance(ours)
        squared_bias = np.maximum(0, (figure(own.full) - figure(design.full)) ** 2 - fay_variance(ours - theirs))
        return _steadied(fay_variance(ours) + squared_bias, fay_variance(theirs), expected, pairs.layout.domain)

    expected, unseen = expected_noise(pairs) * estimates.before**2, with_totals(_unseen_variance(pairs, estimates))
    return StandardErrors(
        level=np.sqrt(squared_error(with_totals, expected.cumsum(axis=0)) + unseen.cumsum(axis=0)),
        change=np.sqrt(
            squared_error(lambda level: with_totals(np.diff(level, axis=0, prepend=level[:1])), expected) + unseen
        ),
    )


def fay_variance(deviations: Floats) -> Floats:
    """Σ (θ_a − θ)² / (γ² k)."""
    return np.asarray((deviations**2).mean(axis=0) / GAMMA**2)


def _steadied(squared: Floats, design: Floats, expected: Floats, domain: Ints) -> Floats:
    """Make up for the large changes that a sample happened to miss, which leave its own estimate too low.

    A cell gets the mean of its own estimate and what its design predicts, scaled to the estimates of its domain.
    A total whose estimate is below the design-weighted variance gets the mean of the two.
    """
    cells, totals = np.hsplit(squared, [len(domain)])
    predicted = expected * _typical(ratio(cells, expected, np.nan), domain)
    return np.hstack([(cells + predicted) / 2, np.maximum(totals, (totals + design[:, len(domain) :]) / 2)])


def _unseen_variance(pairs: MatchedPairs, estimates: Estimates) -> Floats:
    """For a cell in which the sample found no unit but certainty ones, and which replicates therefore hardly move.

    The part of it that was not seen may grow as differently as the cells of its domain do.
    """
    domain, parent = pairs.layout.domain, pairs.layout.parent
    drawn = pairs.sums(pairs.weight > 1)
    missed = (estimates.links.source > 0) | ((drawn == 0) & (add_up(drawn, parent)[:, parent] > 0))
    link = np.where(estimates.links.source == 0, estimates.links.link, np.nan)
    unseen = np.maximum(0, estimates.before - pairs.sums(pairs.previous))
    return np.asarray(missed * unseen**2 * _typical((link - _typical(link, domain)) ** 2, domain))


def _typical(table: Floats, domain: Ints) -> Floats:
    """For each period and cell, the mean of its domain's known values, with outliers capped."""
    sets = np.arange(len(table))[:, None] * (domain.max() + 1) + domain
    known = np.isfinite(table)
    sums = np.bincount(sets[known], capped(np.abs(table[known]), sets[known]), sets.max() + 1)
    return np.asarray(ratio(sums, np.bincount(sets[known], minlength=len(sums)), 0.0)[sets])
