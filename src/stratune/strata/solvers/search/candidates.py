"""Listing the moves that have a chance of being accepted, so that few proposals are wasted."""

from stratune.core.kernels import kernel
from stratune.strata.moments import COUNT, MASS, NOBODY, SIZE, SUMS
from stratune.strata.solvers.search.energy import inner_kernel, stratum_cost
from stratune.strata.solvers.search.state import MOST_CANDIDATES, Chain, NearStrata, SearchSpace


@inner_kernel
def start_roster(chain: Chain, lists: NearStrata) -> None:
    """Give each stratum its stretch of the roster, with its cursor at the start."""
    for stratum in range(len(lists.cursors)):
        lists.cursors[stratum] = 0
    for unit in range(len(chain.labels)):
        lists.cursors[chain.labels[unit]] += 1
    lists.roster_starts[0] = 0
    for stratum in range(len(lists.cursors)):
        lists.roster_starts[stratum + 1] = lists.roster_starts[stratum] + lists.cursors[stratum]
        lists.cursors[stratum] = lists.roster_starts[stratum]


@inner_kernel
def describe_strata(frame: SearchSpace, chain: Chain, lists: NearStrata) -> None:
    """Find each stratum's centre c, and the a and b for which a small mass m at x adds m (a |x − c|² + b) to its cost.

    They are 1 and 0 for `trace-w`, and M and W for `between-psu`.
    """
    for stratum in range(len(chain.sums)):
        mass = chain.sums[stratum, MASS]
        per_mass = 1 / mass if mass > 0 else 0.0
        for axis in range(len(lists.centres)):
            lists.centres[axis, stratum] = chain.sums[stratum, SUMS + axis] * per_mass
        squares = stratum_cost(frame, chain, stratum, NOBODY, NOBODY) * per_mass
        lists.rates[0, stratum] = mass if frame.moments.by_mass else 1.0
        lists.rates[1, stratum] = squares if frame.moments.by_mass else 0.0
        lists.rates[2, stratum] = chain.prices[stratum, SIZE]
        lists.rates[3, stratum] = chain.prices[stratum, COUNT]


@inner_kernel
def score_strata(frame: SearchSpace, lists: NearStrata, unit: int) -> None:
    """Score each stratum by about what the unit costs there: m (a |x − c|² + b), plus the price of its loads."""
    scores, rates, rows = lists.scores, lists.rates, frame.moments.rows
    for stratum in range(len(scores)):
        scores[stratum] = 0.0
    for axis in range(len(lists.centres)):
        coordinate = frame.points[unit, axis]
        for stratum in range(len(scores)):
            offset = coordinate - lists.centres[axis, stratum]
            scores[stratum] += offset * offset
    mass, size, count = rows[unit, MASS], rows[unit, SIZE], rows[unit, COUNT]
    for stratum in range(len(scores)):
        cost = mass * (rates[0, stratum] * scores[stratum] + rates[1, stratum])
        scores[stratum] = cost + size * rates[2, stratum] + count * rates[3, stratum]


@inner_kernel
def shortlist_strata(lists: NearStrata, ceiling: float) -> int:
    """List the strata of lowest score below a ceiling, and return their number."""
    listed = 0
    for stratum in range(len(lists.scores)):
        score = lists.scores[stratum]
        if score < ceiling:
            listed = min(listed + 1, MOST_CANDIDATES)
            place = listed - 1
            while place and lists.scores[lists.shortlist[place - 1]] > score:
                lists.shortlist[place] = lists.shortlist[place - 1]
                place -= 1
            lists.shortlist[place] = stratum
            if listed == MOST_CANDIDATES:
                ceiling = lists.scores[lists.shortlist[listed - 1]]
    return listed


@kernel(_nrt=False, no_cpython_wrapper=True)
def list_moves(frame: SearchSpace, chain: Chain, lists: NearStrata, reach: float) -> int:
    """Fill the roster and the list of moves, and return the number of moves.

    A unit is offered the strata that score less than its own plus `reach` plus the penalty that its leaving might save.
    Its own is among them, so that it can come back.
    """
    start_roster(chain, lists)
    describe_strata(frame, chain, lists)
    n_moves = 0
    for rank in range(len(frame.by_size)):
        unit = frame.by_size[rank]
        home = chain.labels[unit]
        score_strata(frame, lists, unit)
        ceiling = lists.scores[home] + reach
        for load in range(frame.n_loads):
            ceiling += chain.stiffness[home, load] * frame.moments.rows[unit, load]
        listed = shortlist_strata(lists, ceiling)
        for place in range(listed if listed > 1 else 0):
            stratum = lists.shortlist[place]
            lists.moves[n_moves, 0] = unit
            lists.moves[n_moves, 1] = stratum
            lists.moves[n_moves, 2] = lists.cursors[stratum]
            n_moves += 1
        lists.roster[lists.cursors[home]] = unit
        lists.cursors[home] += 1
    return n_moves
