"""What an analyst should look at before publishing."""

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
"""Reports are missing when this share of what is usually in by the same closing is not."""
EXCESS_REPORTED = 2.0
"""A level cannot be right when the cell's units, unweighted, report this many times as much."""
MOST_NAMED = 5


class Finding(NamedTuple):
    """One reason for review: where it is raised, its effect in the value's units, and the units behind it."""

    raised: Bools
    effect: Floats
    slots: Ints = np.zeros(0, dtype=np.int64)
    units: Ints = np.zeros(0, dtype=np.int64)
    """Sorted by slot, the weightiest first."""

    def units_named(self, period: int, cell: int) -> Ints:
        """The first few units behind one finding."""
        slot = period * self.raised.shape[1] + cell
        return self.units[slice(*np.searchsorted(self.slots, [slot, slot + 1]))][:MOST_NAMED]


def review(
    estimator: Estimator, estimates: Estimates, threshold: float, usual_response: Floats, rival_level: Floats | None
) -> dict[str, Finding]:
    """Findings by reason. An effect is material from `threshold` times the cell's level.

    `usual_response` is what `reported_again` would be, by period and cell, if nothing were amiss.
    """
    before = estimates.before
    material = np.where(before > 0, threshold * before, np.inf)
    gap = None if rival_level is None else np.nan_to_num(np.diff(estimates.level - rival_level, axis=0, prepend=0))
    parts = [
        _of_pairs(stretch, rows, estimator, estimates, material, gap) for rows, stretch in estimates.pairs.stretches()
    ]
    findings = {reason: _joined([part[reason] for part in parts]) for reason in parts[0]}
    findings |= _lost_reports(estimates.pairs.panel, before, usual_response)
    findings["level_below_reports"] = _below_reports(estimates.pairs, estimates.level)
    change = np.nan_to_num(estimates.level - before)
    return findings | {reason: Finding(raised, change) for reason, raised in _fallbacks(estimator, estimates).items()}


def _of_pairs(
    pairs: MatchedPairs, rows: slice, estimator: Estimator, estimates: Estimates, material: Floats, gap: Floats | None
) -> dict[str, Finding]:
    """The findings about single units in some whole periods. `gap` is the change less that of a rival smoother."""
    unit, weights, before = pairs.panel.unit[pairs.report], estimates.weighting.weights[rows], estimates.before
    residuals = pilot_residuals(pairs, np.ones(len(unit)))
    from_frame = estimates.parts is not None  # one report then counts for little but itself, whatever its weight
    effects = _effects(pairs, weights, estimates.weighting.atypical[rows] | from_frame, residuals, before)
    findings = {"one_unit": _standing_out(pairs, unit, effects, effects, material)}
    if not estimator.unbiased:
        untreated = _effects(pairs, pairs.weight, pairs.atypical, residuals, before)
        trimmed = _standing_out(pairs, unit, untreated, effects - untreated, 2 * material)
        findings["trimmed_unit"] = trimmed._replace(raised=trimmed.raised & ~findings["one_unit"].raised)
    if gap is not None:
        own, sizes = gap * np.isin(np.arange(len(gap)), pairs.period)[:, None], np.abs((pairs.weight - 1) * residuals)
        findings["smoothers_disagree"] = _finding(np.abs(own) >= material, own, pairs.slot, unit, sizes)
    return findings


def _joined(parts: list[Finding]) -> Finding:
    """One finding from those of successive stretches of periods."""
    raised, effects, slots, units = zip(*parts, strict=True)
    return Finding(np.any(raised, axis=0), np.sum(effects, axis=0), np.concatenate(slots), np.concatenate(units))


def _finding(raised: Bools, effect: Floats, slots: Ints, units: Ints, sizes: Floats) -> Finding:
    behind = np.flatnonzero(raised.take(slots) & (sizes > 0))
    behind = behind[np.lexsort((-sizes[behind], slots[behind]))]
    return Finding(raised, effect, slots[behind], units[behind])


def _effects(pairs: MatchedPairs, weights: Floats, atypical: Bools, residuals: Floats, before: Floats) -> Floats:
    """How far each unit moves its cell's level from where its group's link would take it: for itself and for others."""
    others = np.where(atypical, 0.0, weights - 1)
    scale = ratio(np.maximum(before - pairs.sums(pairs.previous), 0), pairs.sums(others * pairs.previous), 0.0)
    return np.asarray(residuals * (1 + others * scale.take(pairs.slot)))


def _standing_out(pairs: MatchedPairs, unit: Ints, sizes: Floats, effects: Floats, material: Floats) -> Finding:
    others = pairs.sums(sizes**2).take(pairs.slot) - sizes**2
    chosen = (sizes**2 > DOMINANCE**2 * others) & ~pairs.fixed
    effect = pairs.sums(effects * chosen)
    return _finding(np.abs(effect) >= material, effect, pairs.slot, unit, chosen.astype(float))


def reported_again(panel: BusinessPanel, shape: tuple[int, ...]) -> Floats:
    """By period and cell, the share of the period before's weighted value whose units have reported, or NaN."""
    return _share_of_last(panel, np.roll(panel.follows(), -1), shape, np.nan)


def _share_of_last(panel: BusinessPanel, chosen: Bools, shape: tuple[int, ...], otherwise: float) -> Floats:
    part, whole = np.zeros((2, *shape))
    for period in range(1, shape[0]):
        rows = np.flatnonzero(panel.period == period - 1)
        cell, weighted = panel.cell[rows], panel.weight[rows] * panel.value[rows]
        part[period], whole[period] = (
            np.bincount(cell, each, shape[1]) for each in (weighted * chosen[rows], weighted)
        )
    return ratio(part, whole, otherwise)


def _lost_reports(panel: BusinessPanel, before: Floats, usual_response: Floats) -> dict[str, Finding]:
    """The weighted share of each cell that fell to zero, or did not report again."""
    again = np.roll(panel.follows(), -1)

    def lost(which: Bools, least: float | Floats) -> Finding:
        share = _share_of_last(panel, which, before.shape, 0.0)
        rows = np.flatnonzero(which & (panel.period < len(before) - 1))
        slots = (panel.period[rows] + 1) * before.shape[1] + panel.cell[rows]
        return _finding(share >= least, share * before, slots, panel.unit[rows], panel.weight[rows] * panel.value[rows])

    return {
        "dropped_to_zero": lost(again & np.roll(panel.value == 0, -1), ZERO_SHARE),
        "nonresponse": lost(~again, 1 - (1 - NONRESPONSE_SHARE) * usual_response),
    }


def _below_reports(pairs: MatchedPairs, level: Floats) -> Finding:
    """A link cannot mend a level that is far too low, and never lifts one from zero."""
    reported = sum(stretch.sums(stretch.current) for _, stretch in pairs.stretches())
    return Finding(reported > EXCESS_REPORTED * level, np.nan_to_num(level - reported))


def _fallbacks(estimator: Estimator, estimates: Estimates) -> dict[str, Bools]:
    pairs = estimates.pairs
    source, fits, level = estimates.links.source, estimates.weighting.fits, estimates.level

    def cells_of(chosen_fits: Bools) -> Bools:
        rows = np.flatnonzero(np.repeat(chosen_fits, np.diff(pairs.fit_starts)))
        raised = np.zeros(level.shape, dtype=bool)
        raised[pairs.period[rows], pairs.cell[rows]] = True
        return raised

    raised = {"fallback_group_link": source == 1, "fallback_wider_link": source > 1}
    raised |= {reason: cells_of(chosen) for reason, chosen in estimator.doubts(pairs, estimates).items()}
    if fits:
        raised["inaccurate_fit"] = cells_of(~fits.accurate)
    raised["level_fell_to_zero"] = (level == 0) & (np.diff(level, axis=0, prepend=0) < 0)
    return raised
