"""The chain of the guarded methods. A level is what the cell's own units count, plus an unobserved part.

    level = own + unobserved + reconciliation + closures

Only the unobserved part is chained. Tables of cells have a row for the full sample, and then one for each replicate.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from stratune.business.allowances import with_allowances
from stratune.business.estimators.accounts import UnitAccounts
from stratune.business.estimators.closures import Closures
from stratune.business.estimators.protocol import Borrowing, Estimates, Weighting
from stratune.business.estimators.unobserved import Lender, UnobservedParts
from stratune.business.estimators.unseen import UnseenVariance
from stratune.business.links import Links
from stratune.business.pairs import PAIR_COLUMNS, MatchedPairs
from stratune.business.replicates import FayReplicates, ReplicateEstimates, ReplicateSums
from stratune.business.screening import Screening
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import lagged, ratio
from stratune.smoothers.groups import join_fits

FIXED_WEIGHTS = 1.25
"""Replicates keep the weights of the full sample, and their deviations are widened by this factor to make up for it."""
SWITCHING = 0.8
"""The weights also differ from one period to the next, which adds this share to the variance of a cell's change."""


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
        self._pairs, self._screening, self._borrows, self._fay = pairs, screening, lender is not None, fay
        rows = 1 + (fay.size if fay else 0)
        self._accounts, self._closures = UnitAccounts(pairs, screening), Closures(pairs)
        self._unobserved = UnobservedParts(pairs, lender, rows, reconcile=reconcile)
        self._level, self._design = np.zeros((2, rows, *pairs.shape))
        self._added, self._atypical, self._reported = np.zeros((3, *pairs.shape))

    def run(self, weigh: Callable[[MatchedPairs], Weighting]) -> Estimates:
        """The estimates, with each period's pairs weighed by this function."""
        pairs, weighting = _collected(self._periods(weigh), len(self._pairs.panel.unit))
        level, adjustment, births = self._level[0], np.diff(self._added, axis=0, prepend=0), pairs.births
        before, unobserved = lagged(level), self._unobserved
        link = np.where(
            (before > 0) & (level > 0),
            ratio(level - self._atypical - adjustment - births, before, 1.0),
            unobserved.link,
        )
        link[0] = np.nan
        links = Links(link, unobserved.source, np.zeros(level.shape), level - before * link - adjustment - births)
        borrowed = unobserved.borrowed * np.clip(1 - ratio(self._reported, level, 0.0), 0, 1)
        return Estimates(
            level, adjustment, links, weighting, Borrowing(borrowed) if self._borrows else None, pairs, self._screening
        )

    def replicate(self, estimates: Estimates) -> ReplicateEstimates:
        """The replicates of these estimates, with their allowances."""
        assert self._fay
        size, freedom, unseen = self._fay.size, self._fay.freedom, UnseenVariance(self._pairs)
        bounds = pairwise(np.searchsorted(estimates.pairs.period, np.arange(self._pairs.shape[0] + 1)))

        def as_before(pairs: MatchedPairs) -> Weighting:
            rows = slice(*next(bounds))
            own = Weighting._make(each[rows] if isinstance(each, np.ndarray) else None for each in estimates.weighting)
            return own._replace(residuals=own.residuals + pairs.current - estimates.pairs.current[rows])

        for period, (pairs, weighting) in enumerate(self._periods(as_before)):
            unseen.add(period, self._accounts, pairs, weighting.residuals, self._unobserved.level[0])
        deviations = FIXED_WEIGHTS * (self._level[1:] - self._level[0])
        own = ReplicateEstimates(estimates.level, estimates.level + deviations, size, freedom)
        design = ReplicateEstimates(self._design[0], self._design[1:], size, freedom)
        switching = SWITCHING * own.standard_error(np.zeros(1), np.diff(deviations, axis=1, prepend=0)) ** 2
        return with_allowances(own, design, estimates, (unseen.level, unseen.change + np.nan_to_num(switching)))

    def _periods(self, weigh: Callable[[MatchedPairs], Weighting]) -> Iterator[tuple[MatchedPairs, Weighting]]:
        """Work through each period, and yield its pairs and their weights."""
        accounts, unobserved = self._accounts, self._unobserved
        for period in range(self._pairs.shape[0]):
            was_own = accounts.own
            accounts.receive(np.flatnonzero(self._pairs.panel.period == period))
            sums = ReplicateSums(self._fay, accounts.row, accounts.weight, accounts.cell, accounts.cells)
            returned = accounts.end_excursions()
            refund = unobserved.refund(period, accounts, returned, sums)
            unobserved.level += accounts.forget_false_starts()

            units, previous, current = accounts.paired()
            pairs = self._stretch(period, units, previous, current)
            weighting = weigh(pairs)
            link, effects = unobserved.advance(period, pairs, weighting, sums.over(units))
            unobserved.level -= accounts.admit(unobserved.level[0], at_benchmark=not period)
            imputed = (link - link[0]) * accounts.sums(accounts.anchor * accounts.silent)
            accounts.close(period, link[0], units, effects)
            self._record(period, sums, imputed)

            apart = np.ones(len(was_own), dtype=bool)
            apart[units], apart[returned] = weighting.atypical, True
            beyond = (accounts.own - was_own * link[0, accounts.cell]) * (apart & (was_own > 0))
            self._atypical[period] = accounts.sums(beyond) - refund
            reported = accounts.report[units]  # outputs show the whole of a report, not what of it stood for others
            yield (
                replace(pairs, current=reported),
                weighting._replace(residuals=weighting.residuals + reported - current),
            )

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

    def _record(self, period: int, sums: ReplicateSums, imputed: Floats) -> None:
        """Add up the levels. `imputed` is how far each replicate's link moves the silent units."""
        accounts, has_level, reconciler = self._accounts, self._pairs.has_level, self._unobserved.reconciler
        if not period:
            self._level[:, 0] = self._design[:, 0] = self._pairs.benchmark
            return
        unobserved = self._unobserved.level * has_level
        closures = self._closures.effect(accounts, unobserved, sums, period)
        given = np.maximum(reconciler.given, -np.maximum(unobserved + np.minimum(closures, 0), 0))
        level = np.where(has_level, accounts.sums(accounts.own) + imputed + unobserved + closures + given, np.nan)
        # Silence adds noise to the gap to design weights, and no bias, so the gap counts for less.
        gap = (reconciler.gap - given) * (1 - accounts.silent.sum() / max(accounts.seen.sum(), 1))
        self._level[:, period], self._design[:, period] = np.maximum(level, 0), np.maximum(level + gap, 0)
        self._added[period], self._reported[period] = (
            (given + closures)[0],
            accounts.sums(np.nan_to_num(accounts.report)),
        )


def _collected(periods: Iterator[tuple[MatchedPairs, Weighting]], most: int) -> tuple[MatchedPairs, Weighting]:
    """All periods as one. Each is written into arrays of the full length, so that none is held twice."""
    tables: list[dict[str, Any]] = [{}, {}]
    fits, end = [], 0
    for pairs, weighting in periods:
        assert weighting.fits
        fits.append(weighting.fits._replace(weights=np.zeros(0)))
        pieces = (
            {name: getattr(pairs, name) for name in PAIR_COLUMNS},
            weighting._asdict() | {"fits": weighting.fits.weights},
        )
        for table, piece in zip(tables, pieces, strict=True):
            for name, part in piece.items():
                kind = np.int32 if part.dtype == np.int64 else part.dtype
                table.setdefault(name, np.empty(most, kind))[end : end + len(part)] = part
        end += len(pairs.period)
    of_pairs, of_weighting = ({name: column[:end] for name, column in table.items()} for table in tables)
    of_weighting["fits"] = join_fits(fits)._replace(weights=of_weighting["fits"])
    return replace(pairs, **of_pairs), Weighting(**of_weighting)
