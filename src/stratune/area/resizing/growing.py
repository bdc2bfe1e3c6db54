"""An expansion, one PSU at a time: first those that a cut dropped come back, and then strata gain new ones."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stratune.area.resizing.stages import FirstDesign, Rung, dense, neediest
from stratune.area.resizing.supplementing import raised_probabilities, supplement_chances
from stratune.area.selection import AreaDesign
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import ratio
from stratune.strata.problem import standardise


class Addition(NamedTuple):
    """The step to a design with one more PSU."""

    design: AreaDesign
    candidates: Ints
    chances: Callable[[Bools], Floats]
    """From which candidates each sample holds, to numbers in proportion to their chances of being added to it."""

    def draw(self, samples: Bools, rng: np.random.Generator) -> Ints:
        """The PSU that each sample gains."""
        sums = self.chances(samples[:, self.candidates]).cumsum(axis=1)
        return np.asarray(self.candidates[(sums > sums[:, -1:] * rng.random((len(sums), 1))).argmax(axis=1)])


def additions(first: FirstDesign, stages: Sequence[Rung]) -> Iterator[Addition]:
    """Every step from the last stage until all PSUs are in the sample. Each stage is a cut of the one before."""
    for before, cut in reversed(list(pairwise(stages))):
        yield from _restorations(first, before, cut.design)
    yield from _new_psus(first)


def _restorations(first: FirstDesign, before: Rung, cut: AreaDesign) -> Iterator[Addition]:
    """A set takes back one of its k dropped PSUs, each with the chance 1 / k. That needs no joint probabilities.

    Until the set is whole again its probabilities are not in proportion to size, so one is finished before the next.
    """
    sets, kept, earlier = cut.strata, cut.sample_counts, before.design
    shares, most = np.bincount(sets, first.shares), AreaDesign(sets, earlier.probabilities).sample_counts
    probabilities = cut.probabilities
    while (kept < most).any():
        begun = (cut.sample_counts < kept) & (kept < most)
        chosen = neediest(shares, kept, begun if begun.any() else kept < most)
        regained = (earlier.probabilities - probabilities) * (sets == chosen) / (most[chosen] - kept[chosen])
        kept[chosen] += 1
        is_whole = (kept == most)[sets]
        probabilities = np.where(is_whole, earlier.probabilities, probabilities + regained)
        design = AreaDesign(dense(np.where(is_whole, earlier.strata, earlier.n_strata + sets)), probabilities)
        members = np.flatnonzero(sets == chosen)
        yield Addition(design, members, partial(_dropped, before.samples[:, members]))


def _dropped(earlier: Bools, held: Bools) -> Floats:
    return (earlier & ~held).astype(np.float64)


def _new_psus(first: FirstDesign) -> Iterator[Addition]:
    """Groups take turns in proportion to their first numbers. In each, the stratum with most to gain grows."""
    design, counts, scores = first.design, first.drawn_counts.copy(), standardise(first.values, first.groups)
    while True:
        strata, probabilities = design.strata, design.probabilities
        draws = design.sample_counts
        has_room = (np.bincount(strata, probabilities > 0) > draws)[strata]
        if not has_room.any():
            return
        group = neediest(first.drawn_counts, counts, np.bincount(first.groups, has_room) > 0)
        counts[group] += 1
        gains = np.bincount(strata, first.sizes**2 * ratio(1 - probabilities, probabilities, 0)) / (draws + 1)
        stratum = strata[np.where(has_room & (first.groups == group), gains[strata], -1).argmax()]
        members = np.flatnonzero(strata == stratum)
        if draws[stratum] == 1:
            step = _split(design, members, _smaller_half(probabilities[members], scores[members]))
        else:
            step = _supplement(design, members[probabilities[members] > 0], first.sizes)
        design = step.design
        yield step


def _split(design: AreaDesign, members: Ints, half: Ints) -> Addition:
    """The half that lacks the selected PSU draws one. Then each PSU's probability is its share of its own half."""
    strata, probabilities = design.strata.copy(), design.probabilities.copy()
    strata[members[half]] = design.n_strata
    second = strata[members] == design.n_strata
    shares = probabilities[members] / np.bincount(second, probabilities[members])[second.astype(np.int64)]
    probabilities[members] = shares
    return Addition(
        AreaDesign(strata, probabilities), members, lambda held: shares * (second != (held @ second)[:, None])
    )


def _smaller_half(shares: Floats, scores: Floats) -> Ints:
    """The half with fewer PSUs, from the best cut in the order of size, of a variable, or of their first component.

    The best has the least variance for the average design variable plus an unrelated one, which favours equal halves.
    """
    possible = np.flatnonzero(shares > 0)
    shares, scores = shares[possible], scores[possible] - shares @ scores
    axis = np.linalg.eigh((scores.T * shares) @ scores)[1][:, -1]
    orders = np.argsort([-shares, scores @ (axis * np.sign(axis[np.abs(axis).argmax()])), *scores.T], kind="stable")

    def variances(order: Ints) -> Floats:
        sizes, points = shares[order], scores[order]
        total, squares = sizes.cumsum(), (sizes * (points**2).mean(axis=1)).cumsum()
        spread = total * squares - ((sizes[:, None] * points).cumsum(axis=0) ** 2).mean(axis=1)
        return np.asarray(spread + total**2 - (sizes**2).cumsum())[:-1]

    costs = np.array([variances(order) + variances(order[::-1])[::-1] for order in orders])
    best, last = np.unravel_index(costs.round(12).argmin(), costs.shape)
    return np.asarray(possible[min(np.split(orders[best], [last + 1]), key=len)])


def _supplement(design: AreaDesign, members: Ints, sizes: Floats) -> Addition:
    probabilities = design.probabilities.copy()
    before = design.probabilities[members]
    probabilities[members] = after = raised_probabilities(before, sizes[members])
    return Addition(AreaDesign(design.strata, probabilities), members, partial(supplement_chances, before, after))
