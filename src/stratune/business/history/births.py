"""A forecast of births and deaths: what they came to in the same seasons of the frame's earlier years.

A birth is a unit with no value at the start of a year, be it new or reopening, and a death one that has lost its value.
"""

from typing import NamedTuple

import numpy as np

from stratune.business.extremes import cutoffs, trimming
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import ratio

RATE_VARIANCE = 0.01
"""The squared coefficient of variation of birth rates between domains, and between the cells of one."""
LEAST_CREDIBILITY = 0.3
BARREN = 0.2
"""The more cells had under this share of the expected births, the more each cell's own past counts."""
MOST_RELATIVE_RATE = 1.75
SEASON_EVIDENCE = 9.0
"""A cell keeps its own course where the square of the births that come and go is this many times its variance."""
STEP_EVIDENCE = 2.0
"""The seasons differ in their births only beyond this many times the variance that chance would give."""
DRIFT = 0.1
"""The standard error of the common rate of births from year to year, as a share of it, beyond that of chance."""


class BirthForecast(NamedTuple):
    """Steps, with a row for each season. They repeat in later years."""

    births: Floats
    """By season and cell, for a population that stays at its benchmark total."""
    deaths: Floats
    """As a share of the benchmark total."""
    level_variance: Floats
    """What each season adds to the variance of the total of births, because they are few and of unequal size."""
    change_variance: Floats

    def over(self, periods: int) -> "BirthForecast":
        """A row for each of so many periods, of which the first is the benchmark."""
        seasons = np.arange(periods - 1) % len(self.deaths)
        return BirthForecast._make(np.concatenate([np.zeros_like(steps[:1]), steps[seasons]]) for steps in self)


def forecast_births(values: Floats, cell: Ints, domain: Ints, year: int) -> BirthForecast:
    """Average the whole years of `values`, which is by period and unit, or extend the part of a year that it holds."""
    ends = range(len(values), year, -year) or [len(values)]
    years = [_one_year(values[max(0, end - year - 1) : end], cell, len(domain), year) for end in ends]
    own, squares, deaths, jumps = (np.mean(each, axis=0) for each in zip(*years, strict=True))
    sizes = np.bincount(cell, values[-1], len(domain)).astype(np.float64)
    total, doubt = sizes.sum(), 1 + 1 / len(years)
    course = _steadied(own.sum(axis=1), jumps / len(years)).cumsum()[:, None]
    amounts, spread = (np.maximum(each.cumsum(axis=0), 0) for each in (own, squares / len(years)))
    ranked = np.sort(values[-1])
    weights = np.minimum(values[-1], ranked[np.searchsorted(ranked.cumsum(), total / 2)])
    births = _shared_out(course, amounts, spread, np.bincount(cell, weights, len(domain)).astype(np.float64), domain)
    return BirthForecast(
        total * np.diff(births, axis=0, prepend=0),
        deaths,
        doubt * total**2 * squares.sum(axis=1),
        doubt * total**2 * jumps,
    )


def _one_year(values: Floats, cell: Ints, cells: int, year: int) -> tuple[Floats, Floats, Floats, Floats]:
    """Steps in each cell's births and in their squares, steps in deaths, and the sums of births' squared changes.

    Births are shares of what the units that were there at the start come to in the same period. The
    largest that stay are cut at the Kokic–Bell cutoff, since few years have their like.
    """
    base, new = values[0], np.flatnonzero((values[0] == 0) & values.any(axis=0))
    continuing = values.sum(axis=1) - values[:, new].sum(axis=1)
    shares = ratio(values[:, new], continuing[:, None], 0.0)
    amounts, together = shares.sum(axis=0) * (shares[-1] > 0), np.zeros(len(new), dtype=np.int64)
    kept = shares * trimming(amounts, cutoffs(amounts, together, np.ones(len(new))))
    own, squares = (np.stack([np.bincount(cell[new], row, cells) for row in each]) for each in (kept, shares**2))
    deaths = ratio(np.array([base[row == 0].sum() for row in values]), base.sum(), 0.0)
    jumps = (np.diff(shares, axis=0) ** 2).sum(axis=1)
    steps = [_extended(np.diff(each, axis=0).astype(np.float64), year) for each in (own, squares, deaths)]
    return steps[0], steps[1], steps[2], _extended(jumps, year)


def _extended(steps: Floats, year: int) -> Floats:
    """The seasons before the first known one get the mean step. The first step, which holds the units that were only
    briefly away, is left out of that mean.
    """
    usual = steps[min(1, len(steps) - 1) :].mean(axis=0, keepdims=True)
    return np.concatenate([np.repeat(usual, year - len(steps), axis=0), steps])


def _steadied(steps: Floats, variances: Floats) -> Floats:
    """Shrink the seasons' steps towards their mean, as far as single births could explain their spread."""
    spread = ((steps - steps.mean()) ** 2).sum()
    return np.asarray(
        steps.mean() + (steps - steps.mean()) * max(0, 1 - ratio(STEP_EVIDENCE * variances.sum(), spread, 1.0))
    )


def _shared_out(course: Floats, own: Floats, squares: Floats, sizes: Floats, domain: Ints) -> Floats:
    """Give each cell a share of the common course of births, and any course of its own that is beyond chance.

    The share follows its size, in which the largest units are capped, times a relative rate for its domain and
    another for itself.
    """
    total, amounts = own.sum(axis=1, keepdims=True), own.mean(axis=0)
    if not amounts.any():
        return own
    one_birth = max(0.0, squares.mean(axis=0).sum() / amounts.sum())
    expected = amounts.sum() * sizes / sizes.sum()
    barren = np.count_nonzero(amounts < BARREN * expected) / np.count_nonzero(expected)
    least = LEAST_CREDIBILITY + (1 - LEAST_CREDIBILITY) * np.sqrt(barren)
    for sets in (domain, np.arange(len(domain))):
        theirs = np.bincount(sets, expected)
        credibility = np.maximum(least, ratio(theirs, theirs + one_birth / RATE_VARIANCE, 0.0))
        rate = np.minimum(ratio(np.bincount(sets, amounts), theirs, 0.0), MOST_RELATIVE_RATE)
        expected = expected * (1 + credibility * (rate - 1))[sets]
    share = ratio(expected, expected.sum(), 0.0)
    by_size = total * sizes / sizes.sum()
    passing = np.maximum(own - np.maximum(by_size, own[-1]), 0)  # gone again by the end of the year
    believed = significant_share(passing**2, SEASON_EVIDENCE * np.maximum(squares / 4, one_birth * by_size))
    seasonal, share = believed * own, (1 - believed) * share
    rest = np.maximum(course - seasonal.sum(axis=1, keepdims=True), 0)
    return np.asarray(seasonal + rest * ratio(share, share.sum(axis=1, keepdims=True), 0.0))


def significant_share(squared_gap: Floats, needed: Floats) -> Floats:
    """How much of a gap to believe: none up to the square that is needed, and nearly all well beyond it."""
    return np.asarray(1 - np.minimum(1, ratio(needed, squared_gap, 1.0)) ** 2)
