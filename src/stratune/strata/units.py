"""The PSUs to stratify, and the one order in which they are worked on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode
from stratune.strata.problem import standardise
from stratune.strata.variables import Variable


@dataclass(frozen=True, eq=False)
class Units:
    """One entry per PSU, in any order."""

    ids: pl.Series
    """Distinct text."""
    sizes: Floats
    variables: tuple[Variable, ...]
    """With nothing missing."""
    groups: pl.DataFrame | None = None
    """The text columns that define the groups."""
    marks: Mapping[str, pl.Series] = field(default_factory=dict)
    """The columns that the constraints and the existing strata are named by, as text."""
    ties: Floats | None = None
    """Further coordinates, which draw PSUs of one earlier stratum together. Only the solver sees them."""

    @property
    def values(self) -> Floats:
        """PSU × column of a variable."""
        return np.hstack([variable.values for variable in self.variables])

    @property
    def labels(self) -> list[str]:
        """The name of each column."""
        return [label for variable in self.variables for label in variable.labels]

    def keeping(self, rows: Ints) -> "Units":
        """Only some of the PSUs."""
        return Units(
            self.ids.gather(rows),
            self.sizes[rows],
            tuple(variable._replace(values=variable.values[rows]) for variable in self.variables),
            None if self.groups is None else self.groups[rows],
            {name: marks.gather(rows) for name, marks in self.marks.items()},
            None if self.ties is None else self.ties[rows],
        )


class Existing(NamedTuple):
    """Strata that a column holds. One that spans groups counts as one in each."""

    labels: Ints
    """Numbered from 0, group by group, for the PSUs in the layout's order."""
    names: pl.Series
    per_group: Ints


class GroupedPsus:
    """The PSUs sorted by group and id, so that no result depends on the order of the rows."""

    def __init__(self, units: Units) -> None:
        self.units = units
        ranks = np.zeros(len(units.ids), dtype=np.int64)
        if units.groups is not None:
            ranks, _ = encode(pl.DataFrame({key.name: natural_ranks(key) for key in units.groups}))
        self.order = np.lexsort((units.ids.rank("ordinal").to_numpy(), ranks))
        self.group = ranks[self.order]
        self.ids = units.ids.gather(self.order)
        self.sizes = np.asarray(units.sizes, dtype=np.float64)[self.order]
        self.values = units.values[self.order]
        self.edges = np.concatenate([[0], np.cumsum(np.bincount(self.group))])
        self.rows = [slice(*ends) for ends in pairwise(self.edges.tolist())]
        self.scores = np.hstack(
            [standardise(one.values[self.order], self.group, as_one=True) for one in units.variables]
        )

    @cached_property
    def keys(self) -> pl.DataFrame | None:
        """Each group's values in the grouping columns."""
        return None if self.units.groups is None else self.units.groups[self.order[self.edges[:-1]]]

    @cached_property
    def names(self) -> list[str | None]:
        """Each group's name, which is None when the frame is not grouped."""
        return [None] if self.keys is None else ["/".join(key) for key in self.keys.iter_rows()]

    def existing(self, column: str | None) -> Existing | None:
        """The strata in a column of the table, if one is named."""
        if column is None or column not in self.units.marks:
            return None
        codes = self.units.marks[column].gather(self.order)
        if codes.has_nulls():
            raise InputError(f"{column} has no value for PSU {listing(self.ids.filter(codes.is_null()))}.")
        labels, distinct = encode(pl.DataFrame({"group": self.group, "rank": natural_ranks(codes), "name": codes}))
        return Existing(labels, distinct["name"], np.bincount(distinct["group"]))


def natural_ranks(codes: pl.Series) -> Ints:
    """Number distinct codes from 0, with 2 before 10."""
    key = pl.struct(number=pl.col("code").cast(pl.Float64, strict=False).fill_null(np.inf), text="code")
    return codes.to_frame("code").select(key.rank("dense").cast(pl.Int64) - 1).to_series().to_numpy()
