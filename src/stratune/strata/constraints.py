"""The constraints that designers set by hand: PSUs kept together, kept apart or pinned."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import combinations, pairwise

import numpy as np
import polars as pl

from stratune.core.arrays import Ints
from stratune.core.errors import InfeasibleError, InputError, listing, suggestion
from stratune.strata.merging import units_of
from stratune.strata.problem import FREE
from stratune.strata.settings import Sets, StrataSettings
from stratune.strata.units import GroupedPsus


@dataclass(frozen=True)
class Constraints:
    """The constraints of one group, whose PSUs and strata are numbered from 0."""

    together: list[tuple[int, int]] = field(default_factory=list)
    apart: list[tuple[int, int]] = field(default_factory=list)
    pins: dict[int, int] = field(default_factory=dict)

    def arrays(self, ids: pl.Series) -> tuple[Ints, Ints, Ints]:
        """Each PSU's unit, the pairs to keep apart, and each PSU's pin. Contradictions are refused."""
        together, apart = (np.array(pairs, dtype=np.int64).reshape(-1, 2) for pairs in (self.together, self.apart))
        pins = np.full(len(ids), FREE, dtype=np.int64)
        pins[list(self.pins)] = list(self.pins.values())
        unit_of = units_of(together, pins)
        pinned: dict[int, int] = {}
        clashes = [(a, b, "kept apart") for a, b in self.apart if unit_of[a] == unit_of[b]]
        for psu in self.pins:
            if pins[other := pinned.setdefault(unit_of[psu], psu)] != pins[psu]:
                clashes.append((other, psu, "pinned to different strata"))
        for a, b, how in clashes:
            raise InfeasibleError(
                f"PSUs {ids[a]} and {ids[b]} are {how}, yet --together or --pin puts them in one stratum. That is "
                "proven impossible. Drop one of these constraints."
            )
        return unit_of, apart, pins


def group_constraints(layout: GroupedPsus, options: StrataSettings, n_strata: Ints) -> dict[int, Constraints]:
    """The constraints of each group that has any."""
    found: dict[int, Constraints] = defaultdict(Constraints)
    if not (options.together or options.apart or options.pin):
        return found
    place = {name: row for row, name in enumerate(layout.ids)}

    def locate(name: str, setting: str) -> tuple[int, int]:
        if name not in place:
            raise InputError(f"{setting} names {name!r}, which is not a PSU to stratify. {suggestion(name, place)}")
        group = int(layout.group[place[name]])
        return group, place[name] - layout.rows[group].start

    for names in _sets(layout, options.together, "--together"):
        groups, psus = zip(*(locate(name, "--together") for name in names), strict=True)
        if len(set(groups)) > 1:
            raise InputError(
                f"--together joins {listing(names)}, which are in different groups. No stratum spans groups."
            )
        found[groups[0]].together.extend(pairwise(psus))
    for names in _sets(layout, options.apart, "--apart"):
        by_group = defaultdict(list)
        for group, psu in sorted(locate(name, "--apart") for name in names):
            by_group[group].append(psu)
        for group, members in by_group.items():
            if len(members) > n_strata[group]:
                raise InfeasibleError(
                    f"--apart separates {len(members):,} PSUs ({listing(names)}) that have only {n_strata[group]:,} "
                    "strata to go to. That is proven impossible. Use more strata, or keep fewer PSUs apart."
                )
            found[group].apart.extend(combinations(members, 2))
    last = np.cumsum(n_strata)
    for name, stratum in _pins(layout, options.pin).items():
        group, psu = locate(name, "--pin")
        first = int(last[group] - n_strata[group]) + 1
        if not first <= stratum <= last[group]:
            raise InputError(f"--pin puts {name} in stratum {stratum}, but its strata are {first} to {last[group]}.")
        found[group].pins[psu] = stratum - first
    return found


def _sets(layout: GroupedPsus, given: Sets, setting: str) -> list[list[str]]:
    """The sets of ids, in an order that does not depend on how they were given."""
    if isinstance(given, str):
        marks = _marks(layout, given, setting)
        marked = pl.DataFrame({"id": layout.units.ids, "mark": marks}).drop_nulls()
        return sorted(map(sorted, marked.group_by("mark").agg("id")["id"].to_list()))
    for names in given:
        if len(set(names)) < 2:
            raise InputError(f"Each set in {setting} needs two or more ids, as in 'a+b;c+d'. One is {list(names)}.")
    return sorted(sorted(set(names)) for names in given)


def _pins(layout: GroupedPsus, given: dict[str, int] | str | None) -> dict[str, int]:
    if not isinstance(given, str):
        return given or {}
    marks = _marks(layout, given, "--pin")
    numbers = marks.cast(pl.Float64, strict=False).to_numpy()
    if len(bad := layout.units.ids.filter(marks.is_not_null() & pl.Series(numbers % 1 != 0))):
        raise InputError(f"{given} is not a stratum number for PSU {listing(bad)}.")
    return {layout.units.ids[row]: int(numbers[row]) for row in np.flatnonzero(~np.isnan(numbers)).tolist()}


def _marks(layout: GroupedPsus, column: str, setting: str) -> pl.Series:
    if column not in layout.units.marks:
        form = "a=1;b=2" if setting == "--pin" else "a+b;c+d"
        raise InputError(f"{setting} takes ids, as {form!r}, or a column. It cannot be {column!r}.")
    return layout.units.marks[column]
