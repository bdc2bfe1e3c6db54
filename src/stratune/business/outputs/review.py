"""The review list: the findings that an analyst should see first, each with what happened and what can be done."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.business.estimators.protocol import Estimates
from stratune.business.layout import cell_name
from stratune.business.outputs.rows import by_variable
from stratune.business.outputs.sentences import ADVICE, Facts, figure
from stratune.business.panel import BusinessPanel
from stratune.business.review import Finding
from stratune.business.variables import Variables
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.labels import beside

LISTED_SHARE, LISTED_LEAST = 0.03, 5
"""By default, a period has as many entries as this share of the cells, or that many. The flags show all."""
ALWAYS_LISTED = ("misscaled", "reclassified")


class Entry(NamedTuple):
    """One row of the list."""

    variable: str
    reason: str
    period: int
    cell: int
    effect: float
    units: list[int]
    usual: float = np.nan
    """What the unit reports, or the share of the cell that responds, when nothing is amiss."""


class Reviewed(NamedTuple):
    """What was found in one variable."""

    estimates: Estimates
    findings: Mapping[str, Finding]
    usual_response: Floats


def screened_entries(variable: str, estimates: Estimates) -> Iterator[Entry]:
    """Each report that is left out as misscaled, and each first report from another cell."""
    if (screening := estimates.screening) is None:
        return
    panel = estimates.pairs.panel
    for row, usual in zip(screening.misscaled.tolist(), screening.usual.tolist(), strict=True):
        effect = panel.value[row] - usual
        yield Entry(variable, "misscaled", panel.period[row], screening.cell[row], effect, [panel.unit[row]], usual)
    rows = screening.reclassified
    for row in rows[panel.cell[rows] != panel.cell[rows - 1]].tolist():
        yield Entry(
            variable, "reclassified", panel.period[row], screening.cell[row], panel.value[row], [panel.unit[row]]
        )


def screened_flags(variable: str, estimates: Estimates) -> dict[str, Bools]:
    """Where those entries fall, by period and cell."""
    flags = {reason: np.zeros(estimates.level.shape, dtype=bool) for reason in ALWAYS_LISTED}
    for entry in screened_entries(variable, estimates):
        flags[entry.reason][entry.period, entry.cell] = True
    return flags if estimates.screening else {}


def review_tables(
    reviewed: Mapping[str, Reviewed], panel: BusinessPanel, variables: Variables, length: int | None
) -> dict[str, pl.DataFrame]:
    """`review`, the latest period first, and `review_units`, with a row for each unit behind an entry."""
    names, first = panel.names, next(iter(reviewed.values())).estimates.pairs
    entries, moved = [], set()
    for variable, each in reviewed.items():
        for entry in screened_entries(variable, each.estimates):
            if entry.reason == "misscaled" or (entry.units[0], entry.period) not in moved:
                entries.append(entry)
            moved |= {(entry.units[0], entry.period)} if entry.reason == "reclassified" else set()
    if length is None:
        entries += _in_turn(reviewed, max(LISTED_LEAST, int(LISTED_SHARE * first.has_level.sum())))
    else:
        entries += _in_turn(reviewed, length)[: max(0, length - len(entries))]

    ids, periods = names.units.to_series(), pl.Series(first.periods)
    lists, units = {}, {}
    for variable, each in reviewed.items():
        own = [entry for entry in entries if entry.variable == variable]
        facts = [_facts(entry, each, ids) for entry in own]
        totals = np.nansum(each.estimates.level, axis=1)
        period, cell = (np.array([getattr(entry, key) for entry in own], np.int64) for key in ("period", "cell"))
        effect = np.array([entry.effect for entry in own], np.float64)
        keys = beside(names.cells[cell], {"period": periods.gather(period), "reason": _texts(e.reason for e in own)})
        lists[variable] = keys.with_columns(
            pl.Series("effect", effect),
            pl.Series("percent_of_total", 100 * effect / np.where(totals > 0, totals, np.inf)[period]),
            _texts(fact.units[0] if fact.units else None for fact in facts).alias(ids.name),
            action=_texts(ADVICE[entry.reason].action for entry in own),
            units=_texts("; ".join(fact.units) for fact in facts),
            what_happened=_texts(ADVICE[entry.reason].happened(fact) for entry, fact in zip(own, facts, strict=True)),
            what_to_do=_texts(ADVICE[entry.reason].to_do for entry in own),
        )
        behind = np.repeat(np.arange(len(own)), np.array([len(fact.units) for fact in facts], np.int64))
        units[variable] = keys[behind].with_columns(
            _texts(unit for fact in facts for unit in fact.units).alias(ids.name)
        )
    return {
        "review": latest_first(by_variable(lists, variables), first.periods),
        "review_units": by_variable(units, variables),
    }


def latest_first(review: pl.DataFrame, periods: list[str]) -> pl.DataFrame:
    """Within a period, the entries that matter most to their variable's total come first."""
    keys = pl.col("period").cast(pl.Enum(periods)), pl.col("percent_of_total").abs()
    return review.sort(keys, descending=True, maintain_order=True)


def _texts(texts: Iterator[str | None]) -> pl.Series:
    return pl.Series(list(texts), dtype=pl.String)


def _in_turn(reviewed: Mapping[str, Reviewed], room: int) -> list[Entry]:
    """In each period, from the latest back, the reasons take turns to name their worst. Each gets its first turn.

    Effects of different reasons do not compare: by size alone, missing reports would crowd out all else.
    """
    entries = []
    for period in reversed(range(len(next(iter(reviewed.values())).estimates.level))):
        raised_now = []
        for variable, each in reviewed.items():
            total = np.nansum(each.estimates.level[period]) or 1.0
            for reason, finding in each.findings.items():
                raised, sizes = np.flatnonzero(finding.raised[period]), np.abs(finding.effect[period])
                worst = raised[np.argsort(-sizes[raised], kind="stable")[:room]].tolist()
                raised_now += [(-sizes[cell] / total, cell, variable, reason) for cell in worst]
        taken: dict[str, int] = {}
        ranked = []
        for size, cell, variable, reason in sorted(raised_now):
            taken[reason] = taken.get(reason, -1) + 1
            ranked.append((taken[reason], size, cell, variable, reason))
        for _, _, cell, variable, reason in sorted(ranked)[: max(room, len(taken))]:
            finding, usual = reviewed[variable].findings[reason], reviewed[variable].usual_response[period, cell]
            units = finding.units_named(period, cell).tolist()
            entries.append(Entry(variable, reason, period, cell, finding.effect[period, cell], units, usual))
    return entries


def _facts(entry: Entry, reviewed: Reviewed, ids: pl.Series) -> Facts:
    panel, before = reviewed.estimates.pairs.panel, reviewed.estimates.before[entry.period, entry.cell]
    facts = Facts(entry.variable, [ids[int(unit)] for unit in entry.units], entry.effect, before, entry.usual)
    if not entry.units:
        return facts
    rows: Ints = np.arange(*np.searchsorted(panel.unit, np.array([0, 1], panel.unit.dtype) + entry.units[0]))
    rows = rows[panel.period[rows] <= entry.period]
    return facts._replace(
        report=figure(panel.value[rows[-1]]),
        earlier_report=figure(panel.value[rows[-2:][0]]),
        weight=figure(panel.weight[rows[-1]]),
        named_cell=cell_name(panel.names.cells.row(int(panel.cell[rows[-1]]))),
    )
