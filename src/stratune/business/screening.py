"""Reports that cannot be taken as they stand: those in the wrong unit of measure, and those in another cell."""

from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.business.panel import BusinessPanel
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.kernels import kernel
from stratune.core.sums import ratio

MISSCALED = 250.0
"""A report is taken to be in another unit of measure from this many times its usual value, or this many times less."""
COLLAPSED = 4000.0
"""A report that is even this many times less is no slip of three digits, and stands."""
UNPRECEDENTED = 30.0
"""It must also be this many times beyond anything that the unit has reported before."""
RECENT = 5
"""The usual value is the median of this many of the unit's latest positive reports."""
OUT_OF_CLASS = 3.5
"""A report in the benchmark period is doubtful this many robust standard deviations from its class, on a log scale."""
LEAST_SPREAD = 0.25


class Screening(NamedTuple):
    """What counts of each row of a panel, and the rows that an analyst must see."""

    value: Floats
    """NaN where the report is left out."""
    cell: Ints
    group: Ints
    misscaled: Ints
    """The rows that are left out until an override confirms them."""
    usual: Floats
    """The usual value of the unit in each of those rows."""
    reclassified: Ints
    """The rows in which a unit names another cell than the one in which it counts."""


def screen(panel: BusinessPanel) -> Screening:
    """Leave out excluded and misscaled reports, and keep each unit in its cell until an override moves it."""
    cell, group, overrides = panel.cell, panel.group, panel.overrides
    first = np.diff(panel.unit, prepend=-1) != 0
    reclassified = np.zeros(0, dtype=np.int64)
    if (~first[1:] & (cell[1:] != cell[:-1])).any():
        home = np.maximum.accumulate(np.arange(len(cell)) * (first | overrides.moved if overrides else first))
        reclassified = np.flatnonzero(cell != cell[home])
        cell, group = cell[home], np.where(cell != cell[home], group[home], group)

    value, usual = panel.value.astype(np.float64), np.zeros(len(cell))
    nothing = np.zeros(len(cell), dtype=bool)
    confirmed = overrides.confirmed | overrides.fixed if overrides else nothing
    _leave_out(first, value, overrides.excluded if overrides else nothing, confirmed, _like_its_peers(panel), usual)
    misscaled = np.flatnonzero(usual)
    return Screening(value, cell, group, misscaled, usual[misscaled], reclassified)


def out_of_class(panel: BusinessPanel, screening: Screening, benchmark: Floats) -> Ints:
    """The units whose report in the benchmark period is unlike those of the units with the same group and weight.

    Such a report has none before it to be checked against. A certainty unit's is doubtful only if the census of its
    cell is nearer to the weighted total without it.
    """
    rows = np.flatnonzero((panel.period == 0) & (screening.value > 0))
    value, weight, cell = screening.value[rows], panel.weight[rows], screening.cell[rows]
    logs, peers = pl.col("value").log(), ("group", "weight")
    table = pl.DataFrame({"value": value, "weight": weight, "group": screening.group[rows]})
    distance = table.with_columns(value=logs - logs.median().over(peers))
    spread = (1.5 * pl.col("value").abs().median()).clip(LEAST_SPREAD).over(peers)
    far = (
        distance.select((pl.col("value").abs() > OUT_OF_CLASS * spread) & (pl.len().over(peers) >= RECENT))
        .to_series()
        .to_numpy()
    )
    excess, too_much = (
        (np.bincount(cell, weight * value, len(benchmark)) - benchmark)[cell],
        value * -np.expm1(-distance["value"].to_numpy()),
    )
    return np.asarray(panel.unit[rows[far & ((weight > 1) | (np.abs(excess - too_much) < np.abs(excess)))]])


def _like_its_peers(panel: BusinessPanel) -> Floats:
    """The value at which each row's w y would be the geometric mean of its group's at the benchmark."""
    rows = np.flatnonzero((panel.period == 0) & (panel.value > 0))
    logs, groups = np.log(panel.weight[rows] * panel.value[rows]), panel.group.max() + 1
    sums, counts = (np.bincount(panel.group[rows], each, groups) for each in (logs, None))
    return np.asarray(np.exp(ratio(sums, counts, logs.mean() if len(rows) else 0.0))[panel.group] / panel.weight)


@kernel
def _leave_out(first: Bools, value: Floats, excluded: Bools, confirmed: Bools, peers: Floats, usual: Floats) -> None:
    """Put NaN for each report that is left out, and note the `usual` value beside each misscaled one.

    Where a unit's only two reports disagree, the one that is further from its peers is wrong, unless the third agrees
    with it. Where a unit goes on from an excluded report, the jump to it stays excluded: later reports are scaled back.
    """
    recent = np.zeros(RECENT)
    count, latest, least, most, scale, skipped = 0, 0, np.inf, 0.0, 1.0, 0.0
    doubted, doubted_row = 0.0, 0
    for row in range(len(value)):
        if first[row]:
            count, least, most, scale, skipped, doubted = 0, np.inf, 0.0, 1.0, 0.0, 0.0
        report = value[row] * scale
        if excluded[row]:
            value[row], skipped = np.nan, report
        if excluded[row] or report == 0:
            continue
        if count and skipped and _further(report, value[latest], skipped):
            scale, report = scale * value[latest] / skipped, report * value[latest] / skipped
        value[row], skipped = report, 0.0
        if count and (report >= UNPRECEDENTED * most or report <= least / UNPRECEDENTED):
            typical = _median(recent, min(count, RECENT))
            if confirmed[row]:
                count = 0
            elif report >= MISSCALED * typical or MISSCALED <= typical / report <= COLLAPSED:
                judge = doubted or peers[row]
                if count > 1 or confirmed[latest] or _further(judge, report, typical):
                    value[row], usual[row] = np.nan, typical
                    continue
                if doubted:
                    value[doubted_row], usual[doubted_row] = doubted, 0.0
                doubted, doubted_row = typical, latest
                value[latest], usual[latest] = np.nan, report
                count, least, most = 0, np.inf, 0.0
        recent[count % RECENT] = report
        count, latest, least, most = count + 1, row, min(least, report), max(most, report)


@kernel
def _further(value: float, one: float, other: float) -> bool:
    """Whether the value is further from one than from the other, as a ratio."""
    return max(value / one, one / value) > max(value / other, other / value)


@kernel
def _median(values: Floats, count: int) -> float:
    """The upper median of the first few values."""
    median = 0.0
    for one in range(count):
        below = 0
        for other in range(count):
            below += values[other] < values[one]
        if below <= count // 2:
            median = max(median, values[one])
    return median
