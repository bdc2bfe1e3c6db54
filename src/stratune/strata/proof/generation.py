"""Prices for the units, by column generation on the choice of k strata that cover each unit once.

Give each unit any price π_i, and let r(S) = cost(S) − Σ_{i∈S} π_i. Every partition costs Σ π + Σ_h r(S_h), so if no
feasible stratum has r below a floor, none costs less than Σ π + k × floor. The linear programme only proposes prices:
the proof is the complete search for the floor.
"""

from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import sparse

from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.programmes import Programme
from stratune.strata.problem import Problem, unit_costs
from stratune.strata.proof.pricing import Pricer

PRECISION = 1e-8
"""The share of the objective that is left to rounding."""
ROUGH = 0.02
"""While prices still move, the floor is proven only to this share of a stratum's mean cost, which is far quicker."""
UNIT_COST = 1000
"""Costs are scaled to this mean per unit for HiGHS, whose tolerances are absolute."""
TRUST = 0.02
"""How far a price may move in the first round, as a share of its first value and the mean of those."""
MOST_NEW_STRATA = 300
ROUNDS_BETWEEN_PROOFS = 20


class Prices(NamedTuple):
    """Prices at which no feasible stratum has a reduced cost below the floor, and the bound that follows."""

    of_units: Floats
    floor: float
    bound: float


class _Proposal(NamedTuple):
    prices: Floats
    level: float
    """No known stratum has a reduced cost below this."""
    cheapest: Bools
    is_held: bool
    """Whether the box keeps the prices from doing better."""


class _Master:
    """The linear programme over the strata known so far, with its prices held in a box, or they would swing wildly."""

    def __init__(self, pricer: Pricer, first_prices: Floats, n_strata: int) -> None:
        n = len(first_prices)
        self.pricer, self.known = pricer, np.empty((0, n), dtype=np.bool_)
        self.scale, self.widths = UNIT_COST / first_prices.mean(), TRUST * (first_prices + first_prices.mean())
        sums = np.append(np.ones(n), n_strata)
        self.programme = Programme(
            sums, sums, seconds_left=pricer.effort.seconds_left, simplex_strategy=4, presolve="off"
        )
        walls = sparse.eye_array(n + 1, n)
        self.programme.add_columns(np.zeros(2 * n), sparse.hstack([walls, -walls]))
        self.centre_on(first_prices)

    def centre_on(self, prices: Floats) -> None:
        self.programme.change_costs(self.scale * np.concatenate([self.widths + prices, self.widths - prices]))

    def add(self, strata: Bools) -> None:
        self.known = np.vstack([self.known, strata])
        self.programme.add_columns(self.scale * self.pricer.costs(strata), np.vstack([strata.T, np.ones(len(strata))]))

    def propose(self) -> _Proposal | None:
        if (solution := self.programme.relaxed()) is None:
            return None
        n = len(self.widths)
        self.pricer.work_left -= (self.programme.iterations + 10) * (int(self.known.sum()) + 50 * n) // 10
        duals = solution.row_prices / self.scale
        cheapest = self.known[np.argsort(solution.reduced_costs[2 * n :], kind="stable")[:n]]
        return _Proposal(duals[:-1], duals[-1], cheapest, bool(solution.values[: 2 * n].max() > 1e-9))


def best_prices(problem: Problem, labels: Ints, pricer: Pricer) -> Prices | None:
    """The prices with the highest bound that could be proven, starting from a feasible partition of positive cost."""
    k, first_prices = problem.n_strata, unit_costs(problem, labels)
    mean_cost, master = first_prices.sum() / k, _Master(pricer, first_prices, k)
    master.add(labels == np.arange(k)[:, None])
    best, promise, shortfall, random = None, -np.inf, ROUGH * mean_cost, np.random.default_rng(0)
    for number in count(1):
        if pricer.is_spent or not (proposal := master.propose()):
            break
        prices, level, cheapest, is_held = proposal
        new = pricer.near(random.permutation(cheapest)[: 20 + 2 * k], prices, 5 * mean_cost)
        new = new[pricer.reduced_costs(new, prices) < level - shortfall / 4]
        floor = pricer.reduced_costs(new, prices).min(initial=level)
        if not len(new) or number % ROUNDS_BETWEEN_PROOFS == 0:
            cheaper, is_complete = pricer.below(prices, floor - shortfall, MOST_NEW_STRATA)
            floor, new = pricer.reduced_costs(cheaper, prices).min(initial=floor - shortfall), np.vstack([new, cheaper])
            if is_complete and (best is None or prices.sum() + k * floor > best.bound):
                best = Prices(prices, floor, prices.sum() + k * floor)
        if not len(new) or prices.sum() + k * floor > promise:
            promise = prices.sum() + k * floor
            master.centre_on(prices)
        if len(new):
            master.add(new)
        elif is_held:
            master.widths *= 1.2
        elif shortfall > PRECISION * mean_cost:
            shortfall = PRECISION * mean_cost
        else:
            break
    return best
