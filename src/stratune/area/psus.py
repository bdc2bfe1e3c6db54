"""Forming PSUs from the frame's counties."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from stratune.area.aggregation import main_categories, weighted_means
from stratune.area.inputs.files import Borders
from stratune.area.inputs.frame import CountyFrame
from stratune.area.rural import merge_counties
from stratune.area.settings import DesignSettings
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode
from stratune.core.matching import find_codes
from stratune.strata.problem import totals

NO_PSU = r"(?i)^(0+|9{4,}|-+\d*|(no|non|not|outside)\b.*|non(metro|cbsa|msa).*)$"
"""What files put in place of a code for the counties that are in no metro area."""
FEWEST_UNCODED = 10


@dataclass(frozen=True, eq=False)
class Psus:
    """The PSUs in order of code. Nothing here knows of an earlier sample."""

    frame: CountyFrame
    settings: DesignSettings
    county_codes: pl.Series
    """The code of each county's PSU."""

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
        """Whether each PSU is selected with certainty."""
        certain = self.sizes >= (self.settings.self_representing or np.inf)
        labels = self.codes if self.names is None else pl.concat([self.codes, self.names])
        known, setting = labels.alias("PSU"), "--self-representing-psus"
        for label in find_codes(self.settings.self_representing_psus, known, "the frame", setting):
            named = np.unique(labels.eq_missing(label).arg_true().to_numpy() % len(self.codes))
            if len(named) > 1:
                raise InputError(f"{setting} names {label!r}, which fits {listing(self.codes[named])}. Give the code.")
            certain[named] = True
        return certain

    def sums(self, values: Floats) -> Floats:
        """The sum over each PSU's counties."""
        return totals(values, self.psu_of, len(self.codes))

    def main_rows(self, labels: pl.DataFrame) -> pl.DataFrame:
        """For each PSU, the labels that most of its size has."""
        categories, distinct = encode(labels)
        return distinct[main_categories(categories, self.county_sizes, self.psu_of)]


def psu_codes(shared: pl.Series, ids: pl.Series) -> pl.Series:
    """Each county's PSU code: the shared one, or else its own id, marked where a shared code is the same."""
    own = ids
    while (taken := own.is_in(shared.drop_nulls().implode()) & shared.is_null()).any():
        own = ("county " + own).zip_with(taken, own)
    return shared.fill_null(own)


def _shared_codes(frame: CountyFrame, column: str | None) -> tuple[pl.Series, list[str]]:
    """The codes that join counties. One like 99999, on far more counties than any other, stands for none."""
    if column is None:
        return frame.ids.clear(len(frame.ids)), []
    shared = frame.codes(column, allow_missing=True)
    uncoded = shared.str.contains(NO_PSU).fill_null(False)
    largest = max(shared.filter(~uncoded).drop_nulls().unique_counts(), default=0)
    if uncoded.sum() < max(FEWEST_UNCODED, 2 * largest):
        return shared, []
    warning = (
        f"The {uncoded.sum():,} counties whose {column} is {listing(shared.filter(uncoded).unique().sort())} were "
        "taken to have none. If they do form one PSU, give it another code."
    )
    return shared.set(uncoded, None), [warning]


def form_psus(frame: CountyFrame, settings: DesignSettings, adjacency: Borders | None) -> tuple[Psus, list[str]]:
    """The PSUs, with small counties merged if there is a table of neighbours, and any warnings."""
    shared, warnings = _shared_codes(frame, settings.psu)
    psus = Psus(frame, settings, psu_codes(shared, frame.ids))
    if adjacency is None or settings.area is None:
        return psus, warnings
    if "merge_within" not in settings.model_fields_set and not frame.has("state"):
        raise InputError(
            "Counties merge only within a state, and the frame has no column 'state'. Name the column with "
            '--merge-within, or lift the rule with --merge-within "".'
        )
    may_merge = shared.is_null().to_numpy() & ~psus.self_representing[psus.psu_of]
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


@dataclass(frozen=True, eq=False)
class Variables:
    """The PSUs' values of the design variables and then of the others, a column each."""

    values: Floats
    totals: Floats
    imputed: Bools
    warnings: list[str]


def measure(psus: Psus) -> Variables:
    """Sum or average each variable over the counties of each PSU."""
    settings, columns, warnings = psus.settings, [], []
    for name in settings.all_variables:
        values = psus.frame.numbers(name, allow_missing=not settings.is_summed(name))
        if settings.is_summed(name):
            columns.append((psus.sums(values), psus.sums(values), np.zeros(len(psus.codes), dtype=np.bool_)))
            continue
        means = weighted_means(values, psus.county_sizes, psus.psu_of)
        lacking = np.isnan(means)
        if len(skipped := psus.frame.ids.filter(np.isnan(values) & ~lacking[psus.psu_of])):
            warnings.append(f"Counties without {name}, which their PSU's mean skips: {listing(skipped)}.")
        if lacking.any():
            means = _imputed(psus, name, means)
            warnings.append(f"PSUs without {name}, given their group's mean: {listing(psus.codes.filter(lacking))}.")
        columns.append((means, means * psus.sizes, lacking))
    psu_values, psu_totals, imputed = map(np.column_stack, zip(*columns, strict=True))
    return Variables(psu_values, psu_totals, imputed.sum(axis=1) > 0, warnings)


def _imputed(psus: Psus, name: str, means: Floats) -> Floats:
    cure = "Supply the values, or set missing to 'group-mean'."
    if psus.settings.missing == "group-mean":
        means = np.where(np.isnan(means), weighted_means(means, psus.sizes, psus.group)[psus.group], means)
        cure = "No PSU of the same group has a value either, so there is no mean to take."
    if np.isnan(means).any():
        raise InputError(
            f"{name} has no value in any county of PSU {listing(psus.codes.filter(np.isnan(means)))}. {cure}"
        )
    return means
