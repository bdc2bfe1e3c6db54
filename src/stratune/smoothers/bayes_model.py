"""Posterior mean weights of the paper's Bayes model, by importance sampling at fixed quasi-random points."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit
from scipy.stats import qmc

from stratune.core.arrays import Bools, Floats, Ints
from stratune.smoothers.bayes_modes import Mixture, find_modes
from stratune.smoothers.bayes_pooling import MOST_UNPOOLED, means_at, pooled, resampled
from stratune.smoothers.bayes_posterior import DIMENSIONS, Posterior
from stratune.smoothers.bayes_quadrature import Runs
from stratune.smoothers.options import GroupFits, SmootherOptions

_FEWEST_DRAWS = 100
_RUNS = 8
_SHIFTS = np.resize([0.25, 0.75], _RUNS)
"""Alternate runs interleave their nodes for ω, so that errors of that rule cancel, and show in the diagnostic."""
_PROPOSAL_FREEDOM = 5

Resampled = dict[int, dict[str, Floats]]
"""For each large group, a few draws of each parameter from its posterior."""


class Accuracy(NamedTuple):
    """Draws in each run, the spacing of the nodes for ω, and the largest relative standard error that passes."""

    draws: int
    spacing: float
    tolerance: float


_EFFORTS = (
    Accuracy(32, 1.6, 0.0015),
    Accuracy(128, 1.6, 0.003),
    Accuracy(512, 1.2, 0.003),
    Accuracy(2048, 1.0, 0.003),
    Accuracy(8192, 0.7, 0.003),
)
"""The first is held to a stricter standard, because so few draws can agree by luck."""


def fit_groups(residuals: Floats, weights: Floats, starts: Ints, options: SmootherOptions) -> GroupFits:
    """Fit each group, a large one by way of its pools."""
    large = {int(g): slice(starts[g], starts[g + 1]) for g in np.flatnonzero(np.diff(starts) > MOST_UNPOOLED)}
    pool_residuals, pool_weights = residuals.copy(), weights.copy()
    for rows in large.values():
        pool_residuals[rows], pool_weights[rows] = pooled(residuals[rows], weights[rows])
    fits, draws = _fit(Posterior(pool_residuals, pool_weights, starts, options))
    for g, rows in large.items():
        own = means_at(draws[g], residuals[rows], weights[rows], options)
        fits.weights[rows] *= own / means_at(draws[g], pool_residuals[rows], pool_weights[rows], options)
    return fits


def _fit(posterior: Posterior) -> tuple[GroupFits, Resampled]:
    """Fit each group, and again with more effort those that fail the diagnostic."""
    mixture = find_modes(posterior)
    means, accurate = np.empty(len(posterior.units.weight)), np.zeros(len(posterior.rows), np.bool_)
    parameters: dict[str, Floats] = {}
    draws: Resampled = {}
    for effort in _EFFORTS:
        pending = np.flatnonzero(~accurate)
        if not len(pending):
            break
        for groups in np.array_split(pending, min(len(pending), len(pending) * effort.draws // 4096 + 1)):
            found, of_large = _sample(posterior, mixture, groups, effort, means)
            draws |= of_large
            for name, values in found.items():
                parameters.setdefault(name, np.empty(len(accurate)))[groups] = values
        accurate |= (parameters["error"] <= effort.tolerance) & (parameters["effective_draws"] >= _FEWEST_DRAWS)
    return GroupFits(means[posterior.unit_of_row], parameters, accurate), draws


@cache
def _standard_points(draws: int) -> Floats:
    """Independent Student's t coordinates at Sobol' points. Their heavy tails keep any one draw from dominating.

    Each run is sorted by τ, the first coordinate, so that only a few of its blocks of draws need nodes far from w.
    """
    uniform = qmc.Sobol(DIMENSIONS, rng=0).random(_RUNS * draws) + 2.0**-31
    uniform = uniform[np.lexsort((uniform[:, 0], np.arange(len(uniform)) // draws))]
    return np.asarray(stdtrit(_PROPOSAL_FREEDOM, uniform))


def _sample(
    posterior: Posterior, mixture: Mixture, groups: Ints, effort: Accuracy, means: Floats
) -> tuple[dict[str, Floats], Resampled]:
    """Fill in the groups' `means`, refit their mixtures to the draws, and return posterior means and diagnostics."""
    member, part = np.nonzero(mixture.used[groups])
    group, firsts = groups[member], np.flatnonzero(np.diff(member, prepend=-1))
    points = mixture.centre[group, part][:, None] + _standard_points(effort.draws) @ mixture.root[group, part].mT
    by_run = (-1, effort.draws)
    log_proposal = _log_density(mixture, group, points).reshape(by_run)
    runs = Runs(group.repeat(_RUNS), np.tile(_SHIFTS, len(group)), effort.spacing)
    found = posterior.evaluate(runs, points.reshape(*by_run, DIMENSIONS), log_proposal)
    log_weights = found.log_weights.reshape(len(group), -1)
    shares = np.exp(log_weights - np.maximum.reduceat(log_weights.max(axis=1), firsts)[member, None])
    shares /= np.bincount(member, shares.sum(axis=1))[member, None]
    _refit(mixture, group, part, points, shares)

    def expected(values: Floats) -> Floats:
        return np.asarray(np.add.reduceat(np.vecdot(shares, values.reshape(shares.shape)), firsts))

    def few_draws(own: Bools) -> dict[str, Floats]:
        parameters = {name: values.reshape(shares.shape)[own].ravel() for name, values in found.parameters.items()}
        return resampled(shares[own].ravel(), parameters)

    draws = {int(g): few_draws(group == g) for g in groups[posterior.rows[groups] > MOST_UNPOOLED]}
    run_shares = shares.reshape(len(group), _RUNS, -1).sum(axis=2)
    return {
        **{name: expected(values) for name, values in found.parameters.items()},
        "error": _pool_runs(posterior.units.starts, group, run_shares, found.means, means),
        "effective_draws": 1 / expected(shares),
    }, draws


def _log_density(mixture: Mixture, groups: Ints, points: Floats) -> Floats:
    """The log of the summed densities of the parts of `groups[i]` at `points[i]`, up to a constant."""
    total = np.full(points.shape[:2], -np.inf)
    for part in range(mixture.used.shape[1]):
        rows = np.flatnonzero(mixture.used[groups, part])
        centre, root = mixture.centre[groups[rows], part], mixture.root[groups[rows], part]
        distance = (points[rows] - centre[:, None]) @ np.linalg.inv(root).mT
        log_density = np.log1p(distance**2 / _PROPOSAL_FREEDOM) @ np.full(DIMENSIONS, -(_PROPOSAL_FREEDOM + 1) / 2)
        total[rows] = np.logaddexp(total[rows], log_density - np.linalg.slogdet(root)[1][:, None])
    return total


def _refit(mixture: Mixture, group: Ints, part: Ints, points: Floats, shares: Floats) -> None:
    """Move each part to the weighted mean and covariance of its draws. Its old shape counts as ten more draws."""
    shares = shares + 1e-100
    shares /= shares.sum(axis=1, keepdims=True)
    centre, root = np.vecmat(shares, points), mixture.root[group, part]
    deviations = points - centre[:, None]
    trust = (1 / (1 + 10 * np.vecdot(shares, shares)))[:, None, None]
    covariance = trust * ((deviations * shares[..., None]).mT @ deviations) + (1 - trust) * (root @ root.mT)
    mixture.centre[group, part], mixture.root[group, part] = centre, np.linalg.cholesky(covariance)


def _pool_runs(starts: Ints, group: Ints, run_shares: Floats, run_means: Floats, means: Floats) -> Floats:
    """Fill in `means`, and return each group's largest relative standard error, from the scatter between runs."""
    errors, done = [], 0
    for g, first, parts in zip(*np.unique(group, return_index=True, return_counts=True), strict=True):
        size, shares = starts[g + 1] - starts[g], run_shares[first : first + parts, :, None]
        own = run_means[done : done + shares.size * size].reshape(parts, _RUNS, size)
        means[starts[g] : starts[g + 1]] = mean = (shares * own).sum(axis=(0, 1))
        variance = ((shares * (own - mean)).sum(axis=0) ** 2).sum(axis=0) * _RUNS / (_RUNS - 1)
        errors.append((np.sqrt(variance) / mean).max())
        done += own.size
    return np.array(errors)
