"""Merging small counties into contiguous PSUs with a minimum size and a maximum area."""

import heapq
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from stratune.core.arrays import Floats, Ints

Psu = frozenset[int]
MOST_RECUT = 10
"""The most counties that are cut up afresh at a time. The work is exponential in this."""


def merge_counties(sizes: Floats, areas: Floats, borders: Ints, min_size: float, max_area: float) -> Ints:
    """For each county, the first county of its PSU. `borders` (m × 2) lists the neighbours that may merge.

    Few PSUs should be left under the minimum size, and beyond that few counties should be merged. None exceeds the
    maximum area unless it is one county.
    """
    merger = _Merger(sizes.tolist(), areas.tolist(), borders.tolist(), min_size, max_area)
    merger.grow()
    while merger.recut():
        merger.grow()
    return np.array([min(psu) for psu in merger.psu_of], dtype=np.int64)


class _Merger:
    """A partition of the counties into contiguous PSUs, which starts with one PSU for each."""

    def __init__(
        self, sizes: list[float], areas: list[float], borders: list[list[int]], min_size: float, max_area: float
    ) -> None:
        self.sizes, self.areas, self.min_size, self.max_area = sizes, areas, min_size, max_area
        self.psu_of = [Psu([county]) for county in range(len(sizes))]
        self.neighbours: list[set[int]] = [set() for _ in sizes]
        self.tried: set[frozenset[Psu]] = set()
        for a, b in borders:
            self.neighbours[a].add(b)
            self.neighbours[b].add(a)

    def grow(self) -> None:
        """Merge each small PSU with a neighbour that fits, the smallest first, until none can."""
        queue = [(self.size(psu), min(psu), psu) for psu in self.small_psus()]
        heapq.heapify(queue)
        while queue:
            _, county, psu = heapq.heappop(queue)
            if self.psu_of[county] != psu:
                continue
            if unions := [psu | other for other in self.around(psu) if self.area(psu | other) <= self.max_area]:
                union = min(unions, key=lambda union: (not self.is_small(union - psu), self.area(union)))
                self.place([union])
                if self.is_small(union):
                    heapq.heappush(queue, (self.size(union), min(union), union))

    def recut(self) -> bool:
        """Cut each small PSU and those around it afresh, in the best way. Return whether anything improved."""
        improved = False
        for psu in self.small_psus():
            if self.psu_of[min(psu)] == psu and (patch := self.patch(psu)) not in self.tried:
                self.tried.add(patch)
                best = self.best_cut(Psu().union(*patch), {}) if len(patch) > 1 else list(patch)
                if self.cost(best) < self.cost(patch):
                    self.place(best)
                    improved = True
        return improved

    def patch(self, psu: Psu) -> frozenset[Psu]:
        """The PSU and the nearest others, up to `MOST_RECUT` counties."""
        patch, count = [psu], len(psu)
        for member in patch:
            for other in self.around(member):
                if other not in patch and count + len(other) <= MOST_RECUT:
                    patch.append(other)
                    count += len(other)
        return frozenset(patch)

    def best_cut(self, counties: Psu, known: dict[Psu, list[Psu]]) -> list[Psu]:
        """The cheapest partition of these counties, by dynamic programming over subsets."""
        if counties and counties not in known:
            firsts = self.contiguous(Psu([min(counties)]), counties)
            known[counties] = min(([first, *self.best_cut(counties - first, known)] for first in firsts), key=self.cost)
        return known.get(counties, [])

    def contiguous(self, psu: Psu, allowed: Psu) -> Iterator[Psu]:
        """Each contiguous PSU within the maximum area that extends this one with allowed counties, once."""
        yield psu
        for county in sorted(self.border(psu) & allowed):
            allowed -= {county}
            if self.area(psu | {county}) <= self.max_area:
                yield from self.contiguous(psu | {county}, allowed)

    def cost(self, psus: Iterable[Psu]) -> tuple[int, int]:
        """The number of small PSUs, and then the number of merges."""
        return sum(map(self.is_small, psus)), sum(len(psu) - 1 for psu in psus)

    def place(self, psus: Sequence[Psu]) -> None:
        for psu in psus:
            for county in psu:
                self.psu_of[county] = psu

    def small_psus(self) -> list[Psu]:
        return [psu for psu in dict.fromkeys(self.psu_of) if self.is_small(psu)]

    def border(self, psu: Psu) -> set[int]:
        return set().union(*(self.neighbours[county] for county in psu)) - psu

    def around(self, psu: Psu) -> list[Psu]:
        return sorted({self.psu_of[county] for county in self.border(psu)}, key=min)

    def is_small(self, psu: Psu) -> bool:
        return self.size(psu) < self.min_size

    def size(self, psu: Psu) -> float:
        return math.fsum(self.sizes[county] for county in psu)

    def area(self, psu: Psu) -> float:
        return math.fsum(self.areas[county] for county in psu)
