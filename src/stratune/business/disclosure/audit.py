"""How closely each sensitive figure can be bounded from all that is published.

This checks the choice of covers, so it shares no code with it: it works out again which cells make up each total, and
sets up its own programmes.
"""

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from stratune.business.disclosure.figures import Figures
from stratune.business.disclosure.rules import unsafe
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import RunError
from stratune.core.programmes import Programme
from stratune.core.progress import progress

NEARLY = 1 - 1e-4
PRIZE = 1e5
"""The gain from moving the sensitive figure, against a cost of 1 for moving any other."""
WIDEST = 1e3


class Exposure(NamedTuple):
    """A sensitive figure that can be bounded more closely than its rule allows."""

    period: int
    figure: int
    share: float
    """The doubt that is left, as a share of what it needs."""
    by_earlier_releases: bool
    """Earlier releases had left too little doubt, and this one keeps at least half of it."""


class _Alternative(NamedTuple):
    """Another table that fits the published one: the figures that differ, and by how much for each 1 in the target."""

    figures: Ints
    differences: Floats


def audit(figures: Figures, shown: Bools) -> list[Exposure]:
    """Attack each sensitive figure as an outsider would, and as each firm would that knows its own report."""
    sensitive = unsafe(figures.verdicts.flags) & figures.listed
    exposures = [Exposure(int(period), int(figure), 0.0, False) for period, figure in np.argwhere(sensitive & shown)]
    makeup, alternatives = _makeup(figures), defaultdict[int, list[_Alternative]](list)
    with progress("Auditing", len(shown)) as advance:
        for period, visible in enumerate(shown):
            attack = _Attack(figures, makeup, period, ~visible, alternatives)
            for figure in np.flatnonzero(sensitive[period] & ~visible).tolist():
                outcomes = [*attack.on_level(figure), *attack.on_change(figure)]
                if failures := [(excused, share) for share, excused in outcomes if share < NEARLY]:
                    excused, share = min(failures)
                    exposures.append(Exposure(period, figure, share, excused))
            advance(1)
    return exposures


def _makeup(figures: Figures) -> sparse.csr_array:
    """A row for each figure, which counts the cells of reported variables in it."""
    rows = {codes: number for number, codes in enumerate(figures.series.iter_rows())}
    patterns = {tuple(code is None for code in codes) for codes in rows}
    holds = [
        (rows[total], cell)
        for codes, cell in rows.items()
        for summed in patterns
        if None not in codes
        and (total := tuple(None if over else code for code, over in zip(codes, summed, strict=True))) in rows
    ]

    def reported(name: str) -> list[str]:
        return [one for part in figures.sums[name] for one in reported(part)] if name in figures.sums else [name]

    start = {name: number * len(rows) for number, name in enumerate(figures.variables)}
    places = np.vstack([np.add(holds, (start[name], start[part])) for name in start for part in reported(name)])
    return sparse.csr_array((np.ones(len(places)), tuple(places.T)), shape=(len(rows) * len(start),) * 2)


class _Unknowns:
    """A column for the rise of each hidden figure and one for its fall, and a row for each total of hidden cells."""

    def __init__(self, makeup: sparse.csr_array, hidden: Bools) -> None:
        self.figures = np.flatnonzero(hidden)
        balance = sparse.csr_array((makeup - sparse.eye_array(len(hidden)))[:, self.figures])
        balance = balance[abs(balance).sum(axis=1) > 0]
        self.trial, self.search = (
            Programme(np.zeros(balance.shape[0]), np.zeros(balance.shape[0]), presolve="off") for _ in range(2)
        )
        for programme in (self.trial, self.search):
            programme.add_columns(np.ones(2 * len(self.figures)), sparse.hstack([balance, -balance]))

    def rising(self, target: int, slack: Floats) -> _Alternative | None:
        """A table in which the target is higher by 1, if the slack allows one. It can then also be lower by 1."""
        own = self._bounded(self.trial, target, slack, 1.0, 1.0)
        return None if (solution := self.trial.relaxed()) is None else self._table(solution.values, own)[1]

    def furthest(self, target: int, slack: Floats, enough: float) -> tuple[float, _Alternative]:
        """How far the target can rise, up to `enough`."""
        own = self._bounded(self.search, target, slack, 0.0, min(slack[target], enough))
        self.search.change_costs(np.where(own, -PRIZE, 1.0))
        if (solution := self.search.relaxed()) is None:
            raise RunError("HiGHS could not finish the audit. Look for a value in the wrong unit.")
        return self._table(solution.values, own)

    def _bounded(self, programme: Programme, target: int, slack: Floats, least: float, most: float) -> Bools:
        own, others = self.figures == target, np.minimum(slack[self.figures], WIDEST) * (self.figures != target)
        lower, upper = np.concatenate([own * least, own * 0.0]), np.concatenate([others + own * most, others])
        programme.change_bounds(np.arange(len(upper)), lower, upper)
        return np.asarray(own)

    def _table(self, moves: Floats, own: Bools) -> tuple[float, _Alternative]:
        differences = np.abs(np.subtract(*moves.reshape(2, -1)))
        rise, differs = float(differences[own][0]), differences > 1e-8
        return rise, _Alternative(self.figures[differs], differences[differs] / max(rise, 1e-8))


class _Attack:
    """On one period. An outcome is the share of the doubt that is left, and whether earlier releases excuse a lack."""

    def __init__(
        self,
        figures: Figures,
        makeup: sparse.csr_array,
        period: int,
        hidden: Bools,
        alternatives: dict[int, list[_Alternative]],
    ) -> None:
        self.figures, self.makeup, self.period = figures, makeup, period
        self.hidden, self.alternatives = hidden, alternatives
        self.is_cell, self.level = makeup.diagonal() > 0, makeup @ figures.level[period]
        self.firm = np.where(self.is_cell, figures.behind.largest_firm[period], -1)
        self.without_largest = np.maximum(self.level - figures.behind.largest_report[period], 0)

    @cached_property
    def published(self) -> _Unknowns:
        return _Unknowns(self.makeup, self.hidden)

    @cached_property
    def only_earlier(self) -> _Unknowns:
        return _Unknowns(self.makeup, np.ones(len(self.hidden), dtype=bool))

    @cached_property
    def usual_change(self) -> Floats:
        behind, now = self.figures.behind, self.period
        change = (self.figures.level[now] - self.figures.level[now - 1]) * self.figures.listed[now - 1]
        noise = np.sqrt(behind.second_change[now] ** 2 + behind.other_changes[now] ** 2)
        return np.asarray(np.maximum(np.abs(change - behind.largest_change[now]), noise))

    def _cells(self, figure: int) -> Ints:
        return np.asarray(self.makeup.indices[self.makeup.indptr[figure] : self.makeup.indptr[figure + 1]])

    def on_level(self, figure: int) -> list[tuple[float, bool]]:
        if not (doubt := self.figures.verdicts.level_doubt[self.period, figure]):
            return []
        outside = self.firm >= 0
        outside[self._cells(figure)] = False
        owned = outside & (self.firm == self.figures.behind.largest_firm[self.period, figure])
        if self._fitting(figure, np.where(outside, self.without_largest, self.level), doubt):
            return []  # not even all the firms together can bound it
        slack = np.where(owned, self.without_largest, self.level)
        share, excused, table = self._bound(figure, slack, doubt)
        outcomes = [(share, excused)]
        refuted = outside[table.figures] & (self.without_largest[table.figures] < table.differences * doubt)
        for firm in set(self.firm[table.figures[refuted]].tolist()):
            informed = np.where(outside & (self.firm == firm), self.without_largest, slack)
            outcomes.append(self._bound(figure, informed, doubt)[:2])
        return outcomes

    def on_change(self, figure: int) -> list[tuple[float, bool]]:
        if not (doubt := self.figures.verdicts.change_doubt[self.period, figure]):
            return []
        slack = self.usual_change.copy()
        slack[self._cells(figure)] += doubt
        return [self._bound(figure, self.makeup @ slack, doubt)[:2]]

    def _fitting(self, figure: int, slack: Floats, doubt: float) -> _Alternative | None:
        """A table that leaves the full doubt. Those of earlier periods often still do."""
        slack = np.minimum(slack, self.figures.revision[self.period]) / doubt
        for table in self.alternatives[figure]:
            if self.hidden[table.figures].all() and (slack[table.figures] >= table.differences).all():
                return table
        if slack[figure] >= 1 and (found := self.published.rising(figure, slack)):
            self.alternatives[figure].append(found)
            return found
        return None

    def _bound(self, figure: int, slack: Floats, doubt: float) -> tuple[float, bool, _Alternative]:
        if table := self._fitting(figure, slack, doubt):
            return 1.0, False, table
        revision = self.figures.revision[self.period]
        slack = np.minimum(slack, revision) / doubt
        share, table = self.published.furthest(figure, slack, 1.0)
        if share >= NEARLY or np.isinf(revision).all():
            return share, False, table
        left = self.only_earlier.furthest(figure, slack, 2.0)[0]
        return share, share >= left / 2 * NEARLY - 1e-5, table
