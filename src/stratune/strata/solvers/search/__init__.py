"""The compiled search: annealing with priced bounds, first of the whole frame and then of a few strata at a time."""

from stratune.strata.solvers.search.rounds import solve

__all__ = ["solve"]
