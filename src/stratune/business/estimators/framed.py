"""The composite with a frame, which predicts the unobserved units from their own history."""

from dataclasses import replace

import numpy as np

from stratune.business.estimators.composite import Composite
from stratune.business.estimators.guarded import bounded
from stratune.business.estimators.protocol import Borrowing, Estimates, Replicate, Weighting
from stratune.business.history.errors import with_prediction_errors
from stratune.business.history.levels import FrameAccounts
from stratune.business.history.model import Prediction
from stratune.business.links import Links
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import FayReplicates, ReplicateEstimates
from stratune.core.arrays import Floats
from stratune.core.jobs import thread_map
from stratune.core.progress import progress
from stratune.core.sums import lagged, ratio


class FramedComposite(Composite):
    """Without a frame, it is the plain composite."""

    @property
    def uses(self) -> tuple[str, ...]:
        return "frame", *super().uses

    def estimate(self, pairs: MatchedPairs, replicate: Replicate | None = None) -> Estimates:
        if not (history := pairs.panel.history):
            return super().estimate(pairs, replicate)
        accounts = FrameAccounts(pairs, history, reconcile=self.tuning.reconcile)
        once = np.ones(accounts.seen.shape)
        found = accounts.model.predict(once)
        linked, weighting = self._smooth(accounts, found)
        levels = accounts.levels(found, _by_unit(accounts, linked, weighting), once)

        level, births, nothing = levels.level, levels.parts["births"], np.zeros(pairs.shape)
        link = ratio(level - births, lagged(level), 1.0)
        link[0] = np.nan
        from_nothing = np.where(lagged(level) == 0, level - births, 0.0)
        unsampled = linked.sums(np.ones(len(linked.slot))) == 0
        unsampled[0] = False
        return Estimates(
            level,
            None,
            Links(link, (unsampled & (levels.unobserved > 0)).astype(np.int64), nothing, from_nothing),
            weighting,
            Borrowing(found.borrowed * np.minimum(1, ratio(levels.unobserved, level, 0.0))),
            linked,
            accounts.screening,
            levels.parts,
            births,
        )

    def replicates(self, pairs: MatchedPairs, estimates: Estimates, fay: FayReplicates) -> ReplicateEstimates:
        """The model is fitted again in each replicate, and the smoothed weights stay."""
        if not (history := pairs.panel.history):
            return super().replicates(pairs, estimates, fay)
        accounts = FrameAccounts(pairs, history, reconcile=self.tuning.reconcile)
        smoothed, once = _by_unit(accounts, estimates.pairs, estimates.weighting), np.ones(accounts.seen.shape)
        found, rows = accounts.model.predict(once), accounts.units.row
        full = accounts.levels(found, smoothed, once)
        with progress("Replicates", fay.size) as advance:

            def level(number: int) -> Floats:
                factors = fay.row_factors(rows, pairs.panel.weight[rows], number)
                replicated = accounts.levels(accounts.model.predict(factors), smoothed, factors).level
                advance(1)
                return replicated

            levels = np.stack(thread_map(level, range(fay.size), self.tuning.jobs))
        own = ReplicateEstimates(estimates.level, levels, fay.size, fay.freedom)
        return with_prediction_errors(own, estimates, accounts, found, full)

    def _smooth(self, accounts: FrameAccounts, found: Prediction) -> tuple[MatchedPairs, Weighting]:
        """Each report beside the unit's value before it, and its weight smoothed on what the model left over."""
        pairs, panel = accounts.pairs, accounts.pairs.panel
        period, unit = np.nonzero(accounts.seen[1:] & (found.value + found.previous > 0)[1:])
        rows = accounts.units.row[period + 1, unit]
        order = np.lexsort((accounts.screening.group[rows], period))
        place, rows = (period[order] + 1, unit[order]), rows[order]
        linked = replace(
            pairs,
            report=rows,
            period=place[0],
            cell=accounts.screening.cell[rows],
            group=accounts.screening.group[rows],
            previous=found.previous[place],
            current=found.value[place],
            weight=accounts.weight[place],
            fixed=panel.overrides.fixed[rows] if panel.overrides else np.zeros(len(rows), dtype=bool),
            atypical=accounts.model.aside[place],
        )
        residuals, free = found.leftover[place], ~linked.fixed
        fits = self.fit_large_groups(linked, residuals, free)
        weights = np.where(free, bounded(linked.weight, fits.weights, residuals, linked.fit, free), linked.weight)
        return linked, Weighting(weights, linked.atypical, residuals, fits)


def _by_unit(accounts: FrameAccounts, linked: MatchedPairs, weighting: Weighting) -> Floats:
    """The smoothed weights by period and unit. A silent unit keeps that of its last report."""
    by_row = accounts.row_weight.copy()
    by_row[linked.report] = weighting.weights
    return np.asarray(by_row[accounts.units.row])
