"""Integrating each unit's weight ω out of the Bayes model, for 32 values of the other parameters at a time.

    L = ∫ N(ω; w, τ) ω^(α/2) (1 + (r − μ)² ω^α / (σ ν))^(−(ν + 1)/2) dω / ∫ N(ω; w, τ) dω

The rule is the trapezoid, on nodes that are evenly spaced except near the ends of ω's range, where they crowd.
Weights are measured against the group's typical one, so that their powers fit single precision.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stratune.core.arrays import Floats, Ints
from stratune.smoothers.compiling import inlined_kernel, lean_kernel, vector_kernel
from stratune.smoothers.fast_math import fast_erf, fast_exp, fast_log, single

LANES = 32
_KEPT_NODES = 256
_NEGLIGIBLE = 9.0
"""Nodes are left out where the integrand is surely below e⁻⁹ of its value at the design weight."""

_SINGLES = ["half_tau", "half_alpha", "exponent", "distance", "peak", "mass", "moment"]
_DOUBLES = ["mu", "precision", "log_normaliser", "log_weight"]
LANE_STATE = np.dtype([(name, "f4", LANES) for name in _SINGLES] + [(name, "f8", LANES) for name in _DOUBLES])
"""One record rather than many arrays: the compiler can see that its fields do not overlap."""
NODE = np.dtype([("power", "f4", LANES), ("number", "i8"), ("omega", "f8"), ("log_omega", "f4"), ("log_width", "f4")])
Record = Any


class BayesGroup(NamedTuple):
    """Group g has the distinct units `starts[g]:starts[g + 1]`, by increasing weight, and a value of the last three."""

    weight: Floats
    residual: Floats
    rows: Floats
    starts: Ints
    low: Floats
    high: Floats
    log_typical: Floats


class Draws(NamedTuple):
    """Values of the parameters, a run to a row. `precision` is that of a typical weight, over ν."""

    tau: Floats
    mu: Floats
    nu: Floats
    alpha: Floats
    precision: Floats


class Runs(NamedTuple):
    """Each run's group, and the share of a step by which its nodes are shifted."""

    group: Ints
    shift: Floats
    spacing: float
    """The step between nodes, in the smallest standard deviation that the prior of ω can have."""


class Grid(NamedTuple):
    """Node k lies k + `shift` steps along a path of `steps`, whose first and last `crowding` steps slow to a halt."""

    low: float
    high: float
    steps: int
    crowding: float
    shift: float
    log_typical: float


class QuadratureWorkspace(NamedTuple):
    lanes: NDArray[np.void]
    nodes: NDArray[np.void]
    moves: NDArray[single]
    """Each unit's mean of ω − w in each lane."""


def integrate(units: BayesGroup, runs: Runs, draws: Draws, log_weights: Floats, deviation: float) -> Floats:
    """Add Σ ln L over the units of each run's group to `log_weights`, and return the units' means of ω, run after run.

    Each mean is over the run's draws, with the weights that result.
    """
    sizes = np.diff(units.starts)[runs.group]
    work = QuadratureWorkspace(
        np.zeros(1, LANE_STATE), np.zeros(_KEPT_NODES, NODE), np.empty((sizes.max(), LANES), single)
    )
    means = np.zeros(sizes.sum())
    _integrate_runs(units, runs, draws, log_weights, runs.spacing * deviation, work, means)
    return means


@lean_kernel
def _integrate_runs(
    units: BayesGroup,
    runs: Runs,
    draws: Draws,
    log_weights: Floats,
    spacing: float,
    work: QuadratureWorkspace,
    means: Floats,
) -> None:
    lanes, done = work.lanes[0], 0
    for run in range(len(runs.group)):
        g = runs.group[run]
        first, end = units.starts[g], units.starts[g + 1]
        crowding = min(5 * math.sqrt(max(1.0, spacing / units.low[g])), 200.0)
        steps = int((units.high[g] - units.low[g]) / spacing + 2 * crowding) + 1
        grid = Grid(units.low[g], units.high[g], steps, crowding, runs.shift[run], units.log_typical[g])
        peak, mass = -1e300, 0.0
        for start in range(0, log_weights.shape[1], LANES):
            for lane in range(LANES):
                at = run, start + lane
                lanes.half_tau[lane], lanes.half_alpha[lane] = draws.tau[at] / 2, draws.alpha[at] / 2
                lanes.exponent[lane], lanes.precision[lane] = (draws.nu[at] + 1) / 2, draws.precision[at]
                lanes.mu[lane], lanes.log_weight[lane] = draws.mu[at], log_weights[at]
            for slot in range(_KEPT_NODES):
                work.nodes[slot].number = -1
            for unit in range(first, end):
                if unit == first or units.weight[unit] != units.weight[unit - 1]:
                    _normalise_prior(lanes, grid, units.weight[unit])
                _integrate_unit(work, grid, units.weight[unit], units.residual[unit], units.rows[unit], unit - first)
            for lane in range(LANES):
                log_weights[run, start + lane] = lanes.log_weight[lane]
            peak, mass = _update_means(work, units.weight[first:end], peak, mass, means[done:])
        done += end - first


@vector_kernel
def _normalise_prior(lanes: Record, grid: Grid, weight: float) -> None:
    for lane in range(LANES):
        root = math.sqrt(lanes.half_tau[lane])
        inside = fast_erf((grid.high - weight) * root) + fast_erf((weight - grid.low) * root)
        lanes.log_normaliser[lane] = fast_log(single(root / inside))


@inlined_kernel
def _integrate_unit(
    work: QuadratureWorkspace, grid: Grid, weight: float, residual: float, count: float, place: int
) -> None:
    """Add the unit's ln L to each lane, and keep its mean of ω − w. Nodes are taken upwards from w, then downwards."""
    lanes = work.lanes[0]
    log_weight = single(math.log(weight) - grid.log_typical)
    log_excess = _measure_distances(lanes, residual)
    one = single(math.exp(-log_excess))
    up, down = _reach(lanes, log_weight, single(log_excess))
    middle = int(grid.crowding + (grid.steps - 2 * grid.crowding) * (weight - grid.low) / (grid.high - grid.low))
    number, direction = middle, 1
    while number >= 0:
        node = work.nodes[number % _KEPT_NODES]
        if node.number != number:
            _place_node(node, number, grid, lanes)
        gap = node.omega - weight
        beyond = gap * direction > (up if direction > 0 else down) and number != middle
        if not beyond:
            _add_node(lanes, node, single(gap), one)
        if direction < 0 and beyond:
            break
        if direction > 0 and (beyond or number == grid.steps - 1):
            number, direction = middle, -1
        number += direction
    moves = work.moves[place]
    for lane in range(LANES):
        moves[lane] = lanes.moment[lane] / lanes.mass[lane]
        log_mass = lanes.peak[lane] + fast_log(lanes.mass[lane])
        lanes.log_weight[lane] += count * (log_mass + lanes.log_normaliser[lane] - lanes.exponent[lane] * log_excess)


@inlined_kernel
def _measure_distances(lanes: Record, residual: float) -> float:
    """Start the sums. Distances too large for single precision are divided by an excess, whose log is returned."""
    total = 0.0
    for lane in range(LANES):
        total += (residual - lanes.mu[lane]) ** 2 * lanes.precision[lane]
    shrink = min(1.0, 1e9 / total)
    for lane in range(LANES):
        lanes.distance[lane] = (residual - lanes.mu[lane]) ** 2 * lanes.precision[lane] * shrink
        lanes.peak[lane], lanes.mass[lane], lanes.moment[lane] = -1e30, 0, 0
    return -math.log(shrink) if shrink < 1 else 0.0


@inlined_kernel
def _reach(lanes: Record, log_weight: single, log_excess: single) -> tuple[float, float]:
    """How far above and below w the nodes matter. A lower ω can at most win back all that the residual costs at w."""
    up = down = np.int32(0)  # the compiler takes the largest of several integers at a time, but not of floats
    for lane in range(LANES):
        power = fast_exp(single(2) * lanes.half_alpha[lane] * log_weight)
        cost = lanes.exponent[lane] * (fast_log(single(1) + lanes.distance[lane] * power) + log_excess)
        variance = single(1) / lanes.half_tau[lane]
        up = max(up, single(variance * single(_NEGLIGIBLE)).view(np.int32))
        down = max(down, single(variance * (single(_NEGLIGIBLE) + cost)).view(np.int32))
    return math.sqrt(np.int32(up).view(np.float32)), math.sqrt(np.int32(down).view(np.float32))


@vector_kernel
def _place_node(node: Record, number: int, grid: Grid, lanes: Record) -> None:
    """ω = low + (high − low) g(v) / (g(v) + g(steps − v)), with g(v) = v − c tanh(v / c), which starts as v³."""
    behind, ahead = number + grid.shift, grid.steps - number - grid.shift
    leaving, arriving = math.tanh(behind / grid.crowding), math.tanh(ahead / grid.crowding)
    behind, ahead = behind - grid.crowding * leaving, ahead - grid.crowding * arriving
    scale = (grid.high - grid.low) / (behind + ahead)
    node.number, node.omega = number, grid.low + scale * behind
    node.log_width = fast_log(single(scale * (leaving**2 * ahead + arriving**2 * behind) / (behind + ahead)))
    node.log_omega = log_omega = single(math.log(node.omega) - grid.log_typical)
    for lane in range(LANES):
        node.power[lane] = fast_exp(single(2) * lanes.half_alpha[lane] * log_omega)


@inlined_kernel
def _add_node(lanes: Record, node: Record, gap: single, one: single) -> None:
    """Add the integrand at one node to sums that are kept relative to their largest term."""
    log_omega, log_width, square = node.log_omega, node.log_width, gap * gap
    for lane in range(LANES):
        cost = lanes.exponent[lane] * fast_log(one + lanes.distance[lane] * node.power[lane])
        height = log_width + lanes.half_alpha[lane] * log_omega - lanes.half_tau[lane] * square - cost
        peak = lanes.peak[lane]
        ratio = fast_exp(-abs(height - peak))
        old, new = (ratio, single(1)) if height > peak else (single(1), ratio)
        lanes.peak[lane] = max(peak, height)
        lanes.mass[lane] = lanes.mass[lane] * old + new
        lanes.moment[lane] = lanes.moment[lane] * old + new * gap


@vector_kernel
def _update_means(
    work: QuadratureWorkspace, weights: Floats, peak: float, mass: float, means: Floats
) -> tuple[float, float]:
    """Blend these lanes into the run's means. The run's weight so far is `mass` × e^`peak`; return it, updated."""
    lanes, top = work.lanes[0], peak
    for lane in range(LANES):
        top = max(top, lanes.log_weight[lane])
    earlier, added = mass * math.exp(peak - top), 0.0
    for lane in range(LANES):
        lanes.mass[lane] = fast_exp(single(lanes.log_weight[lane] - top))
        added += lanes.mass[lane]
    for unit in range(len(weights)):
        move, moves = single(0), work.moves[unit]
        for lane in range(LANES):
            move += lanes.mass[lane] * moves[lane]
        means[unit] = (earlier * means[unit] + added * weights[unit] + move) / (earlier + added)
    return top, earlier + added
