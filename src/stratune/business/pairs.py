"""Matched pairs: each unit's reports of one variable in two consecutive periods.

Periods count from the benchmark, which is 0. Tables of results have a row for each period and a column for each cell.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np

from stratune.business.layout import CellLayout
from stratune.business.panel import BusinessPanel, PanelNames
from stratune.core.arrays import Bools, Floats, Ints

STRETCH = 400_000
PAIR_COLUMNS = ("report", "period", "cell", "group", "previous", "current", "weight", "fixed", "atypical")


@dataclass(frozen=True)
class MatchedPairs:
    """Matched pairs, sorted by period and group, with what is known of the cells."""

    panel: BusinessPanel
    """The reports of this variable."""
    report: Ints
    """The row of the panel that holds the current value."""
    period: Ints
    cell: Ints
    group: Ints
    previous: Floats
    current: Floats
    weight: Floats
    fixed: Bools
    """Pairs whose weight an analyst has set, and which no method may change."""
    atypical: Bools
    """Pairs that an analyst has taken out of the link."""
    layout: CellLayout
    benchmark: Floats
    """Each cell's level in period 0, or NaN."""
    past_links: Floats
    """The census's latest link for the same season, by period and cell, or NaN."""
    births: Floats
    """What to add for births, by period and cell."""
    counts_deaths: bool = False
    """Whether closures count in full, so that none of them stands in for births."""

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of periods, with the benchmark, and of cells."""
        return self.births.shape

    @property
    def names(self) -> PanelNames:
        """What the codes stand for."""
        return self.panel.names

    @property
    def periods(self) -> list[str]:
        """The periods as outputs write them."""
        return [self.names.calendar.label(self.names.origin + period) for period in range(self.shape[0])]

    @property
    def has_level(self) -> Bools:
        """The cells with a benchmark. The others have links only, and are in no total."""
        return np.isfinite(self.benchmark)

    @cached_property
    def slot(self) -> Ints:
        """Each pair's place in a flattened table of periods and cells."""
        return self.period * self.shape[1] + self.cell

    @cached_property
    def fit(self) -> Ints:
        """Each pair's fit: the number of its period and group."""
        opens = (np.diff(self.period, prepend=-1) != 0) | (np.diff(self.group, prepend=-1) != 0)
        return np.asarray(np.cumsum(opens) - 1)

    @cached_property
    def fit_starts(self) -> Ints:
        """The first pair of each fit, and the number of pairs."""
        return np.flatnonzero(np.diff(self.fit, prepend=-1, append=-1))

    def stretches(self) -> Iterator[tuple[slice, "MatchedPairs"]]:
        """The pairs, a few whole periods at a time, so that working memory does not grow with the number of periods."""
        ends = np.searchsorted(self.period, self.period[STRETCH::STRETCH], side="right")
        for start, end in pairwise(np.unique([0, *ends, len(self.period)])):
            chosen = {name: getattr(self, name)[start:end] for name in PAIR_COLUMNS}
            yield slice(start, end), self if end - start == len(self.period) else replace(self, **chosen)

    def sums(self, values: Floats | Bools, chosen: Ints | slice = slice(None)) -> Floats:
        """Sum a value of each pair, or of the given pairs, by period and cell."""
        return np.bincount(self.slot[chosen], values, self.births.size).astype(np.float64).reshape(self.shape)


def match(
    panel: BusinessPanel,
    layout: CellLayout,
    benchmark: Floats,
    past_links: Floats,
    *,
    births: Floats | None = None,
    keep_zeros: bool = False,
    paired: bool = True,
) -> MatchedPairs:
    """Pair the reports of periods 0 to `len(past_links) - 1`. A pair has the later report's cell, group and weight.

    A fall to zero, or a rise from it, is a pair only with `keep_zeros` or where an override says how it counts.
    Without `paired`, no pairs are made, for an estimator that makes its own.
    """
    overrides = panel.overrides
    rows = np.flatnonzero(paired and panel.follows() & (panel.period > 0) & (panel.period < len(past_links)))
    now, before = panel.value[rows] > 0, panel.value[rows - 1] > 0
    matched = now | before if keep_zeros else now & before
    if overrides:
        matched = (matched | (overrides.fixed[rows] & (now | before))) & ~overrides.excluded[rows]
    rows = rows[matched]
    rows = rows[np.lexsort((panel.group[rows], panel.period[rows]))]
    weight = panel.weight[rows]
    fixed = atypical = np.zeros(len(rows), dtype=bool)
    if overrides:
        fixed, atypical = overrides.fixed[rows], overrides.atypical[rows]
        weight = np.where(atypical, 1.0, np.where(fixed, overrides.weight[rows], weight))
    return MatchedPairs(
        panel=panel,
        report=rows,
        period=panel.period[rows],
        cell=panel.cell[rows],
        group=panel.group[rows],
        previous=panel.value[rows - 1],
        current=panel.value[rows],
        weight=weight,
        fixed=fixed,
        atypical=atypical,
        layout=layout,
        benchmark=benchmark,
        past_links=past_links,
        births=np.zeros_like(past_links) if births is None else births,
        counts_deaths=keep_zeros or births is not None,
    )
