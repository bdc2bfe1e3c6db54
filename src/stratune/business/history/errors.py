"""The errors of prediction, which half samples cannot see: what the unobserved units did of their own accord."""

import numpy as np

from stratune.business.allowances import typical, with_allowances
from stratune.business.estimators.protocol import Estimates
from stratune.business.extremes import capped
from stratune.business.history.births import DRIFT
from stratune.business.history.levels import FrameAccounts, FrameLevels
from stratune.business.history.model import Prediction
from stratune.business.replicates import GAMMA, ReplicateEstimates
from stratune.core.arrays import Floats
from stratune.core.sums import add_up, ratio

REFITTING = 1.3
"""Shrinkage damps the replicates, while the effects that it shrinks stay as uncertain. Their spread is widened so."""
IN_SUMS = 1.35
"""The rare large changes that the variances leave out decide few cells' intervals, but widen those of sums so much."""
LEFT_OVER = 0.7
"""The bias that the robust model keeps is taken to be this share of what was given back."""


def with_prediction_errors(
    own: ReplicateEstimates, estimates: Estimates, accounts: FrameAccounts, found: Prediction, levels: FrameLevels
) -> ReplicateEstimates:
    """Fay's replicates, then those of errors that are the cells' own, and last that of the bias that they share.

    Fay's all raise the forecast of births alike. No unit follows that column of the Hadamard matrix, so variances add.
    """
    layout, size = accounts.pairs.layout, own.size
    deviations = with_allowances(own, own, estimates, _unseen_variances(accounts, found, levels)).replicates - own.full
    deviations[:size] = REFITTING * deviations[:size] + GAMMA * DRIFT * levels.unseen_births
    sets = layout.columns[layout.fitted_by[-1]] if layout.fitted_by else layout.domain
    variance = accounts.model.rest.variance
    share = (IN_SUMS - 1) * ratio(variance, np.bincount(sets, variance)[sets], 0.0)
    for each in deviations[size:-1]:
        each += share * add_up(each, sets)[:, sets]
    deviations[-1] = GAMMA * np.sqrt(size) * LEFT_OVER * levels.given_back
    return own._replace(replicates=own.full + deviations)


def _unseen_variances(accounts: FrameAccounts, found: Prediction, levels: FrameLevels) -> tuple[Floats, Floats]:
    """Of each cell's level and of its change, by period."""
    model, periods = accounts.model, np.arange(accounts.pairs.shape[0])[:, None]
    domain, squares = accounts.pairs.layout.domain, model.spread**2
    waited = periods - np.vstack([accounts.last_seen[:1], accounts.last_seen[:-1]])
    per_step = _variance_factors(accounts, ratio(found.surprise**2, waited, np.nan))[:, domain]
    since = _variance_factors(accounts, np.where(accounts.seen, found.leftover**2, np.nan))[:, domain]

    silent = ~accounts.seen & (found.value > 0)
    caught_up = np.where(accounts.seen & (found.previous > 0), np.maximum(waited - 1, 0), silent)
    effects = np.where(np.isnan(found.effect_variance), _unsampled_cells(found, accounts), found.effect_variance)
    effects = effects * model.rest.exposure**2
    change = per_step * (model.rest.variance + model.sums(squares * caught_up)) + effects
    level = since * model.rest.variance + per_step * model.sums(squares * silent * waited) + effects.cumsum(axis=0)
    level = level + model.sums(found.doubt**2) / 2
    change = change + model.sums(np.diff(found.doubt, axis=0, prepend=0) ** 2) / 2
    if forecast := accounts.forecast:
        share = ratio(levels.unseen_births, levels.unseen_births.sum(axis=1, keepdims=True), 0.0)
        level = level + share * np.maximum(forecast.level_variance.cumsum(), 0)[:, None]
        change = change + share * forecast.change_variance[:, None]
    return level, change


def _variance_factors(accounts: FrameAccounts, squares: Floats) -> Floats:
    """By period and domain, an unobserved unit's variance as a multiple of its squared spread.

    A report that is still in doubt is capped, so that one typo does not widen the intervals of a whole domain.
    """
    model, domains = accounts.model, accounts.pairs.layout.domain.max() + 1
    factors = np.zeros((len(squares), domains))
    for period in range(1, len(squares)):
        known = np.flatnonzero(np.isfinite(squares[period]))
        domain, spread = model.domain[known], model.spread[known]
        weights = accounts.weight[period, known] - 1 + 0.01
        sizes = np.minimum(squares[period, known], model.past.size[known] ** 2 + spread**2) * weights
        sums, expected = (np.bincount(domain, each, domains) for each in (capped(sizes, domain), weights * spread**2))
        factors[period] = ratio(sums, expected, ratio(sums.sum(), expected.sum(), 0.0))
    return factors


def _unsampled_cells(found: Prediction, accounts: FrameAccounts) -> Floats:
    """A cell without a sample has the whole variance of its domain's cell effects."""
    return typical(ratio(found.effect_variance, found.borrowed**2, np.nan), accounts.pairs.layout.domain)
