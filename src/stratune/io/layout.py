"""Finding the table in a grid of text: below its titles, under its header and above its footnotes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.core.arrays import Ints
from stratune.core.errors import InputError, listing
from stratune.io.names import distinct_names
from stratune.io.options import FileOptions
from stratune.io.period_text import readings

LOOKED_AT = 200
"""How many filled rows at each end are searched for titles and footnotes."""

Row = Sequence[str | None]

_NUMBER = re.compile(r"[^\w]*\d[\d\W]*([eE][+-]?\d+)?")
_NOTE = re.compile(r"(foot)?notes?( ?\d+)? ?:|(data )?sources? ?:", re.IGNORECASE)
_NOTE_MARK = re.compile(r"[*#†‡©`]|(\(\w\)|\[\w\]|\d[/)])\s|[\w ]+: |(foot)?notes?$|\(\d+ rows", re.IGNORECASE)
_UNIT_OR_ESTIMATE = re.compile(r"!!|^[(\[].{3,}[)\]]$|^[%$€£]$")
_NO_VALUE = re.compile(
    r"\d|^#[a-z]|^[^\w%$€£]+$|^\W*([a-z]|n\W?[acd]|nan|null|none|inf\w*|true|false|tbd)\W*$|"
    r"missing|unknown|suppress|withheld|confidential|pending|refused|^no[t ]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Block:
    """Named columns, and where in the file they stood."""

    frame: pl.DataFrame
    rows: Ints | range
    """The file's number for each row."""
    notes: tuple[str, ...] = ()
    """What was set aside on the way."""
    top: Mapping[int, Row] = field(default_factory=dict)
    """The file's first rows, by number, in case the header is among them."""
    separator: str | None = None
    """Between the fields of delimited text. Other formats store numbers as numbers."""
    ragged: Mapping[int, int] = field(default_factory=dict)
    """The number of fields in each row that has more or fewer than the header."""
    plain: bool = False
    """Whether the text is known to be ASCII without a plus sign, which spares two passes over each column of codes."""
    header_row: int = 0
    columns: list[int] = field(default_factory=list)
    """The place of each column in the grid, from 0."""
    joined: tuple[str, ...] = ()
    """The columns of codes that were made by joining others."""
    merged: Mapping[str, list[int]] = field(default_factory=dict)
    """For a column of a sheet, the rows in which it is covered by a merged cell that begins elsewhere."""
    labels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    """For a column of a Stata or SPSS file, the label of each code."""

    def renamed(self, names: Mapping[str, str]) -> "Block":
        """With new names for some columns."""
        merged = {names.get(column, column): rows for column, rows in self.merged.items()}
        labels = {names.get(column, column): found for column, found in self.labels.items()}
        return replace(self, frame=self.frame.rename(names), merged=merged, labels=labels)

    def keeping(self, kept: pl.Series, *notes: str) -> "Block":
        """Only the rows that are marked."""
        rows = np.asarray(self.rows)[kept.to_numpy()]
        return replace(self, frame=self.frame.filter(kept), rows=rows, notes=self.notes + notes)


class _Shape(NamedTuple):
    """The columns that most rows fill, and those among them that hold numbers."""

    filled: list[int]
    numeric: list[int]

    def numbers_in(self, row: Row) -> int:
        return sum(_is_number(row[column]) for column in self.numeric)

    def is_whole(self, row: Row) -> bool:
        return all(row[column] for column in self.filled) and self.numbers_in(row) == len(self.numeric)

    def names_in(self, row: Row) -> int:
        return len({row[column] for column in self.filled} - {None})


def without_blank_rows(block: Block) -> Block:
    """Leave out the rows that have nothing in them."""
    if not all(column.has_nulls() for column in block.frame):
        return block
    return block.keeping(block.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series())


def find_table(grid: pl.DataFrame, name: str, options: FileOptions) -> Block:
    """The table in a grid of trimmed text, whose first row is the file's first."""
    block = without_blank_rows(Block(grid, range(1, grid.height + 1)))
    if block.frame.is_empty():
        raise InputError(f"{name} is empty.")
    start = _given_header(block, name, options)
    head, numbers = block.frame.slice(start or 0, LOOKED_AT).rows(), block.rows[start or 0 :][:LOOKED_AT]
    shape = _shape(head)
    header = _header(head, numbers, shape) if start is None else 0
    header, titles = _merged_header(head, numbers, header, shape)
    above = numbers[: header - (titles is not head[header])]
    first = header + 1
    while first < min(len(head) - 1, header + 4) and _is_second_header(head[first], titles, head[first + 1 :], shape):
        first += 1
    body, rows = block.frame.slice((start or 0) + first), block.rows[(start or 0) + first :]
    end = _end(body, rows, titles, shape)
    set_aside = {"titles": above, "a second header": numbers[header + 1 : first], "footnotes": rows[end:]}
    notes = tuple(
        f"Left out {row_list(found)} as {what}, beginning {_filled(grid.row(int(found[0]) - 1))[0][:40]!r}."
        for what, found in set_aside.items()
        if len(found)
    )
    body = body.head(end)
    names = distinct_names(titles)
    kept = [at for at, column in enumerate(body) if titles[at] or column.null_count() < end]
    frame = pl.DataFrame([body[:, at].alias(names[at]) for at in kept])
    top = {int(number): row for number, row in zip(numbers, head, strict=True) if number != numbers[header]}
    return Block(frame, rows[:end], notes, top, header_row=int(numbers[header]), columns=kept)


def row_list(rows: Sequence[object] | Ints) -> str:
    """Such as "row 5" or "rows 5, 6 and 9"."""
    return f"row{'s' * (len(rows) > 1)} {listing(rows)}"


def _is_number(cell: str | None) -> bool:
    return bool(cell and _NUMBER.fullmatch(cell))


def _filled(row: Row) -> list[str]:
    return [cell for cell in row if cell]


def _given_header(block: Block, name: str, options: FileOptions) -> int | None:
    if (given := options.one("header_row")) is None:
        return None
    if not given.isdecimal() or int(given) not in block.rows:
        raise InputError(f"--header-row must be the number of a row of {name} with names in it, but is {given!r}.")
    return int(np.searchsorted(block.rows, int(given)))


def _shape(head: Sequence[Row]) -> _Shape:
    widest = max(len(_filled(row)) for row in head)
    body = [row for row in head if 2 * len(_filled(row)) > widest]
    cells = [_filled(column) for column in zip(*body[len(body) // 3 :], strict=True)]
    filled = [at for at, column in enumerate(cells) if 3 * len(column) > len(body)]
    return _Shape(filled, [at for at in filled if 2 * sum(map(_is_number, cells[at])) >= len(cells[at])])


def _header(head: Sequence[Row], numbers: Ints | range, shape: _Shape) -> int:
    """The fullest row above the data; of equals, the first below the last gap. Wide files have numbers for names."""
    width = len(shape.filled)
    like_data = (2 * shape.numbers_in(row) > len(shape.numeric) and 2 * shape.names_in(row) > width for row in head)
    first_data = next((at for at, is_data in enumerate(like_data) if is_data), min(len(head) - 1, 20))
    names = [shape.names_in(row) + (row[0] is None and shape.filled[:1] == [0]) for row in head[: first_data + 1]]
    most = max(names[:-1], default=0)
    if 2 * most <= width and names[-1] > most:
        return first_data
    fullest = [at for at, count in enumerate(names) if count == most and at < max(first_data, 1)]
    after_gap = [at for at in fullest if at and numbers[at] > numbers[at - 1] + 1 and shape.numeric]
    return (after_gap or fullest)[0]


def _merged_header(head: Sequence[Row], numbers: Ints | range, header: int, shape: _Shape) -> tuple[int, Row]:
    """The header's last row and its names. Merged cells make two rows of it, as with "unit" beside a span of months."""
    for at in range(max(header, 1), min(header + 2, len(head) - 1)):
        upper, lower = head[at - 1], head[at]
        if numbers[at] == numbers[at - 1] + 1 and _interlock(upper, lower, shape):
            spans = pl.Series(upper, dtype=pl.String).forward_fill().fill_null("")
            repeats = len(set(_filled(lower))) < len(_filled(lower))
            rows = zip(upper, lower, spans, strict=True)
            return at, [f"{span} {below}" if below and repeats else below or above for above, below, span in rows]
    return header, head[header]


def _interlock(upper: Row, lower: Row, shape: _Shape) -> bool:
    """Whether each row names columns that the other leaves blank, and the lower holds nothing that could be data."""
    if len(_filled(upper)) < 2 or not shape.filled or lower[shape.filled[0]]:
        return False
    return (
        all(upper[at] or lower[at] for at in shape.filled)
        and not all(upper[at] for at in shape.filled)
        and all(_is_label(cell) or readings(cell).keys() & {"", "year"} for cell in _filled(lower))
    )


def _is_second_header(row: Row, header: Row, below: Sequence[Row], shape: _Shape) -> bool:
    """A row of labels or units over the numbers. In doubt it is data, where it will be refused and not lost."""
    if not shape.numeric or shape.numbers_in(row):
        return False
    if row[shape.filled[0]] is None and not re.search(r"\d", "".join(_filled(row))):
        return True
    if any(cell and cell == other for later in below for cell, other in zip(row, later, strict=True)):
        return False
    labels = {cell for column in shape.numeric if (cell := row[column]) and _is_label(cell)}
    echoes = any(
        cell and name and len(name) > 1 and name.lower() in cell.lower().split()
        for cell, name in zip(row, header, strict=True)
    )
    return len(labels) > 1 or any(echoes or _UNIT_OR_ESTIMATE.search(label) for label in labels)


def _is_label(cell: str) -> bool:
    """Words, but not those that stand in for a number, such as "withheld" or "about 500"."""
    return len(cell.split()) > 3 or "!!" in cell or not _NO_VALUE.search(cell)


def _end(body: pl.DataFrame, rows: Ints | range, header: Row, shape: _Shape) -> int:
    """How many rows come before the footnotes."""
    if len(_filled(header)) < 2:
        return body.height
    tail, numbers = body.tail(LOOKED_AT).rows(), rows[-LOOKED_AT:]
    names = [_filled(row)[0] for row in tail if shape.is_whole(row)]
    end = len(tail)
    for at in range(len(tail) - 1, 0, -1):
        first, *others = _filled(tail[at])
        lone_text, after_gap = not others and not _is_number(first), numbers[at] > numbers[at - 1] + 1
        if _is_footnote(tail[at], names, shape) or (lone_text and after_gap):
            end = at
        elif not lone_text:
            break
    return body.height - len(tail) + end


def _is_footnote(row: Row, names: Sequence[str], shape: _Shape) -> bool:
    """Whether a row begins with a footnote's mark or with a sentence, unlike the `names` that begin rows of data."""
    text, count = _filled(row)[0], shape.numbers_in(row)
    if _NOTE.match(text):
        return True
    if shape.is_whole(row) or count > 1:
        return False
    words = text.split()
    if _NOTE_MARK.match(text) and not any(map(_NOTE_MARK.match, names)):
        return not count or len(words) > 2
    prose = text.endswith(".") or 2 * sum(map(str.islower, words)) >= len(words)
    return prose and not count and len(words) > max([2, *(len(name.split()) for name in names)])
