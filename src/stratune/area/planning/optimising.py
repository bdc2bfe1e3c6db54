"""The best numbers of PSUs and interviews, as a mixed-integer programme.

Group g takes one of its options k, and m_g interviews. Target t then has the variance Σ_g (A_gkt + W_gt / m_g). In the
programme a column stands for 1 / m_g, above the chords that join its values at neighbouring whole numbers. Chords are
added until the answer lies on one, and it is then exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from stratune.core.arrays import Floats, Ints
from stratune.core.programmes import Programme

GAP = 1e-6
"""How far from the optimum an answer may be, as a share."""
ROUGH_GAP = 2e-3
SLACK = 3e-6
"""Kept under each target, since the solver allows itself 1e-6."""
CHORD_RATIO = 1.12
MOST_NODES = 2000


class GroupOptions(NamedTuple):
    """What one group can do. Variances are in units of what each target allows."""

    psus: Ints
    variances: Floats
    """Option × target: the part that does not fall with the number of interviews."""
    most_interviews: Floats
    within: Floats
    """For each target, the part that is divided by the number of interviews."""
    psu_cost: float
    interview_cost: float

    def only(self, options: Sequence[int]) -> "GroupOptions":
        """With no other options than these."""
        kept = list(options)
        return self._replace(
            psus=self.psus[kept], variances=self.variances[kept], most_interviews=self.most_interviews[kept]
        )


class FieldPlan(NamedTuple):
    """Each group's numbers, with what they cost and achieve."""

    psus: Ints
    interviews: Ints
    cost: float
    variances: Floats


@dataclass(frozen=True, eq=False)
class Allocator:
    """Chooses among the groups' options. Each PSU gets at least one interview."""

    groups: Sequence[GroupOptions]
    max_psus: int | None = None

    def best(self, budget: float | None = None, *, rough: bool = False) -> FieldPlan | None:
        """The cheapest plan that meets every target or, for a budget, the one whose worst target fares best."""
        n_groups, n_options = len(self.groups), sum(len(group.psus) for group in self.groups)
        scales = np.array([np.clip(group.within.max(), 1, group.most_interviews.max() + 1) for group in self.groups])
        programme = self._programme(scales, budget, ROUGH_GAP if rough else GAP)
        is_whole = np.arange(n_options + 2 * n_groups + 1) < n_options + n_groups * (not rough)
        known: set[tuple[int, int]] = set()
        wanted = {(g, m) for g, group in enumerate(self.groups) for m in _spread(group.most_interviews.max())}
        while wanted:
            programme.add_rows(*_chords(sorted(wanted), scales, n_options))
            known |= wanted
            if (values := programme.mixed(is_whole)) is None:
                return None
            found = self._plan(values[:n_options], values[n_options : n_options + n_groups].round().astype(np.int64))
            if rough or all((g, m) in known or (g, m - 1) in known for g, m in enumerate(found.interviews.tolist())):
                break
            wanted = {(g, near) for g, m in enumerate(found.interviews.tolist()) for near in _around(m)} - known
        return found

    def _plan(self, chosen: Floats, interviews: Ints) -> FieldPlan:
        parts = np.split(chosen, np.cumsum([len(group.psus) for group in self.groups])[:-1])
        picks = list(zip(self.groups, map(np.argmax, parts), interviews.tolist(), strict=True))
        return FieldPlan(
            np.array([group.psus[k] for group, k, _ in picks]),
            interviews,
            float(sum(group.psu_cost * group.psus[k] + group.interview_cost * m for group, k, m in picks)),
            np.sum([group.variances[k] + group.within / m for group, k, m in picks], axis=0),
        )

    def _programme(self, scales: Floats, budget: float | None, gap: float) -> Programme:
        """The columns are the options, each m, each scale ÷ m, and the worst target's variance."""
        groups, identity = self.groups, sparse.eye_array(len(self.groups))
        n, n_targets = len(groups), len(groups[0].within)
        psus = np.concatenate([group.psus for group in groups])
        psu_costs = np.concatenate([group.psu_cost * group.psus for group in groups])
        interview_costs = np.array([group.interview_cost for group in groups])
        unit = budget or interview_costs @ scales + sum(group.psu_cost for group in groups)

        def by_group(rows: Sequence[ArrayLike]) -> sparse.sparray:
            return sparse.block_diag([sparse.coo_array(np.atleast_2d(row)) for row in rows])

        variances = np.vstack([group.variances for group in groups]).T
        within = np.array([group.within for group in groups]).T / scales
        blocks = [
            ([by_group([np.ones(len(group.psus)) for group in groups]), None, None, None], n, 1, 1),
            ([by_group([-1.0 * group.psus for group in groups]), identity, None, None], n, 0, np.inf),
            ([by_group([-group.most_interviews for group in groups]), identity, None, None], n, -np.inf, 0),
            ([variances, None, within, -np.ones((n_targets, 1))], n_targets, -np.inf, 0),
            ([psus[None], None, None, None], 1, 0, self.max_psus or np.inf),
            ([psu_costs[None], interview_costs[None], None, None], 1, 0, budget or np.inf),
        ]
        rows, heights, lower, upper = zip(*blocks, strict=True)
        matrix = sparse.block_array(
            [[part if part is None else sparse.coo_array(part) for part in row] for row in rows]
        )
        programme = Programme(
            np.repeat(lower, heights).astype(np.float64),
            np.repeat(upper, heights).astype(np.float64),
            mip_rel_gap=gap,
            mip_abs_gap=0.0,
            mip_max_nodes=MOST_NODES,
        )
        # Under a budget, cost only breaks ties.
        costs = np.r_[psu_costs, interview_costs, np.zeros(n)] / unit * (1e4 if budget is None else 1e-3)
        limits = np.r_[np.ones(len(psus)), np.full(2 * n, np.inf), 1 - SLACK if budget is None else np.inf]
        programme.add_columns(np.append(costs, 0 if budget is None else 1e4), matrix, limits)
        return programme


def _spread(most: float) -> set[int]:
    return set(np.geomspace(1, most + 1, 2 + int(np.log(most + 1) / np.log(CHORD_RATIO))).astype(int).tolist())


def _around(m: int) -> list[int]:
    """Whole numbers near m, ever further apart."""
    steps = [0, *np.unique(np.geomspace(1, 1 + m * (CHORD_RATIO - 1), 12).astype(int)).tolist()]
    return [max(1, m + sign * step) for step in steps for sign in (-1, 1)]


def _chords(places: list[tuple[int, int]], scales: Floats, n_options: int) -> tuple[sparse.sparray, Floats, Floats]:
    """For each group and whole number k, the row (k + 1) × (1 / m) + m / k ≥ 2 + 1 / k."""
    groups, k = np.array(places).T
    columns = n_options + np.r_[groups, len(scales) + groups]
    entries = np.r_[1 / k, (k + 1) / scales[groups]], (np.tile(np.arange(len(k)), 2), columns)
    return sparse.coo_array(entries, (len(k), n_options + 2 * len(scales) + 1)), 2 + 1 / k, np.full(len(k), np.inf)
