"""Forming PSUs from the frame's counties."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
import polars as pl

from stratune.area.aggregation import main_categories
from stratune.area.certainty import certain_in_groups
from stratune.area.inputs.files import Borders
from stratune.area.inputs.frame import CountyFrame
from stratune.area.rural import merge_counties
from stratune.area.settings import DesignSettings
from stratune.area.uncoded import without_placeholders
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError, listing, option, suggestion
from stratune.core.labels import encode
from stratune.core.matching import find_codes
from stratune.core.sums import members_of
from stratune.strata.problem import totals

YES, NO = ["1", "1.0", "true", "t", "yes", "y", "x"], ["0", "0.0", "false", "f", "no", "n"]


class Counties(Protocol):
    """The frame's rows in order of id, as files give them or as a design saved them."""

    id: str
    ids: pl.Series
    unjoined: list[tuple[str, str, str]]

    def has(self, name: str) -> bool: ...
    def codes(self, name: str, *, allow_missing: bool = False) -> pl.Series: ...
    def numbers(self, name: str, *, allow_missing: bool = False) -> Floats: ...
    def amounts(self, name: str) -> Floats: ...
    def failed_join(self, name: str, counties: Bools) -> str: ...
    def joined(self) -> pl.DataFrame: ...


@dataclass(frozen=True, eq=False)
class Psus:
    """The PSUs in order of code. Nothing here knows of an earlier sample."""

    frame: Counties
    settings: DesignSettings
    county_codes: pl.Series
    """The code of each county's PSU."""
    certain: Bools | None = None
    """The self-representing PSUs, in place of those that the settings imply."""

    @cached_property
    def codes(self) -> pl.Series:
        """Each PSU's code."""
        return self.county_codes.unique().sort().alias("psu")

    @cached_property
    def psu_of(self) -> Ints:
        """Each county's PSU."""
        return encode(self.county_codes.to_frame())[0]

    @cached_property
    def county_sizes(self) -> Floats:
        """Each county's size."""
        return self.frame.amounts(self.settings.size)

    @cached_property
    def sizes(self) -> Floats:
        """Each PSU's size."""
        return self.sums(self.county_sizes)

    @cached_property
    def groups(self) -> pl.DataFrame | None:
        """Each PSU's values in the grouping columns."""
        by = self.settings.by
        return self.main_rows(pl.DataFrame([self.frame.codes(name).alias(name) for name in by])) if by else None

    @cached_property
    def group(self) -> Ints:
        """A number for each PSU's group."""
        return np.zeros(len(self.codes), dtype=np.int64) if self.groups is None else encode(self.groups)[0]

    @cached_property
    def names(self) -> pl.Series | None:
        """Each PSU's name: the one that its counties share, or else a list of theirs."""
        if not self.settings.name:
            return None
        names = pl.select(pl.coalesce(self.frame.codes(name, allow_missing=True) for name in self.settings.name))
        distinct: list[dict[str, None]] = [{} for _ in self.codes]
        for psu, name in zip(self.psu_of.tolist(), names.to_series(), strict=True):
            distinct[psu][name] = None
        return pl.Series("name", [listing(filter(None, known), 3) or None for known in distinct], pl.String)

    @cached_property
    def self_representing(self) -> Bools:
        """Whether each PSU stands outside the strata, and is selected with certainty."""
        settings = self.settings
        if self.certain is not None:
            return self.certain
        if settings.total_psus is None:
            return self.stated_certain
        step = settings.psus_per_stratum * (2 if settings.allocation == "even" else 1)
        if not isinstance(settings.total_psus, Mapping):
            return certain_in_groups(self.sizes, self.group, settings.total_psus, self.stated_certain, step)
        counts, certain = self.by_group(settings.total_psus, "total_psus"), self.stated_certain.copy()
        for name, own in zip(self.group_labels, members_of(self.group), strict=True):
            n = int(counts[own[0]])
            try:
                certain[own] = n == len(own) or certain_in_groups(self.sizes[own], 0 * own, n, certain[own], step)
            except InputError as error:
                raise InputError(f"In group {name}, {error}") from None
        return certain

    @cached_property
    def stated_certain(self) -> Bools:
        """The PSUs that reach the stated size, or are named, or have a county that is marked in the named column."""
        certain, named = self.sizes >= (self.settings.self_representing or np.inf), self.settings.self_representing_psus
        if len(named) == 1 and named[0] not in self.codes and self.frame.has(named[0]):
            marks = self.frame.codes(named[0], allow_missing=True)
            return np.asarray(certain | (self.sums(yes_or_no(marks, self.frame.ids).astype(np.float64)) > 0))
        labels = self.codes if self.names is None else pl.concat([self.codes, self.names])
        known, setting = labels.alias("PSU"), "--self-representing-psus"
        for label in find_codes(named, known, "the frame", setting):
            fitting = np.unique(labels.eq_missing(label).arg_true().to_numpy() % len(self.codes))
            if len(fitting) > 1:
                raise InputError(
                    f"{setting} names {label!r}, which fits {listing(self.codes[fitting])}. Give the code."
                )
            certain[fitting] = True
        return certain

    def sums(self, values: Floats) -> Floats:
        """The sum over each PSU's counties."""
        return totals(values, self.psu_of, len(self.codes))

    def main_rows(self, labels: pl.DataFrame) -> pl.DataFrame:
        """For each PSU, the labels that most of its size has."""
        categories, distinct = encode(labels)
        return distinct[main_categories(categories, self.county_sizes, self.psu_of)]

    def main_codes(self, name: str) -> pl.Series:
        """The same for one column of the frame. A PSU may have no label."""
        return self.main_rows(self.frame.codes(name, allow_missing=True).alias(name).to_frame()).to_series()

    @cached_property
    def group_labels(self) -> dict[str, tuple[str, ...]]:
        """Each group's values in the grouping columns, by its name and in order of number."""
        return {} if self.groups is None else {"/".join(key): key for key in encode(self.groups)[1].iter_rows()}

    def by_group(self, given: float | Mapping[str, float], setting: str) -> Floats:
        """Each PSU's value of a setting that is one number, or a number for each group."""
        if not isinstance(given, Mapping):
            return np.full(len(self.codes), float(given))
        return np.array(list(self.for_groups(given, setting, list(self.group_labels)).values()))[self.group]

    def for_groups(self, given: Mapping[str, float], setting: str, names: list[str]) -> dict[str, float]:
        """These groups' numbers: that given for a group's whole name, or else for one of its values."""
        if not self.group_labels:
            raise InputError(f"{option(setting)} can differ between groups only with --by.")
        known = dict.fromkeys(label for name, key in self.group_labels.items() for label in (name, *key))
        for label in sorted(given.keys() - known):
            raise InputError(f"{option(setting)} names {label!r}, which no group has. {suggestion(label, known)}")
        numbers = {}
        for name in names:
            fitting = [name] if name in given else [label for label in given if label in self.group_labels[name]]
            if len(fitting) != 1:
                raise InputError(f"{option(setting)} needs one value for {name}, and has {listing(fitting) or 'none'}.")
            numbers[name] = given[fitting[0]]
        return numbers


def yes_or_no(marks: pl.Series, ids: pl.Series) -> Bools:
    """Which rows are marked. An empty cell is no."""
    folded = marks.str.to_lowercase().fill_null("no")
    if (unclear := ~folded.is_in(YES + NO)).any():
        shown = (f"{code} ({mark!r})" for code, mark in zip(ids.filter(unclear), marks.filter(unclear), strict=True))
        raise InputError(f"{marks.name} is neither yes nor no for {listing(shown)}. Write 1 or 0, or true or false.")
    return folded.is_in(YES).to_numpy()


def psu_codes(shared: pl.Series, ids: pl.Series) -> pl.Series:
    """Each county's PSU code: the shared one, or else its own id, marked where a shared code is the same."""
    own = ids
    while (taken := own.is_in(shared.drop_nulls().implode()) & shared.is_null()).any():
        own = ("county " + own).zip_with(taken, own)
    return shared.fill_null(own)


def form_psus(frame: CountyFrame, settings: DesignSettings, adjacency: Borders | None) -> tuple[Psus, list[str]]:
    """The PSUs, with small counties merged if there is a table of neighbours, and any warnings."""
    shared, warnings = frame.ids.clear(len(frame.ids)), list[str]()
    if settings.psu is not None:
        shared, warnings = without_placeholders(frame.codes(settings.psu, allow_missing=True), settings.no_psu)
    psus = Psus(frame, settings, psu_codes(shared, frame.ids))
    if adjacency is None or settings.area is None:
        return psus, warnings
    if "merge_within" not in settings.model_fields_set and not frame.has("state"):
        raise InputError(
            "Counties merge only within a state, and the frame has no column 'state'. Name the column with "
            '--merge-within, or lift the rule with --merge-within "".'
        )
    may_merge = shared.is_null().to_numpy() & ~psus.stated_certain[psus.psu_of]
    borders = adjacency.pairs
    keys = [frame.codes(name) for name in dict.fromkeys([*settings.by, *settings.merge_within])]
    region = encode(pl.DataFrame(keys))[0] if keys else np.zeros(len(may_merge), dtype=np.int64)
    allowed = may_merge[borders].all(axis=1) & (region[borders[:, 0]] == region[borders[:, 1]])
    areas, least = frame.amounts(settings.area), settings.min_psu_size
    firsts = merge_counties(psus.county_sizes, areas, borders[allowed], least, settings.max_psu_area)
    merged = Psus(frame, settings, psus.county_codes.gather(firsts))

    still_small = may_merge & (merged.sizes < least)[merged.psu_of]
    if len(small := merged.county_codes.filter(still_small).unique().sort()):
        warnings.append(
            f"PSUs left under the minimum size of {least:,.12g}, because no neighbour that they may join fits within "
            f"the maximum area: {listing(small)}."
        )
    if len(unlisted := frame.ids.filter(still_small & ~np.isin(np.arange(len(areas)), borders))):
        warnings.append(f"Small counties for which {adjacency.name} lists no neighbour: {listing(unlisted)}.")
    return merged, warnings
