"""Primary disclosure rules: which figures would tell too much about one firm."""

from typing import NamedTuple

import numpy as np

from stratune.business.extremes import top_three
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import add_up

Flags = dict[str, Bools]
ROUNDING = 1e-9
"""Keeps a figure that is exactly on the limit of the p% rule from failing it in floating point."""


class DisclosureRules(NamedTuple):
    """A figure needs this many firms, and without its two largest it must still be p% of the largest."""

    min_units: int
    p_percent: float


class Contributions(NamedTuple):
    """The reports behind the figures: the matched ones, whose ratio a link shows, and all those of the benchmark."""

    period: Ints
    cell: Ints
    value: Floats
    firm: Ints | None

    def within(self, figures: Bools) -> "Contributions":
        """Those to the chosen periods and cells."""
        rows = figures[self.period, self.cell]
        firm = None if self.firm is None else self.firm[rows]
        return Contributions(self.period[rows], self.cell[rows], self.value[rows], firm)


def disclosure_flags(pairs: MatchedPairs, level: Floats, rules: DisclosureRules) -> tuple[Flags, Flags]:
    """Flags for the cells, and for the totals in the layout's order.

    A total is also flagged `differencing` where taking its safe cells from it would leave an unsafe remainder.
    A cell without a level is in no total, so its units give a total no cover.
    """
    panel, firm = pairs.panel, pairs.panel.cluster
    rows = np.concatenate([np.flatnonzero((panel.period == 0) & (panel.value > 0)), pairs.report])
    behind = Contributions(
        panel.period[rows], panel.cell[rows], panel.value[rows], None if firm is None else firm[rows]
    )
    cells = _check(behind, np.arange(pairs.shape[1]), level, rules)
    summed = np.isfinite(level)
    failing = unsafe(cells) & summed
    behind, remainder = behind.within(summed), behind.within(failing)
    totals = []
    for codes in pairs.layout.totals.values():
        left = _check(remainder, codes, level * failing, rules)
        differencing = unsafe(left) & (add_up(failing.astype(float), codes) > 0)
        totals.append(_check(behind, codes, level, rules) | {"differencing": differencing})
    return cells, {name: np.hstack([flags[name] for flags in totals]) for name in totals[0]}


def unsafe(flags: Flags) -> Bools:
    """Where a figure fails either rule."""
    return flags["few_units"] | flags["dominance"]


def _check(behind: Contributions, codes: Ints, level: Floats, rules: DisclosureRules) -> Flags:
    """Apply both rules to the sums of cells that `codes` defines. A firm's units count as one."""
    total = add_up(level, codes)
    slots, value = behind.period * total.shape[1] + codes[behind.cell], behind.value
    if behind.firm is not None:
        firms = behind.firm.max(initial=0) + 1
        keys, merged = np.unique(slots * firms + behind.firm, return_inverse=True)
        slots, value = keys // firms, np.bincount(merged, value).astype(np.float64)
    tops = np.zeros((total.size, 3))
    tops[: slots.max(initial=-1) + 1] = top_three(value, slots)
    largest, second = tops[:, 0].reshape(total.shape), tops[:, 1].reshape(total.shape)
    count = np.bincount(slots, minlength=total.size).reshape(total.shape)
    reported = np.bincount(slots, value, total.size).reshape(total.shape)
    rest = np.maximum(total, reported) - largest - second
    return {"few_units": count < rules.min_units, "dominance": rest < (rules.p_percent / 100 - ROUNDING) * largest}
