"""Whether a sample and its census count in the same units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from stratune.business.estimators.protocol import Estimator
from stratune.business.layout import cell_names
from stratune.business.pairs import MatchedPairs
from stratune.business.screening import screen
from stratune.core.arrays import Bools, Floats
from stratune.core.errors import InputError

SUSPECT = 3
"""Sampling error and nonresponse seldom put the two totals this many times apart."""
OTHER_UNITS = 5
"""From here on, one file is taken to be in other units, such as thousands, or to be an index."""
OTHER_UNITS_IN_CELL, FEWEST_REPORTS = 200, 10
"""The same for one cell, whose sample can be far off, if it has this many positive reports."""


def check_scale(pairs: MatchedPairs, estimators: Sequence[Estimator]) -> list[str]:
    """Warnings about the benchmark. Links suit a census in any units, but some reports are added to its levels."""
    panel, period = pairs.panel, pairs.periods[0]
    of = f" of {next(iter(panel.values))}"
    census = float(np.nansum(pairs.benchmark))
    if census == 0:
        raise InputError(f"The census{of} is 0 in every sampled group in {period}, so every level would be 0.")
    scale = _scale(pairs, panel.value)
    if scale.odd_cells.any() or _apart(scale.total, census, SUSPECT):
        scale = _scale(pairs, screen(panel).value)  # a few reports may be the cause
    if _apart(scale.total, census, SUSPECT):
        found = f"In {period}, the sample's weighted total{of} is {_multiple(scale.total, census)} that of the census."
    elif scale.odd_cells.any():
        found = (
            f"In {period}, the sample's weighted total{of} and the census are over {OTHER_UNITS_IN_CELL} times apart "
            f"in {cell_names(pairs.names.cells, scale.odd_cells)}."
        )
    else:
        return []
    throughout = _apart(scale.total, census, OTHER_UNITS) and _apart(scale.median_ratio, 1, SUSPECT)
    sets_aside = pairs.atypical.any() or any(estimator.sets_aside for estimator in estimators)
    if sets_aside and (throughout or scale.odd_cells.any()):
        raise InputError(
            f"{found} Some reports are added to the levels as they are, so both files must be in the same units. "
            "Multiply out the one that is in thousands or is an index. If both are right, check the weights."
        )
    return [f"{found} Check the weights, and that both files are in the same units."]


def refuse_other_units(estimated: Floats, census: Floats, subject: str) -> None:
    """Refuse a later census that is far from the estimates of the same period and cells."""
    both = np.isfinite(estimated + census)
    ours, theirs = float(estimated[both].sum()), float(census[both].sum())
    if ours > 0 and _apart(theirs, ours, SUSPECT):
        raise InputError(
            f"{subject} is {_multiple(theirs, ours)} the estimate, which no revision explains. The census must be in "
            "the same units as the one that the estimates started from."
        )


class _Scale(NamedTuple):
    total: float
    """The sample's, over the cells with a benchmark."""
    median_ratio: float
    """Of a cell's weighted total to its census level."""
    odd_cells: Bools


def _scale(pairs: MatchedPairs, values: Floats) -> _Scale:
    panel, census = pairs.panel, np.nan_to_num(pairs.benchmark)
    rows = np.flatnonzero((panel.period == 0) & (values > 0))
    cell, weighted = panel.cell[rows], panel.weight[rows] * values[rows]
    totals, counts, largest = np.bincount(cell, weighted, len(census)), np.bincount(cell, None, len(census)), 0 * census
    np.maximum.at(largest, cell, weighted)
    apart = (totals - largest > OTHER_UNITS_IN_CELL * census) | (census > OTHER_UNITS_IN_CELL * totals)
    both = (census > 0) & (counts > 0)
    median = float(np.exp(np.median(np.log(totals[both] / census[both])))) if both.any() else 1.0
    return _Scale(float(totals[pairs.has_level].sum()), median, apart & both & (counts >= FEWEST_REPORTS))


def _apart(one: float, other: float, times: float) -> bool:
    return max(one, other) > times * min(one, other)


def _multiple(one: float, other: float) -> str:
    return f"{one / other:,.0f} times" if one > other else f"{100 * one / other:.2g}% of"
