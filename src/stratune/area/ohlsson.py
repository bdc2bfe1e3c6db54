"""Ohlsson's overlap method: the old and the new race are run on the same exponential numbers.

The numbers E = −ln(1 − U) are not kept from one design to the next. They are drawn afresh given the old sample, which
yields the same joint distribution and serves samples that were drawn in any other way. They are independent, and so the
new probabilities are right, only if the old strata were drawn independently.
"""

import numpy as np

from stratune.area.overlap import Redesign
from stratune.area.selection import race
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.sums import members_of


class Ohlsson:
    """The plan in which a new PSU inherits the number of at most one old PSU, and no two inherit the same."""

    def __init__(self, redesign: Redesign) -> None:
        self.redesign = redesign
        self.inherits = _match(redesign)

    def draw(self, old_sample: Bools, rng: np.random.Generator) -> Bools:
        """An old stratum's race ended at an exponential time T: its winner has E = p T, and the others p T + Exp(1)."""
        old, new, links = self.redesign.old, self.redesign.new, self.redesign.links
        finish = rng.standard_exponential(old.n_strata)[old.strata]
        old_numbers = old.probabilities * finish + ~old_sample * rng.standard_exponential(len(old_sample))
        numbers = rng.standard_exponential(len(new.strata))
        numbers[links.new[self.inherits]] = old_numbers[links.old[self.inherits]]
        return race(new, numbers)

    def expected_overlap(self) -> Floats:
        """Σ_s share_sk P(s was selected and k is), exactly."""
        old, new, links = self.redesign.old, self.redesign.new, self.redesign.links
        joint = np.empty(len(links.shares))
        for among in members_of(self.redesign.stratum_pairs()):
            s, k = links.old[among], links.new[among]
            joint[among] = _joint(s, k, old.probabilities[s], new.probabilities[k], self.inherits[among])
        return np.bincount(links.new, links.shares * joint, len(new.strata)).astype(np.float64)


def _match(redesign: Redesign) -> Bools:
    """Choose links that share no PSU, in order of the most that each can add to independent selection's overlap."""
    old, new, shares = redesign.links
    p, pi = redesign.old.probabilities[old], redesign.new.probabilities[new]
    chosen = np.zeros(len(shares), dtype=np.bool_)
    old_taken, new_taken = set(), set()
    for candidate in np.argsort(shares * (p * pi - np.minimum(p, pi)), kind="stable").tolist():
        if old[candidate] not in old_taken and new[candidate] not in new_taken:
            chosen[candidate] = True
            old_taken.add(old[candidate])
            new_taken.add(new[candidate])
    return chosen


def _joint(old: Ints, new: Ints, p: Floats, pi: Floats, inherits: Bools) -> Floats:
    """For each link (s, k) between one old stratum and one new one, the probability that s and k win their races.

    With r_j = p_j / π_j and g(r) = Σ_j max(p_j, r π_j) over both strata, it is p_s / g(r_s) where k inherits from s,
    and otherwise p_s π_k ∫ dr / g(r)² from r_k to r_s, or 0 if r_k > r_s. Outside a stratum a PSU's probability is 0.
    """
    common = np.flatnonzero(inherits)
    common = common[np.argsort(p[common] / pi[common])]
    knots = np.append(0, p[common] / pi[common])
    p_passed, pi_passed = (np.append(0, np.cumsum(values[common])) for values in (p, pi))
    g = 1 - p_passed + knots * (1 - pi_passed[-1] + pi_passed)
    pieces = np.diff(knots) / (g[:-1] * g[1:])  # g is linear between knots, and has slope 1 after the last
    integral = np.cumsum([0, *pieces, 1 / g[-1]])
    old_knot, new_knot = ({psu: knot for knot, psu in enumerate(psus[common].tolist(), 1)} for psus in (old, new))
    upper = integral[[old_knot.get(psu, -1) for psu in old.tolist()]]
    lower = integral[[new_knot.get(psu, 0) for psu in new.tolist()]]
    joint = p * pi * np.maximum(upper - lower, 0)
    joint[common] = p[common] / g[1:]
    return np.asarray(joint)
