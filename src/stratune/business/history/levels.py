"""A cell's level: the sampled units' own values, a prediction for its other units, and births."""

from typing import NamedTuple

import numpy as np

from stratune.business.history.births import significant_share
from stratune.business.history.frame import FrameHistory
from stratune.business.history.leftover import Residuals, given_back
from stratune.business.history.model import ChangeModel, Prediction
from stratune.business.history.reports import sampled_units
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import ratio

OPENING_EVIDENCE = 3.0
"""More than this many sampled units of like size must open in a cell before they stand for others."""
MOST_SEEN = 3.0
"""The births that a cell's sample holds lower the forecast by at most this many times the cell's own share of it."""


class FrameLevels(NamedTuple):
    """Tables by period and cell."""

    level: Floats
    parts: dict[str, Floats]
    """They add up to each change."""
    unobserved: Floats
    """The level of the units that were there at the benchmark and did not report."""
    given_back: Floats
    """What the level owes to the gaps of the sets that hold the cell."""
    unseen_births: Floats
    """The level of the births that are forecast."""


class FrameAccounts:
    """One sample and one frame, ready to give levels for the full sample and for each replicate."""

    def __init__(self, pairs: MatchedPairs, history: FrameHistory, *, reconcile: bool) -> None:
        self.pairs, self._reconcile = pairs, reconcile
        everyone, self.screening = sampled_units(pairs, history)
        self.units, self._entrants = everyone.take(everyone.base > 0), everyone.take(everyone.base == 0)
        self.model = ChangeModel(pairs, history, self.units)
        self.forecast = history.forecast and history.forecast.over(pairs.shape[0])
        self.seen = np.isfinite(self.units.value)
        self.last_seen = np.maximum.accumulate(self.seen * np.arange(pairs.shape[0])[:, None], axis=0)
        self.row_weight = pairs.panel.weight
        if overrides := pairs.panel.overrides:
            given = np.where(np.isnan(overrides.weight), self.row_weight, overrides.weight)
            self.row_weight = np.where(overrides.atypical, 1.0, given)
        self.weight = self.row_weight[self.units.row]
        self._entered = _carried(self._entrants.value)

    def by_cell(self, table: Floats, row: Ints) -> Floats:
        """Sum a table by period and unit within the cells in which the units count at the time."""
        cells = self.pairs.shape[1]
        sums = [np.bincount(self.screening.cell[rows], each, cells) for rows, each in zip(row, table, strict=True)]
        return np.array(sums, dtype=np.float64)

    def levels(self, found: Prediction, smoothed: Floats, factors: Floats) -> FrameLevels:
        """`smoothed` holds the units' smoothed weights and `factors` how many times each counts, both by period."""
        pairs, units, rest = self.pairs, self.units, self.model.rest.size
        rates = np.zeros((pairs.shape[0], 2, pairs.shape[1]))
        for period in range(1, len(rates)):
            covered = np.where(found.value[period] == 0, 1.0, self.last_seen[period] / period)
            excess = (factors[period] * (covered > 0) * np.maximum(w[period] - 1, 0) for w in (smoothed, self.weight))
            residuals = Residuals(units.home, found.leftover[period], units.base * covered, *excess)
            rates[period] = given_back(residuals, pairs.layout, reconcile=self._reconcile)
        unsampled = np.maximum(rest * (1 + rates.sum(axis=1)) + found.steps.sum(axis=1).cumsum(axis=0), 0)

        sampled, entered = self.by_cell(found.value, units.row), self.by_cell(self._entered, self._entrants.row)
        sampled[0], entered[0] = self.model.sums(units.base), 0
        unobserved = unsampled + self.by_cell(found.value * ~self.seen, units.row)
        deaths = self._unreported_deaths(found, unobserved, factors)
        births = self._unseen_births(found, unsampled - deaths, entered)
        added = births - deaths + pairs.births.cumsum(axis=0)
        level = np.maximum(pairs.benchmark + sampled - sampled[0] + entered + unsampled - rest + added, 0)

        predicted = found.steps + found.silent_steps
        parts = {
            "observed": _steps(sampled + entered) - found.silent_steps.sum(axis=1),
            "season": predicted[:, 0],
            "own_sample": predicted[:, 2] + _steps(rest * rates[:, 0]),
            "births": _steps(added),
        }
        parts["related_cells"] = _steps(level) - np.sum(list(parts.values()), axis=0)
        order = ("observed", "season", "related_cells", "own_sample", "births")
        return FrameLevels(level, {name: parts[name] for name in order}, unobserved, rest * rates[:, 1], births)

    def _unseen_births(self, found: Prediction, unsampled: Floats, entered: Floats) -> Floats:
        """The forecast, grown with the older units, less the births that the sample itself holds.

        Where several sampled units of a cell open together, their weights may show that there are more.
        """
        expected = np.zeros(self.pairs.shape)
        if self.forecast:
            older = unsampled.sum(axis=1) + np.minimum(found.value, 2 * self.model.past.size).sum(axis=1)
            expected = np.maximum(self.forecast.births.cumsum(axis=0), 0) * ratio(older, older[:1], 1.0)[:, None]
        seen = ratio(np.minimum(entered, MOST_SEEN * expected).sum(axis=1), expected.sum(axis=1), 0.0)
        expected, row = expected * np.maximum(1 - seen, 0)[:, None], self._entrants.row
        others = (self.row_weight[row] - 1) * self._entered
        gap = np.maximum(self.by_cell(others, row) - expected - self.pairs.births.cumsum(axis=0), 0)
        return np.asarray(expected + gap * significant_share(gap**2, OPENING_EVIDENCE * self.by_cell(others**2, row)))

    def _unreported_deaths(self, found: Prediction, unobserved: Floats, factors: Floats) -> Floats:
        """A unit that closes often just falls silent. Where the sample's zeros fall short of the forecast of deaths,
        silent units make up the difference, as far as their silence is longer than nonresponse would explain.
        """
        if not self.forecast:
            return np.zeros(self.pairs.shape)
        weighted = factors * self.weight * self.units.base * (self.last_seen + self.seen[0] > 0)
        elapsed, share = np.arange(len(weighted))[:, None], ratio(weighted, weighted.sum(axis=1, keepdims=True), 0.0)
        shortfall = np.maximum(self.forecast.deaths.cumsum() - (share * (found.value == 0)).sum(axis=1), 0)
        silence = (elapsed - self.last_seen) * (found.value > 0)
        missed = ratio((share * (silence == 1)).sum(axis=1), (share * (silence <= 1)).sum(axis=1), 0.0)
        hazard = ratio(shortfall[:, None], elapsed, 0.0)
        closed = (silence > 0) * ratio(hazard, hazard + missed[:, None] ** silence, 0.0)
        amount = np.minimum(shortfall, (share * closed).sum(axis=1)) * np.nansum(self.pairs.benchmark)
        return np.asarray(unobserved * np.minimum(1, ratio(amount, unobserved.sum(axis=1), 0.0))[:, None])


def _steps(levels: Floats) -> Floats:
    return np.diff(levels, axis=0, prepend=levels[:1])


def _carried(reports: Floats) -> Floats:
    """The values of units that had none at the benchmark. In silence, the lesser of the last two reports stands."""
    value = np.zeros(reports.shape)
    last = credible = np.full(reports.shape[1], np.nan)
    for period in range(1, len(reports)):
        seen = np.isfinite(reports[period])
        credible = np.where(seen, np.fmin(reports[period], np.where(last > 0, last, np.nan)), credible)
        last = np.where(seen, reports[period], last)
        value[period] = np.where(seen, last, np.nan_to_num(credible))
    return value
