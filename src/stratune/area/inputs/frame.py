"""The frame: one file of counties, with any others joined to it on a code."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from operator import itemgetter

import numpy as np
import polars as pl

from stratune.area.settings import FrameFile
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import InputError, listing, suggestion
from stratune.core.labels import whole_if_all
from stratune.core.matching import ABSENT, positions
from stratune.io import Table, unit_ids
from stratune.strata.variables import holds_words

SURPLUS = "not in the frame"
CENSUS_PREFIX = r"^\d{3}[0-9A-Z]{4}US"
"""What a Census Bureau GEO_ID has before the code, as in 0500000US01001."""


@dataclass(frozen=True, eq=False)
class Part:
    """One file of the frame."""

    table: Table
    rows: Ints
    """Each county's row in the table, or `ABSENT`."""
    hidden: set[str]
    """The columns that only repeat the codes of an earlier file."""
    options: FrameFile

    def column(self, name: str) -> str | None:
        """The table's column that the frame knows by this name."""
        offered = self.table.has(name) and self.table.column(name) not in self.hidden
        return name if offered else None


class CountyFrame:
    """The counties in order of id, so that no result depends on the order of the rows."""

    def __init__(self, id: str, files: Sequence[tuple[Table, FrameFile]]) -> None:
        self.id = id
        self.parts: list[Part] = []
        self.unjoined: list[tuple[str, str, str]] = []
        """The file, the code and the problem."""
        (table, options), *others = files
        if options.on is not None:
            raise InputError("The frame's first file lists the counties and is joined to nothing, so it takes no 'on'.")
        ids = _plain(table, unit_ids(table, options.code or id)).alias(id)
        self.ids = ids.sort()
        self.used = {id: self.ids}
        """Every column that has been asked for."""
        self._add(table, ids.arg_sort().to_numpy().astype(np.int64), options, [])
        for table, options in others:
            self._join(table, options)

    def has(self, name: str) -> bool:
        """Whether any file offers this column."""
        return any(part.column(name) for part in self.parts)

    def codes(self, name: str, *, allow_missing: bool = False) -> pl.Series:
        """A column of labels."""
        if name == self.id:
            return self.ids
        part, column = self._holder(name)
        otherwise = part.options.otherwise.get(name)
        codes = part.table.codes(column, allow_missing=allow_missing or otherwise is not None)
        codes = codes.extend_constant(None, 1).gather(part.rows).fill_null(pl.lit(otherwise, pl.String)).alias(name)
        if not allow_missing:
            self._refuse(codes.is_null().to_numpy(), name, "has no value")
        self.used[name] = codes
        return codes

    def numbers(self, name: str, *, allow_missing: bool = False) -> Floats:
        """A column of numbers, with NaN for an allowed missing one."""
        part, column = self._holder(name)
        numbers = np.append(part.table.numbers(column, allow_missing=allow_missing), np.nan)[part.rows]
        if not allow_missing:
            self._refuse(np.isnan(numbers), name, "has no value")
        self.used.setdefault(name, whole_if_all(pl.Series(name, numbers)))
        return numbers

    def amounts(self, name: str) -> Floats:
        """A column of sizes, areas or counts."""
        numbers = self.numbers(name)
        self._refuse(numbers < 0, name, "is negative")
        return numbers

    def holds_words(self, name: str) -> bool:
        """Whether a column is plainly one of categories."""
        part, column = self._holder(name)
        return holds_words(
            partial(part.table.numbers, column, allow_missing=True),
            partial(part.table.codes, column, allow_missing=True),
        )

    def failed_join(self, name: str, counties: Bools) -> str:
        """If some of these counties lack a column because their codes are not in its file, say so with the cure."""
        part = self._holder(name)[0]
        if not (counties & (part.rows == ABSENT)).any():
            return ""
        file, codes = part.table.name, self.codes(part.options.on or self.id, allow_missing=True)
        lacking = codes.filter(counties & (part.rows == ABSENT)).fill_null("(none)").unique().sort()
        surplus = [code for source, code, problem in self.unjoined if (source, problem) == (file, SURPLUS)]
        left_over = f", whose own codes {listing(surplus)} match nothing in the frame" if surplus else ""
        return (
            f"The codes {listing(lacking)} failed to join: they are not in {file}{left_over}. Give each area the same "
            "code in both files, or add its row."
        )

    @property
    def warnings(self) -> list[str]:
        """A sentence for each file and direction in which codes failed to join."""
        return [
            f"In the join with {file}, these codes are {problem} (see the table unjoined): "
            f"{listing(code for _, code, _ in failures)}."
            for (file, problem), failures in groupby(self.unjoined, itemgetter(0, 2))
        ]

    def joined(self) -> pl.DataFrame:
        """The columns that were used, as they were understood, and then the others. The first file keeps a name."""
        columns = dict(self.used)
        for number, part in enumerate(self.parts, 1):
            used = {part.table.column(name) for name in self.used if part.column(name)} | part.hidden
            for column in part.table.tidied():
                if column.name not in used:
                    name = column.name if column.name not in columns else f"{column.name}_{number}"
                    columns.setdefault(name, column.extend_constant(None, 1).gather(part.rows))
        return pl.DataFrame(columns)

    def _refuse(self, bad: Bools, name: str, problem: str) -> None:
        if bad.any():
            file = self._holder(name)[0].table.name
            counties, cause = listing(self.ids.filter(bad)), self.failed_join(name, bad)
            raise InputError(f"{file}: {name} {problem} for {self.id} {counties}. {cause}".strip())

    def _holder(self, name: str) -> tuple[Part, str]:
        holders = [(part, column) for part in self.parts if (column := part.column(name))]
        if len(holders) > 1:
            files = listing(part.table.name for part, _ in holders)
            raise InputError(f"{files} each have a column {name!r}. Give all but one a new name with 'rename'.")
        if not holders:
            known = [new for part in self.parts for new in part.table.frame.columns]
            files = listing(part.table.name for part in self.parts)
            raise InputError(f"There is no column {name!r} in {files}. {suggestion(name, filter(self.has, known))}")
        return holders[0]

    def _add(self, table: Table, rows: Ints, options: FrameFile, keys: Sequence[str]) -> None:
        part = Part(table, rows, {table.column(name) for name in keys}, options)
        for name in options.otherwise:
            if part.column(name) is None:
                raise InputError(f"'otherwise' names {name!r}, which is not a column of {table.name}.")
        self.parts.append(part)

    def _join(self, table: Table, options: FrameFile) -> None:
        wanted = self.codes(options.on or self.id, allow_missing=True)
        codes = _plain(table, table.codes(options.code or wanted.name))
        earlier, column = self._holder(wanted.name) if options.on else (self.parts[0], self.parts[0].options.code)
        table.compare_labels(codes.name, earlier.table, column or self.id)
        rows = positions(wanted, "the frame", codes, table.name)
        lacking = wanted.filter(rows == ABSENT).drop_nulls().unique().sort()
        surplus = codes.filter(~np.isin(np.arange(len(codes)), rows)).sort()
        self.unjoined += [(table.name, code, "not in the file") for code in lacking]
        self.unjoined += [(table.name, code, SURPLUS) for code in surplus]
        self._add(table, rows, options, [codes.name])


def _plain(table: Table, codes: pl.Series) -> pl.Series:
    """A file's codes without their usual prefix. A nation or state among counties keeps its own, and so fits none."""
    usual = codes.str.extract(CENSUS_PREFIX, 0).drop_nulls().mode().sort()
    plain = codes.str.strip_prefix(usual[-1]) if len(usual) else codes
    table.refuse(plain.is_duplicated().to_numpy(), codes.name, "is repeated", "Each code needs one row.")
    return plain
