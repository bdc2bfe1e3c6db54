"""The cycles of a graph: the ways in which flow can move along its edges and leave nothing over at any node."""

from typing import NamedTuple

import numpy as np

from stratune.core.arrays import Floats, Ints
from stratune.core.kernels import kernel


class Forest(NamedTuple):
    """A spanning forest of some edges. Each of the others closes one cycle."""

    ends: Ints
    """edge × 2: the nodes that an edge runs from and to."""
    leaders: Ints
    degrees: Ints
    branches: Ints
    """For each node, the edge towards its root."""
    order: Ints
    """The nodes but the roots, from the leaves inwards."""
    closing: Ints
    """For each cycle, the edge that closes it."""
    potentials: Floats
    """node × variable: the effect of a unit of flow from the root to the node."""
    effects: Floats
    """variable × cycle: the effect of a unit of flow round the cycle."""
    surplus: Floats


def empty_forest(ends: Ints, n_variables: int) -> Forest:
    """Room for any forest of these edges."""
    n_nodes = int(ends.max()) + 1
    leaders, degrees, branches, order = np.zeros((4, n_nodes), dtype=np.int64)
    potentials, effects = np.zeros((n_nodes, n_variables)), np.empty((n_variables, len(ends)))
    closing = np.empty(len(ends), dtype=np.int64)
    return Forest(ends, leaders, degrees, branches, order, closing, potentials, effects, np.zeros(n_nodes))


@kernel(_nrt=False, forceinline=True)
def leader_of(leaders: Ints, node: int) -> int:
    """The node that stands for all those joined to this one so far."""
    while leaders[node] != node:
        leaders[node] = leaders[leaders[node]]
        node = leaders[node]
    return node


@kernel(_nrt=False)
def span(forest: Forest, edges: Ints) -> int:
    """Build the forest of these edges, and return the number of cycles."""
    ends, leaders, degrees, branches = forest.ends, forest.leaders, forest.degrees, forest.branches
    n_cycles = n_branches = 0
    for edge in edges:
        for node in (ends[edge, 0], ends[edge, 1]):
            leaders[node], degrees[node], branches[node] = node, 0, 0
    for edge in edges:
        first, second = leader_of(leaders, ends[edge, 0]), leader_of(leaders, ends[edge, 1])
        if first == second:
            forest.closing[n_cycles] = edge
            n_cycles += 1
        else:
            leaders[first] = second
            for node in (ends[edge, 0], ends[edge, 1]):
                degrees[node] += 1
                branches[node] ^= edge  # once all its other edges have been taken out again, one is left
    for edge in edges:
        for leaf in (ends[edge, 0], ends[edge, 1]):
            while degrees[leaf] == 1:
                branch = branches[leaf]
                degrees[leaf], forest.order[n_branches] = 0, leaf
                n_branches += 1
                leaf = ends[branch, 0] + ends[branch, 1] - leaf
                degrees[leaf] -= 1
                branches[leaf] ^= branch
    return n_cycles


@kernel(_nrt=False)
def measure_cycles(forest: Forest, n_cycles: int, n_branches: int, centres: Floats) -> None:
    """Give each cycle its effect, where `centres` holds that of a unit of flow along each edge."""
    ends, potentials = forest.ends, forest.potentials
    for node in forest.order[:n_branches][::-1]:
        edge = forest.branches[node]
        parent, sign = (ends[edge, 0], 1.0) if node == ends[edge, 1] else (ends[edge, 1], -1.0)
        for variable in range(centres.shape[1]):
            potentials[node, variable] = potentials[parent, variable] + sign * centres[edge, variable]
    for cycle in range(n_cycles):
        edge = forest.closing[cycle]
        start, end = ends[edge, 0], ends[edge, 1]
        for variable in range(centres.shape[1]):
            way_back = potentials[start, variable] - potentials[end, variable]
            forest.effects[variable, cycle] = centres[edge, variable] + way_back


@kernel(_nrt=False)
def close_cycles(forest: Forest, n_cycles: int, n_branches: int, flows: Floats) -> None:
    """Given the flows of the closing edges, give the branches those that leave nothing over at any node."""
    ends, surplus = forest.ends, forest.surplus
    for node in forest.order[:n_branches]:
        surplus[node] = 0.0
    for edge in forest.closing[:n_cycles]:
        surplus[ends[edge, 0]] -= flows[edge]
        surplus[ends[edge, 1]] += flows[edge]
    for node in forest.order[:n_branches]:
        edge = forest.branches[node]
        flows[edge] = surplus[node] if node == ends[edge, 0] else -surplus[node]
        surplus[ends[edge, 0] + ends[edge, 1] - node] += surplus[node]
