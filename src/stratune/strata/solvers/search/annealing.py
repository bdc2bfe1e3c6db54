"""The stages of annealing, in which prices and stiffness draw each stratum within its bounds."""

from typing import NamedTuple

from stratune.core.arrays import Floats
from stratune.core.kernels import kernel
from stratune.strata.moments import NOBODY
from stratune.strata.solvers.search.candidates import list_moves
from stratune.strata.solvers.search.energy import (
    add_up,
    energy_after,
    inner_kernel,
    inner_slope,
    is_feasible,
    keep_if_best,
)
from stratune.strata.solvers.search.proposals import propose
from stratune.strata.solvers.search.state import Chain, NearStrata, SearchSpace

UNLISTED_EVERY = 8
"""One proposal in so many ignores the list of moves, so that every partition can be reached."""
REACH = 2.5
"""Moves are listed if they raise the energy by less than about this many temperatures."""
PRICE_RATE = 0.04
"""How far an adjustment moves a price towards the slope of its penalty."""
STIFFNESS_RANGE = 1e12
"""The greatest stiffness over the least: impossible bounds must not make it overflow."""


class Schedule(NamedTuple):
    """How a chain is cooled. The arrays hold a number for each stage."""

    temperatures: Floats
    stiffening: Floats
    softening: Floats
    """What an adjustment multiplies a stratum's stiffness by, when it is outside its bounds and when within."""
    least_stiffness: tuple[float, float]
    """By load."""
    n_adjustments: int
    """Of the penalties, in each stage."""
    n_proposals: int
    """After each adjustment."""


@inner_kernel
def adjust_penalties(frame: SearchSpace, chain: Chain, schedule: Schedule, stage: int) -> None:
    """Stiffen the strata that are out of bounds, soften the others, and move each price towards its penalty's slope.

    The price is thus a running mean of that slope, as in the method of multipliers.
    """
    for stratum in range(len(chain.sums)):
        for load in range(frame.n_loads):
            price, stiffness = chain.prices[stratum, load], chain.stiffness[stratum, load]
            side = (chain.sums[stratum, load] > frame.upper[load]) - (chain.sums[stratum, load] < frame.lower[load])
            slope = price + side * stiffness if side else inner_slope(price, stiffness)
            stiffness *= schedule.stiffening[stage] if side else schedule.softening[stage]
            least = schedule.least_stiffness[load]
            chain.prices[stratum, load] += PRICE_RATE * (slope - price)
            chain.stiffness[stratum, load] = min(max(stiffness, least), STIFFNESS_RANGE * least)
        chain.energies[stratum] = energy_after(frame, chain, stratum, NOBODY, NOBODY)


@kernel(_nrt=False)
def run_stages(frame: SearchSpace, chain: Chain, lists: NearStrata, schedule: Schedule, first: int, last: int) -> bool:
    """Take a chain through the stages from `first` up to `last`, and tell whether it ends feasible."""
    add_up(frame, chain)
    feasible = False
    for stage in range(first, last):
        temperature = schedule.temperatures[stage]
        n_moves = list_moves(frame, chain, lists, REACH * temperature)
        for _ in range(schedule.n_adjustments):
            adjust_penalties(frame, chain, schedule, stage)
            for proposal in range(schedule.n_proposals):
                propose(frame, chain, lists, n_moves if proposal % UNLISTED_EVERY else 0, temperature)
        add_up(frame, chain)
        feasible = is_feasible(frame, chain)
        if feasible:
            keep_if_best(frame, chain)
    return feasible
