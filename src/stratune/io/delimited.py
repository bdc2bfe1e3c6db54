"""CSV and other delimited text."""

import codecs
import csv
import io
import re
from dataclasses import replace
from functools import reduce
from itertools import groupby
from operator import or_

import numpy as np
import polars as pl

from stratune.core.arrays import Ints
from stratune.core.errors import InputError
from stratune.io.cells import BLANKS, trimmed, unguarded
from stratune.io.layout import LOOKED_AT, Block, find_table, row_list
from stratune.io.limits import check_shape
from stratune.io.options import SEPARATORS, FileOptions

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_HEAD_BYTES = 2**18
_PLAIN = 25
"""A cell of plain text takes at least a byte, so it is allowed this many times fewer cells than a packed file."""
_ADJACENCY = re.compile(r'("?[^\t\n]+, [A-Z]{2}"?\t\d{4,5}\t?){2}\r?\n')
"""The first row of the Census Bureau's county adjacency file of 2010, which has no header."""


def read_delimited(data: bytes, name: str, options: FileOptions) -> Block:
    """Every cell as text, so that codes keep their zeros."""
    options.refuse_aimed(["sheet"], "a text file")
    plain = data.isascii() and b"\0" not in data[:8] and not options.one("encoding")
    data = data if plain else _as_utf8(data, name, options)
    if re.search(rb"\r(?!\n)", data[:_HEAD_BYTES].rstrip(b"\r")):
        data = re.sub(rb"\r+\n", b"\n", data) if b"\r\r\n" in data else re.sub(rb"\r\n?", b"\n", data)
    head = data[:_HEAD_BYTES].decode(errors="ignore")
    separator = "\t" if _ADJACENCY.match(head) else _separator(head, options)
    if _has_row_names(head, separator):
        data = f'""{separator}'.encode() + data
    grid, lengths = _split(data, separator, name)
    possible = [blank for blank in BLANKS if blank not in separator + "\r\n" and (blank.isascii() or not plain)]
    found = _found_in(data, [*possible, *"\"'+"])
    grid = _cleaned(grid, found)
    if _ADJACENCY.match(head):  # a county is named only on the first row of its block
        pairs = grid.select(county=pl.nth(1).forward_fill(), neighbor=pl.nth(3))
        return Block(pairs, range(1, grid.height + 1), separator=separator).keeping(pairs["neighbor"].is_not_null())
    if '="' in head:  # how exports keep Excel from dropping zeros
        grid = grid.with_columns(pl.all().str.replace(r'^="(.*)"$', "${1}"))
    block = replace(find_table(grid, name, options), separator=separator, plain=plain and "+" not in found)
    return block if lengths is None else replace(block, ragged=_ragged(block, grid, lengths))


def _has_row_names(head: str, separator: str) -> bool:
    """R's write.table begins the rows with "1", "2" and so on, and gives that column no place in the header."""
    if not (lines := re.match(r'(".*")\r?\n("1".*?)\r?\n"2"', head)):
        return False
    header, first = _field_counts(f"{lines[1]}\n{lines[2]}".encode(), separator)[[0, -1]]
    return bool(first == header + 1) and not lines[2].endswith(separator)


def _found_in(data: bytes, characters: list[str]) -> set[str]:
    """Those that occur. Each stretch is searched for all of them while the processor's cache holds it."""
    absent = {character.encode() for character in characters}
    for start in range(0, len(data), _HEAD_BYTES):
        absent = {code for code in absent if data.find(code, start, start + _HEAD_BYTES + len(code)) < 0}
    return {character for character in characters if character.encode() not in absent}


def _cleaned(grid: pl.DataFrame, found: set[str]) -> pl.DataFrame:
    """Trim and unguard only the columns that need it. The characters found tell what is worth looking for."""
    quoted, every, blanks = '"' in found, pl.all(), sorted(found & set(BLANKS))
    signs = [every.str.starts_with(start) for start in blanks + ["'"] * ("'" in found)]
    signs += [every.str.ends_with(end) for end in blanks + ["\n"] * quoted] + [every == ""] * quoted
    if not signs:
        return grid
    untidy = grid.select(reduce(or_, (sign.any() for sign in signs)))
    return grid.with_columns(unguarded(trimmed(grid.select(column.name for column in untidy if column.item()))))


def _ragged(block: Block, grid: pl.DataFrame, lengths: Ints) -> dict[int, int]:
    """Rows whose values may have slid into other columns. A separator that ends the header or every row is harmless."""
    named = max(position for position, cell in enumerate(grid.row(block.header_row - 1), start=1) if cell)
    rows = np.asarray(block.rows, dtype=np.int64)
    counts = lengths[rows - 1]
    usual = int(np.bincount(counts, minlength=1).argmax())
    beyond = grid[:, int(lengths[block.header_row - 1]) :]
    spills = np.zeros(len(rows), dtype=bool)
    if beyond.width:
        spills = beyond.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()[rows - 1]
    odd = (counts < named) | spills | (counts > max(usual, lengths[block.header_row - 1]))
    return dict(zip(rows[odd].tolist(), counts[odd].tolist(), strict=True))


def _as_utf8(data: bytes, name: str, options: FileOptions) -> bytes:
    from charset_normalizer import from_bytes

    if given := options.one("encoding"):
        try:
            return data.decode(given).encode().removeprefix(codecs.BOM_UTF8)
        except (LookupError, UnicodeError) as error:
            raise InputError(f"{name} cannot be read with --encoding {given}: {error}.") from None
    found = from_bytes(data, cp_isolation=_ENCODINGS, threshold=np.inf, preemptive_behaviour=False)
    best = min(found, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if best is None or re.search(r"[\0-\x08]", str(best)[:64]):
        raise InputError(
            f"{name} is not a table in a known format, nor text in UTF-8, UTF-16 or Windows-1252. If it is other "
            f"text, name its encoding, as in {options.cure('encoding', 'utf-16-le')}."
        )
    return (data if best.encoding == "utf_8" else str(best).encode()).removeprefix(codecs.BOM_UTF8)


def _separator(head: str, options: FileOptions) -> str:
    """The one that cuts the longest run of lines into the same number of fields."""
    if (given := options.one("separator")) is not None:
        if len(given) == 1 and given.isascii():
            return given
        return SEPARATORS[str(options.choice("separator", SEPARATORS))]
    if declared := re.match(r'"?sep=([,;\t|])', head):
        return declared[1]
    lines = [line for line in head.splitlines()[: 2 * LOOKED_AT] if line.strip()]
    if lines and re.fullmatch(r"[^,]*\S  +\S[^,]*", lines[0]) and not re.search(r",(?! |\d{3}\b)", head):
        lines = [line.replace(",", "") for line in lines]  # lined up by spaces, with commas in names and numbers

    def steadiness(separator: str) -> tuple[int, int]:
        counts = (re.sub(r'"[^"]*"', "", line).count(separator) for line in lines)
        return max(((len(list(run)), count) for count, run in groupby(counts) if count), default=(0, 0))

    best = max(",\t;|" if "," in "".join(lines) else "\t;|", key=steadiness)
    spaced = {len(re.sub(r'"[^"]*"', "x", line).split()) for line in lines[_has_row_names(head, " ") :]}
    return (
        " " if not steadiness(best)[0] and len(spaced) == 1 and spaced != {1} and re.search(r"\d", lines[-1]) else best
    )


def _split(data: bytes, separator: str, name: str) -> tuple[pl.DataFrame, Ints | None]:
    """The grid of cells, and the number of fields in each row unless they are all alike."""
    if separator == " " or f'{separator} "'.encode() in data[:_HEAD_BYTES]:
        return _split_leniently(data, separator, name)
    try:
        width = int(_field_counts(data[:_HEAD_BYTES], separator).max(initial=1))
        check_shape(name, data.count(b"\n"), width, len(data) // _PLAIN)
        grid = _split_quickly(data, separator, width)
        if not grid[:, -1].has_nulls():
            return grid, None
        lengths = _field_counts(data, separator)
        if len(lengths) >= grid.height:
            return grid, lengths
    except pl.exceptions.PolarsError:
        pass
    return _split_leniently(data, separator, name)


def _split_quickly(data: bytes, separator: str, width: int) -> pl.DataFrame:
    schema = {str(position): pl.String for position in range(width)}
    return pl.read_csv(data, has_header=False, separator=separator, schema=schema, missing_columns="insert")


def _field_counts(data: bytes, separator: str) -> Ints:
    skeleton = data.translate(None, bytes(set(range(256)) - set(f'{separator}"\n'.encode())))
    marks = np.frombuffer(skeleton + b"\n", np.uint8)
    if b'"' in skeleton:
        quotes = marks == ord('"')
        marks = marks[~(np.logical_xor.accumulate(quotes) | quotes)]
    return np.diff(np.flatnonzero(marks == ord("\n")), prepend=-1)


def _split_leniently(data: bytes, separator: str, name: str) -> tuple[pl.DataFrame, Ints]:
    """For what polars refuses: an inch mark in a field, a space before a quote, or a row with too many fields."""
    if separator != " ":
        check_shape(name, 1, int(_field_counts(data.replace(b'"', b""), separator).max()))
    lines = io.StringIO(data.decode(), newline="")
    source = map(str.strip, lines) if separator == " " else lines
    rows: list[list[str]] = []
    try:
        rows.extend(csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        raise InputError(
            f"{name}: a quoted field in {row_list([len(rows) + 1])} does not end where it should. Mend its quotation "
            "marks, or fetch the file again if it was cut short."
        ) from None
    lengths = np.array([len(row) for row in rows], dtype=np.int64)
    width = int(lengths.max(initial=1))
    check_shape(name, len(rows), width, len(data) // _PLAIN)
    columns = {str(at): [row[at] or None if at < len(row) else None for row in rows] for at in range(width)}
    return pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String)), lengths
