"""Excel workbooks."""

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from stratune.core.errors import InputError, listing, suggestion
from stratune.io.cells import trimmed
from stratune.io.layout import LOOKED_AT, Block, find_table
from stratune.io.names import find_name, folded
from stratune.io.options import FileOptions

if TYPE_CHECKING:
    from fastexcel import DType, ExcelReader, ExcelSheet


def read_workbook(data: bytes, name: str, options: FileOptions) -> Block:
    """One sheet, with every cell as text so that a "(D)" among numbers is seen."""
    import fastexcel

    options.refuse_aimed(["encoding", "separator"], "a workbook")
    book = fastexcel.read_excel(data)
    sheet = _sheet(book, name, options)
    cells = trimmed(sheet_cells(book, sheet).with_columns(pl.all().str.strip_suffix(" 00:00:00")))
    block = find_table(cells, name, options)
    stored = _load(book, sheet, "boolean").to_polars()[np.asarray(block.rows, dtype=np.int64) - 1]
    columns = map(_as_stored, block.frame, stored[:, block.columns])
    return replace(block, frame=pl.DataFrame(list(columns)))


def _load(book: "ExcelReader", sheet: str | int, kind: "DType", rows: int | None = None) -> "ExcelSheet":
    return book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=rows, dtypes=kind)


def _as_stored(text: pl.Series, truth: pl.Series) -> pl.Series:
    """A stored 1.234 leaves no doubt, and typed text may. Of the two, only the number can be read as true or false."""
    numbers = text.cast(pl.Float64, strict=False)
    return numbers if numbers.null_count() == truth.null_count() == text.null_count() else text


def sheet_cells(book: "ExcelReader", sheet: str | int) -> pl.DataFrame:
    """A sheet from its first row on, as text. Numbers keep every digit, and formulas that failed read #ERROR."""
    batch, errors = _load(book, sheet, "string").to_arrow_with_errors()
    numbers = _load(book, sheet, "float").to_polars()
    failed: dict[int, list[int]] = {}
    for error in errors.errors if errors else []:
        if "(NA)" not in error.detail:
            failed.setdefault(error.offset_position[1], []).append(error.offset_position[0])
    columns = []
    for position, (text, number) in enumerate(zip(pl.DataFrame(batch), numbers, strict=True)):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)  # as text it has 9 decimals
        cells = number.cast(pl.String).zip_with(rounded, text)
        columns.append(cells.scatter(failed[position], "#ERROR") if position in failed else cells)
    return pl.DataFrame(columns)


def _sheet(book: "ExcelReader", name: str, options: FileOptions) -> str:
    """The sheet asked for, or else the only one with columns that the command uses, or the one named for its role."""
    sheets = book.sheet_names
    if (given := options.one("sheet")) is not None:
        by_number = {str(number): sheet for number, sheet in enumerate(sheets, start=1)}
        if found := find_name(given, sheets) or by_number.get(given):
            return found
        raise InputError(f"{name} has no sheet {given!r}. {suggestion(given, sheets)}")
    if len(sheets) == 1:
        return sheets[0]
    tops = {sheet: _load(book, sheet, "string", LOOKED_AT) for sheet in sheets}
    shown = [sheet for sheet, top in tops.items() if top.height and top.visible == "visible"] or sheets[:1]
    hits = {sheet: _columns_used(tops[sheet].to_polars(), options) for sheet in shown}
    fitting = [sheet for sheet in shown if hits[sheet] >= min(2, max(hits.values()))]
    if len(fitting) == 1 or not any(hits.values()):
        return fitting[0]
    if found := find_name(options.role, fitting):
        return found
    raise InputError(
        f"{name} has several sheets that could be the {options.role}: {listing(map(repr, fitting))}. Choose one, as "
        f"in {options.cure('sheet', fitting[0])}."
    )


def _columns_used(top: pl.DataFrame, options: FileOptions) -> int:
    try:
        columns = find_table(trimmed(top), "", options).frame.columns
    except InputError:
        return 0
    return len({folded(part) for text in options.named for part in text.split("+")} & set(map(folded, columns)))
