"""An input table, whose columns are cast by their role when they are asked for."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NoReturn

import numpy as np
import polars as pl

from stratune.core.arrays import Bools, Floats
from stratune.core.errors import InputError, listing
from stratune.core.labels import composed, numbered, whole_if_all
from stratune.core.periods import Calendar
from stratune.io.cells import Unreadable, as_text
from stratune.io.codes import parse_codes, unified
from stratune.io.cures import column_cure, drop_cure, number_cure
from stratune.io.layout import Block
from stratune.io.names import find_name, folded, shared_name
from stratune.io.numbers import Surroundings, grouping_marks, parse_numbers
from stratune.io.options import PERIOD_FORMATS, FileOptions
from stratune.io.periods import Periods, parse_periods

_SHOWN, _COMPARED = 5, 10_000
_CENSUS_MARKS = [-111_111_111.0 * digit for digit in (2, 3, 5, 6, 8, 9)]
"""What the Census Bureau's API puts where it has no estimate."""
_SMALLEST, _LARGEST = 1e-30, 1e30
"""Between these, the squares and products that the methods form cannot overflow or vanish."""


@dataclass(frozen=True)
class Table:
    """The rows of one input, with what is needed to name them in a message."""

    block: Block
    name: str
    path: Path | None
    checksum: str
    options: FileOptions
    origins: Mapping[str, pl.Series] = field(default_factory=dict)
    """For a column stacked from a wide file, the file's column that each value came from."""
    companion: "Table | None" = None
    """The file that this one goes with, whose thousands separator settles what this one leaves open."""
    period: str | None = None
    """A panel's column of periods."""
    remarks: dict[str, None] = field(default_factory=dict)
    """The notes made while reading columns. The tables made from this one add to the same."""
    groupings: dict[str, set[str]] = field(default_factory=dict, init=False)
    """The thousands separators of the columns that have been compared with another file's."""

    @property
    def frame(self) -> pl.DataFrame:
        """The cells as they were found. Outputs carry `tidied` instead."""
        return self.block.frame

    @property
    def notes(self) -> tuple[str, ...]:
        """What was left out or had to be interpreted, in the columns read so far. Commands print these."""
        return (*self.block.notes, *self.remarks)

    def note(self, text: str) -> None:
        """Add to the notes, once."""
        self.remarks[text] = None

    def has(self, column: str) -> bool:
        """Whether the table has this column, whatever its case and spacing."""
        return find_name(column, self.frame.columns) is not None

    def column(self, name: str) -> str:
        """The table's own spelling of a column's name."""
        if found := find_name(name, self.frame.columns):
            return found
        if alike := [column for column in self.frame.columns if folded(shared_name(column)) == folded(name)]:
            raise InputError(
                f"{self.name} cannot use the bare name {name!r}. Name {' or '.join(map(repr, alike[:5]))}."
            )
        for number, row in self.block.top.items():
            if any(cell and folded(cell) == folded(name) for cell in row):
                cure = (
                    f"It stands in row {number}: if that is the header, give {self.options.cure('header_row', number)}."
                )
                raise InputError(f"{self.name} has no column {name!r} in row {self.block.header_row}. {cure}")
        raise InputError(f"{self.name} has no column {name!r}. {column_cure(name, self.block, self.options)}")

    def codes(self, column: str, *, allow_missing: bool = False) -> pl.Series:
        """A column of ids or labels, as text."""
        try:
            codes = self._labels(column, allow_missing=allow_missing)
        except Unreadable as trouble:
            self._explain(trouble, column)
        if codes.has_nulls() and not allow_missing:
            self._refuse_empty(codes.is_null().to_numpy(), column)
        if self.companion and self.companion.has(column):
            self.compare_labels(column, self.companion, column)
        return codes

    def compare_labels(self, column: str, other: "Table", other_column: str) -> None:
        """Refuse to join on Stata or SPSS codes if their value labels show that the files number things differently."""
        ours = self.block.labels.get(self.column(column), {})
        theirs = other.block.labels.get(other.column(other_column), {})
        differing = [code for code in ours if folded(ours[code]) != folded(theirs.get(code, ""))]
        elsewhere = set(map(folded, theirs.values()))
        moved = [code for code in differing if folded(ours[code]) in elsewhere]
        for code in (moved or [code for code in differing if code in theirs])[:1]:
            found = f"code {code} is {ours[code]!r} in {self.name}, but {theirs.get(code, '')!r} in {other.name}"
            if moved:
                cure = "Number the categories alike, or save their labels as text in both files."
                raise InputError(f"The value labels of {column} disagree: {found}. {cure}")
            self.note(f"The files are joined by code, though the value labels of {column} disagree: {found}.")

    def numbers(self, column: str, *, allow_missing: bool = False) -> Floats:
        """A column of finite numbers, with NaN for an allowed missing one."""
        if (name := self.column(column)) in self.block.joined:
            raise InputError(
                f"{self.name} has no column {name!r}. A + joins codes, and does not add: put the sum in a column."
            )
        self.refuse_merged(name)
        try:
            numbers = np.concatenate([part.to_numpy() for part in self.floats(self._cells(column)).get_chunks()])
        except Unreadable as trouble:
            cure = trouble.cure or self._number_cure(trouble.values, column, allow_missing)
            self._explain(Unreadable(trouble.values, trouble.problem, cure), column)
        if not np.isfinite(numbers).all():
            self.refuse(np.isinf(numbers), column, "is not a finite number")
            if not allow_missing:
                self._refuse_empty(np.isnan(numbers), column)
        sizes, cure = np.abs(numbers), "Check those cells, or write the column in other units."
        self.refuse(sizes > _LARGEST, column, f"is too large to compute with (over {_LARGEST:g})", cure)
        self.refuse(
            (sizes < _SMALLEST) & (sizes > 0), column, f"is too small to compute with (under {_SMALLEST:g})", cure
        )
        if np.fmin.reduce(numbers) <= max(_CENSUS_MARKS):
            what = "the Census Bureau's mark for no estimate"
            self._refuse_marks(np.isin(numbers, _CENSUS_MARKS), column, what, allow_missing)
        if labels := self.block.labels.get(name):
            cells = as_text(self._cells(column))
            marked = cells.is_in(list(labels)).fill_null(False)
            if not marked.filter(cells.is_not_null()).all():  # a scale has a label for every value
                marked &= ~cells.is_in(["0", *self.options.recodes]).fill_null(False) & ~pl.Series(np.isnan(numbers))
                words = listing(repr(labels[code]) for code in cells.filter(marked).unique().sort())
                self._refuse_marks(marked.to_numpy(), column, f"a code labelled {words}", allow_missing)
        return numbers

    def periods(self, column: str, calendar: Calendar | None = None) -> Periods:
        """A column of periods. Dates are read in the `calendar` of the file that this one goes with, if given."""
        cells = self._cells(column)
        if cells.has_nulls():
            self._refuse_empty(cells.is_null().to_numpy(), column)
        distinct, places = numbered(cells)
        format = self.options.choice("period_format", PERIOD_FORMATS)
        try:
            cure = partial(self.options.cure, "period_format")
            found, numbers = parse_periods(as_text(distinct).to_list(), format, calendar, cure, self.note)
        except Unreadable as trouble:
            if "--" not in trouble.cure and len(trouble.values) < len(distinct):
                drop = self._drop_cure(trouble.values, column) or "--drop-rows"
                trouble.cure += f" If those rows are annual figures or totals, leave them out with {drop}."
            self._explain(trouble, column)
        return Periods(found, np.take(np.array(numbers, dtype=np.int64), places.to_numpy()))

    def tidied(
        self, *, codes: Iterable[str] = (), numbers: Iterable[str] = (), periods: Iterable[str] = ()
    ) -> pl.DataFrame:
        """Every column as outputs carry it: those named as they were understood, and the others with nothing lost."""
        used = [whole_if_all(pl.Series(self.column(name), self.numbers(name, allow_missing=True))) for name in numbers]
        used += [self._labels(name) for name in codes]
        for name in periods:
            calendar, values = self.periods(name)
            labels = {number: calendar.label(number) for number in np.unique(values).tolist()}
            used.append(pl.Series(self.column(name), values).replace_strict(labels, return_dtype=pl.String))
        by_name = {column.name: column for column in used}
        return pl.DataFrame([by_name[c.name] if c.name in by_name else self._carried(c) for c in self.frame])

    def keeping(self, kept: pl.Series) -> "Table":
        """Only the rows that are marked."""
        origins = {name: origin.filter(kept) for name, origin in self.origins.items()}
        return replace(self, block=self.block.keeping(kept), origins=origins)

    def refuse(self, bad: Bools, column: str, problem: str, cure: str = "") -> None:
        """If any row is bad, raise "<file>: <column> <problem> in rows <numbers and values>. <cure>"."""
        if bad.any():
            raise InputError(self._message(bad, column, problem, cure))

    def refuse_merged(self, column: str, among: Bools | bool = True) -> None:
        """Refuse cells that a merged cell covers. Its number could stand for each of them, or for their sum."""
        if rows := self.block.merged.get(column):
            cure = "Unmerge the cells, and give each its own value."
            self.refuse(np.isin(self.block.rows, rows) & among, column, "is part of a merged cell", cure)

    def floats(self, cells: pl.Series) -> pl.Series:
        """Some cells as numbers, unchecked. Raises `Unreadable`."""
        other = self.companion
        groups = other._grouping(cells.name) if other and other.has(cells.name) else set()
        return parse_numbers(cells, Surroundings(self.options, self.block.separator, self.frame, groups))

    def keep_only(self, codes: list[str], amounts: list[str]) -> None:
        """Free all other columns. They may be what shows how the amounts are written, so that is settled first."""
        for column in amounts:
            self._grouping(column)
        for column in {*self.frame.columns} - {*map(self.column, codes + amounts)}:
            self.frame.drop_in_place(column)

    def _grouping(self, column: str) -> set[str]:
        cells = self._cells(column).head(_COMPARED)
        if cells.name not in self.groupings:
            self.groupings[cells.name] = set()
            with suppress(Unreadable):
                self.groupings[cells.name] = grouping_marks(cells, self.floats(cells))
        return self.groupings[cells.name]

    def _cells(self, column: str) -> pl.Series:
        if self.frame.is_empty():
            raise InputError(f"{self.name} has no rows of data.")
        return self.frame[self.column(column)]

    def _labels(self, column: str, *, allow_missing: bool = False) -> pl.Series:
        cells, missing = self._cells(column), self.options.missing_values
        if cells.name in self.block.merged:
            self.refuse_merged(cells.name, cells.is_null().to_numpy())
        codes = parse_codes(cells, missing, self.note, allow_missing=allow_missing, plain=self.block.plain)
        periods = self.frame[self.column(self.period)] if self.period and self.has(self.period) else None
        return unified(codes, periods, self.note) if cells.dtype == pl.String else codes

    def _carried(self, cells: pl.Series) -> pl.Series:
        """Text becomes numbers unless it could be codes: 007, 47.10, or more digits than a float holds."""
        if cells.dtype != pl.String:
            return whole_if_all(cells) if cells.dtype.is_float() else cells
        code_like = r"^[+-]?0\d|^\+|^\d{1,3}\.\d+0$|^\d{16,}$|^\d+[eE]\d+$|%|[A-DF-Za-df-z]"
        if cells.null_count() < len(cells) and not cells.head(100).str.contains(code_like).any():
            with suppress(Unreadable):
                numbers = self.floats(cells).alias(cells.name)
                if numbers.n_unique() == cells.n_unique() and not cells.str.contains(code_like).any():
                    return whole_if_all(numbers)
        return composed(cells)

    def _message(self, bad: Bools, column: str, problem: str, cure: str) -> str:
        name, places = self.column(column), np.flatnonzero(bad)
        shown = []
        for place, cell in zip(places.tolist(), as_text(self.frame[name].gather(places[:_SHOWN])), strict=False):
            origin = f" of column {self.origins[name][place]}" if name in self.origins else ""
            value = "" if cell is None else f" ({cell[:40]!r})"
            shown.append(f"{self.block.rows[place]}{origin}{value}")
        more = [f"{len(places) - _SHOWN:,} more"] * (len(places) > _SHOWN)
        rows = listing(shown + more, most=_SHOWN + 1)
        return f"{self.name}: {name} {problem} in row{'s' * (len(places) > 1)} {rows}. {cure}".strip()

    def _explain(self, trouble: Unreadable, column: str) -> NoReturn:
        bad = as_text(self._cells(column)).is_in(trouble.values).fill_null(False).to_numpy()
        raise InputError(self._message(bad, column, trouble.problem, trouble.cure)) from None

    def _refuse_marks(self, marked: Bools, column: str, what: str, allow_missing: bool) -> None:
        values = as_text(self._cells(column)).filter(marked).unique().sort().to_list()
        self.refuse(marked, column, f"holds {what}", self._number_cure(values, column, allow_missing))

    def _refuse_empty(self, empty: Bools, column: str) -> None:
        values = as_text(self._cells(column)).filter(empty).fill_null("").unique().sort().to_list()
        drop = "" if empty.all() or not values else self._drop_cure(values, column)
        cure = f"Fill it in, also where a blank means the same as above, or leave the rows out with {drop}."
        self.refuse(empty, column, "has no value", cure if drop else "")

    def _number_cure(self, values: list[str], column: str, allow_missing: bool) -> str:
        drop = self._drop_cure(values, column)
        return number_cure(values, drop, self.options, allow_missing=allow_missing or bool(self.origins))

    def _drop_cure(self, values: list[str], column: str) -> str:
        return "" if (name := self.column(column)) in self.origins else drop_cure(values, name, self.options)
