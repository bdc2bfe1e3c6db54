"""Inputs whose columns come named and typed: Parquet, SAS, Stata and SPSS files, and tables in memory."""

import codecs
import io
import re
from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from stratune.core.errors import InputError, listing
from stratune.io.cells import as_text, portable, trimmed
from stratune.io.layout import Block, without_blank_rows
from stratune.io.limits import check_shape, check_unpacked
from stratune.io.names import distinct_names
from stratune.io.options import FileOptions, Source

STATISTICAL = {
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".dta": "read_dta",
    ".sav": "read_sav",
    ".zsav": "read_sav",
}

_SAS_DATE = (
    r"(DATE|DAY|DDMMYY|MMDDYY|YYMMDD|MMYY|YYMM|MONYY|YYMON|YYQR?|WORDDAT[EX]|WEEKDAT[EX]|[BEI]S?8601DA)[BCDNPS]?"
)
_SAS_TIME = r"DATETIME|DATEAMPM|DTDATE|DTMONYY|[BEI]S?8601D[TN]"
_SPSS_TIME = r"[AEJS]?DATE|MOYR|QYR|DATETIME|YMDHMS"
_DAY = 86_400
_XPT_MEMBER = re.compile(rb"HEADER RECORD\*{7}MEMB.{136}SAS {5}(.{32})", re.DOTALL)


def typed_block(frame: pl.DataFrame, name: str, options: FileOptions, header: list[str] | None = None) -> Block:
    """A table that needs no search for its header. Its rows count from 1."""
    options.refuse_aimed(["sheet", "separator", "header_row"], "neither a text file nor a workbook")
    check_shape(name, *frame.shape)
    frame = frame.clone()
    frame.columns = distinct_names(header or frame.columns)
    block = Block(trimmed(portable(frame)), range(1, frame.height + 1))
    return without_blank_rows(block) if frame.width else block


def read_parquet(data: bytes, name: str, options: FileOptions) -> Block:
    """A Parquet file."""
    from pyarrow.parquet import read_metadata

    about = read_metadata(io.BytesIO(data))
    check_shape(name, about.num_rows, about.num_columns, len(data))
    check_unpacked(name, sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups)), len(data))
    return parquet_block(pl.read_parquet(data), name, len(data), options)


def parquet_block(frame: pl.DataFrame, name: str, stored: int, options: FileOptions, first_row: int = 1) -> Block:
    """Rows of a Parquet file of `stored` bytes. A text that many of them share is held once so far."""
    lengths = frame.select(pl.col(pl.String).str.len_bytes(), pl.col(pl.Categorical, pl.Enum).cat.len_bytes())
    check_unpacked(name, int(sum(column.cast(pl.Int64).sum() for column in lengths)) // 4, stored)
    block = typed_block(frame, name, options)
    return block if first_row == 1 else replace(block, rows=np.asarray(block.rows) + first_row - 1)


def read_statistical(data: bytes, suffix: str, name: str, options: FileOptions) -> Block:
    """A SAS, Stata or SPSS file. Labelled values come as their codes, and declared missing values as missing."""
    import pyreadstat

    read, encoding = getattr(pyreadstat, STATISTICAL[suffix]), options.one("encoding")
    if suffix == ".xpt" and len(members := _XPT_MEMBER.findall(data)) > 1:
        names = listing(member.decode("latin-1").split()[0][:32].removesuffix("SASDATA") for member in members)
        raise InputError(
            f"{name} holds {len(members)} data sets ({names}). Export each to a transport file of its own."
        )
    try:
        encoding = encoding and codecs.lookup(encoding).name
        about = read(io.BytesIO(data), output_format="polars", encoding=encoding, metadataonly=True)[1]
        check_shape(name, about.number_rows or 0, about.number_columns, len(data))
        frame, about = read(
            io.BytesIO(data), output_format="polars", encoding=encoding, disable_datetime_conversion=True
        )
    except LookupError:
        raise InputError(f"--encoding {encoding} is not the name of an encoding, such as windows-1252.") from None
    except UnicodeError:
        cure = options.cure("encoding", "windows-1252")
        raise InputError(f"{name} does not say how its text is encoded. Name the encoding, as in {cure}.") from None
    if suffix == ".xpt" and _ends_early(data, sum(about.variable_storage_width.values())):
        raise ValueError("it ends before its last observation does")
    columns = []
    for column in frame:
        if about.readstat_variable_types[column.name] == "float":
            column = column.cast(pl.Float32)
        display = about.original_variable_types.get(column.name) or ""
        columns.append(_dated(column, display, suffix) if column.dtype.is_numeric() else column)
    labels = {
        column: dict(zip(as_text(pl.Series(list(found), strict=False)), found.values(), strict=True))
        for column, found in about.variable_value_labels.items()
    }
    return replace(typed_block(pl.DataFrame(columns), name, options), labels=labels)


def _ends_early(data: bytes, width: int) -> bool:
    """A transport file has whole observations, and blanks up to a multiple of 80 bytes. Version 8 also counts them."""
    header = data.find(b"HEADER RECORD*******OBS")
    size, count = len(data) - header - 80, data[header + 48 : header + 63].strip()
    rest = data[len(data) - size % width :]
    return bool(len(data) % 80 or rest.strip(b" \0") or (count.isdigit() and size < int(count) * width))


def _dated(column: pl.Series, display: str, suffix: str) -> pl.Series:
    """Dates from numbers that have a date's display format. pyreadstat knows too few of them, such as MONYY."""
    stem = display.upper().rstrip("0123456789.")
    if suffix == ".dta":
        unit = re.sub(r"^%-?t?", "", display)[:1] if re.match(r"%-?[td]", display) else ""
        if unit in ("m", "q"):
            per_year, count = (12 if unit == "m" else 4), column.cast(pl.Int64)
            year, part = (1960 + count // per_year).cast(pl.String), (count % per_year + 1).cast(pl.String)
            return year + ("-" + part.str.zfill(2) if unit == "m" else "-Q" + part)
        per_day = {"d": 1, "c": 1000 * _DAY, "C": 1000 * _DAY}.get(unit)
    elif suffix in (".sav", ".zsav"):
        per_day = _DAY if re.fullmatch(_SPSS_TIME, stem) else None
    else:
        per_day = _DAY if re.fullmatch(_SAS_TIME, stem) else 1 if re.fullmatch(_SAS_DATE, stem) else None
    if per_day is None:
        return column
    origin = date(1582, 10, 14) if suffix.endswith("sav") else date(1960, 1, 1)
    seconds = column.cast(pl.Float64) * (_DAY / per_day) + (origin - date(1970, 1, 1)).days * _DAY
    return (seconds * 1000).round().cast(pl.Int64, strict=False).cast(pl.Datetime("ms"))


def read_memory(source: Source, name: str, options: FileOptions) -> Block:
    """A polars, pandas or Arrow table, or a mapping from names to columns."""
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        index = [level for level in source.index.names if level is not None and level not in source.columns]
        flat = source.reset_index(index) if index else source
        columns = {str(at): _from_pandas(flat.iloc[:, at]) for at in range(flat.shape[1])}
        return typed_block(pl.DataFrame(columns), name, options, [str(label) for label in flat.columns])
    if not (isinstance(source, Mapping) or hasattr(source, "__arrow_c_stream__")):
        raise InputError(f"The {name} must be a path or a polars, pandas or Arrow table, not {type(source).__name__}.")
    try:
        frame = source if isinstance(source, pl.DataFrame) else pl.DataFrame(source, strict=False)
    except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
        raise InputError(f"The {name} is not a table: {error}") from error
    return typed_block(frame, name, options)


def _from_pandas(column: Any) -> pl.Series:
    """Columns of mixed objects, categories or periods come as text."""
    if column.dtype.kind in "biufM":
        return pl.Series(column)
    if str(column.dtype) == "category":
        return _from_pandas(column.astype(object).infer_objects())
    return pl.Series(column.astype("string"), dtype=pl.String)
