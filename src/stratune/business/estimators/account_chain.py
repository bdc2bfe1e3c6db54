"""The chain of the guarded methods. A level is what the cell's own units count, plus an unobserved part.

    level = own + unobserved + reconciliation + closures

Only the unobserved part is chained. Tables of cells have a row for the full sample, and then one for each replicate.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from stratune.business.allowances import with_allowances
from stratune.business.estimators.accounts import PairEffects, UnitAccounts
from stratune.business.estimators.closures import MOST_CALIBRATION, Closures
from stratune.business.estimators.protocol import Borrowing, Estimates, Weighting, join_weightings
from stratune.business.estimators.reconciliation import HINDSIGHT, Reconciler
from stratune.business.estimators.unseen import UnseenVariance
from stratune.business.links import VARIANCE_POWER, Links, pooled_links
from stratune.business.pairs import MatchedPairs, join_pairs
from stratune.business.replicates import FayReplicates, ReplicateEstimates, ReplicateSums
from stratune.business.screening import Screening
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import lagged, ratio

TOWARDS_GROUP = 0.25
"""This share of the weight that trimming takes from a unit goes to its group's link, and the rest to its cell's."""
MOST_SCALING = 1.5
"""In reconciliation, weights are scaled to a cell's unobserved part by at most this times its domain's ratio."""
FIXED_WEIGHTS = 1.1
"""Replicates keep the weights of the full sample, and their deviations are widened by this factor to make up for it."""

Lender = Callable[[int, Floats, Floats], tuple[Floats, Floats]]
"""From a period, its links and their variances to new links, and the share of each that rests on other cells."""


class AccountChain:
    """One pass through the periods."""

    def __init__(
        self,
        pairs: MatchedPairs,
        screening: Screening,
        lender: Lender | None,
        *,
        reconcile: bool,
        fay: FayReplicates | None = None,
    ) -> None:
        self._pairs, self._screening, self._lender, self._fay = pairs, screening, lender, fay
        self._accounts, self._closures = UnitAccounts(pairs, screening), Closures(pairs)
        rows = 1 + (fay.size if fay else 0)
        self._unobserved = np.tile(np.nan_to_num(pairs.benchmark), (rows, 1))
        self._reconciler = Reconciler(pairs, rows, active=reconcile)
        self._level, self._design = np.zeros((2, rows, *pairs.shape))
        self._added, self._link, self._borrowed, self._own_effect = np.zeros((4, *pairs.shape))
        self._source = np.zeros(pairs.shape, dtype=np.int64)
        self._unseen = UnseenVariance(pairs) if fay else None

    def run(self, weigh: Callable[[MatchedPairs], Weighting]) -> Estimates:
        """The estimates, with each period's pairs weighed by this function."""
        stretches, weightings = zip(*self._periods(weigh), strict=True)
        level, adjustment = self._level[0], np.diff(self._added, axis=0, prepend=0)
        linked = level - self._own_effect - adjustment - self._pairs.births
        link = np.where((lagged(level) > 0) & (level > 0), ratio(linked, lagged(level), 1.0), self._link)
        link[0], self._source[0] = np.nan, 0
        effect = level - lagged(level) * link - adjustment - self._pairs.births
        links = Links(link, self._source, np.zeros(level.shape), effect)
        borrowed = Borrowing(self._borrowed) if self._lender else None
        return Estimates(
            level, adjustment, links, join_weightings(weightings), borrowed, join_pairs(stretches), self._screening
        )

    def replicate(self, estimates: Estimates) -> ReplicateEstimates:
        """The replicates of these estimates, with their allowances."""
        assert self._fay and self._unseen
        weighting, period = estimates.weighting, estimates.pairs.period

        def as_before(pairs: MatchedPairs) -> Weighting:
            rows = (
                slice(*np.searchsorted(period, [pairs.period[0], pairs.period[0] + 1]))
                if len(pairs.period)
                else slice(0)
            )
            own = Weighting._make(each[rows] if isinstance(each, np.ndarray) else None for each in weighting)
            return own._replace(residuals=own.residuals + pairs.current - estimates.pairs.current[rows])

        for _ in self._periods(as_before):
            pass
        own, design = (
            ReplicateEstimates(each[0], each[1:], self._fay.size, self._fay.freedom)
            for each in (self._level, self._design)
        )
        own = own._replace(replicates=own.full + FIXED_WEIGHTS * (own.replicates - own.full))
        return with_allowances(own, design, estimates, (self._unseen.level, self._unseen.change))

    def _periods(self, weigh: Callable[[MatchedPairs], Weighting]) -> Iterator[tuple[MatchedPairs, Weighting]]:
        accounts, pairs = self._accounts, self._pairs
        for period in range(pairs.shape[0]):
            was_own = accounts.own
            accounts.receive(np.flatnonzero(pairs.panel.period == period))
            sums = ReplicateSums(self._fay, accounts.row, accounts.weight, accounts.cell, accounts.cells)
            returned = accounts.end_excursions()
            refund, overdue = sums(accounts.credit[returned], returned), self._strike_out(period, returned, sums)
            self._unobserved += accounts.forget_false_starts() - refund

            units, previous, current = accounts.paired()
            stretch = self._stretch(period, units, previous, current)
            weighting = weigh(stretch)
            link, contributions = self._advance(period, stretch, units, weighting, sums, overdue)
            self._unobserved -= accounts.admit(self._unobserved[0], at_benchmark=not period)
            accounts.close(period, link[0], units, contributions)

            self._record(period, sums)
            apart = np.ones(len(was_own), dtype=bool)
            apart[units], apart[returned] = weighting.atypical, True
            beyond = (accounts.own - was_own * link[0, accounts.cell]) * (apart & (was_own > 0))
            self._own_effect[period] = accounts.sums(beyond) - refund[0]
            if self._unseen:
                self._unseen.add(period, accounts, stretch, weighting.residuals, self._unobserved[0])
            reported = accounts.report[units]  # outputs show the whole of a report, not what of it stood for others
            yield (
                replace(stretch, current=reported),
                weighting._replace(residuals=weighting.residuals + reported - current),
            )

    def _strike_out(self, period: int, returned: Ints, sums: ReplicateSums) -> tuple[Floats, Floats]:
        """Take ended excursions out of the periods in which they began. The rest falls due now, with its variance."""
        accounts = self._accounts
        first, departed = accounts.withheld_first[returned], accounts.departed[returned]
        chance = 1 - 1 / accounts.weight[returned]
        for earlier in range(max(1, period - HINDSIGHT), period):
            if (own := departed == earlier).any():
                units = returned[own]
                self._reconciler.strike_out(
                    earlier, sums(first[own], units), sums.of_squares((chance * first**2)[own], units)
                )
        due = accounts.withheld_since[returned] + first * (departed < period - HINDSIGHT)
        return sums(due, returned), sums.of_squares(chance * due**2, returned)

    def _stretch(self, period: int, units: Ints, previous: Floats, current: Floats) -> MatchedPairs:
        """The pairs of one period."""
        accounts, overrides = self._accounts, self._pairs.panel.overrides
        rows, fixed, weight = accounts.row[units], accounts.fixed[units], accounts.weight[units]
        atypical = fixed & overrides.atypical[rows] if overrides else fixed
        if overrides:
            weight = np.where(atypical, 1.0, np.where(fixed, overrides.weight[rows], weight))
        return replace(
            self._pairs,
            report=rows,
            period=np.full(len(rows), period),
            cell=accounts.cell[units],
            group=self._screening.group[rows],
            previous=previous,
            current=current,
            weight=weight,
            fixed=fixed,
            atypical=atypical,
        )

    def _advance(
        self,
        period: int,
        pairs: MatchedPairs,
        units: Ints,
        weighting: Weighting,
        sums: ReplicateSums,
        overdue: tuple[Floats, Floats],
    ) -> tuple[Floats, PairEffects]:
        """Link the unobserved parts. Returns the reconciled links, for the silent units, and what each pair did."""
        assert weighting.say is not None and weighting.full_say is not None
        cell, previous, say, by_cell = pairs.cell, pairs.previous, weighting.say, self._accounts.sums
        pilot = (pairs.current - weighting.residuals) / previous
        base = previous * (say + TOWARDS_GROUP * (weighting.full_say - say))
        grown = base * pilot + say * weighting.residuals
        numerator, denominator = sums(grown, units), sums(base, units)
        link, self._source[period] = pooled_links(numerator, denominator, pairs.layout)
        whole = previous * weighting.full_say
        moved = link[0, cell] - ratio(
            numerator[0, cell] - grown + whole * pilot, denominator[0, cell] - base + whole, link[0, cell]
        )
        if self._lender and period:
            noise = self._link_variance(pairs, units, ratio(grown - link[0, cell] * base, denominator[0, cell], 0.0))
            link, self._borrowed[period] = self._lender(period, link, np.where(self._source[period], np.inf, noise))
            moved = moved * (1 - self._borrowed[period, cell])
        link = np.maximum(link, 0)
        unobserved = self._unobserved[0]

        stands_for = pairs.weight - 1
        represented = by_cell(stands_for * previous, units)
        stands_for = (
            stands_for * _scaling(np.maximum(unobserved, 0) * pairs.has_level, represented, pairs.layout.domain)[cell]
        )
        credit = unobserved[cell] * moved
        withheld = stands_for * (pairs.current - pilot * previous) - credit
        gap = sums(stands_for * pairs.current, units) - link * sums(stands_for * previous, units)
        variance = sums.of_squares((1 - 1 / pairs.weight) * withheld**2, units)
        noise = np.sqrt(by_cell(pairs.weight * (pairs.weight - 1) * previous**VARIANCE_POWER, units))
        shares = ratio(noise, represented, 0.0) * np.maximum(unobserved, 0)
        given = self._reconciler.add(period, link[0], gap - overdue[0], variance + overdue[1], shares)
        contributions = PairEffects(pilot, credit, withheld)
        self._unobserved = self._unobserved * link + self._pairs.births[period]
        self._link[period] = link[0]
        return np.maximum(link + np.clip(ratio(given, unobserved, 0.0), -0.5, 0.5), 0), contributions

    def _link_variance(self, pairs: MatchedPairs, units: Ints, influence: Floats) -> Floats:
        """A cell's own residuals are too few, so this is what its design predicts, scaled to its domain's."""
        by_cell, domain, weight = self._accounts.sums, pairs.layout.domain, pairs.weight - 0.5
        expected = ratio(
            by_cell(weight**2 * pairs.previous**VARIANCE_POWER, units),
            by_cell(weight * pairs.previous, units) ** 2,
            0.0,
        )
        counts = by_cell(influence != 0, units)
        observed = counts * ratio(by_cell(influence**2, units), expected, 0.0)
        return (
            expected * ratio(np.bincount(domain, observed), np.bincount(domain, np.maximum(counts - 1, 0)), 0.0)[domain]
        )

    def _record(self, period: int, sums: ReplicateSums) -> None:
        accounts, has_level = self._accounts, self._pairs.has_level
        unobserved = self._unobserved * has_level
        closures = self._closures.effect(accounts, unobserved, sums, period) if period else np.zeros(unobserved.shape)
        level = accounts.sums(accounts.own) + unobserved + closures
        given = np.maximum(self._reconciler.given, -np.maximum(unobserved + np.minimum(closures, 0), 0))
        self._added[period] = (given + closures)[0]
        self._borrowed[period] *= np.clip(1 - ratio(accounts.sums(np.nan_to_num(accounts.report)), level[0], 0.0), 0, 1)
        for levels, added in ((self._level, given), (self._design, self._reconciler.gap)):
            levels[:, period] = (
                np.where(has_level, np.maximum(level + added, 0), np.nan) if period else self._pairs.benchmark
            )


def _scaling(unobserved: Floats, represented: Floats, domain: Ints) -> Floats:
    """What makes the weights w − 1 of each cell's pairs add up to its unobserved part, within a limit."""
    usual = ratio(
        np.bincount(domain, unobserved * (represented > 0)), np.bincount(domain, represented * (unobserved > 0)), 0.0
    )
    return np.minimum(ratio(unobserved, represented, 0.0), MOST_SCALING * np.minimum(usual, MOST_CALIBRATION)[domain])
