"""Estimating several variables together: on the same replicates, with sums that hold, and through ratios."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stratune.business.allowances import typical
from stratune.business.estimators.protocol import Estimates, Estimator
from stratune.business.pairs import MatchedPairs
from stratune.business.panel import BusinessPanel
from stratune.business.replicates import GAMMA, FayReplicates, split_halves
from stratune.business.screening import screen
from stratune.business.series import rescaled
from stratune.business.survey import Survey
from stratune.core.arrays import Bools, Floats
from stratune.core.jobs import thread_map
from stratune.core.progress import progress
from stratune.core.sums import ratio

FEWEST_DRAWN = 4
"""With fewer units of weight above 1, a cell's replicates show too little of the error of its ratio."""
OWN_SHARE = 0.5
"""A sum whose parts are as fully reported as itself rests this much on its own estimate, and otherwise on theirs."""


class VariableEstimates(NamedTuple):
    """One variable's part in a run."""

    given: MatchedPairs
    """What the estimator was given."""
    estimates: Estimates
    """What it made of the variable alone."""
    fay: FayReplicates | None
    stack: Floats
    """The final levels: the full sample's, and then each replicate's."""


def estimate_jointly(
    survey: Survey, pairs: Mapping[str, MatchedPairs], estimator: Estimator, replicates: int | None
) -> dict[str, VariableEstimates]:
    """Each variable's levels, from the `pairs` of those that the census has. `replicates` may be None."""
    runner = _Runner(survey, estimator, replicates)
    variables = survey.variables
    with progress("Estimating", len(variables.estimated)) as advance:

        def one(name: str) -> tuple[str, VariableEstimates]:
            if name in pairs:
                own = runner.alone(pairs[name], ~np.isnan(survey.panel.values[name]))
                if own.fay and name in survey.forecasts:
                    own = own._replace(stack=survey.forecasts[name].allowed_for(own.stack, own.fay.size))
            else:
                own = runner.through_ratio(name, found[variables.estimated[0]])
            advance(1)
            return name, own

        found: dict[str, VariableEstimates] = {}
        for names in (list(pairs), survey.through_ratio):
            found |= thread_map(one, names, estimator.tuning.jobs if len(names) > 1 else 1)
    stacks, first = {name: each.stack for name, each in found.items()}, variables.estimated[0]
    moved = ratio(balanced(stacks, survey)[first], stacks[first], 1.0)
    stacks = balanced(stacks | {name: stacks[name] * moved for name in survey.through_ratio}, survey)
    return {name: found[name]._replace(stack=stacks[name]) for name in variables.estimated}


class _Runner:
    """Runs the estimator on some rows of the survey, with its units paired in the same way for every variable."""

    def __init__(self, survey: Survey, estimator: Estimator, replicates: int | None) -> None:
        self._survey, self._estimator, self._replicates = survey, estimator, replicates
        self._denominators: dict[bytes, Floats] = {}
        self._pairing = None
        if replicates and len(survey.panel.values) > 1:
            largest = np.fmax.reduce(list(survey.panel.values.values()))
            sizes = np.where(np.isnan(survey.panel.value), 0 * largest, survey.panel.value)
            self._place = np.cumsum(~np.isnan(sizes)) - 1
            self._pairing = split_halves(replace(survey.panel, values={"": sizes}).reported(""), replicates)

    def alone(self, pairs: MatchedPairs, rows: Bools) -> VariableEstimates:
        """A variable that has a benchmark. `rows` are those of the survey that its panel holds."""
        fay = split_halves(pairs.panel, self._replicates) if self._replicates else None
        if fay and (shared := self._pairing):
            place = self._place[rows]
            fay = shared._replace(column=shared.column[place], swing=shared.swing[place], response=fay.response)
        estimates = self._estimator.estimate(pairs)
        stack = estimates.level[None]
        if fay:
            stack = np.concatenate([stack, self._estimator.replicates(pairs, estimates, fay).replicates])
        lighter = estimates._replace(weighting=estimates.weighting._replace(say=None, full_say=None))
        return VariableEstimates(pairs, lighter, fay, stack)

    def through_ratio(self, name: str, first: VariableEstimates) -> VariableEstimates:
        """Y_t = X_t r_0 (Ŷ_t / Ŷ_0) / (X̂_t / X̂_0), with r_0 and both chains from the units that report both."""
        survey, leader = self._survey, self._survey.variables.estimated[0]
        rows = ~np.isnan(survey.panel.values[name] + survey.panel.value)
        above, below = (survey.matched(survey.reports(term, rows), leader) for term in (name, leader))
        ratios = _BenchmarkRatio(above, below.panel, screened=first.estimates.screening is not None)
        start = ratios.of(np.ones(len(ratios.rows)))
        own = self.alone(replace(above, benchmark=above.benchmark * start + ratios.without_first), rows)
        stack = own.stack.copy()
        if own.fay:
            stack[1 : 1 + own.fay.size] *= ratio(ratios.replicated(own.fay, survey.panel), start, 1.0)[:, None]
            allowances = slice(1 + own.fay.size, 1 + 2 * own.fay.size)
            stack[allowances] += ratios.unseen_error(own.fay.size)[:, None] * ratio(stack[0], stack[0, 0], 1.0)
        same_reports = len(below.panel.unit) == len(first.given.panel.unit)
        if same_reports and leader not in {*survey.births, *survey.forecasts, *survey.histories}:
            return own._replace(stack=stack)
        if (key := rows.tobytes()) not in self._denominators:
            self._denominators[key] = self.alone(below, rows).stack
        return own._replace(stack=rescaled(stack, first.stack, self._denominators[key]))


class _BenchmarkRatio:
    """Σ w y / Σ w x in each cell at the benchmark. A cell without such reports takes its group's, or a wider one."""

    def __init__(self, above: MatchedPairs, below: BusinessPanel, *, screened: bool) -> None:
        y, x = (screen(panel).value if screened else panel.value for panel in (above.panel, below))
        self.rows = np.flatnonzero((below.period == 0) & ~np.isnan(y + x))
        self._weighted = [below.weight[self.rows] * values[self.rows] for values in (y, x)]
        self._cell, self._weight, self._layout = below.cell[self.rows], below.weight[self.rows], above.layout
        self._unseen = np.maximum(
            np.nan_to_num(above.benchmark) - np.bincount(self._cell, x[self.rows], above.shape[1]), 0
        )
        self._drawn = np.bincount(self._cell, (self._weight > 1) & (x[self.rows] > 0), above.shape[1])
        weighted_y, weighted_x = (np.bincount(self._cell, each, above.shape[1]) for each in self._weighted)
        self.without_first = weighted_y * (weighted_x == 0)
        """No ratio can give the level of a cell whose units all have 0 of the first variable: this is its Σ w y."""

    def of(self, factors: Floats) -> Floats:
        """The ratios when each report counts so many times."""
        parent, domain = self._layout.parent, self._layout.domain
        ratios = np.zeros(len(parent))
        for sets in (np.zeros_like(parent), domain, parent, np.arange(len(parent))):
            y, x = (np.bincount(sets[self._cell], factors * each, sets.max() + 1)[sets] for each in self._weighted)
            ratios = ratio(y, x, ratios)
        return ratios

    def unseen_error(self, size: int) -> Floats:
        """Deviations of the first level in `size` replicates, for the cells whose drawn units are too few to show one.

        The ratio of such a cell's unobserved part may differ as much as those of the cells of its domain do.
        """
        ratios, domain = np.where(self._drawn > 0, self.of(np.ones(len(self.rows))), np.nan)[None], self._layout.domain
        own, overall = (typical((ratios - typical(ratios, sets)) ** 2, sets) for sets in (domain, 0 * domain))
        spread = np.sqrt(np.where(own > 0, own, overall))
        signs = np.random.default_rng(0).choice([-1, 1], (len(domain), size)).T
        return np.asarray(GAMMA * signs * spread * self._unseen * (self._drawn < FEWEST_DRAWN))

    def replicated(self, fay: FayReplicates, asked: BusinessPanel) -> Floats:
        """The ratios in each replicate. Their response is the share of the cell's units that gave both values."""
        sampled = np.bincount(asked.cell[asked.period == 0])
        response = fay.response.copy()
        response[self.rows] = np.bincount(self._cell)[self._cell] / sampled[self._cell]
        fay = fay._replace(response=response)
        return np.stack([self.of(fay.row_factors(self.rows, self._weight, number)) for number in range(fay.size)])


def balanced(stacks: Mapping[str, Floats], survey: Survey) -> dict[str, Floats]:
    """Levels that add up. A sum is a mix of its own estimate and its parts', which are prorated to that."""
    variables, levels = survey.variables, dict(stacks)
    for name in variables.inner_first:
        leaves = variables.leaves(name)
        parts = np.sum([levels[leaf] for leaf in leaves], axis=0)
        share = _own_share(survey, name)
        factor = 1 + share * (ratio(stacks[name], parts, 1.0) - 1)
        levels |= {leaf: levels[leaf] * factor for leaf in leaves}
    return variables.added_up(levels)


def _own_share(survey: Survey, name: str) -> Floats:
    """By period and cell. Once a unit has given the sum without its parts, the sum's own estimate knows more."""
    panel, leaves = survey.panel, survey.variables.leaves(name)
    shape = survey.period_count, len(survey.surveyed)
    if name in survey.census and any(leaf not in survey.census for leaf in leaves):
        return np.ones(shape)
    if name not in survey.census and any(leaf in survey.census for leaf in leaves):
        return np.zeros(shape)
    rows = np.flatnonzero((panel.values[name] > 0) & np.isnan(sum(panel.values[leaf] for leaf in leaves)))
    without_parts = np.bincount(panel.period[rows] * shape[1] + panel.cell[rows], minlength=shape[0] * shape[1])
    return np.where(without_parts.reshape(shape).cumsum(axis=0) > 0, 1.0, OWN_SHARE)
