"""LOESS with the span that minimises AICC, by the rules of SAS PROC LOESS."""

import math
from typing import NamedTuple

import numpy as np

from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError
from stratune.smoothers.compiling import lean_kernel
from stratune.smoothers.curves import Points, aicc, curve_fits, merge_ties
from stratune.smoothers.local_regression import Group, fit_span
from stratune.smoothers.options import GroupFits, SmootherOptions

_GOLDEN = 0.381966
_MOST_TERMS = 1e12
_TIE = 1e-11
"""Values of AICC this close are equal but for rounding."""


class SpanRule(NamedTuple):
    """Each group's range of neighbours, and the settings."""

    fewest: Ints
    most: Ints
    golden: bool
    degree: int
    direct: bool


class LoessWorkspace(NamedTuple):
    fitted: Floats
    scores: Floats
    cell_ends: Ints


def fit_groups(x: Floats, y: Floats, starts: Ints, options: SmootherOptions) -> GroupFits:
    """Fit each group. A selected span is reported as (q + ½) / n, which gives back its q neighbours."""
    points, rows = merge_ties(x, y, starts), np.diff(starts)
    low, high = options.span
    most = np.maximum(1, _neighbour_count(rows, high))
    fewest = np.minimum(most, np.maximum(3, _neighbour_count(rows, low)))
    _refuse_endless_work(np.diff(points.starts), rows, fewest, most, options)
    fitted, figures = np.empty(len(x)), np.empty((len(rows), 4))
    work = LoessWorkspace(fitted, np.full(len(x) + 1, np.nan), np.empty(64, np.int64))
    search = SpanRule(fewest, most, options.span_search == "golden", options.loess_degree, options.loess_direct)
    _fit_each(points, starts, search, work, figures)
    figures[:, 0] = high if low == high else np.minimum(1, (figures[:, 0] + 0.5) / rows)
    return curve_fits(points, fitted, "span", figures)


def _neighbour_count(rows: Ints, span: float) -> Ints:
    """q = floor(n s), where 100 × 0.29 is 29 although floating point makes it a little less."""
    return np.floor(rows * span * (1 + 1e-12)).astype(np.int64)


def _refuse_endless_work(points: Ints, rows: Ints, fewest: Ints, most: Ints, options: SmootherOptions) -> None:
    """An interpolated fit sums about ten terms for each point, and a direct one a term for each neighbour."""
    choices = most - fewest + 1.0
    spans = choices if options.span_search == "global" else 1 + np.log(choices) / -np.log(1 - _GOLDEN)
    terms = spans * points * (np.minimum(points, (fewest + most) / 2) if options.loess_direct else 10)
    if terms.max() > _MOST_TERMS:
        raise InputError(
            f"LOESS on {rows[terms.argmax()]:,} rows with these settings would sum {terms.max():.0e} terms, and the "
            f"limit is {_MOST_TERMS:.0e}. Narrow the span, search by golden sections, or use the interpolated fit."
        )


@lean_kernel
def _fit_each(points: Points, starts: Ints, search: SpanRule, work: LoessWorkspace, figures: Floats) -> None:
    for g in range(len(figures)):
        own, rows = slice(points.starts[g], points.starts[g + 1]), slice(starts[g], starts[g + 1])
        x, count, y, ranks = points.x[own], points.rows[own], points.y[own], points.of_rank[rows]
        group = Group(
            x, count, y, points.sorted_x[rows], ranks, search.degree, search.direct, work.fitted[own], work.cell_ends
        )
        scatter, negligible, best = points.scatter[g], points.negligible[g], search.most[g]
        if search.fewest[g] < best:  # a group's scores follow those of the group before, so none needs clearing
            best = _select(group, scatter, negligible, work.scores[starts[g] :], search.fewest[g], best, search.golden)
        rss, trace = fit_span(group, best)
        figures[g, 0], figures[g, 1], figures[g, 2] = best, rss + scatter, trace
        figures[g, 3] = aicc(rss + scatter, trace, len(ranks), negligible)


@lean_kernel
def _select(group: Group, scatter: float, negligible: float, scores: Floats, low: int, high: int, golden: bool) -> int:
    """Narrow the range of neighbours by golden sections, if asked, then scan it. Ties go to the smoother fit."""
    lower, upper = math.floor(low + _GOLDEN * (high - low)), math.ceil(high - _GOLDEN * (high - low))
    while golden and high - low > 3 and lower < upper:
        if _score(group, scatter, negligible, scores, lower) < _score(group, scatter, negligible, scores, upper) - _TIE:
            high, upper = upper, lower
            lower = math.floor(low + _GOLDEN * (high - low))
        else:
            low, lower = lower, upper
            upper = math.ceil(high - _GOLDEN * (high - low))
    best, least = high, math.inf
    for neighbours in range(high, low - 1, -1):
        score = _score(group, scatter, negligible, scores, neighbours)
        if score < least - _TIE:
            best, least = neighbours, score
    return best


@lean_kernel
def _score(group: Group, scatter: float, negligible: float, scores: Floats, neighbours: int) -> float:
    if math.isnan(scores[neighbours]):
        rss, trace = fit_span(group, neighbours)
        scores[neighbours] = aicc(rss + scatter, trace, len(group.of_rank), negligible)
    return float(scores[neighbours])
