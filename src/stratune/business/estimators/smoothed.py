"""Weight smoothing as the paper has it."""

from dataclasses import dataclass, replace

import numpy as np

from stratune.business.estimators.chain import LinkRelative
from stratune.business.estimators.protocol import Estimates, Estimator, Replicate, Weighting
from stratune.business.links import link_residuals
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Bools, Floats, Ints
from stratune.smoothers.groups import smooth_groups
from stratune.smoothers.options import MODEL_SETTINGS, GroupFits, Model


@dataclass(frozen=True)
class Smoothed(LinkRelative):
    """In each group and period, the weights are replaced by their fit on the residuals."""

    model: Model

    @property
    def uses(self) -> tuple[str, ...]:
        return "fit_by", *MODEL_SETTINGS[self.model]

    def fit(self, residuals: Floats, targets: Floats, starts: Ints) -> GroupFits:
        """Fit the smoother to each run of rows."""
        return smooth_groups(self.model, residuals, targets, starts, self.tuning.smoothing, self.tuning.jobs)

    def alone(self, weights: Floats, fitted: Floats, residuals: Floats) -> Floats:
        """The link weights of one group, of which nothing else is known."""
        return fitted

    def weigh(self, pairs: MatchedPairs, replicate: Replicate) -> Weighting:
        residuals = link_residuals(pairs, replicate.factors * pairs.weight * ~pairs.atypical, pairs.fit)
        fits = self.fit(residuals, replicate.targets, pairs.fit_starts)
        return Weighting(fits.weights, pairs.atypical, residuals, fits)

    def replicate(self, pairs: MatchedPairs, estimates: Estimates, factors: Floats) -> Replicate:
        """A unit that counts a times pulls the fitted curve a times as hard.

        To first order that is a refit to the weights w + (a − 1)(w − fitted). The Bayes model has no curve, only a
        prior about each unit's own w, so it keeps w.
        """
        fits = estimates.weighting.fits
        misfit = pairs.weight - fits.weights if fits and self.model != "bayes" else 0.0
        return Replicate(factors, pairs.weight + (factors - 1) * misfit)

    def rival(self) -> Estimator:
        return replace(self, model="spline" if self.model == "loess" else "loess")

    def doubts(self, pairs: MatchedPairs, estimates: Estimates) -> dict[str, Bools]:
        return {"nonpositive_weight": np.bincount(pairs.fit, estimates.weighting.weights <= 0) > 0}
