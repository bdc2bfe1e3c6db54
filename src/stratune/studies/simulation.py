"""One sample of a study: draw it, estimate by each method, and measure the errors."""

from dataclasses import dataclass, replace

import numpy as np

from stratune.business.estimators.protocol import Estimator
from stratune.business.layout import CellLayout
from stratune.business.pairs import MatchedPairs, match
from stratune.business.panel import BusinessPanel
from stratune.business.replicates import split_halves
from stratune.business.sampling.employers import SamplePlan
from stratune.business.sampling.permanent_numbers import Keys, permanent_numbers
from stratune.business.variance import standard_errors
from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError
from stratune.core.seeds import SEED_LIMIT, random_stream
from stratune.studies.measures import Scope, error_figures, interval_figures
from stratune.studies.tally import Figures


def sample_seed(seed: int, number: int) -> int:
    """The seed with which `sample` draws this sample of a study."""
    return int(random_stream(seed, "sample", number).integers(SEED_LIMIT))


@dataclass(frozen=True)
class Study:
    """Everything that decides a sample's figures, apart from its number."""

    population: BusinessPanel
    """What each unit of the frame would report. Its clusters are the sampling units, and its codes travel light."""
    plan: SamplePlan
    keys: Keys
    layout: CellLayout
    past_links: Floats
    truth: Floats
    """Levels by period and cell, the benchmark first."""
    scopes: tuple[Scope, ...]
    estimators: tuple[Estimator, ...]
    variance_strata: Ints
    """For each stratum of the plan, the one that standard errors assume."""
    coverage_samples: int
    """How many samples, from the first on, get standard errors."""
    replicates: int
    nonresponse: float
    keep_zeros: bool
    seed: int

    def __call__(self, number: int) -> Figures:
        """The figures of one sample, each with a row for each method."""
        pairs = self._match(self._draw(number), number)
        truth = self.layout.with_totals(self.truth)
        replicates = split_halves(pairs.panel, self.replicates) if number < self.coverage_samples else None
        by_method = []
        for estimator in self.estimators:
            estimates = estimator.estimate(pairs)
            levels = self.layout.with_totals(estimates.level)
            figures = error_figures(levels, truth, self.scopes)
            if replicates:
                figures |= interval_figures(levels, truth, standard_errors(pairs, estimator, estimates, replicates))
            by_method.append(figures)
        return {name: np.stack([figures[name] for figures in by_method]) for name in by_method[0]}

    def _draw(self, number: int) -> BusinessPanel:
        """The reports that arrive."""
        selected, cluster = (
            self.plan.draw(permanent_numbers(self.keys, sample_seed(self.seed, number))),
            self.population.cluster,
        )
        assert cluster is not None
        rows = np.flatnonzero(selected[cluster])
        if self.nonresponse:
            chances = random_stream(self.seed, "response", number).random((selected.sum(), len(self.truth)))
            rows = rows[
                chances[(np.cumsum(selected) - 1)[cluster[rows]], self.population.period[rows]] >= self.nonresponse
            ]
        stratum, panel = (
            self.plan.stratum[cluster[rows]],
            self.population.take(rows).with_codes(lambda largest: np.int64),
        )
        return replace(panel, weight=self.plan.weight[stratum], stratum=self.variance_strata[stratum])

    def _match(self, panel: BusinessPanel, number: int) -> MatchedPairs:
        pairs = match(panel, self.layout, self.truth[0], self.past_links, keep_zeros=self.keep_zeros)
        if not np.bincount(pairs.period, minlength=len(self.truth))[1:].all():
            raise InputError(
                f"In sample {number + 1}, some period has no unit that also reported in the period before, so it "
                "cannot be linked. Draw larger samples, or lower --nonresponse."
            )
        return pairs
