"""Whether a set of withheld figures protects a sensitive one, and if not, what any set that does must hold.

A figure is protected if there is another table that agrees with all that is shown, and in which it differs by the doubt
that it needs. The difference between the two tables is its `Shift`.
"""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from stratune.business.disclosure.figures import Figures
from stratune.business.disclosure.relations import Relations
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import RunError
from stratune.core.programmes import Programme

OUTSIDER, EVERY_FIRM = -1, -2
TOLERANCE = 1e-6
FAR = 1e3
"""No figure needs to move by more than this many times the doubt."""


class Need(NamedTuple):
    """The doubt in which a figure's level, or its change, must stay."""

    figure: int
    doubt: float
    of_change: bool


class Shift(NamedTuple):
    """The figures that move when a sensitive one moves by 1, and how far."""

    figures: Ints
    moves: Floats


class Cut(NamedTuple):
    """The weights of the withheld figures must add up to 1 or more."""

    figures: Ints
    weights: Floats


Search = Callable[[int, Floats], Shift | None]
"""Finds a shift for a figure, given each figure's room."""


class Shifts:
    """Linear programmes over the tables that differ from the true one only in the withheld figures."""

    def __init__(self, relations: Relations, withheld: Bools, costs: Floats) -> None:
        self.withheld, self._figures, self._costs = withheld, np.flatnonzero(withheld), costs[withheld]
        used = sparse.csr_array(relations.equations[:, self._figures])
        rows = np.flatnonzero(np.diff(used.indptr))
        self._equations, self._whole_equations = used[rows], relations.equations[rows]

    def _programme(self, costs: Floats, matrix: sparse.csr_array) -> Programme:
        programme = Programme(np.zeros(matrix.shape[0]), np.zeros(matrix.shape[0]), presolve="off")
        programme.add_columns(costs, matrix)
        return programme

    @cached_property
    def _least(self) -> Programme:
        return self._programme(np.tile(self._costs, 2), sparse.hstack([self._equations, -self._equations]))

    @cached_property
    def _farthest(self) -> Programme:
        return self._programme(np.zeros(len(self._figures)), self._equations)

    def simplest(self, figure: int, room: Floats, costs: Floats | None = None) -> Shift | None:
        """The cheapest way to move the figure by 1, if there is one that moves each figure no more than its `room`."""
        if costs is not None:
            self._least.change_costs(np.tile(costs[self._figures], 2))
        count, place = len(self._figures), np.searchsorted(self._figures, figure)
        lower, upper = np.zeros(2 * count), np.tile(np.minimum(room[self._figures], FAR), 2)
        if upper[place] < 1 - TOLERANCE:
            return None
        lower[place] = upper[place] = min(upper[place], 1.0)
        upper[count + place] = 0
        self._least.change_bounds(np.arange(2 * count), lower, upper)
        if (solution := self._least.relaxed()) is None:
            return None
        moves = solution.values[:count] + solution.values[count:]
        return Shift(self._figures[moves > TOLERANCE / 100], moves[moves > TOLERANCE / 100])

    def limits(self, figure: int, room: Floats) -> Floats:
        """Weights whose sum over any set of withheld figures bounds the figure's move, and over this set equals it."""
        bounds = np.minimum(room[self._figures], FAR)
        self._farthest.change_bounds(np.arange(len(bounds)), -bounds, bounds)
        self._farthest.change_costs(-1.0 * (self._figures == figure))
        if (solution := self._farthest.relaxed()) is None:
            raise RunError("HiGHS could not bound a withheld figure. Look for a value in the wrong unit.")
        prices = self._whole_equations.T @ solution.row_prices
        prices[figure] += 1
        return np.where(np.abs(prices) > TOLERANCE / 100, np.abs(prices), 0) * np.minimum(room, FAR)


class Protection:
    """The needs of one period. `known` holds shifts of earlier periods, which are tried first."""

    def __init__(self, figures: Figures, relations: Relations, period: int, known: dict[int, list[Shift]]) -> None:
        self.relations, verdicts = relations, figures.verdicts
        self._known = {figure: list(shifts) for figure, shifts in known.items()}
        self.needs = [
            Need(int(figure), doubts[period, figure], of_change)
            for of_change, doubts in ((False, verdicts.level_doubt), (True, verdicts.change_doubt))
            for figure in np.flatnonzero(doubts[period] * figures.listed[period])
        ]
        behind, level = figures.behind, figures.level[period]
        self._level, self._revision = relations.parts @ level, figures.revision[period]
        self._firm, self._report = behind.largest_firm[period].astype(np.int64), behind.largest_report[period]
        self._unknown_to_largest = np.maximum(level - self._report, 0)
        self._holdings: dict[int, list[int]] = {}
        self._is_held = relations.basic & (self._firm != OUTSIDER)
        for figure in np.flatnonzero(self._is_held).tolist():
            self._holdings.setdefault(int(self._firm[figure]), []).append(figure)
        rest = (level - figures.level[period - 1]) * figures.listed[period - 1] - behind.largest_change[period]
        noise = np.hypot(behind.second_change[period], behind.other_changes[period])
        self._movement = relations.parts @ np.maximum(np.abs(rest), noise)
        self._by_column, self._doubts = sparse.csc_array(relations.equations), dict[tuple[Need, int], float]()

    @cached_property
    def whole_table(self) -> Shifts:
        """The programmes in which every figure may move."""
        return Shifts(self.relations, np.ones(len(self._level), dtype=bool), self._level)

    def check(self, need: Need, withheld: Bools, search: Search) -> tuple[list[Shift], Floats | None]:
        """The shifts that protect a figure from an outsider and from each firm in its covers.

        If one of those can bound it too closely, the room that this attacker leaves each figure is returned as well.
        """
        found, attackers = list[Shift](), [OUTSIDER]
        for attacker in attackers:
            room = self._room(need, attacker)
            doubt = self._doubts.get((need, attacker), need.doubt)
            shift = self._shift(need.figure, room / doubt, withheld, search)
            if shift is None and np.isfinite(self._revision).any() and (need, attacker) not in self._doubts:
                left = self.whole_table.limits(need.figure, room / doubt).sum()
                doubt = self._doubts[need, attacker] = doubt * min(1.0, max(left / 2, TOLERANCE))
                shift = self._shift(need.figure, room / doubt, withheld, search)
            if shift is None and doubt > need.doubt * TOLERANCE:
                return found, room / doubt
            if shift is not None:
                found.append(shift)
            if shift is not None and attacker == OUTSIDER and not need.of_change:
                known_to_firm = self._unknown_to_largest[shift.figures] < shift.moves * need.doubt
                firms = self._firm[shift.figures[known_to_firm & self.relations.basic[shift.figures]]]
                attackers += sorted({*firms.tolist()} - {OUTSIDER, self._firm[need.figure]})
        return found, None

    def try_against_all(self, need: Need, withheld: Bools, search: Search) -> None:
        """Look for a shift that would hold even if all firms pooled what they know. It spares `check` a search."""
        if not need.of_change:
            self._shift(need.figure, self._room(need, EVERY_FIRM) / need.doubt, withheld, search)

    def _room(self, need: Need, attacker: int) -> Floats:
        """How far each figure can move for all the attacker knows. The firm that is being protected is no cover."""
        parts = self.relations.parts
        own = parts.indices[parts.indptr[need.figure] : parts.indptr[need.figure + 1]]
        if need.of_change:
            room = self._movement + parts @ np.bincount(own, minlength=parts.shape[1]) * need.doubt
        else:
            room = self._level.copy()
            held = [*self._holdings.get(attacker, ()), *self._holdings.get(self._firm[need.figure], ())]
            places = self._is_held if attacker == EVERY_FIRM else np.array(held, dtype=np.int64)
            room[places] = self._unknown_to_largest[places]
            room[own] = self._level[own]
        return np.asarray(np.minimum(room, self._revision))

    def _shift(self, figure: int, room: Floats, withheld: Bools, search: Search) -> Shift | None:
        known = self._known.setdefault(figure, [])
        for shift in known:
            if (room[shift.figures] * withheld[shift.figures] >= shift.moves * (1 - TOLERANCE)).all():
                return shift
        if found := search(figure, room):
            known.append(found)
        return found

    def among(self, shifts: Shifts) -> Search:
        """The search among figures that are withheld already."""
        return lambda figure, room: (
            None if any(self._short_sums(figure, room, shifts.withheld)) else shifts.simplest(figure, room)
        )

    def _short_sums(self, figure: int, room: Floats, withheld: Bools) -> Iterator[Cut]:
        """The sums that hold the figure and too little else that is withheld, which need no programme to be found."""
        equations, columns = self.relations.equations, self._by_column
        for row in columns.indices[columns.indptr[figure] : columns.indptr[figure + 1]]:
            terms = equations.indices[equations.indptr[row] : equations.indptr[row + 1]]
            weights = np.minimum(room[terms], 1) * (terms != figure)
            if weights @ withheld[terms] < 1 - TOLERANCE:
                yield Cut(terms[weights > 0], weights[weights > 0])

    def cuts(self, figure: int, room: Floats, shifts: Shifts) -> list[Cut]:
        """Conditions that every protecting set meets, and that the withheld figures do not."""
        if cuts := list(self._short_sums(figure, room, shifts.withheld)):
            return cuts
        weights = np.minimum(shifts.limits(figure, room), 1)
        return [Cut(np.flatnonzero(weights), weights[weights > 0])]
