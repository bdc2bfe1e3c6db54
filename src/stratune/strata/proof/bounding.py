"""The bound that the prices give, raised by trying every partition that comes close to it."""

import numpy as np

from stratune.core.arrays import Ints
from stratune.strata.numbering import renumbered
from stratune.strata.problem import Problem, objective_value
from stratune.strata.proof.generation import PRECISION, Prices, best_prices
from stratune.strata.proof.pricing import Pricer
from stratune.strata.solvers.solving import Effort

MOST_CELLS = 60_000_000
"""The limit on listed strata × units, which bounds the memory."""


def prove(problem: Problem, labels: Ints, effort: Effort) -> tuple[Ints, float | None]:
    """These feasible labels or better ones, and a lower bound if one was proven: their cost, if they are optimal."""
    value = objective_value(problem, labels)
    if value <= 1e-20 * objective_value(problem, np.zeros_like(labels)):
        return labels, value
    pricer = Pricer(problem, effort)
    prices = best_prices(problem, labels, pricer)
    if prices is None:
        return labels, None
    labels, bound = _close_gap(problem, labels, prices, pricer)
    value = objective_value(problem, labels)
    return labels, value if _is_closed(value, bound) else max(0.0, bound - PRECISION * value)


def _is_closed(value: float, bound: float) -> bool:
    return bound >= value * (1 - 3 * PRECISION)


def _close_gap(problem: Problem, labels: Ints, prices: Prices, pricer: Pricer) -> tuple[Ints, float]:
    """A partition within `reach` of the prices' bound has only strata within `reach` of the floor: try them all."""
    value, bound = objective_value(problem, labels), prices.bound
    reach = (value - bound) / 32
    while not _is_closed(value, bound):
        reach = min(reach, value * (1 - PRECISION) - prices.bound)
        strata, is_complete = pricer.below(prices.of_units, prices.floor + reach, MOST_CELLS // problem.n_units)
        if not is_complete:
            break
        excesses = np.maximum(pricer.reduced_costs(strata, prices.of_units) - prices.floor, 0)
        found, is_complete = pricer.cheapest_cover(strata, excesses, problem.n_strata, reach)
        if found is not None:
            labels, value = renumbered(problem, found), objective_value(problem, found)
        if not is_complete:
            break
        bound, reach = min(prices.bound + reach, value), reach * 1.5
    return labels, bound
