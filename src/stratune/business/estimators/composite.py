"""The composite: a Fay–Herriot model for the growth of the part of each cell that was not sampled.

What the sampled units did is known. The rest is estimated directly with the weights v − 1, and modelled as

    growth = domain + (slope + domain's slope) × past growth + parent + one effect per cell column + cell + noise.

The effects are fitted in turn, and each variance by MacKay's update, Σ effect² / Σ (share of it that the data
determine), which starts from the value that the earlier periods gave.
"""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from stratune.business.estimators.guarded import Guarded
from stratune.business.estimators.protocol import Tuning
from stratune.business.estimators.unobserved import Lender
from stratune.business.pairs import MatchedPairs
from stratune.core.arrays import Floats, Ints
from stratune.core.sums import add_up, ratio

SWEEPS = 5
PRIOR_EFFECTS = 5.0
"""The earlier periods' variance counts as much as this many of the period's own effects."""
FIRST_SHARE = 0.3
"""Before any data, an effect's variance is this share of the typical noise."""
SLOPE_VARIANCE = 0.1
"""Before any data, the variance of the domains' slopes around the common one."""
TINY = 1e-14
"""Added to variances of growth, so that a domain in which nothing changed has finite precisions."""


class Term(NamedTuple):
    """One set of random effects."""

    name: str
    codes: Ints
    """Each cell's effect."""
    covariate: Floats
    classes: Ints
    """Each effect's variance."""
    first_variance: Floats


Evidence = dict[str, Floats]
"""For each term and variance: the sum of squared effects, and their effective number."""


class Composite(Guarded):
    """Guarded weights, and links that borrow from related cells."""

    @property
    def uses(self) -> tuple[str, ...]:
        return "smoother", *super().uses

    def tuned(self, tuning: Tuning) -> Self:
        return replace(self, tuning=tuning, model=tuning.smoother)

    def lender(self, pairs: MatchedPairs) -> Lender:
        return AreaModel(pairs)


class AreaModel:
    """Shrinks each cell's link towards the model, using no period later than the one estimated."""

    def __init__(self, pairs: MatchedPairs) -> None:
        self._pairs = pairs
        self._history: Evidence = defaultdict(lambda: np.zeros((2, 1)))

    def fit(self, growth: Floats, noise: Floats, past: Floats) -> tuple[Floats, Floats]:
        """The next period's distance of each cell from the model, and how much of that is noise."""
        misfit, share, evidence = _fit(growth, noise + TINY, past, self._pairs, self._history)
        for name, sums in evidence.items():
            self._history[name] = self._history[name] + sums
        return misfit, share

    def __call__(self, period: int, links: Floats, noise: Floats) -> tuple[Floats, Floats]:
        pairs, domain = self._pairs, self._pairs.layout.domain
        past = np.where(pairs.has_level, pairs.past_links[period] - 1, np.nan)
        misfit, share = self.fit(links[0] - 1, noise, past)
        # In a replicate, the model is taken to move with the mean of its domain.
        moved = links - links[0]
        model = ratio(add_up(moved * (1 - share), domain), np.bincount(domain, 1 - share), 0.0)[:, domain]
        return links - share * (misfit + moved - model), share


def _fit(
    growth: Floats, noise: Floats, past: Floats, pairs: MatchedPairs, history: Evidence
) -> tuple[Floats, Floats, Evidence]:
    """One period's distance of each cell from the model, how much of that is noise, and evidence on the variances."""
    domain, known = pairs.layout.domain, np.isfinite(noise)
    first = FIRST_SHARE * np.maximum(_domain_means(noise, domain), TINY)
    terms = _terms(past, pairs, first, np.median(first[domain[known]]) if known.any() else TINY)
    priors = {term.name: _mean_square(history[term.name], term.first_variance) for term in terms}
    priors["cell"] = _mean_square(history["cell"], first)
    variances = dict(priors)
    effects = {term.name: np.zeros(len(term.classes)) for term in terms}
    misfit = growth.copy()
    evidence: Evidence = {}
    for _ in range(SWEEPS):
        precision = 1 / (noise + variances["cell"][domain])
        for name, codes, covariate, classes, first_variance in terms:
            misfit += effects[name][codes] * covariate
            information = np.bincount(codes, precision * covariate**2)
            posterior = information + 1 / variances[name][classes]
            effects[name] = ratio(np.bincount(codes, precision * covariate * misfit), posterior, 0.0)
            misfit -= effects[name][codes] * covariate
            if np.isfinite(first_variance).all():
                evidence[name] = _evidence(effects[name], information / posterior, classes)
        own = variances["cell"][domain] * precision
        evidence["cell"] = _evidence(own * misfit, own, domain)
        for name, (squares, count) in evidence.items():
            variances[name] = (squares + PRIOR_EFFECTS * priors[name]) / (count + PRIOR_EFFECTS) + TINY
    has_data = np.bincount(domain, known)[domain] > 0
    return misfit, (1 - own) * has_data, evidence


def _domain_means(values: Floats, domain: Ints) -> Floats:
    """The mean of each domain's finite values, or 0."""
    finite = np.isfinite(values)
    return ratio(np.bincount(domain, np.where(finite, values, 0)), np.bincount(domain, finite), 0.0)


def _mean_square(evidence: Floats, otherwise: Floats) -> Floats:
    squares, count = evidence
    return ratio(squares, count, otherwise)


def _evidence(effects: Floats, determined: Floats, classes: Ints) -> Floats:
    return np.stack([np.bincount(classes, effects**2 + TINY * determined), np.bincount(classes, determined)])


def _terms(past: Floats, pairs: MatchedPairs, first: Floats, typical: float) -> list[Term]:
    """The model's terms, broadest first. An infinite variance makes an effect fixed.

    Only cells with a benchmark decide which terms there are, so a cell that enters later changes no earlier model.
    """
    layout, counted, ones = pairs.layout, pairs.has_level, np.ones(len(past))
    domain, parent = layout.domain, layout.parent

    def distinct(codes: Ints) -> int:
        return int(np.count_nonzero(np.bincount(codes[counted])))

    def repeats(codes: Ints, other: Ints) -> bool:
        return np.array_equal(_ranks(codes[counted]), _ranks(other[counted]))

    def term(name: str, codes: Ints, covariate: Floats, variance: float) -> Term:
        return Term(name, codes, covariate, np.zeros(codes.max() + 1, dtype=np.int64), np.array([variance]))

    terms = [term("domain", domain, ones, np.inf)]
    if np.isfinite(past).any():
        centred = np.nan_to_num(past - _domain_means(past, domain)[domain])
        terms += [term("slope", np.zeros_like(domain), centred, 1.0), term("slopes", domain, centred, SLOPE_VARIANCE)]
    for name, codes in layout.columns.items():
        if 1 < distinct(codes) < counted.sum() and not (repeats(codes, domain) or repeats(codes, parent)):
            terms.append(term(f"column {name}", codes, ones, typical))
    if distinct(domain) < distinct(parent) < counted.sum():
        terms.append(Term("parent", parent, ones, domain[np.unique(parent, return_index=True)[1]], first))
    return terms


def _ranks(codes: Ints) -> Ints:
    return np.asarray(np.cumsum(np.bincount(codes) > 0)[codes])
