"""Reconciliation: giving back to the cells the bias that shows in their sums.

Trimming biases each cell a little. In a sum the noise cancels and the bias does not, so the gap D between the
design-weighted change and the method's stands out from its own sampling variance V. The part D max(0, 1 − c V / D²) is
restored. One odd report has D² ≈ V, so it stays out however few the cells are.
"""

import numpy as np

from stratune.business.layout import CellLayout
from stratune.business.links import Links, expected_noise
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import ratio


def evidence_needed(cells: Ints) -> Floats:
    """c = 6 / √cells, and at least 1: noise that is let back into a sum of few cells does each of them more harm."""
    return np.asarray(np.maximum(1, 6 / np.sqrt(np.maximum(cells, 1))))


def _stages(layout: CellLayout) -> list[Ints]:
    """The sets to reconcile in turn: down from the broadest fit-by column to the cells, and up again to all of them."""
    cells = np.arange(len(layout.parent))
    margins = [layout.columns[name] for name in layout.fitted_by]
    return [*margins[:1], layout.parent, cells, *reversed(margins), np.zeros_like(cells)]


class Reconciler:
    """Compares a method's links with the design-weighted ones."""

    def __init__(self, pairs: MatchedPairs, links: Links, design: Links, factors: Floats) -> None:
        self._design = design
        # Residuals from the design's own link would hide an outlier that is large enough to drag that link along.
        weighted = pairs.weight * (pairs.current - links.link.take(pairs.slot) * pairs.previous)
        untreated = ratio(weighted, pairs.sums(factors * pairs.weight * pairs.previous).take(pairs.slot), 0.0)
        self._variance = pairs.sums(factors * (1 - 1 / pairs.weight) * (untreated - links.influence) ** 2)
        self._noise = np.sqrt(expected_noise(pairs))
        self._stages = [
            (sets, evidence_needed(np.bincount(sets[pairs.has_level], minlength=sets.max() + 1)))
            for sets in _stages(pairs.layout)
        ]

    def adjustment(self, before: Floats, after: Floats, period: int) -> Floats:
        """What to add to each cell's new level. Cells share a gap in proportion to their expected standard errors."""
        gap = np.nan_to_num(self._design.advance(before, period) - after)
        level = np.nan_to_num(before)
        variance, shares = self._variance[period] * level**2, self._noise[period] * level
        adjustment = np.zeros(len(level))
        for sets, evidence in self._stages:
            left = np.bincount(sets, gap - adjustment)
            bias = left * np.maximum(0, 1 - evidence * ratio(np.bincount(sets, variance), left**2, 0.0))
            adjustment += shares * ratio(bias, np.bincount(sets, shares), 0.0)[sets]
        return adjustment
