"""The panel: what each unit of a sample or a frame reported in each period."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
import polars as pl
from numpy.typing import DTypeLike

from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.periods import Calendar

if TYPE_CHECKING:
    from stratune.business.history.frame import FrameHistory


class Overrides(NamedTuple):
    """An analyst's decisions, for each row of the reports."""

    excluded: Bools
    atypical: Bools
    weight: Floats
    """The link weight, or NaN to leave it to the method."""
    confirmed: Bools
    """Reports that are right, however far they are from the unit's usual value."""
    moved: Bools
    """Reports with which a unit takes its level to a new cell."""

    @classmethod
    def none(cls, rows: int) -> "Overrides":
        """No decisions, in arrays that can be filled in."""
        excluded, atypical, confirmed, moved = np.zeros((4, rows), dtype=bool)
        return cls(excluded, atypical, np.full(rows, np.nan), confirmed, moved)

    @property
    def fixed(self) -> Bools:
        """The reports whose part in the link the analyst has set."""
        return self.atypical | ~np.isnan(self.weight)


class Response(IntEnum):
    """What a row says of one variable."""

    NONE = 0
    ZERO = 1
    POSITIVE = 2


class PanelNames(NamedTuple):
    """What a panel's codes stand for. Each table has a row for each code."""

    calendar: Calendar = Calendar.NUMBER
    origin: int = 0
    """The calendar's number of the panel's period 0."""
    units: pl.DataFrame = pl.DataFrame()
    cells: pl.DataFrame = pl.DataFrame()
    groups: pl.DataFrame = pl.DataFrame()


@dataclass(frozen=True)
class BusinessPanel:
    """A row for each unit and period, sorted by unit and then period. Codes count from 0."""

    unit: Ints
    period: Ints
    cell: Ints
    group: Ints
    weight: Floats
    values: Mapping[str, Floats]
    """By variable, with NaN where the unit did not report it."""
    stratum: Ints | None = None
    cluster: Ints | None = None
    """The firm, where whole firms were drawn."""
    overrides: Overrides | None = None
    names: PanelNames = field(default_factory=PanelNames)
    history: "FrameHistory | None" = None
    """What the frame holds of the panel's one variable, up to the benchmark."""

    @property
    def value(self) -> Floats:
        """The first variable."""
        return next(iter(self.values.values()))

    def response(self, variable: str) -> Ints:
        """Each row's `Response`."""
        values = self.values[variable]
        return np.select([values > 0, values == 0], [Response.POSITIVE, Response.ZERO], Response.NONE)

    def reported(self, variable: str) -> Self:
        """The panel of one variable, without the rows that lack it."""
        alone, answered = (
            replace(self, values={variable: self.values[variable]}),
            self.response(variable) != Response.NONE,
        )
        return alone if answered.all() else alone.take(answered)

    def take(self, rows: Ints | Bools | slice) -> Self:
        """Some of the rows."""
        columns: dict[str, Any] = {
            name: each[rows] for name, each in vars(self).items() if isinstance(each, np.ndarray)
        }
        overrides = self.overrides and Overrides._make(column[rows] for column in self.overrides)
        values = {name: column[rows] for name, column in self.values.items()}
        return replace(self, **columns, values=values, overrides=overrides)

    def with_codes(self, kind: Callable[[int], DTypeLike]) -> Self:
        """The same panel, with each column of codes in the type that its largest code is given."""
        codes: dict[str, Any] = {name: getattr(self, name) for name in ("unit", "period", "cell", "group", "cluster")}
        return replace(
            self, **{name: each.astype(kind(each.max(initial=0))) for name, each in codes.items() if each is not None}
        )

    def follows(self) -> Bools:
        """Whether each row's unit also has a row in the period before, which is then the row above."""
        follows = np.zeros(len(self.unit), dtype=bool)
        follows[1:] = (np.diff(self.unit) == 0) & (np.diff(self.period) == 1)
        return follows
