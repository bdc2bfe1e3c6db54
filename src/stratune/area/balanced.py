"""The balanced and controlled draw: exact probabilities and counts, and estimated totals near the true ones."""

from collections.abc import Sequence

import numpy as np

from stratune.area.selection import AreaDesign, FreshDraw
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import members_of, ratio
from stratune.strata.problem import centres

COUNT_WEIGHT = 0.5
"""One PSU too many in a category that cannot be held exactly weighs as much as this many standard errors."""
HELPER_WEIGHT = 0.5
RIDGE, COUNT_RIDGE = 0.01, 0.0001
"""Less would balance more closely, but add to the variance of the variables that are not balanced."""
DIGITS = 6
"""Scores are rounded, so that a seed gives the same sample where another machine's logarithm differs in a last bit."""


class BalancedDraw(FreshDraw):
    """Draws the strata together, so that a PSU that is high in one stratum is offset by low ones in others.

    `totals` is PSU × variable, and `weights` says how much each variable matters. What `helpers` add to those
    is balanced too, less closely. `categories` number each PSU's category in some columns, from 0. Those of
    `exactly_controlled` get their expected counts, rounded up or down, in every draw, and others come near.
    """

    def __init__(
        self,
        design: AreaDesign,
        totals: Floats,
        categories: Sequence[Ints] = (),
        weights: Floats | float = 1.0,
        helpers: Floats | None = None,
    ) -> None:
        self.design = design
        exact = exactly_controlled(design, categories)
        nested = [categories[place] for place in exact if not _follows(categories[place], design.strata)]
        nested = nested or [np.zeros(len(totals), dtype=np.int64)]
        crossing = [column for place, column in enumerate(categories) if place not in exact]
        self._categories, single = nested, _edges(design, nested)

        parts = [weights * (standard := _scores(design, totals))]
        if helpers is not None:
            parts.append(HELPER_WEIGHT * _beyond(standard, _scores(design, helpers), design.probabilities))
        indicators = (_within_strata(design, COUNT_WEIGHT * np.eye(column.max() + 1)[column]) for column in crossing)
        scores = np.hstack([*parts, *indicators]).round(DIGITS)
        ridges = np.where(np.arange(scores.shape[1]) < sum(part.shape[1] for part in parts), RIDGE, COUNT_RIDGE)
        varying = scores.any(axis=0) | (np.arange(len(ridges)) == 0)
        scores, self._ridges = scores[:, varying], ridges[varying]

        halves, examples = [(-1, -1)] * len(single), list(range(len(single)))
        cells = members_of(design.strata * (nested[0].max() + 1) + nested[0])
        roots = np.array([_cluster(cell, scores, design.probabilities, halves, examples) for cell in cells])
        self._ends, self._halves = single[examples], np.array(halves, dtype=np.int64)
        self._centres = np.vstack([scores, np.zeros((len(halves) - len(scores), scores.shape[1]))])
        widest = np.zeros(design.n_strata)
        np.maximum.at(widest, design.strata, (scores**2).sum(axis=1))
        roots = roots[np.argsort(-widest[self._ends[roots, 0]], kind="stable")]
        self._entering = np.append(np.arange(len(scores), len(single)), roots)

    def draw_with(self, probabilities: Floats, rng: np.random.Generator) -> Bools:
        from stratune.area.kernels.cycles import empty_forest
        from stratune.area.kernels.flight import DrawState, fly

        n_edges = len(self._ends)
        given = np.concatenate([probabilities, *(np.bincount(level, probabilities) % 1 for level in self._categories)])
        counts, selected = np.append(given, np.zeros(n_edges - len(given))), np.zeros(n_edges, dtype=np.bool_)
        spreads, undecided = np.zeros(n_edges), np.empty(n_edges, dtype=np.int64)
        walk = DrawState(self._halves, counts, self._centres.copy(), spreads, self._ridges, undecided, selected)
        fly(walk, empty_forest(self._ends, self._centres.shape[1]), self._entering, rng)
        return selected[: len(probabilities)]


def exactly_controlled(design: AreaDesign, categories: Sequence[Ints]) -> list[int]:
    """The columns whose counts can always be held, from the finest up.

    They are those that no stratum crosses, the finest of the others, and coarser ones that it nests in.
    """
    exact: list[int] = []
    coarsest = None
    for place in sorted(range(len(categories)), key=lambda place: -len(np.unique(categories[place]))):
        if _follows(categories[place], design.strata):
            exact.append(place)
        elif coarsest is None or _follows(categories[place], coarsest):
            exact.append(place)
            coarsest = categories[place]
    return exact


def _edges(design: AreaDesign, nested: list[Ints]) -> Ints:
    """PSUs run from their stratum to their category, and categories to coarser ones, and so on to one last node."""
    firsts = np.cumsum([design.n_strata, *(level.max() + 1 for level in nested)])
    ends = [np.column_stack([design.strata, firsts[0] + nested[0]])]
    for finer, coarser, first, above in zip(nested, [*nested[1:], 0], firsts, firsts[1:], strict=False):
        parents = np.zeros(above - first, dtype=np.int64)
        parents[finer] = coarser
        ends.append(np.column_stack([np.arange(first, above), above + parents]))
    return np.vstack(ends)


def _follows(coarser: Ints, finer: Ints) -> bool:
    return len(np.unique(finer * (coarser.max() + 1) + coarser)) == len(np.unique(finer))


def _scores(design: AreaDesign, totals: Floats) -> Floats:
    """What selecting each PSU adds to an estimate's error, in standard errors of an independent draw."""
    expanded = _within_strata(design, ratio(totals, design.probabilities[:, None], 0.0))
    errors = np.sqrt(design.probabilities @ expanded**2)
    return ratio(expanded, errors * (errors > 1e-12 * np.abs(totals).sum(axis=0)), 0.0)


def _beyond(known: Floats, further: Floats, probabilities: Floats) -> Floats:
    """Each further column, less what the columns before it explain, and scaled again. It is 0 if nothing is left."""
    basis = np.hstack([known, further])
    for place, column in enumerate(basis.T):
        column -= basis[:, :place] @ (probabilities * column @ basis[:, :place])
        error = np.sqrt(probabilities @ column**2)
        column *= 1 / error if error > 1e-3 else 0
    return basis[:, known.shape[1] :]


def _within_strata(design: AreaDesign, values: Floats) -> Floats:
    """Differences from the stratum's mean. They are 0 for a PSU that cannot be drawn."""
    means = centres(values, design.probabilities, design.strata, design.n_strata)
    return np.asarray((values - means[design.strata]) * (design.probabilities > 0)[:, None])


def _cluster(cell: Ints, scores: Floats, masses: Floats, halves: list[tuple[int, int]], examples: list[int]) -> int:
    """Halve a cell down to its PSUs. Add each cluster's halves, and one of its PSUs, and return the cell's own edge."""
    parts, splits = [cell], {}
    for place, members in enumerate(parts):
        if len(members) > 1:
            far = _far_side(scores[members], masses[members])
            splits[place] = len(parts)
            parts += [members[far], members[~far]]
    edges = [int(members[0]) for members in parts]
    for place, first in reversed(splits.items()):
        examples.append(edges[place])
        edges[place] = len(halves)
        halves.append((edges[first], edges[first + 1]))
    return edges[0]


def _far_side(points: Floats, masses: Floats) -> Bools:
    """Cut across the line to the farthest point, somewhat towards that point, so that outliers are decided early."""
    if len(points) > 2 and (mass := masses.sum()) > 0:
        offsets = points - (masses[:, None] * points).sum(axis=0) / mass
        along = (offsets * offsets[(offsets**2).sum(axis=1).argmax()]).sum(axis=1)
        far = along > (along.max() + along.min()) / 4
        if 0 < far.sum() < len(points):
            return np.asarray(far)
    return np.arange(len(points)) < len(points) // 2
