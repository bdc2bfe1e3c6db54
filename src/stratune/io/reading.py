"""The one reader that serves every command."""

import gzip
import hashlib
import io
import os
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path, PurePath

import polars as pl

from stratune.core.errors import InputError, listing, suggestion
from stratune.core.labels import unused_name
from stratune.io.cells import as_text
from stratune.io.datasets import STATISTICAL, read_memory, read_parquet, read_statistical
from stratune.io.delimited import read_delimited
from stratune.io.dropping import drop_rows
from stratune.io.layout import Block, row_list
from stratune.io.limits import check_bytes, check_unpacked
from stratune.io.names import find_name, folded
from stratune.io.options import FileOptions, ReadOptions, Source
from stratune.io.table import Table
from stratune.io.totals import without_closing_total
from stratune.io.workbooks import read_workbook


def read_table(source: Source, role: str, options: ReadOptions) -> Table:
    """Read a file or take a table. `role` is the name of the setting that holds it, such as "sample"."""
    own = FileOptions(options, role)
    if isinstance(source, str | os.PathLike):
        path = Path(source).expanduser()
        name, data = path.name, _contents(path)
        with ThreadPoolExecutor(1) as beside:
            digest = beside.submit(hashlib.sha256, data)
            block = _read_file(data, name, own)
        checksum = digest.result().hexdigest()
    else:
        path, name, block = None, role, read_memory(source, role, own)
        checksum = hashlib.sha256(block.frame.write_csv().encode()).hexdigest()
    return as_table(block, name, path, checksum, own)


def as_table(block: Block, name: str, path: Path | None, checksum: str, own: FileOptions) -> Table:
    """Rename the columns and leave out rows, as the options say."""
    block = drop_rows(_as_named(_renamed(block, name, own), own.named), name, own)
    _refuse_ragged(block, name, own)
    table = Table(block, name, path, checksum, own)
    return without_closing_total(table) if block.header_row else table


def _contents(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file in it.")
        if not path.exists():
            near = suggestion(path.name, os.listdir(path.parent)) if path.parent.is_dir() else ""  # noqa: PTH208
            raise InputError(f"{path} does not exist. {near if near.endswith('?') else ''}".strip())
        check_bytes(path.name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Close it if another program has it open.") from error


def _read_file(data: bytes, name: str, options: FileOptions) -> Block:
    """Go by the first bytes where they tell the format, since exports are often misnamed."""
    suffix = PurePath(name.lower().removesuffix(".gz")).suffix
    try:
        if data.startswith(b"\x1f\x8b"):
            data = _gunzipped(data, name)
        if data.startswith(b"PK\x03\x04"):
            data, suffix = _unzipped(data, name)
        if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
            return read_workbook(data, name, options)
        if data.startswith(b"PAR1"):
            return read_parquet(data, name, options)
        if suffix in STATISTICAL:
            return read_statistical(data, suffix, name, options)
    except (InputError, MemoryError, ImportError):
        raise
    except (Exception, pl.exceptions.PanicException) as error:  # each format's library has errors of its own
        raise unreadable(name, error) from error
    return read_delimited(data, name, options)


def unreadable(name: str, error: BaseException) -> InputError:
    """What to tell of a file that its format's library gave up on."""
    reason = str(error).strip().partition("\n")[0].rstrip(".")
    return InputError(
        f"{name} cannot be read: {reason}. It may be damaged, cut short or locked by a password. Save it again."
    )


def _unzipped(data: bytes, name: str) -> tuple[bytes, str]:
    """The one file in an archive, with its suffix. A workbook is an archive too, and stays as it is."""
    archive = zipfile.ZipFile(io.BytesIO(data))
    check_unpacked(name, sum(member.file_size for member in archive.infolist()), len(data))
    if damaged := archive.testzip():  # which also proves the sizes that the archive states
        raise ValueError(f"its part {damaged[:60]} fails its checksum")
    files = [file for file in archive.namelist() if not file.endswith("/") and not file.startswith("__MACOSX")]
    if {"[Content_Types].xml", "mimetype"} & set(files):
        return data, ".xlsx"
    if len(files) != 1:
        raise InputError(f"{name} is an archive of {listing(files)}. Unpack it, and name one file.")
    return archive.open(files[0]).read(archive.getinfo(files[0]).file_size), PurePath(files[0]).suffix.lower()


def _gunzipped(data: bytes, name: str) -> bytes:
    """Measure it first, so that too large a file is never held."""
    with gzip.open(io.BytesIO(data)) as stream:
        while stream.read(2**22):
            check_unpacked(name, stream.tell(), len(data))
    return gzip.decompress(data)


def _renamed(block: Block, name: str, options: FileOptions) -> Block:
    """Apply --rename. A column that already has a new name makes way. The stems of a wide file are left for later."""
    frame, names = block.frame, {}
    for old, new in options.renames.items():
        if found := find_name(old, frame.columns):
            names[found] = new
        elif options.aimed("rename", f"{old}={new}") and not any(folded(old) in folded(c) for c in frame.columns):
            raise InputError(f"--rename: {name} has no column {old!r}. {suggestion(old, frame.columns)}")
    taken = list(names.values())
    if len(set(taken)) < len(taken):
        raise InputError(f"--rename gives several columns of {name} the same name.")
    displaced = [column for column in frame.columns if column in taken and column not in names]
    return block.renamed(names | {column: unused_name(column, [*frame.columns, *taken]) for column in displaced})


def _as_named(block: Block, named: list[str]) -> Block:
    """Spell columns as the settings do, so that outputs do too, and add those that a setting joins with "+"."""
    for name in named:
        found = find_name(name, block.frame.columns)
        parts = [find_name(part, block.frame.columns) for part in name.split("+")]
        if found and found not in named:
            block = block.renamed({found: name})
        elif not found and all(parts):
            joined = pl.concat_str(_padded(as_text(block.frame[str(part)])) for part in parts).alias(name)
            block = replace(block, frame=block.frame.with_columns(joined), joined=(*block.joined, name))
    return block


def _padded(codes: pl.Series) -> pl.Series:
    """To one width, or else state 1 with county 11 would be state 11 with county 1."""
    return codes.str.pad_start(max(map(len, codes.drop_nulls().unique()), default=0), "0")


def _refuse_ragged(block: Block, name: str, options: FileOptions) -> None:
    if block.ragged and (rows := sorted(block.ragged.keys() & set(map(int, block.rows)))):
        drop = options.cure("drop_rows", ",".join(map(str, rows)), adding=True)
        raise InputError(
            f"{name}: the header in row {block.header_row} does not fit "
            f"{row_list([f'{row} ({block.ragged[row]} fields)' for row in rows])}, so values may be in the wrong "
            f"columns. A field that holds {block.separator!r} needs quotation marks, and a short last row means that "
            "the file was cut short. "
            + (
                f"Mend the file, or leave them out with {drop}."
                if len(rows) <= 10 and len(rows) < len(block.rows)
                else "Mend the file, or give --header-row or --separator if those were mistaken."
            )
        )
