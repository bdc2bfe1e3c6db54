"""Writing result tables, and reading them back as they were."""

from collections.abc import Callable, Mapping
from datetime import datetime
from io import BytesIO
from pathlib import Path
from traceback import clear_frames
from typing import Any, Literal

import polars as pl

from stratune.core.errors import InputError
from stratune.core.progress import progress
from stratune.io.cells import guarded, portable, unguarded
from stratune.io.workbooks import sheet_cells

Format = Literal["csv", "parquet", "xlsx"]

SHEET_ROWS, SHEET_COLUMNS, CELL_CHARACTERS = 1_048_576, 16_384, 32_767
ROWS_PER_STEP, CSV_ROWS_AT_ONCE = 1000, 500_000
RESTORE = "A spreadsheet changes codes, dates and digits when it saves. Restore the file from a copy, or run again."
_CURE = "Use --format csv or --format parquet."
_TYPES = {str(kind): kind for kind in (pl.String, pl.Int64, pl.Float64, pl.Boolean, pl.Date)}


def write_table(frame: pl.DataFrame, path: Path) -> dict[str, str]:
    """Write in the format of the path's suffix, and return the column types that `read_written` needs."""
    frame = portable(frame)
    with progress(f"Writing {path.name}", frame.height if path.suffix == ".xlsx" else None) as advance:
        if path.suffix == ".parquet":
            frame.write_parquet(packed := BytesIO())  # polars would report a full disk as a fault of the table
            path.write_bytes(packed.getbuffer())
        elif path.suffix == ".xlsx":
            _write_workbook(frame, path, advance)
        else:
            _write_csv(frame, path)
    return {name: str(dtype) for name, dtype in frame.schema.items()}


def read_written(path: Path, types: Mapping[str, str]) -> pl.DataFrame:
    """Read a table that `write_table` wrote."""
    try:
        frame = pl.read_parquet(path, glob=False) if path.suffix == ".parquet" else _read_text(path)
        if set(frame.columns) != set(types):
            raise ValueError(f"its columns are {frame.columns}, not {list(types)}")
        return pl.DataFrame([_typed(column, _TYPES[types[column.name]]) for column in frame])
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # each format's library has errors of its own
        reason = str(error).strip().partition("\n")[0].rstrip(".")
        raise InputError(f"{path} has changed since it was saved: {reason}. {RESTORE}") from error


def check_sheet_rows(name: str, rows: int) -> None:
    """Refuse a table that is too long for a sheet."""
    if rows >= SHEET_ROWS:
        raise InputError(f"{name} would have {rows:,} rows. A sheet holds {SHEET_ROWS - 1:,} under its header. {_CURE}")


def _write_csv(frame: pl.DataFrame, path: Path) -> None:
    """Excel needs a byte-order mark to show accents, and some other programs trip on one, so plain ASCII gets none."""
    names = guarded(pl.Series(frame.columns, dtype=pl.String))
    texts = [names, *(column for column in frame if column.dtype == pl.String)]
    has_accents = any(text.str.len_bytes().sum() > text.str.len_chars().sum() for text in texts)
    with path.open("wb", buffering=0) as file:
        for start in range(0, max(frame.height, 1), CSV_ROWS_AT_ONCE):
            rows = frame.slice(start, CSV_ROWS_AT_ONCE)
            safe = pl.DataFrame([guarded(column) if column.dtype == pl.String else column for column in rows])
            safe = safe.with_columns(pl.col(pl.Boolean).cast(pl.String).str.to_uppercase())  # R takes "true" for text
            safe.columns = names.to_list()
            safe.write_csv(file, include_header=not start, include_bom=has_accents and not start)


class _Exact(float):
    """xlsxwriter formats a number to 16 digits, and a float can need 17."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self).upper()


def _write_workbook(frame: pl.DataFrame, path: Path, advance: Callable[[float], None]) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    lengths = frame.select(pl.col(pl.String).str.len_chars().max().fill_null(0))
    longest = max((column.item() for column in lengths), default=0)
    check_sheet_rows(path.name, frame.height)
    if frame.width > SHEET_COLUMNS or longest > CELL_CHARACTERS:
        raise InputError(
            f"{path.name} would have {frame.width:,} columns and text of {longest:,} characters. A sheet holds "
            f"{SHEET_COLUMNS:,} columns and {CELL_CHARACTERS:,} characters a cell. {_CURE}"
        )
    options = {"default_date_format": "yyyy-mm-dd", "use_zip64": True, "constant_memory": True, "tmpdir": path.parent}
    book = Workbook(packed := BytesIO(), options)
    book.set_properties({"created": datetime(2000, 1, 1)})  # the same table gives the same bytes
    sheet, bold = book.add_worksheet(path.stem[:31]), book.add_format({"bold": True})
    sheet.freeze_panes(1, 0)
    for position, name in enumerate(frame.columns):
        sheet.set_column(position, position, min(max(len(name) + 2, 12), 40))
        sheet.write_string(0, position, name, bold)
    for row, cells in enumerate(frame.iter_rows(), start=1):
        for position, cell in enumerate(cells):
            _write_cell(sheet, row, position, cell)
        if row % ROWS_PER_STEP == 0:
            advance(ROWS_PER_STEP)
    try:
        book.close()
    except FileCreateError as error:
        clear_frames(error.args[0].__traceback__)  # close its archive now, or it prints a traceback of its own
        raise error.args[0] from None
    path.write_bytes(packed.getbuffer())


def _write_cell(sheet: Any, row: int, column: int, cell: object) -> None:
    """Text is never taken for a formula, and a number that a sheet cannot hold is written as text."""
    if isinstance(cell, float) and abs(cell) < float("inf"):
        sheet.write_number(row, column, _Exact(cell))
    elif isinstance(cell, str | float) or (isinstance(cell, int) and abs(cell) >= 10**15):
        sheet.write_string(row, column, str(cell))
    elif cell is not None:
        sheet.write(row, column, cell)


def _read_text(path: Path) -> pl.DataFrame:
    if path.suffix == ".xlsx":
        import fastexcel

        cells = sheet_cells(fastexcel.read_excel(path), 0)
    else:
        cells = unguarded(pl.read_csv(path, has_header=False, infer_schema=False, glob=False))
    return cells.slice(1).rename(dict(zip(cells.columns, cells.row(0), strict=True)))


def _typed(column: pl.Series, kind: type[pl.DataType]) -> pl.Series:
    if column.dtype == pl.String and kind == pl.Boolean:
        return column.str.to_lowercase().replace_strict({"true": True, "false": False}, return_dtype=pl.Boolean)
    return column.str.head(10).str.to_date("%F") if column.dtype == pl.String and kind == pl.Date else column.cast(kind)
