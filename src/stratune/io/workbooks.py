"""Excel workbooks."""

from collections import defaultdict
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from stratune.core.arrays import Ints
from stratune.core.errors import InputError, listing, suggestion
from stratune.io.cells import UNCALCULATED, trimmed
from stratune.io.layout import LOOKED_AT, Block, find_table
from stratune.io.names import find_name, folded
from stratune.io.options import FileOptions
from stratune.io.sheet_xml import SheetXml, Span

if TYPE_CHECKING:
    from fastexcel import DType, ExcelReader, ExcelSheet


def read_workbook(data: bytes, name: str, options: FileOptions) -> Block:
    """One sheet, with every cell as text so that a "(D)" among numbers is seen."""
    import fastexcel

    options.refuse_aimed(["encoding", "separator"], "a workbook")
    book = fastexcel.read_excel(data)
    sheet = _sheet(book, data, name, options)
    others = [repr(other) for other in book.sheet_names if other != sheet and not options.one("sheet")]
    notes = (f"Read the sheet {sheet!r}, and not {listing(others)}.",) if others else ()
    xml = SheetXml(data, sheet)
    xml.check_extent(name)
    truth = _load(book, sheet, "boolean")
    left = min((column.absolute_index for column in truth.selected_columns), default=0)
    cells = sheet_cells(book, sheet).with_columns(pl.all().str.strip_suffix(" 00:00:00").replace(xml.footnoted()))
    block = find_table(_with_formulas(trimmed(cells), xml.uncalculated(), left), name, options)
    if any(UNCALCULATED in column for column in block.frame.columns):
        raise InputError(f"{name} has formulas without a stored result in its header. Open the workbook and save it.")
    stored = truth.to_polars()[np.minimum(np.asarray(block.rows, dtype=np.int64), truth.height) - 1]
    frame = pl.DataFrame(list(map(_as_stored, block.frame, stored[:, block.columns])))
    return _unmerged(replace(block, frame=frame, notes=notes + block.notes), xml.merged(), left)


def _with_formulas(cells: pl.DataFrame, formulas: list[tuple[int, int]], left: int) -> pl.DataFrame:
    """Mark the formulas that have no result, which would pass for empty cells or zeros."""
    rows = defaultdict(list)
    for column, row in formulas:
        rows[column - left].append(row - 1)
    below = max([cells.height, *(row for _, row in formulas)]) - cells.height
    columns = (column.extend_constant(None, below) for column in cells)
    return pl.DataFrame([c.scatter(rows[at], UNCALCULATED) if at in rows else c for at, c in enumerate(columns)])


def _unmerged(block: Block, spans: list[Span], left: int) -> Block:
    """Repeat each merged cell down its rows, and record the cells that it covers."""
    rows, names = np.asarray(block.rows), dict(zip(block.columns, block.frame.columns, strict=True))
    sources: dict[str, Ints] = defaultdict(lambda: np.arange(len(rows)))
    covered: dict[str, list[int]] = defaultdict(list)
    for span in spans:
        first, end = np.searchsorted(rows, [span.top, span.bottom + 1])
        for place, name in names.items() if first < end and rows[first] == span.top else ():
            if place + left == span.left:
                sources[name][first:end] = first
                covered[name] += rows[first + 1 : end].tolist()
            elif span.left < place + left <= span.right:
                covered[name] += rows[first:end].tolist()
    filled = block.frame.with_columns(block.frame[name].gather(source) for name, source in sources.items())
    return replace(block, frame=filled, merged=dict(covered))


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


def _sheet(book: "ExcelReader", data: bytes, name: str, options: FileOptions) -> str:
    """The sheet asked for, or else the only one with columns that the command uses, or the one named for its role."""
    sheets = book.sheet_names
    if (given := options.one("sheet")) is not None:
        by_number = {str(number): sheet for number, sheet in enumerate(sheets, start=1)}
        if found := find_name(given, sheets) or by_number.get(given):
            return found
        raise InputError(f"{name} has no sheet {given!r}. {suggestion(given, sheets)}")
    if len(sheets) == 1:
        return sheets[0]
    for sheet in sheets:
        SheetXml(data, sheet).check_extent(f"The sheet {sheet!r} of {name}")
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
    return len(
        {folded(part) for text in [*options.named, *options.renames] for part in text.split("+")}
        & set(map(folded, columns))
    )
