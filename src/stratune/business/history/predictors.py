"""What a unit's past says about its change in each season."""

import numpy as np

from stratune.business.links import VARIANCE_POWER
from stratune.core.arrays import Floats
from stratune.core.sums import ratio

OF_SIZE = 3
"""This many predictors, the first, describe a unit's size. The others come from its history."""
CAP = 0.1
"""A capped change is at most this share of the unit's size."""
SPIKE = 3.0
"""A past value is cut at this many times the unit's second largest, so that a typo predicts nothing large."""
FLOOR = 0.05
"""This share of the typical size is added to each unit's, so that no tiny unit seems very precise."""
USUAL_VOLATILITY, MOST_VOLATILITY = 0.05, 0.3
VOLATILITY_POWER = 0.3
EXPOSURE_POWER = 0.8
"""A shock to a cell moves each unit in proportion to this power of its size."""


class UnitHistories:
    """Some units' last year. Tables have a row for each season, the first after the benchmark first."""

    def __init__(self, values: Floats, year: int, typical: float) -> None:
        """`values` is by period and unit, with the benchmark last, where all are positive."""
        self.latest, self._typical = values[-1], typical
        if len(values) > 2:
            values = np.minimum(values, np.maximum(SPIKE * np.partition(values, -2, axis=0)[-2], self.latest))
        self._earlier = _earlier_changes(values[:-year], year)
        values = values[-year - 1 :]
        open_, first = values > 0, np.take_along_axis(values, (values > 0).argmax(axis=0)[None], axis=0)[0]
        self._mean = values[-year:].sum(axis=0) / open_[-year:].sum(axis=0)
        self.size = np.maximum(self.latest, self._mean)
        self._trend = self.latest - first
        self._levels = _whole_year(values, year)
        steps, open_now = np.diff(self._levels, axis=0), self._levels > 0
        self.continuing = open_now[1:] & open_now[:-1]
        self.changes = steps * self.continuing
        self._pauses = (steps - self.changes) * np.maximum.accumulate(open_now, axis=0)[:-1]

        self._travelled = travelled = np.abs(self.changes).sum(axis=0)
        reach = values.max(axis=0) - np.where(open_, values, np.inf).min(axis=0)
        self._returning = 1 - ratio(np.abs(self._trend), reach, 1.0)
        self._smoothness = ratio(2 * reach - np.abs(self._trend), travelled, 0.0).clip(0, 1)
        known = self.continuing[1 - len(values) :].sum(axis=0) * self.size
        self._volatility = np.minimum(ratio(travelled, known, USUAL_VOLATILITY), MOST_VOLATILITY)
        self._young = self.latest * ~open_[0]

    @property
    def spread(self) -> Floats:
        """The standard deviation of each unit's change, up to a factor."""
        relative = (self.size / self._typical + FLOOR) ** (VARIANCE_POWER / 2)
        return np.asarray(self._typical * relative * (0.3 + self._volatility / USUAL_VOLATILITY) ** VOLATILITY_POWER)

    @property
    def exposure(self) -> Floats:
        """How far a shock to its cell moves each unit."""
        return np.asarray(self._typical * (self.latest / self._typical) ** EXPOSURE_POWER)

    def capped(self, change: Floats, times: float = 1.0) -> Floats:
        """Changes, cut at a share of each unit's size."""
        limit = times * CAP * self.size
        return np.asarray(np.minimum(np.maximum(change, -limit), limit))

    def predictors(self, season: int, growth: Floats) -> Floats:
        """A row for each predictor. `growth` has rows for the growth of each unit's cell and group in that season."""
        latest, capped, year = self.latest, self.capped, len(self.changes)
        same, before, after = (self.changes[(season + shift) % year] for shift in (0, -1, 1))
        start, then = self._levels[season : season + 2]
        rows = [
            latest,
            np.sqrt(latest * self._typical),
            latest * self._volatility,
            same,
            capped(same),
            np.abs(capped(same)),
            same * self._returning,
            capped(same) * self._returning,
            same * self._smoothness,
            same * np.sqrt(np.minimum(1, self._typical / self.size)),
            same * ratio(np.abs(same), self._travelled, 0.0),
            same * self._volatility / USUAL_VOLATILITY / 4,
            same * latest / self._mean,
            _undone(same, before),
            _undone(same, after),
            capped(before),
            capped(after),
            capped(self.changes[(season + year // 2) % year]),
            capped(self.changes[-1]),
            capped(self.changes[-2 % year]),
            capped(self._trend, 2),
            capped(self._mean - latest, 2),
            self._mean - latest,
            capped((then - latest) * (then > 0), 2),
            capped((start - latest) * (start > 0), 2),
            (then - self._mean) * (then > 0) * self._returning,
            self._trend,
            self._pauses[season],
            self._young * CAP,
            *(latest * growth),
        ]
        if self._earlier is not None:
            rows.append(capped(self._earlier[season], 3))
        return np.stack(rows)


def _undone(change: Floats, other: Floats) -> Floats:
    """The part of a change that another reverses."""
    return np.asarray(np.clip(change, np.minimum(0, -other), np.maximum(0, -other)))


def _whole_year(values: Floats, year: int) -> Floats:
    """The levels from a year before the benchmark. Unknown changes are 0, but a single one is taken round the year."""
    lacking = year + 1 - len(values)
    return np.vstack([np.tile(values[-1 if lacking == 1 else 0], (lacking, 1)), values])


def _earlier_changes(values: Floats, year: int) -> Floats | None:
    """For each season, the mean of the known changes before the last year."""
    if len(values) < 2:
        return None
    sums, counts = np.zeros((2, year, values.shape[1]))
    for back in range(1, len(values)):
        known = (values[-back] > 0) & (values[-back - 1] > 0)
        sums[-back % year] += (values[-back] - values[-back - 1]) * known
        counts[-back % year] += known
    return ratio(sums, counts, 0.0)
