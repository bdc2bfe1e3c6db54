"""Complementary suppression: the figures of least total level whose withholding protects the sensitive ones."""

from typing import NamedTuple

import numpy as np

from stratune.business.disclosure.covering import Covers, by_rerouting, cheapest
from stratune.business.disclosure.figures import Figures
from stratune.business.disclosure.protection import Protection, Shift
from stratune.business.disclosure.relations import relations
from stratune.business.disclosure.rules import unsafe
from stratune.core.arrays import Bools
from stratune.core.progress import progress

SMALL_COST = 1e-4
"""Added to each figure's cost, as a share of the median level, so that no zero is withheld for nothing."""


class Pattern(NamedTuple):
    """The figures to withhold, by period, and whether every period's choice was proven the cheapest."""

    withheld: Bools
    proven: bool


def suppress(figures: Figures) -> Pattern:
    """Choose period by period, so that a further period changes nothing in the earlier ones.

    A figure keeps its covers for as long as it is sensitive. A cover that was shown a period ago is nearly known, so
    a change of covers would give the figure away.
    """
    sensitive = unsafe(figures.verdicts.flags) & figures.listed
    withheld, proven = sensitive | figures.withheld_before | ~figures.listed, True
    if not sensitive.any():
        return Pattern(withheld & figures.listed, proven)
    sums, kept = relations(figures), dict[int, list[Shift]]()
    with progress("Choosing what to withhold", len(withheld)) as advance:
        for period, level in enumerate(figures.level):
            kept = {figure: kept.get(figure, []) for figure in np.flatnonzero(sensitive[period]).tolist()}
            for shift in (shift for shifts in kept.values() for shift in shifts):
                withheld[period, shift.figures] |= np.isinf(figures.revision[period, shift.figures])
            typical = np.median(level[level > 0]) if level.any() else 1.0
            dominated = np.minimum(figures.behind.largest_report[period] / (level + SMALL_COST * typical), 1)
            wear = 1 + 2 * dominated + 2 * ~withheld[: period + 1].all(axis=0)
            covers = Covers(
                Protection(figures, sums, period, kept), withheld[period], level / typical + SMALL_COST, wear
            )
            if not cheapest(covers):
                proven = False
                by_rerouting(covers)
            withheld[period] = covers.withheld()
            for need, shifts in covers.shifts.items():
                kept[need.figure] = list({id(shift): shift for shift in [*kept[need.figure], *shifts]}.values())
            advance(1)
    return Pattern(withheld & figures.listed, proven)
