"""Links, which are weighted ratios of current to previous values, and the step from one level to the next."""

from typing import NamedTuple

import numpy as np

from stratune.business.layout import CellLayout
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import add_up, lagged, ratio

VARIANCE_POWER = 1.5
"""A residual's variance is taken to grow as this power of the unit's size: between counting noise and pure scaling."""


def link_residuals(pairs: MatchedPairs, weights: Floats, sets: Ints) -> Floats:
    """r = y_t − R y_{t−1}, with the link R = Σ w y_t / Σ w y_{t−1} of each pair's set."""
    links = ratio(np.bincount(sets, weights * pairs.current), np.bincount(sets, weights * pairs.previous), 1.0)
    return pairs.current - links[sets] * pairs.previous


class Links(NamedTuple):
    """Tables by period and cell."""

    link: Floats
    source: Ints
    """0 for the cell's own units or, for want of them, 1 for its parent's, 2 its domain's and 3 all units."""
    atypical_previous: Floats
    atypical_current: Floats

    def advance(self, level: Floats, period: int, link: Floats) -> Floats:
        """Y_t = (Y_{t−1} − Σ_atypical y_{t−1}) R_t + Σ_atypical y_t."""
        aside = self.atypical_previous[period]
        linked = np.maximum(level - aside, 0) * (link - 1)
        return np.asarray(level + linked + self.atypical_current[period] - aside)

    def atypical_effect(self, levels: Floats) -> Floats:
        """What the atypical units add to each level, beyond the level before it times the link."""
        linked = np.minimum(self.atypical_previous, lagged(levels)) * (self.link - 1)
        return np.asarray(self.atypical_current - self.atypical_previous - linked)


def cell_links(pairs: MatchedPairs, weights: Floats, atypical: Bools, factors: Floats) -> Links:
    """Link each cell by its typical units."""
    typical = np.where(atypical, 0.0, weights)
    current, previous = pairs.sums(factors * typical * pairs.current), pairs.sums(factors * typical * pairs.previous)
    link, source = np.full(pairs.shape, np.nan), np.zeros(pairs.shape, dtype=np.int64)
    for period in range(1, len(link)):
        link[period], source[period] = pooled_links(current[period, None], previous[period, None], pairs.layout)
    rows = np.flatnonzero(atypical)
    return Links(link, source, pairs.sums(pairs.previous[rows], rows), pairs.sums(pairs.current[rows], rows))


def pooled_links(current: Floats, previous: Floats, layout: CellLayout) -> tuple[Floats, Ints]:
    """One period's links from their sums, a row for each replicate, and the `source` of each cell's.

    Where every unit of the period is atypical, only their own change is known, and the link is 1.
    """
    link, source = ratio(current, previous, np.nan), np.zeros(current.shape[1], dtype=np.int64)
    for wider in (layout.parent, layout.domain, np.zeros_like(layout.domain)):
        if (wanting := np.isnan(link)).any():
            link = np.where(wanting, ratio(add_up(current, wider), add_up(previous, wider), np.nan)[:, wider], link)
            source += wanting[0]
    return np.nan_to_num(link, nan=1.0), source


def expected_noise(pairs: MatchedPairs) -> Floats:
    """Σ w (w − 1) y^1.5 / (Σ w y)²: the variance that the design leads one to expect of a link, up to a factor."""
    weight, size = pairs.weight, pairs.previous
    return ratio(pairs.sums(weight * (weight - 1) * size**VARIANCE_POWER), pairs.sums(weight * size) ** 2, 0.0)
