"""The choice of one period's covers: exactly by a 0-1 programme, or where that is too much work, need by need."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy import sparse

from stratune.business.disclosure.protection import Cut, Need, Protection, Shift, Shifts
from stratune.core.arrays import Bools, Floats
from stratune.core.errors import RunError
from stratune.core.programmes import Programme

LARGE_TABLE, SHORT_SUM = 3_000, 60
WORK = {64: 300_000, LARGE_TABLE: 1_500, np.inf: 1}
"""The simplex iterations that a period's 0-1 programmes may take, in a table of up to so many figures."""
ROUND_WORK = 300
REROUTING_WORK = 50_000
"""The covers that are tried again, times the number of figures."""
NEARLY_FREE = 1e-5
HIGHS_OPTIONS: dict[str, Any] = {
    **{"mip_rel_gap": 0.0, "mip_abs_gap": 0.0, "mip_max_nodes": 2_000, "mip_pscost_minreliable": 0},
    **{f"mip_heuristic_run_{name}": False for name in ("rins", "rens", "root_reduced_cost", "feasibility_jump")},
    **{"mip_allow_restart": False, "mip_detect_symmetry": False, "mip_allow_cut_separation_at_nodes": False},
}
"""The programmes are many and small, and HiGHS's means for hard ones would take most of their time."""


class Covers:
    """The shifts that meet each need so far. Of the figures withheld anyway, they prefer those of low `wear`."""

    def __init__(self, protection: Protection, given: Bools, costs: Floats, wear: Floats) -> None:
        self.protection, self.given, self.costs, self.wear = protection, given, costs, wear
        self.shifts, self.users = dict[Need, list[Shift]](), defaultdict[int, set[Need]](set)
        self._uses = np.zeros(len(given), dtype=np.int64)

    def withheld(self) -> Bools:
        """The given figures, and those that any shift moves."""
        return self.given | (self._uses > 0)

    def meet(self, need: Need, shifts: list[Shift]) -> None:
        """Record the shifts of a need that has none."""
        self.shifts[need] = shifts
        for figure in _moved(shifts):
            self.users[figure].add(need)
            self._uses[figure] += 1

    def drop(self, need: Need) -> list[Shift]:
        """Take away the shifts of a need, and return them."""
        shifts = self.shifts.pop(need, [])
        for figure in _moved(shifts):
            self.users[figure].remove(need)
            self._uses[figure] -= 1
        return shifts


def _moved(shifts: list[Shift]) -> set[int]:
    return {figure for shift in shifts for figure in shift.figures.tolist()}


def cheapest(covers: Covers) -> bool:
    """Take the cheapest set that meets the cuts so far, and add cuts for the needs that it leaves unmet.

    Return whether that led to a set that meets all needs and is proven the cheapest.
    """
    protection, withheld, tried = covers.protection, covers.given, covers.given
    cuts, proven, work = list[Cut](), True, next(work for size, work in WORK.items() if len(withheld) <= size)
    while True:
        shifts, unmet = Shifts(protection.relations, withheld, covers.wear), list[Cut]()
        for need in protection.needs:
            if need in covers.shifts and all(withheld[shift.figures].all() for shift in covers.shifts[need]):
                continue
            covers.drop(need)
            protection.try_against_all(need, withheld, protection.among(shifts))
            found, room = protection.check(need, withheld, protection.among(shifts))
            if room is None:
                covers.meet(need, found)
            elif work > 0:
                unmet += protection.cuts(need.figure, room, shifts)
        if not unmet:
            return proven and len(covers.shifts) == len(protection.needs)
        cuts += [*unmet, *(_one_more(cut, withheld) for cut in unmet)]
        withheld, programme = _least_cost(covers, cuts, tried)
        tried, proven, work = (
            tried | withheld,
            proven and programme.is_optimal,
            work - ROUND_WORK - programme.iterations,
        )


def _one_more(cut: Cut, withheld: Bools) -> Cut:
    """At least one more of the cut's figures must go, however slightly the cut was missed."""
    others = cut.figures[~withheld[cut.figures]]
    return Cut(others, np.ones(len(others)))


def _least_cost(covers: Covers, cuts: list[Cut], tried: Bools) -> tuple[Bools, Programme]:
    """A cover that is alone in a sum can be worked out, so a count of each sum's covers must be 0, or 2 and more."""
    given, starts = covers.given, np.cumsum([0, *(len(cut.figures) for cut in cuts)])
    figures, weights = (np.concatenate(part) for part in zip(*cuts, strict=True))
    rows = sparse.csr_array((weights, figures, starts), shape=(len(cuts), len(given)))
    rows = sparse.csr_array(sparse.diags_array(1 / np.maximum(1 - rows @ given, 1e-9)) @ rows).minimum(1)
    candidates = ((rows.sum(axis=0) > 0) | tried) & ~given
    terms = abs(covers.protection.relations.equations)
    terms = terms[(terms @ given == 0) & (terms @ candidates > 0)]
    free = np.flatnonzero(candidates | (terms.sum(axis=0) > 0))
    equation, term = (terms[:, free] * candidates[free]).nonzero()
    counts, each = sparse.eye_array(terms.shape[0], format="csr"), sparse.eye_array(len(free), format="csr")
    matrix = sparse.block_array([[rows[:, free], None], [terms[:, free], -counts], [-2 * each[term], counts[equation]]])
    lower = (np.arange(matrix.shape[0]) < len(cuts)).astype(np.float64)
    programme = Programme(lower, np.full(len(lower), np.inf), **HIGHS_OPTIONS)
    upper = np.repeat([1.0, 2.0], [len(free), terms.shape[0]])
    programme.add_columns(np.append(covers.costs[free], np.zeros(terms.shape[0])), matrix, upper)
    withheld = given.copy()
    if (chosen := programme.whole()) is not None:
        withheld[free] = chosen[: len(free)] > 0
    return withheld, programme


def by_rerouting(covers: Covers) -> None:
    """Meet the remaining needs in turn, the greatest first. Then try to do without each cover, the dearest first."""
    unmet = _greatest_first({*covers.protection.needs} - {*covers.shifts})
    nearby = _nearby(covers, unmet) if len(covers.costs) > LARGE_TABLE else None
    for need in unmet:
        _route(covers, need, covers.costs, nearby)
    chosen = np.flatnonzero(covers.withheld() & ~covers.given)
    for cover in chosen[np.argsort(-covers.costs[chosen], kind="stable")][: REROUTING_WORK // len(covers.costs)]:
        cost, dearer = covers.costs @ covers.withheld(), covers.costs.copy()
        dearer[cover] *= 1_000
        before = {need: covers.drop(need) for need in _greatest_first(covers.users[cover])}
        for need in before:
            _route(covers, need, dearer)
            if covers.costs @ covers.withheld() >= cost:
                for each, shifts in before.items():
                    covers.drop(each)
                    covers.meet(each, shifts)
                break


def _nearby(covers: Covers, needs: list[Need]) -> Shifts:
    """Programmes over the withheld figures and the short sums that hold the needs, which are far quicker to solve."""
    sums = covers.protection.relations
    terms = abs(sums.equations)
    short = (terms.sum(axis=1) <= SHORT_SUM) & (terms[:, [need.figure for need in needs]].sum(axis=1) > 0)
    return Shifts(sums, covers.withheld() | (short @ terms > 0), covers.costs)


def _greatest_first(needs: set[Need]) -> list[Need]:
    return sorted(needs, key=lambda need: (-need.doubt, need))


def _route(covers: Covers, need: Need, costs: Floats, nearby: Shifts | None = None) -> None:
    """Meet a need by linear programmes, in which a figure with too little room costs that much more.

    In a large table, the search is among the `nearby` figures first, and for one shift that serves against every firm.
    """
    withheld, protection = covers.withheld(), covers.protection

    def search(figure: int, room: Floats) -> Shift | None:
        prices = np.where(withheld, NEARLY_FREE * covers.wear, costs / np.clip(room, NEARLY_FREE, 1))
        shift = nearby.simplest(figure, room, prices) if nearby else None
        if shift := shift or protection.whole_table.simplest(figure, room, prices):
            withheld[shift.figures] = True
        return shift

    if nearby:
        protection.try_against_all(need, withheld, search)
    shifts, room = protection.check(need, withheld, search)
    if room is not None:
        raise RunError("HiGHS found no way to protect a sensitive figure. Look for a value in the wrong unit.")
    covers.meet(need, shifts)
