"""The Bayes model's posterior with the weights integrated out, in five coordinates that make it nearly normal.

Three are the probits of τ, α and ν within their ranges. The best σ and μ change with α, and the spread of μ with σ, so
the other two are the departures of ln σ and of μ, the latter in standard errors, from a rough fit at that α.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, ndtr

from stratune.core.arrays import Floats, Ints
from stratune.smoothers.bayes_quadrature import BayesGroup, Draws, Runs, integrate
from stratune.smoothers.compiling import vector_kernel
from stratune.smoothers.options import Range, SmootherOptions

DIMENSIONS = 5
_TAU, _ALPHA, _SCALE, _MU, _NU = range(DIMENSIONS)
_ROUGH_FITS = 17


class RoughFit(NamedTuple):
    """μ; the log variance of a residual at the typical weight; and the log of how many such residuals μ rests on."""

    centre: Floats
    scale: Floats
    log_count: Floats


class Evaluation(NamedTuple):
    """Log weights and parameters at each point of each run, and each run's weighted means of its units' ω."""

    log_weights: Floats
    parameters: dict[str, Floats]
    means: Floats


def distinct_units(
    residuals: Floats, weights: Floats, starts: Ints, options: SmootherOptions
) -> tuple[BayesGroup, Ints]:
    """Rows with the same group, weight and residual as one unit with a count, and each row's unit."""
    rows = np.diff(starts)
    group = np.repeat(np.arange(len(rows)), rows)
    order = np.lexsort((residuals, weights, group))
    residuals, weights = residuals[order], weights[order]
    is_new = np.r_[True, (np.diff(residuals) != 0) | (np.diff(weights) != 0) | (np.diff(group) != 0)]
    unit = np.cumsum(is_new) - 1
    unit_of_row = np.empty_like(unit)
    unit_of_row[order] = unit
    units = BayesGroup(
        weights[is_new],
        residuals[is_new],
        np.bincount(unit).astype(np.float64),
        np.r_[unit[starts[:-1]], unit[-1] + 1],
        np.minimum(options.prior_weight[0], weights[starts[:-1]]),
        np.maximum(options.prior_weight[1], weights[starts[1:] - 1]),
        np.bincount(group, np.log1p(weights)) / rows,
    )
    return units, unit_of_row


class Posterior:
    """The posteriors of several groups."""

    def __init__(self, residuals: Floats, weights: Floats, starts: Ints, options: SmootherOptions) -> None:
        self.options, self.rows = options, np.diff(starts)
        group = np.repeat(np.arange(len(self.rows)), self.rows)
        median = residuals[np.lexsort((residuals, group))][starts[:-1] + self.rows // 2]
        self.units, self.unit_of_row = distinct_units(residuals, weights, starts, options)
        fits = [self._rough_fit(options.prior_alpha[0], median)]
        for alpha in np.linspace(*options.prior_alpha, _ROUGH_FITS):
            fits.append(self._rough_fit(alpha, fits[-1].centre))
        self._rough_fits = np.stack(fits[1:], axis=-1)

    def evaluate(self, runs: Runs, points: Floats, log_proposal: Floats | float) -> Evaluation:
        """The log posterior less `log_proposal`, up to a constant, at `points[run, draw]`."""
        options, own = self.options, runs.group[:, None]
        (mu_mean, mu_precision), (shape, rate) = options.prior_mu, options.prior_sigma
        tau = _within(options.prior_tau, ndtr(points[..., _TAU]))
        nu = _within(options.prior_nu, ndtr(points[..., _NU]))
        along = ndtr(points[..., _ALPHA])
        alpha = _within(options.prior_alpha, along)
        rough = self._interpolate(own, along)
        unbounded = rough.scale + points[..., _SCALE]
        scale = unbounded.clip(-200, 600)
        log_sigma = scale + alpha * self.units.log_typical[own]
        information = np.exp(rough.log_count - scale)
        variance = 1 / (mu_precision + information)
        mu = rough.centre + (mu_mean - rough.centre) * mu_precision * variance + np.sqrt(variance) * points[..., _MU]
        log_weights = (
            self.rows[own] * (gammaln((nu + 1) / 2) - gammaln(nu / 2) - np.log(nu) / 2 - scale / 2)
            - (points[..., _TAU] ** 2 + points[..., _ALPHA] ** 2 + points[..., _NU] ** 2) / 2
            - (mu_precision * (mu - mu_mean) ** 2 - np.log(variance)) / 2
            - (shape * log_sigma + rate * np.exp(-log_sigma) + abs(unbounded - scale))
            - log_proposal
        )
        draws = Draws(tau, mu, nu, alpha, np.exp(-scale) / nu)
        means = integrate(self.units, runs, draws, log_weights, options.prior_tau[1] ** -0.5)
        return Evaluation(log_weights, {"tau": tau, "mu": mu, "nu": nu, "log_sigma": log_sigma, "alpha": alpha}, means)

    def starting_points(self) -> tuple[Floats, Floats]:
        """Three points in each group from which to seek modes, and a standard deviation for each coordinate.

        In the first the weights stay put and say little. In the second they fall far to explain outliers, which lowers
        σ unless the group is large. In the third μ keeps to its prior and a large σ explains the residuals; it differs
        from the first only where they are far from that prior.
        """
        options, units, groups = self.options, self.units, np.arange(len(self.rows))
        points = np.zeros((len(groups), 3, DIMENSIONS))
        points[..., _ALPHA], points[..., _TAU], points[..., _NU] = [-1, 1.5, -1], [1, -2, 1], -1
        along = ndtr(points[0, :, _ALPHA])
        alpha = _within(options.prior_alpha, along)
        fall = alpha[1] * np.log(units.weight[units.starts[1:] - 1] / units.low)
        points[:, 1, _SCALE] = -fall * np.minimum(1, 2 * options.prior_nu[0] / self.rows) ** 2
        at_prior = self._rough_fit(alpha[2], np.full(len(groups), options.prior_mu[0], np.float64))
        points[:, 2, _SCALE] = at_prior.scale - self._interpolate(groups, along[2:]).scale
        deviations = np.full_like(points, 0.5)
        deviations[..., _SCALE], deviations[..., _MU] = np.sqrt(2 / self.rows)[:, None], 1
        return points, deviations

    def _interpolate(self, groups: Ints, along: Floats) -> RoughFit:
        """The rough fits at an α that lies this far along its range."""
        position = along * (_ROUGH_FITS - 1)
        step = np.minimum(position, _ROUGH_FITS - 2).astype(np.int64)
        below, above = self._rough_fits[:, groups, step], self._rough_fits[:, groups, step + 1]
        return RoughFit(*(below + (position - step) * (above - below)))

    def _rough_fit(self, alpha: float, centre: Floats) -> RoughFit:
        fit = RoughFit(centre.copy(), *np.empty((2, len(centre))))
        nu, (shape, rate) = self.options.prior_nu[0], self.options.prior_sigma
        _fit_roughly(self.units, alpha, nu, shape, rate, np.empty_like(self.units.weight), fit)
        return fit


@vector_kernel
def _fit_roughly(
    units: BayesGroup, alpha: float, nu: float, shape: float, rate: float, powers: Floats, fit: RoughFit
) -> None:
    """With each ω at w + 1: bisect for the best scale about the centre, then move the centre to a robust mean."""
    for g in range(len(fit.centre)):
        own = slice(units.starts[g], units.starts[g + 1])
        weight, residual, count, power = units.weight[own], units.residual[own], units.rows[own], powers[own]
        for i in range(len(weight)):
            is_tied = i > 0 and weight[i] == weight[i - 1]
            power[i] = power[i - 1] if is_tied else math.exp(alpha * (math.log1p(weight[i]) - units.log_typical[g]))
        centre, scale, step = fit.centre[g], 200.0, 200.0
        while step > 0.005:
            variance, slope = nu * math.exp(scale), rate * math.exp(-scale - alpha * units.log_typical[g]) - shape
            for i in range(len(weight)):
                square = (residual[i] - centre) ** 2 * power[i]
                slope += count[i] * ((nu + 1) * square / (variance + square) - 1) / 2
            scale, step = scale + math.copysign(step, slope), step / 2
        total = shift = 0.0
        for i in range(len(weight)):
            trust = count[i] * power[i] / (1 + (residual[i] - centre) ** 2 * power[i] / variance)
            total, shift = total + trust, shift + trust * (residual[i] - centre)
        fit.centre[g], fit.scale[g], fit.log_count[g] = centre + shift / total, scale, math.log(total)


def _within(limits: Range, along: Floats) -> Floats:
    return limits[0] + (limits[1] - limits[0]) * along
