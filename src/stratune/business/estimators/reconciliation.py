"""Reconciliation: giving back to the cells the bias that shows in their sums.

Trimming biases each cell a little. In a sum the noise cancels and the bias does not, so the gap D between the
design-weighted change and the method's stands out from its own sampling variance V. The part D max(0, 1 − c V / D²) is
restored. One odd report has D² ≈ V, so it stays out however few the cells are. The last few periods are reconciled
again once some of their odd reports have turned out to be passing, and those are then left out.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from stratune.business.layout import CellLayout
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import add_up, ratio

EVIDENCE = 6.0
LEAST = 1.0


HINDSIGHT = 3
"""A period is reconciled again in up to this many later ones."""


@dataclass
class _Gaps:
    """One period's gaps, and what was given back of them."""

    gap: Floats
    variance: Floats
    shares: Floats
    given: Floats
    growth: Floats
    """The product of the cell's links since."""


class Reconciler:
    """Keeps what has been given back to each cell since the benchmark, and what has not."""

    def __init__(self, pairs: MatchedPairs, rows: int, *, active: bool) -> None:
        self._stages = reconciliation_stages(pairs.layout, pairs.has_level) if active else []
        self._has_level = pairs.has_level
        self._recent: dict[int, _Gaps] = {}
        self.given, self.gap = np.zeros((2, rows, pairs.shape[1]))

    def strike_out(self, period: int, gap: Floats, variance: Floats) -> None:
        """Reconcile a recent period again, without these parts of its gaps and their variances."""
        old = self._recent[period]
        old.gap, old.variance = old.gap - gap * self._has_level, np.maximum(old.variance - variance, 0)
        given = restored(old.gap, old.variance, old.shares, self._stages)
        self.given += (given - old.given) * old.growth
        self.gap -= gap * old.growth
        old.given = given

    def add(self, period: int, link: Floats, gap: Floats, variance: Floats, shares: Floats) -> Floats:
        """Carry the earlier amounts forward by each cell's link, and return what a new period gives back."""
        gap, variance, shares = (each * self._has_level for each in (gap, variance, shares))
        given = restored(gap, variance, shares, self._stages)
        self.given, self.gap = self.given * link + given, self.gap * link + gap
        self._recent.pop(period - HINDSIGHT, None)
        for earlier in self._recent.values():
            earlier.growth = earlier.growth * link
        self._recent[period] = _Gaps(gap, variance, shares, given, np.ones(len(link)))
        return given


def restored(
    gap: Floats, variance: Floats, shares: Floats, stages: Iterable[tuple[Ints, Floats | float]], power: int = 1
) -> Floats:
    """What each cell gets of the gaps, which have a row for each replicate.

    Each stage has sets of cells and the evidence c that each set needs. The cells of a set divide its part by `shares`.
    """
    given = np.zeros(gap.shape)
    for sets, evidence in stages:
        left = add_up(gap - given, sets)
        bias = left * np.maximum(
            0, 1 - (evidence * ratio(add_up(np.atleast_2d(variance), sets), left**2, 0.0)) ** power
        )
        given += shares * ratio(bias, np.bincount(sets, shares), 0.0)[:, sets]
    return given


def reconciliation_stages(layout: CellLayout, has_level: Bools) -> list[tuple[Ints, Floats]]:
    """Down from the broadest fit-by column to the cells, and up again to all of them.

    c = 6 / √cells, and at least 1: noise that is let back into a sum of few cells does each of them more harm.
    """
    cells = np.arange(len(layout.parent))
    margins = [layout.columns[name] for name in layout.fitted_by]
    stages = [*margins[:1], layout.parent, cells, *reversed(margins), np.zeros_like(cells)]
    return [
        (sets, np.maximum(LEAST, EVIDENCE / np.sqrt(np.maximum(np.bincount(sets, has_level), 1)))) for sets in stages
    ]
