"""What an analyst should look at before publishing."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from stratune.business.estimators.guarded import pilot_residuals
from stratune.business.estimators.protocol import Estimates, Estimator
from stratune.business.pairs import MatchedPairs
from stratune.business.panel import BusinessPanel
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import ratio

DOMINANCE = 3.0
"""A unit stands out when its effect is this many times the root sum of squares of the others' in its cell."""
ZERO_SHARE = 0.05
NONRESPONSE_SHARE = 0.4
EXCESS_REPORTED = 2.0
"""A level cannot be right when the cell's units, unweighted, report this many times as much."""
LISTED_SHARE, LISTED_LEAST = 0.03, 5
"""A period has as many entries in the review list as this share of the cells, or that many. The flags show all."""
MOST_NAMED = 5


class Finding(NamedTuple):
    """One reason for review: where it is raised, its effect in the value's units, and the units behind it."""

    raised: Bools
    effect: Floats
    slots: Ints = np.zeros(0, dtype=np.int64)
    units: Ints = np.zeros(0, dtype=np.int64)
    """Sorted by slot, the weightiest first."""

    def ranks(self) -> Floats:
        """Each finding's place in its period, from 0 for the largest effect. Infinite where it is not raised."""
        order = np.argsort(np.where(self.raised, -np.abs(self.effect), np.inf), axis=1, kind="stable")
        return np.where(self.raised, np.argsort(order, axis=1), np.inf)

    def units_named(self, period: Ints, cell: Ints) -> list[Ints]:
        """The first few units of each of these findings."""
        slots = period * self.raised.shape[1] + cell
        starts, ends = np.searchsorted(self.slots, [slots, slots + 1])
        return [self.units[start:end][:MOST_NAMED] for start, end in zip(starts, ends, strict=True)]


def review(pairs: MatchedPairs, estimator: Estimator, estimates: Estimates, threshold: float) -> dict[str, Finding]:
    """Findings by reason. An effect is material from `threshold` times the cell's level."""
    before = estimates.before
    material = np.where(before > 0, threshold * before, np.inf)
    change = np.nan_to_num(estimates.level - before)
    unit = pairs.panel.unit[pairs.report]
    residuals = pilot_residuals(pairs, np.ones(len(unit)))
    effects = _effects(pairs, estimates.weighting.weights, estimates.weighting.atypical, residuals, before)
    findings = {"one_unit": _standing_out(pairs, unit, effects, effects, material)}
    if not estimator.unbiased:
        untreated = _effects(pairs, pairs.weight, pairs.atypical, residuals, before)
        trimmed = _standing_out(pairs, unit, untreated, effects - untreated, 2 * material)
        findings["trimmed_unit"] = trimmed._replace(raised=trimmed.raised & ~findings["one_unit"].raised)
    if rival := estimator.rival():
        findings["smoothers_disagree"] = _disagreement(pairs, unit, rival, estimates, residuals, material)
    findings |= _lost_reports(pairs.panel, before)
    findings["level_below_reports"] = _below_reports(pairs, estimates.level)
    fallbacks = _fallbacks(pairs, estimator, estimates)
    return findings | {reason: Finding(raised, change) for reason, raised in fallbacks.items()}


def shortlist(findings: Mapping[str, Finding], cells: int) -> dict[str, Bools]:
    """The findings to list. In each period the reasons take turns to name their worst, and each gets its first turn.

    Effects of different reasons do not compare: by size alone, missing reports would crowd out all else.
    """
    room = max(LISTED_LEAST, int(LISTED_SHARE * cells))
    ranks = np.hstack([finding.ranks() for finding in findings.values()])
    turns = np.argsort(np.argsort(ranks, axis=1, kind="stable"), axis=1)
    listed = (ranks == 0) | (np.isfinite(ranks) & (turns < room))
    return dict(zip(findings, np.hsplit(listed, len(findings)), strict=True))


def _finding(raised: Bools, effect: Floats, slots: Ints, units: Ints, sizes: Floats) -> Finding:
    behind = np.flatnonzero(raised.take(slots) & (sizes > 0))
    behind = behind[np.lexsort((-sizes[behind], slots[behind]))]
    return Finding(raised, effect, slots[behind], units[behind])


def _effects(pairs: MatchedPairs, weights: Floats, atypical: Bools, residuals: Floats, before: Floats) -> Floats:
    """How far each unit moves its cell's level from where its group's link would take it."""
    linked = np.maximum(before - pairs.sums(pairs.previous * atypical), 0)
    scale = ratio(linked, pairs.sums(weights * pairs.previous * ~atypical), 0.0)
    return np.asarray(residuals * np.where(atypical, 1.0, weights * scale.take(pairs.slot)))


def _standing_out(pairs: MatchedPairs, unit: Ints, sizes: Floats, effects: Floats, material: Floats) -> Finding:
    others = pairs.sums(sizes**2).take(pairs.slot) - sizes**2
    chosen = (sizes**2 > DOMINANCE**2 * others) & ~pairs.fixed
    effect = pairs.sums(effects * chosen)
    return _finding(np.abs(effect) >= material, effect, pairs.slot, unit, chosen.astype(float))


def _disagreement(
    pairs: MatchedPairs, unit: Ints, rival: Estimator, estimates: Estimates, residuals: Floats, material: Floats
) -> Finding:
    """Check LOESS against the spline, and the other smoothers against LOESS."""
    other = rival.estimate(pairs)
    effect = np.nan_to_num(np.diff(estimates.level - other.level, axis=0, prepend=0))
    sizes = np.abs((estimates.weighting.weights - other.weighting.weights) * residuals)
    return _finding(np.abs(effect) >= material, effect, pairs.slot, unit, sizes)


def _lost_reports(panel: BusinessPanel, before: Floats) -> dict[str, Finding]:
    """The weighted share of each cell that fell to zero, or did not report again."""
    rows = np.flatnonzero(panel.period < len(before) - 1)
    slots = (panel.period[rows] + 1) * before.shape[1] + panel.cell[rows]
    weighted = (panel.weight * panel.value)[rows]
    again = np.roll(panel.follows(), -1)[rows]
    zero = np.roll(panel.value == 0, -1)[rows]

    def by_cell(sizes: Floats) -> Floats:
        return np.bincount(slots, sizes, before.size).astype(np.float64).reshape(before.shape)

    def lost(which: Bools, least: float) -> Finding:
        share = ratio(by_cell(weighted * which), by_cell(weighted), 0.0)
        return _finding(share >= least, share * before, slots, panel.unit[rows], weighted * which)

    return {"dropped_to_zero": lost(again & zero, ZERO_SHARE), "nonresponse": lost(~again, NONRESPONSE_SHARE)}


def _below_reports(pairs: MatchedPairs, level: Floats) -> Finding:
    """A link cannot mend a level that is far too low, and never lifts one from zero."""
    reported = pairs.sums(pairs.current)
    return Finding(reported > EXCESS_REPORTED * level, np.nan_to_num(level - reported))


def _fallbacks(pairs: MatchedPairs, estimator: Estimator, estimates: Estimates) -> dict[str, Bools]:
    source, fits, level = estimates.links.source, estimates.weighting.fits, estimates.level

    def cells_of(chosen_fits: Bools) -> Bools:
        return pairs.sums(chosen_fits[pairs.fit]) > 0

    raised = {"fallback_group_link": source == 1, "fallback_wider_link": source > 1}
    raised |= {reason: cells_of(chosen) for reason, chosen in estimator.doubts(pairs, estimates).items()}
    if fits:
        raised["inaccurate_fit"] = cells_of(~fits.accurate)
    raised["level_fell_to_zero"] = (level == 0) & (np.diff(level, axis=0, prepend=0) < 0)
    return raised
