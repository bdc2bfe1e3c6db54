"""Primary disclosure rules: which figures would tell too much about one firm, and how much doubt each needs."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from stratune.business.disclosure.contributions import Contributions, largest_contributions
from stratune.business.extremes import top_three
from stratune.business.layout import CellLayout
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import add_up, lagged

Flags = dict[str, Bools]
RULES = {"few_units": "too few firms", "dominance": "dominance", "dominant_change": "one firm's change"}
ROUNDING = 1e-9
"""Keeps a figure that is exactly on the limit of the p% rule from failing it in floating point."""
USUAL_PERCENT = 10.0
"""The protection of a figure with too few firms where the p% rule is turned off."""
LONGEST_SPAN = 12
"""The number of periods for which a level is taken to give away a change that lies behind it."""


class DisclosureRules(NamedTuple):
    """A figure needs this many firms, and must not give one firm's report, or its change, to within p%."""

    min_units: int
    p_percent: float

    @property
    def protection(self) -> float:
        """The share of a sensitive figure by which it must stay in doubt, both ways."""
        return min(self.p_percent or USUAL_PERCENT, 100) / 100

    def sentences(self) -> list[str]:
        """The rules as a page states them."""
        share = f"{self.p_percent:g}%"
        stated = {
            f"A figure is withheld if fewer than {self.min_units} firms report for it.": self.min_units,
            f"A figure is withheld if the second largest firm could work out the largest to within {share}.": (
                self.p_percent
            ),
            f"A figure is withheld if it would give a large change in one firm to within {share}.": self.p_percent,
            "Other figures are withheld so that those cannot be worked out from totals.": any(self),
        }
        return [sentence for sentence, applies in stated.items() if applies]


class Verdicts(NamedTuple):
    """Tables with a row for each period and a column for each figure."""

    flags: Flags
    level_doubt: Floats
    """How far above and below its value a sensitive level must be able to lie, for all that is published."""
    change_doubt: Floats
    """The same for the change into this period, where one firm makes it."""


def apply_rules(behind: Contributions, level: Floats, rules: DisclosureRules, change: Floats | None = None) -> Verdicts:
    """The three rules. `change` is the published one, where that may differ from the difference of the levels."""
    flags = _level_rules(behind, level, rules)
    share, step = rules.p_percent / 100, level - lagged(level)
    told = change_told(behind, step, share)
    if change is not None:
        told = np.where(told, told, change_told(behind, change, share))
    jump = _lasting(told, level, share)
    flags["dominant_change"] = jump > 0
    doubt = np.where(flags["few_units"] | flags["dominance"], level, jump * (told == 0))
    level_doubt = np.nan_to_num(np.minimum(rules.protection * doubt, level))
    return Verdicts(flags, level_doubt, rules.protection * np.abs(told) * (jump > 0))


def _level_rules(behind: Contributions, level: Floats, rules: DisclosureRules) -> Flags:
    """A level of zero that nobody reports for is an empty cell, which tells of no firm."""
    largest, empty = behind.largest_report, (level == 0) & (behind.contributors == 0)
    rest = np.fmax(level, behind.reported_sum) - largest - behind.second_report
    return {
        "few_units": (behind.contributors < rules.min_units) & ~empty,
        "dominance": (np.maximum(rest, 0) < (rules.p_percent / 100 - ROUNDING) * largest) & ~empty,
    }


def change_told(behind: Contributions, change: Floats, share: float) -> Floats:
    """The firm's change that a figure's change gives away, or 0.

    That is the largest, as an outsider or the firm with the second largest sees it. Or it is the second largest, where
    the largest did not count. A change of less than that share of the report tells no more than a guess of no change.
    """
    first, second = behind.largest_change, behind.second_change

    def told(own: Floats, miss: Floats) -> Bools:
        doubt = np.maximum(np.abs(miss), behind.other_changes)
        return (doubt < (share - ROUNDING) * np.abs(own)) & (np.abs(own) >= share * behind.changing_report)

    of_first = told(first, change - first) | told(first, change - first - second)
    return np.where(of_first, first, second * told(second, change - second))


def _lasting(jumps: Floats, level: Floats, share: float) -> Floats:
    """The size of the jump that each level gives away, when compared with the last level before that jump."""
    lasting = np.zeros_like(level)
    base, jump, peak, age = np.zeros((4, level.shape[1]))
    for period in range(1, len(level)):
        running, fresh = lasting[period - 1] > 0, jumps[period]
        base = np.where(running, base, level[period - 1])
        jump, age = jump * running + fresh, np.where(fresh, 0, age + 1)
        peak = np.maximum(peak * running, np.abs(jump))
        undone = np.abs(jump) < share * peak
        shows = (np.abs(level[period] - base - jump) < share * np.abs(jump)) & (age < LONGEST_SPAN)
        lasting[period] = np.where(undone, 0, np.where(fresh, peak, np.abs(jump) * shows))
    return lasting


def confidential_series(pairs: MatchedPairs, levels: Iterable[Floats], rules: DisclosureRules) -> Bools:
    """The cells, and then the totals, that fail a rule in any period under any of these tables of the cells' levels."""
    behind = largest_contributions(pairs)
    failures = [unsafe(apply_rules(behind, pairs.layout.with_totals(level), rules).flags) for level in levels]
    return np.asarray(np.any(failures, axis=(0, 1)))


def rule_flags(behind: Contributions, level: Floats, layout: CellLayout, rules: DisclosureRules) -> tuple[Flags, Flags]:
    """Flags for the cells, whose levels are given, and for the totals in the layout's order.

    A total is also flagged `differencing` where taking its safe cells from it would leave an unsafe remainder.
    """
    count, behind = level.shape[1], Contributions(*np.nan_to_num(behind))
    flags = apply_rules(behind, np.hstack([level, layout.add_up(level)]), rules).flags
    cells = {name: raised[:, :count] for name, raised in flags.items()}
    failing = (cells["few_units"] | cells["dominance"]) & np.isfinite(level)
    of_failing = Contributions(*(table[:, :count] * failing for table in behind))
    left = [_remainder_fails(of_failing, level * failing, codes, rules) for codes in layout.totals.values()]
    differencing = np.hstack(left) & (layout.add_up(failing.astype(np.float64)) > 0)
    return cells, {name: raised[:, count:] for name, raised in flags.items()} | {"differencing": differencing}


def _remainder_fails(cells: Contributions, level: Floats, codes: Ints, rules: DisclosureRules) -> Bools:
    total = add_up(level, codes)
    slots = (np.arange(len(level))[:, None] * total.shape[1] + codes).ravel()
    tops = top_three(np.concatenate([cells.largest_report, cells.second_report]).ravel(), np.tile(slots, 2))
    summed = cells._replace(
        contributors=add_up(cells.contributors, codes),
        reported_sum=add_up(cells.reported_sum, codes),
        largest_report=tops[:, 0].reshape(total.shape),
        second_report=tops[:, 1].reshape(total.shape),
    )
    return unsafe(_level_rules(summed, total, rules))


def unsafe(flags: Flags) -> Bools:
    """Where a figure fails any rule."""
    return np.asarray(np.any([flags[name] for name in RULES if name in flags], axis=0))
