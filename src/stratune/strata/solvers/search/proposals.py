"""One step of annealing: propose a move, or failing that a swap, and accept it by Metropolis's rule."""

import math

import numpy as np

from stratune.strata.moments import COUNT, NOBODY
from stratune.strata.solvers.search.energy import clashes, energy_after, inner_kernel
from stratune.strata.solvers.search.state import Chain, NearStrata, SearchSpace

HOPELESS = 12.0
"""A rise in energy of this many temperatures is refused without a draw."""
PARTNERS = 3
"""A unit is swapped with one of this many members of the other stratum on either side of it in size."""


@inner_kernel
def draw(chain: Chain) -> float:
    """A uniform number in [0, 1), by SplitMix64."""
    chain.random_state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = chain.random_state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@inner_kernel
def new_clashes(frame: SearchSpace, chain: Chain, unit: int, partner: int, target: int) -> int:
    """How many more of the pairs to keep apart would share a stratum after an exchange."""
    home = chain.labels[unit]
    after = clashes(frame, chain, unit, target, partner) + clashes(frame, chain, partner, home, unit)
    return after - clashes(frame, chain, unit, home, partner) - clashes(frame, chain, partner, target, unit)


@inner_kernel
def try_exchange(frame: SearchSpace, chain: Chain, unit: int, partner: int, target: int, temperature: float) -> bool:
    """Send a unit to the target and its partner the other way, with probability min(1, exp(−rise / temperature)).

    An exchange that parts a pair to keep apart is always made, and one that joins such a pair never.
    """
    home = chain.labels[unit]
    home_energy = energy_after(frame, chain, home, partner, unit)
    target_energy = energy_after(frame, chain, target, unit, partner)
    rise = home_energy + target_energy - chain.energies[home] - chain.energies[target]
    if len(frame.rivals):
        more = new_clashes(frame, chain, unit, partner, target)
        rise = more * math.inf if more else rise
    if rise > HOPELESS * temperature or (rise > 0 and draw(chain) >= math.exp(-rise / temperature)):
        return False
    for column in range(chain.sums.shape[1]):
        change = frame.moments.rows[unit, column] - frame.moments.rows[partner, column]
        chain.sums[home, column] -= change
        chain.sums[target, column] += change
    chain.energies[home], chain.energies[target] = home_energy, target_energy
    chain.labels[unit] = target
    if partner != NOBODY:
        chain.labels[partner] = home
    return True


@inner_kernel
def propose(frame: SearchSpace, chain: Chain, lists: NearStrata, n_moves: int, temperature: float) -> None:
    """Try one of the listed moves, or any move if `n_moves` is 0. No stratum is ever emptied."""
    if n_moves:
        move = int(draw(chain) * n_moves)
        unit, target, place = lists.moves[move, 0], lists.moves[move, 1], lists.moves[move, 2]
    else:
        unit, place = int(draw(chain) * len(chain.labels)), int(draw(chain) * len(chain.labels))
        target = chain.labels[lists.roster[place]]
    home = chain.labels[unit]
    if home == target or not frame.movable[unit]:
        return
    has_company = chain.sums[home, COUNT] > frame.moments.rows[unit, COUNT]
    if has_company and try_exchange(frame, chain, unit, NOBODY, target, temperature):
        return
    first = lists.roster_starts[target]
    place = min(max(place, first), lists.roster_starts[target + 1])
    first, last = max(first, place - PARTNERS), min(lists.roster_starts[target + 1], place + PARTNERS)
    partner = lists.roster[first + int(draw(chain) * (last - first))]
    if chain.labels[partner] != home and frame.movable[partner]:
        try_exchange(frame, chain, unit, partner, chain.labels[partner], temperature)
