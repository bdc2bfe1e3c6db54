"""The variables of one run: those that are estimated, the sums among them, and their ratios."""

from collections.abc import Mapping
from graphlib import TopologicalSorter
from typing import Any, NamedTuple, Self

import numpy as np

from stratune.core.arrays import Floats


class Variables(NamedTuple):
    """The first of those estimated leads: the headline gives it, and those that the census lacks follow it."""

    estimated: tuple[str, ...]
    sums: Mapping[str, tuple[str, ...]]
    """Each sum's parts."""
    ratios: Mapping[str, tuple[str, ...]]
    """Each ratio's numerator and denominator."""

    @classmethod
    def of(cls, summary: Mapping[str, Any]) -> Self:
        """The variables of a result."""
        sums, ratios = ({name: tuple(terms) for name, terms in summary[key].items()} for key in ("sums", "ratios"))
        return cls(tuple(name for name in summary["variables"] if name not in ratios), sums, ratios)

    @property
    def names(self) -> tuple[str, ...]:
        """All of them, in the order of the tables."""
        return *self.estimated, *self.ratios

    @property
    def inner_first(self) -> list[str]:
        """The sums, each after any that are among its parts."""
        return [name for name in TopologicalSorter(self.sums).static_order() if name in self.sums]

    def terms(self, name: str) -> tuple[str, ...]:
        """The estimated variables behind a figure: the two of a ratio, or else the variable itself."""
        return self.ratios.get(name, (name,))

    def leaves(self, name: str) -> list[str]:
        """The parts of a sum that are not sums themselves, or else the variable itself."""
        return [leaf for part in self.sums[name] for leaf in self.leaves(part)] if name in self.sums else [name]

    def tied_to(self, name: str) -> set[str]:
        """The variable, its parts, and the sums that it is a part of."""
        own = set(self.leaves(name))
        return {other for other in self.estimated if own <= set(self.leaves(other)) or own >= set(self.leaves(other))}

    def added_up(self, values: Mapping[str, Floats]) -> dict[str, Floats]:
        """The values, with each sum replaced by that of its parts wherever they are all known."""
        added = dict(values)
        for name in self.inner_first:
            parts = np.sum([added[part] for part in self.sums[name]], axis=0)
            added[name] = np.where(np.isnan(parts), added[name], parts)
        return added

    def completed(self, values: Mapping[str, Floats]) -> dict[str, Floats]:
        """The values, with the one term of a sum that a row lacks worked out from the others."""
        known, order = dict(values), self.inner_first
        for name in [*order, *reversed(order[:-1])]:
            parts = np.array([known[part] for part in self.sums[name]])
            rest = known[name] - np.nansum(parts, axis=0)
            derived = np.isnan(parts) & (np.isnan(parts).sum(axis=0) == 1) & (rest >= 0)
            known[name] = np.where(np.isnan(known[name]), parts.sum(axis=0), known[name])
            known |= dict(zip(self.sums[name], np.where(derived, rest, parts), strict=True))
        return known
