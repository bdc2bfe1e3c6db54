"""The energy that annealing lowers: the objective, plus a penalty on each load that leaves its bounds."""

from stratune.core.kernels import kernel
from stratune.strata.moments import NOBODY, cost_after
from stratune.strata.solvers.search.state import Chain, SearchSpace

# The inner kernels allocate nothing. Inlined, and without counting references to arrays, they run several times faster.
inner_kernel = kernel(_nrt=False, forceinline=True, no_cpython_wrapper=True)


@inner_kernel
def stratum_cost(frame: SearchSpace, chain: Chain, stratum: int, joining: int, leaving: int) -> float:
    """A stratum's share of the objective, once a unit has joined and another has left. Either may be `NOBODY`."""
    return cost_after(frame.moments, chain.sums[stratum], joining, leaving)


@inner_kernel
def inner_slope(price: float, stiffness: float) -> float:
    """The slope of the penalty within the bounds: the number nearest to 0 in [λ − w, λ + w]."""
    return min(max(0.0, price - stiffness), price + stiffness)


@inner_kernel
def penalty(load: float, lower: float, upper: float, price: float, stiffness: float, charge: float) -> float:
    """The least λ (s − z) + w |s − z| over z within the bounds, for load s, price λ and stiffness w, up to a constant.

    At w = 0 this is the Lagrangian relaxation of the bounds, and from w = |λ| on it is flat between them. A breach also
    pays a fixed charge: otherwise only a stiffness that froze the stratum would remove a tiny one.
    """
    allowed = min(max(load, lower), upper)
    excess = load - allowed
    breach = abs(excess) + charge * (excess != 0)
    return inner_slope(price, stiffness) * allowed + price * excess + stiffness * breach


@inner_kernel
def energy_after(frame: SearchSpace, chain: Chain, stratum: int, joining: int, leaving: int) -> float:
    """A stratum's cost and penalties, once a unit has joined and another has left."""
    energy = stratum_cost(frame, chain, stratum, joining, leaving)
    for load in range(frame.n_loads):
        amount = chain.sums[stratum, load] + frame.moments.rows[joining, load] - frame.moments.rows[leaving, load]
        price, stiffness = chain.prices[stratum, load], chain.stiffness[stratum, load]
        energy += penalty(amount, frame.lower[load], frame.upper[load], price, stiffness, frame.fixed_charges[load])
    return energy


@inner_kernel
def clashes(frame: SearchSpace, chain: Chain, unit: int, stratum: int, ignored: int) -> int:
    """How many members of a stratum, other than `ignored`, must stay apart from the unit."""
    found = 0
    if unit != NOBODY:
        for place in range(frame.rival_starts[unit], frame.rival_starts[unit + 1]):
            rival = frame.rivals[place]
            found += rival != ignored and chain.labels[rival] == stratum
    return found


@inner_kernel
def add_up(frame: SearchSpace, chain: Chain) -> None:
    """Compute the sums afresh, so that rounding errors cannot build up."""
    for stratum in range(len(chain.sums)):
        for column in range(chain.sums.shape[1]):
            chain.sums[stratum, column] = 0.0
    for unit in range(len(chain.labels)):
        stratum = chain.labels[unit]
        for column in range(chain.sums.shape[1]):
            chain.sums[stratum, column] += frame.moments.rows[unit, column]


@inner_kernel
def is_feasible(frame: SearchSpace, chain: Chain) -> bool:
    """Whether the partition meets every constraint."""
    for stratum in range(len(chain.sums)):
        for load in range(frame.n_loads):
            if not frame.lower[load] <= chain.sums[stratum, load] <= frame.upper[load]:
                return False
    found = 0
    for unit in range(len(chain.labels)):
        found += clashes(frame, chain, unit, chain.labels[unit], NOBODY)
    return not found


@inner_kernel
def keep_if_best(frame: SearchSpace, chain: Chain) -> None:
    """Remember the partition if it costs less than any remembered before."""
    cost = 0.0
    for stratum in range(len(chain.sums)):
        cost += stratum_cost(frame, chain, stratum, NOBODY, NOBODY)
    if cost < chain.best_cost[0]:
        chain.best_cost[0] = cost
        for unit in range(len(chain.labels)):
            chain.best_labels[unit] = chain.labels[unit]
