"""The model of each period's changes: a unit's predictors times its domain's slopes, plus effects of its cell."""

from typing import NamedTuple

import numpy as np

from stratune.business.estimators.composite import AreaModel
from stratune.business.history.frame import FrameHistory, FrameSums, by_cell, unit_sums
from stratune.business.history.predictors import OF_SIZE, UnitHistories
from stratune.business.history.regression import Regression
from stratune.business.history.reports import SampledUnits
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Bools, Floats
from stratune.core.sums import ratio

WEIGHT_POWER = 0.15
"""A unit's say grows as this power of its design weight, since the fit is for the units that were not sampled."""
ORDINARY = 5.0
"""A report within this many mean absolute residuals of what was expected needs no second report to bear it out."""
ORDINARY_SHARE = 0.5
"""Nor does one within this share of it."""
MOST_ON_REOPENING = 2.0
"""Nor does one after a zero, up to this many times the unit's size."""
MOST_UNCONFIRMED = 10.0
"""Any other counts for other units as at most this many times the unit's size, until it is borne out."""


class Prediction(NamedTuple):
    """Tables by period and sampled unit, and then by period and cell."""

    value: Floats
    """The unit's report or, in its silence, its last credible one carried forward."""
    previous: Floats
    """Its value in the period before."""
    leftover: Floats
    """What the model has not explained of its change since the benchmark."""
    surprise: Floats
    """The same for its change since its last report, or NaN where it says nothing of other units."""
    doubt: Floats
    """How far the last report of a silent unit lies from the value that is carried forward."""
    steps: Floats
    """The predicted changes of the unsampled units: by period, part (season, related cells, own sample) and cell."""
    silent_steps: Floats
    """The same for the sampled units that did not report."""
    borrowed: Floats
    effect_variance: Floats
    """The part of the variance of each cell's own effect that its sample leaves."""


class ChangeModel:
    """The sampled units that had a value at the benchmark, and the rest of each cell."""

    def __init__(self, pairs: MatchedPairs, history: FrameHistory, units: SampledUnits) -> None:
        self.pairs, self.history, self.units, cells = pairs, history, units, pairs.shape[1]
        past = history.past[:, units.unit]
        self._listed = (past[-1] > 0).astype(np.float64)
        self.past = UnitHistories(np.where(past[-1] > 0, past, units.base), history.year, history.typical)
        self.spread, self.exposure = self.past.spread, self.past.exposure
        self.domain = pairs.layout.domain[units.home]

        frame, benchmark = history.sums, np.nan_to_num(pairs.benchmark)
        sampled = FrameSums._make(unit_sums(self.past, self._listed, units.home, cells))
        self._scale = (sampled.units < frame.units) * np.minimum(1, ratio(benchmark, frame.size, 0.0))
        unlisted = benchmark - frame.size - self.sums(units.base * (1 - self._listed))
        self._unlisted = unlisted * (unlisted > 1e-9 * benchmark)
        self.rest = FrameSums._make(self._of_rest(np.array(frame), np.array(sampled)))

        overrides = pairs.panel.overrides
        nothing = np.zeros(units.row.shape, dtype=bool)
        self.aside: Bools = overrides.atypical[units.row] if overrides else nothing
        self._confirmed: Bools = (overrides.confirmed | overrides.fixed)[units.row] if overrides else nothing

    def sums(self, values: Floats) -> Floats:
        """Sum the last axis by the units' cells at the benchmark."""
        return by_cell(values, self.units.home, self.pairs.shape[1])

    def _of_rest(self, frame: Floats, sampled: Floats) -> Floats:
        """Sums over the unsampled units. What the census holds beyond the frame is taken to be like the frame's."""
        size = self.history.sums.size
        per_unit = ratio(frame, size, frame.sum(axis=-1, keepdims=True) / size.sum())
        return np.asarray((frame - sampled) * self._scale + per_unit * self._unlisted)

    def predict(self, factors: Floats) -> Prediction:
        """Fit each period in turn. `factors` says how many times each unit counts, by period."""
        history, units, past, home = self.history, self.units, self.past, self.units.home
        (periods, cells), domain = self.pairs.shape, self.pairs.layout.domain
        regression = Regression(self.domain, domain.max() + 1, history.predictors.shape[1])
        areas, exposure = AreaModel(self.pairs), self.exposure / self.spread
        value, leftover, surprise, doubt = np.zeros((4, *units.value.shape))
        steps, silent_steps = np.zeros((2, periods, 3, cells))
        borrowed, effect_variance = np.zeros((2, periods, cells))
        value[0] = last = credible = modelled = units.base
        gap, say = np.ones(len(home)), self.pairs.panel.weight[units.row[0]] ** WEIGHT_POWER
        for period in range(1, periods):
            season, report = (period - 1) % history.year, units.value[period]
            seen = np.isfinite(report)
            used = seen & ~self.aside[period]
            predictors = past.predictors(season, history.growth[season][:, home])
            changes = np.where(used, report - last, 0) / self.spread
            counts = factors[period] * used / gap * say / (say[used].mean() if used.any() else 1)
            fit = regression.fit(predictors / self.spread, changes, counts)

            information = self.sums(fit.precision * exposure**2)
            growth = ratio(self.sums(fit.precision * exposure * fit.residuals), information, 0.0)
            noise = ratio(np.ones(cells), information, np.inf)
            misfit, share = areas.fit(growth, noise + 1e-14, np.full(cells, np.nan))
            related, own = growth - misfit, (1 - share) * misfit
            borrowed[period], effect_variance[period] = share, ratio(share * (1 - share), information, np.nan)

            rest = self._of_rest(history.predictors[season], self.sums(predictors * self._listed))
            steps[period] = _parts(rest * fit.slopes[domain].T, self.rest.exposure, related, own)
            silent = ~seen & (credible > 0)
            if silent.any():
                terms = self.sums(predictors * silent) * fit.slopes[domain].T
                silent_steps[period] = _parts(terms, self.sums(self.exposure * silent), related, own)

            step = regression.predict(predictors, fit.slopes) + self.exposure * (related + own)[home]
            surprise[period] = np.where(used, report - last - step, np.nan)
            last, credible = (np.maximum(each + step, 0) * (each > 0) for each in (last, credible))
            band = np.maximum(ORDINARY * fit.scale[self.domain] * self.spread * np.sqrt(gap), ORDINARY_SHARE * last)
            near = np.minimum(np.abs(report - last), np.abs(report - credible)) <= band
            reopened = (credible == 0) & (report <= MOST_ON_REOPENING * past.size)
            believed = seen & (near | reopened | (report == 0) | self._confirmed[period])
            credible, last = np.where(believed, report, credible), np.where(seen, report, last)
            value[period] = np.where(seen, report, credible)
            doubt[period] = np.minimum(np.abs(last - value[period]), past.size)
            bounded = np.minimum(value[period], MOST_UNCONFIRMED * np.maximum(credible, past.size))
            modelled = modelled + np.where(self.aside[period] & seen, value[period] - value[period - 1], step)
            leftover[period] = np.where(self.aside[period] & seen, value[period], bounded) - modelled
            gap = np.where(seen, 1, gap + 1)
        previous = np.vstack([value[:1], value[:-1]])
        return Prediction(value, previous, leftover, surprise, doubt, steps, silent_steps, borrowed, effect_variance)


def _parts(terms: Floats, exposure: Floats, related: Floats, own: Floats) -> Floats:
    """A predicted change by its source. `terms` has a row for each predictor, times its slope."""
    return np.stack([terms[OF_SIZE:].sum(axis=0), terms[:OF_SIZE].sum(axis=0) + exposure * related, exposure * own])
