"""A robust regression of one period's changes on the predictors, with slopes for each domain around common ones.

Both kinds of slope are shrunk, with a variance for each predictor that the data set by MacKay's update, starting from
what the earlier periods gave. A predictor that explains nothing therefore fades away.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stratune.core.arrays import Floats, Ints
from stratune.core.sums import ratio

ITERATIONS = 3
BEND = 2.5
"""A residual of this many times the mean absolute one starts to lose its say, and one far larger loses nearly all."""
FAR = 8.0
TAIL = 0.03
"""This share of the residuals, and at least two, are cut before their mean is taken."""
POOLED_UNITS = 5.0
"""In a domain's scale, that of all domains counts as much as this many units."""
INFLATION = 1.5
"""A robust fit is less precise than its weighted residuals suggest."""
FIRST_VARIANCES = np.array([[0.02**2], [0.007**2]])
"""Before any data, the variances of the common slopes and of the domains' departures from them."""
POOLED_SLOPES = np.array([[1.0], [3.0]])
"""In a predictor's variances, those of all predictors count as much as so many of its own slopes."""
TINY = 1e-9


class SlopeFit(NamedTuple):
    """Residuals and precisions are for each unit, in multiples of its spread."""

    slopes: Floats
    """By domain and predictor."""
    residuals: Floats
    precision: Floats
    scale: Floats
    """Each domain's mean absolute residual."""


class Regression:
    """Fits one period after another. The units of each domain stand together."""

    def __init__(self, domain: Ints, domains: int, predictors: int) -> None:
        self._domain, self._domains = domain, domains
        self._runs = [slice(*bounds) for bounds in pairwise(np.searchsorted(domain, np.arange(domains + 1)))]
        self._evidence = np.zeros((2, 2, predictors))

    def fit(self, predictors: Floats, changes: Floats, counts: Floats) -> SlopeFit:
        """`predictors` has a column for each unit, and each unit counts so many times, which may be 0."""
        residuals, evidence = changes, self._evidence
        for _ in range(ITERATIONS):
            precision, scale = self._precision(residuals, counts)
            slopes, found = self._slopes(predictors, changes, precision, _variances(*evidence))
            residuals, evidence = changes - self.predict(predictors, slopes), self._evidence + found
        self._evidence = evidence
        return SlopeFit(slopes, residuals, precision, scale)

    def predict(self, predictors: Floats, slopes: Floats) -> Floats:
        """Each unit's predictors times its domain's slopes."""
        return np.concatenate([own @ predictors[:, run] for own, run in zip(slopes, self._runs, strict=True)])

    def _precision(self, residuals: Floats, counts: Floats) -> tuple[Floats, Floats]:
        sizes, cut = np.abs(residuals), np.zeros(self._domains)
        for domain, run in enumerate(self._runs):
            if len(known := sizes[run][counts[run] > 0]):
                place = max(len(known) // 2, len(known) - 3 - int(TAIL * len(known)))
                cut[domain] = np.partition(known, place)[place]
        scale = self._means(np.minimum(sizes, cut[self._domain]), counts) + TINY
        squared = (sizes / (BEND * scale[self._domain])) ** 2
        say = 1 / np.sqrt(1 + squared) / (1 + squared / FAR**2)
        variance = INFLATION * self._means(say * residuals**2, counts * say) + TINY**2
        return counts * say / variance[self._domain], scale

    def _means(self, values: Floats, counts: Floats) -> Floats:
        sums, units = (np.bincount(self._domain, each, self._domains) for each in (counts * values, counts))
        return np.asarray((sums + POOLED_UNITS * ratio(sums.sum(), units.sum(), 0.0)) / (units + POOLED_UNITS))

    def _slopes(
        self, predictors: Floats, changes: Floats, precision: Floats, variances: Floats
    ) -> tuple[Floats, Floats]:
        """The posterior means, and for both kinds of slope their sums of squares and their effective numbers.

        The work is done in multiples of the prior standard deviations, where every system is well conditioned.
        """
        common, own = np.sqrt(np.vstack([np.append(1.0, variances[0, 1:]), variances[1]]))
        weighted = predictors * precision
        products = np.stack([weighted[:, run] @ predictors[:, run].T for run in self._runs]) * np.outer(own, own)
        targets = np.stack([weighted[:, run] @ changes[run] for run in self._runs]) * own
        within = _shrinking(products)
        rescale, identity = common / own, np.eye(len(own))
        between = _shrinking((identity - within).sum(axis=0) * np.outer(rescale, rescale))
        alone = np.einsum("dij,dj->di", within, targets)
        shared = common * (between @ (rescale * alone.sum(axis=0)))
        departures = own * (alone - (identity - within) @ (shared / own))
        determined = (1 - np.einsum("dii->di", within)).sum(axis=0) * (1 - 1 / self._domains)
        found = [[shared**2, (departures**2).sum(axis=0)], [1 - np.diag(between), determined]]
        return shared + departures, np.array(found)


def _variances(squares: Floats, counts: Floats) -> Floats:
    """Each predictor's variances lean on those of all the predictors but the size, and these on the first ones."""
    pooled = (squares[:, 1:].sum(axis=1, keepdims=True) + FIRST_VARIANCES) / (counts[:, 1:].sum(axis=1)[:, None] + 1)
    return np.asarray((squares + POOLED_SLOPES * pooled) / (counts + POOLED_SLOPES))


def _shrinking(products: Floats) -> Floats:
    """(I + P)⁻¹ for symmetric P. Where nothing changed P is huge, and rounding alone could make it indefinite."""
    roots, vectors = np.linalg.eigh(products)
    roots = np.where(roots > 1e-12 * roots[..., -1:], roots, 0)
    return np.asarray(vectors / (1 + roots[..., None, :]) @ np.swapaxes(vectors, -1, -2))
