"""The compiled walk that rounds probabilities to a sample, while it keeps counts exact and totals near their truth.

Clusters of PSUs are the edges of a graph, each between its stratum and its category, and carry their expected number
of selected PSUs. Further edges carry the fraction of each category's expected count. Moving probability round a cycle
of that graph changes no stratum's count, and takes no category's past a whole number. Each step is such a move, or a
sum of them, forwards or backwards with the chances that make its mean zero. So every PSU keeps its probability.
"""

from typing import NamedTuple

import numpy as np

from stratune.area.kernels.cycles import Forest, close_cycles, measure_cycles, span
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.kernels import kernel

WHOLE = 1e-11
"""An expected count this near to 0 or 1 has been decided."""
WINDOW = 80
"""Edges join the walk while it has fewer cycles than this. More would balance little better, and cost time."""


class DrawState(NamedTuple):
    """The state of one draw. The edges are the PSUs, the categories' fractions, and clusters, each after its halves."""

    halves: Ints
    """edge × 2: what a cluster splits into. It is negative for other edges."""
    counts: Floats
    """Each edge's expected number of selected PSUs."""
    centres: Floats
    """edge × variable: what one selected PSU of the edge adds to the estimated totals, on average."""
    spreads: Floats
    """The largest squared distance between two halves, anywhere within the edge."""
    ridges: Floats
    """For each variable, how much of its balance a step may give up so as not to move many clusters far."""
    undecided: Ints
    selected: Bools


@kernel
def fly(walk: DrawState, forest: Forest, entering: Ints, rng: np.random.Generator) -> None:
    """Mark the selected edges. `entering` lists those that are part of no other, in the order in which they join."""
    counts, n_variables = walk.counts, walk.centres.shape[1]
    flows, weights, offsets = np.zeros(len(counts)), np.zeros(len(counts)), np.zeros(len(counts))
    system = np.zeros((n_variables + 1, n_variables))
    add_up_clusters(walk)
    n_undecided = n_entered = n_cycles = 0
    while n_undecided or n_entered < len(entering):
        for edge in entering[n_entered : n_entered + max(WINDOW - n_cycles, 0)]:
            walk.undecided[n_undecided] = edge
            n_undecided, n_entered = n_undecided + 1, n_entered + 1
        n_undecided = settle(walk, n_undecided)
        edges = walk.undecided[:n_undecided]
        n_cycles = span(forest, edges)
        if n_cycles:
            measure_cycles(forest, n_cycles, n_undecided - n_cycles, walk.centres)
            steer(walk, forest, weights[:n_cycles], offsets[:n_cycles], system, flows)
            close_cycles(forest, n_cycles, n_undecided - n_cycles, flows)
            forwards, backwards = reach(counts, flows, edges)
            step = forwards if rng.random() < backwards / (forwards + backwards) else -backwards
            for edge in edges:
                counts[edge] += step * flows[edge]
        elif n_undecided and n_entered == len(entering):
            counts[edges[0]] = np.rint(counts[edges[0]])  # an edge on no cycle is whole, but for rounding error


@kernel(_nrt=False)
def add_up_clusters(walk: DrawState) -> None:
    """Give each cluster its count, centre and spread."""
    counts, centres, spreads = walk.counts, walk.centres, walk.spreads
    for edge in range(len(counts)):
        first, second = walk.halves[edge, 0], walk.halves[edge, 1]
        if first >= 0:
            counts[edge] = counts[first] + counts[second]
            share = counts[first] / counts[edge] if counts[edge] > 0 else 0.0
            distance = 0.0
            for variable in range(centres.shape[1]):
                difference = centres[first, variable] - centres[second, variable]
                centres[edge, variable] = centres[second, variable] + share * difference
                distance += difference**2
            spreads[edge] = max(distance if 0 < share < 1 else 0.0, spreads[first], spreads[second])


@kernel(_nrt=False)
def settle(walk: DrawState, n_undecided: int) -> int:
    """Take out the decided edges, and count the rest. A cluster that is sure of a PSU gives way to its halves."""
    counts, undecided, place = walk.counts, walk.undecided, 0
    while place < n_undecided:
        edge = undecided[place]
        if WHOLE < counts[edge] < 1 - WHOLE:
            place += 1
            continue
        n_undecided -= 1
        undecided[place] = undecided[n_undecided]
        first, second = walk.halves[edge, 0], walk.halves[edge, 1]
        walk.selected[edge] = counts[edge] > WHOLE
        if walk.selected[edge] and first >= 0:
            scale = counts[edge] / (counts[first] + counts[second])
            for half in (first, second):
                counts[half] *= scale
                undecided[n_undecided] = half
                n_undecided += 1
    return n_undecided


@kernel(_nrt=False)
def steer(walk: DrawState, forest: Forest, weights: Floats, offsets: Floats, system: Floats, flows: Floats) -> None:
    """Send a unit round the cycle that matters most, and round the others whatever best offsets its effect v.

    That is −w_j v_jᵀ (Σ w v vᵀ + ridge)⁻¹ v for cycle j, where w = x (1 − x) is small if its count x is nearly decided.
    """
    effects, n_cycles = forest.effects, len(weights)
    offsets[:] = 0.0
    for row in range(len(effects)):
        for cycle in range(n_cycles):
            offsets[cycle] += effects[row, cycle] ** 2
    pivot, greatest = 0, -1.0
    for cycle in range(n_cycles):
        edge = forest.closing[cycle]
        weights[cycle] = walk.counts[edge] * (1 - walk.counts[edge])
        at_stake = max(offsets[cycle], walk.spreads[edge], walk.spreads[forest.branches[forest.ends[edge, 0]]])
        if at_stake > greatest:
            pivot, greatest = cycle, at_stake
    weights[pivot] = 0.0
    for row in range(len(effects)):
        system[-1, row] = effects[row, pivot]
        for column in range(row + 1):
            system[row, column] = weighted_product(weights, effects[row], effects[column])
        system[row, row] += walk.ridges[row] * greatest + 1e-100
    solve(system)
    offsets[:] = 0.0
    for row in range(len(effects)):
        slope = system[-1, row]
        for cycle in range(n_cycles):
            offsets[cycle] -= effects[row, cycle] * slope
    for cycle in range(n_cycles):
        flows[forest.closing[cycle]] = weights[cycle] * offsets[cycle]
    flows[forest.closing[pivot]] = 1.0


@kernel(_nrt=False, forceinline=True)
def weighted_product(weights: Floats, first: Floats, second: Floats) -> float:
    """Σ w a b, as four running sums. That is quick, and unlike a compiler's own choice the same on every processor."""
    a = b = c = d = 0.0
    for block in range(len(weights) // 4):
        at = 4 * block
        a += weights[at] * first[at] * second[at]
        b += weights[at + 1] * first[at + 1] * second[at + 1]
        c += weights[at + 2] * first[at + 2] * second[at + 2]
        d += weights[at + 3] * first[at + 3] * second[at + 3]
    for at in range(len(weights) // 4 * 4, len(weights)):
        a += weights[at] * first[at] * second[at]
    return a + b + c + d


@kernel(_nrt=False)
def solve(system: Floats) -> None:
    """Solve by Cholesky's method, in place: a lower triangle, and below it the right-hand side."""
    n = system.shape[1]
    for row in range(n + 1):
        for column in range(min(row + 1, n)):
            rest = system[row, column]
            for earlier in range(column):
                rest -= system[row, earlier] * system[column, earlier]
            system[row, column] = np.sqrt(rest) if row == column else rest / system[column, column]
    for row in range(n - 1, -1, -1):
        for later in range(row + 1, n):
            system[n, row] -= system[later, row] * system[n, later]
        system[n, row] /= system[row, row]


@kernel(_nrt=False)
def reach(counts: Floats, flows: Floats, edges: Ints) -> tuple[float, float]:
    """How many times the flows can be added, and taken away, before an edge is decided."""
    forwards = backwards = 0.0
    for edge in edges:
        rise, fall = flows[edge] / (1 - counts[edge]), -flows[edge] / counts[edge]
        forwards, backwards = max(forwards, rise, fall), max(backwards, -rise, -fall)
    return 1 / forwards, 1 / backwards
