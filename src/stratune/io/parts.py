"""Reading a panel that is too large to hold as one table."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from stratune.io.datasets import parquet_block
from stratune.io.limits import check_bytes, check_shape
from stratune.io.options import FileOptions, ReadOptions, Source
from stratune.io.panels import made_long, read_panel
from stratune.io.reading import as_table, unreadable
from stratune.io.table import Table

PART_CELLS = 16_000_000


def read_panel_parts(
    source: Source, role: str, options: ReadOptions, *, period: str, value: Sequence[str], companion: Table
) -> Iterator[Table]:
    """A large Parquet file as successive tables of some of its rows, and any other input as one table."""
    path = Path(source).expanduser() if isinstance(source, str | os.PathLike) else None
    rows, columns = _parquet_shape(path) if path else (0, 0)
    if not path or rows * columns <= PART_CELLS:
        yield read_panel(source, role, options, period=period, value=value, companion=companion)
        return
    name, size, own, length = path.name, path.stat().st_size, FileOptions(options, role), PART_CELLS // columns
    check_bytes(name, size)
    check_shape(name, rows, columns, size)
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    for start in range(0, rows, length):
        try:
            frame = pl.scan_parquet(path, glob=False).slice(start, length).collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise unreadable(name, error) from error
        block = parquet_block(frame, name, size, own, first_row=start + 1)
        table = replace(as_table(block, name, path, checksum, own), companion=companion, period=period)
        yield made_long(table, period, value)


def _parquet_shape(path: Path) -> tuple[int, int]:
    """The rows and columns, or none. The ordinary reader says what is wrong with a file that cannot be opened."""
    from pyarrow.parquet import read_metadata

    with suppress(OSError, ValueError), path.open("rb") as file:
        about = read_metadata(file)
        return about.num_rows, about.num_columns
    return 0, 0
