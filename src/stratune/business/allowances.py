"""What half samples cannot see of an estimate's error, put into further replicates.

Each cell gets a target for the squared error of its level and of its change. What Fay's replicates lack of those is
made up by k more, which are independent between cells. One last replicate holds the bias that cells share. Every
figure then has one error, in whatever table it stands.
"""

from collections.abc import Callable

import numpy as np

from stratune.business.estimators.protocol import Estimates
from stratune.business.estimators.reconciliation import restored
from stratune.business.extremes import capped
from stratune.business.links import expected_noise
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import GAMMA, ReplicateEstimates
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import add_up, ratio

SHARED_EVIDENCE = 1.3
"""Above 1, so that one cell's gap is never taken to be shared."""


def with_allowances(
    own: ReplicateEstimates,
    design: ReplicateEstimates,
    estimates: Estimates,
    unseen: tuple[Floats, Floats] | None = None,
) -> ReplicateEstimates:
    """A method's replicates with its allowances. `design` holds those of design weights, and may be `own`.

    `unseen` holds further variances of the level and of the change, by period and cell.
    """
    pairs, missed = estimates.pairs, _unseen_variance(estimates.pairs, estimates)
    level, change = missed.cumsum(axis=0), missed
    if unseen:
        level, change = level + unseen[0], change + unseen[1]
    shared = np.zeros(pairs.shape)
    if design is not own:
        shared = _shared_bias(np.nan_to_num(design.full - own.full), pairs)
        expected, domain = expected_noise(pairs) * estimates.before**2, pairs.layout.domain
        level = level + _shortfall(own, design, expected.cumsum(axis=0), domain, np.nan_to_num)
        change = change + _shortfall(own, design, expected, domain, _changes)
    extra = np.concatenate([_deviations(level, change, _changes(design.replicates - design.full)), shared[None]])
    extra *= GAMMA * np.sqrt(own.size)
    return own._replace(replicates=np.concatenate([own.replicates, own.full + extra]))


def _shared_bias(gaps: Floats, pairs: MatchedPairs) -> Floats:
    """The part of the gaps to the design-weighted levels that many cells share. No one cell is evidence of it."""
    layout, shares = pairs.layout, np.sqrt(expected_noise(pairs)[1]) * np.nan_to_num(pairs.benchmark)
    stages = [
        (sets, SHARED_EVIDENCE) for sets in (*(layout.columns[name] for name in layout.fitted_by), 0 * layout.domain)
    ]
    return np.vstack([restored(gap[None], gap**2, shares, stages) for gap in gaps])


def _changes(levels: Floats) -> Floats:
    return np.nan_to_num(np.diff(levels, axis=-2, prepend=levels[..., :1, :]))


def _shortfall(
    own: ReplicateEstimates,
    design: ReplicateEstimates,
    expected: Floats,
    domain: Ints,
    figure: Callable[[Floats], Floats],
) -> Floats:
    """What the variance lacks of the squared error, with bias, and with the large changes that the sample missed.

    The bias is the gap to the design-weighted figure, beyond its own variance. A cell's squared error is then averaged
    with the one that its design leads one to expect, scaled to the other cells of its domain.
    """
    variance = own.standard_error(figure(own.full), figure(own.replicates)) ** 2
    gap = figure(own.full - design.full)
    squared = variance + np.maximum(
        0, gap**2 - own.standard_error(gap, figure(own.replicates - design.replicates)) ** 2
    )
    predicted = expected * typical(ratio(squared, expected, np.nan), domain)
    return np.asarray(np.maximum(0, (squared + predicted) / 2 - variance))


def _deviations(level: Floats, change: Floats, patterns: Floats) -> Floats:
    """Deviations by replicate, period and cell, whose sums of squares are `level`, and those of their changes `change`.

    Each period's are a multiple of the last, plus a new direction. That comes from the design's own `patterns`, so that
    variables move together as they do in the sample, but shuffled for each cell. Where the two targets cannot both
    hold, the level's gives way.
    """
    size, periods, cells = patterns.shape
    draws = np.random.default_rng(0).random((cells, size + 1)).T
    shuffle, signs = draws[1:].argsort(axis=0), np.sign(draws[0] - 0.5)
    deviations = np.zeros(patterns.shape)
    for period in range(1, periods):
        last = deviations[:, period - 1]
        reached, step = np.sqrt((last**2).sum(axis=0)), np.sqrt(np.nan_to_num(change[period]))
        wanted = np.clip(np.sqrt(np.nan_to_num(level[period])), abs(reached - step), reached + step)
        along = ratio(wanted**2 + reached**2 - step**2, 2 * reached, 0.0)
        old, new = _unit(last), _unit(np.take_along_axis(patterns[:, period], shuffle, axis=0) * signs)
        new = new + 1e-3 * np.random.default_rng(period).standard_normal((cells, size)).T
        new = _unit(new - old * (new * old).sum(axis=0))
        deviations[:, period] = along * old + np.sqrt(np.maximum(wanted**2 - along**2, 0)) * new
    return deviations


def _unit(columns: Floats) -> Floats:
    return ratio(columns, np.sqrt((columns**2).sum(axis=0)), 0.0)


def _unseen_variance(pairs: MatchedPairs, estimates: Estimates) -> Floats:
    """For a cell in which the sample found no unit but certainty ones, and which replicates therefore hardly move.

    The part of it that was not seen may grow as differently as the cells of its domain do.
    """
    domain, parent = pairs.layout.domain, pairs.layout.parent
    drawn = pairs.sums(pairs.weight > 1)
    missed = (estimates.links.source > 0) | ((drawn == 0) & (add_up(drawn, parent)[:, parent] > 0))
    link = np.where(estimates.links.source == 0, estimates.links.link, np.nan)
    early = (np.diff(pairs.panel.unit, prepend=-1) != 0) & (pairs.panel.period <= 1)
    ever_seen = ratio(
        np.bincount(pairs.panel.cell[early], pairs.panel.value[early], len(domain)), np.nan_to_num(pairs.benchmark), 1.0
    )
    unseen = np.where(
        missed, estimates.before - pairs.sums(pairs.previous), (drawn == 0) * estimates.before * (1 - ever_seen)
    )
    return np.asarray(np.maximum(unseen, 0) ** 2 * typical((link - typical(link, domain)) ** 2, domain))


def typical(table: Floats, domain: Ints) -> Floats:
    """For each period and cell, the mean of its domain's known values, with outliers capped."""
    sets = np.arange(len(table))[:, None] * (domain.max() + 1) + domain
    known = np.isfinite(table)
    sums = np.bincount(sets[known], capped(np.abs(table[known]), sets[known]), sets.max() + 1)
    return np.asarray(ratio(sums, np.bincount(sets[known], minlength=len(sums)), 0.0)[sets])
