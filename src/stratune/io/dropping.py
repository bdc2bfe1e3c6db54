"""Leaving out the rows that --drop-rows names."""

import re

import numpy as np
import polars as pl

from stratune.core.errors import InputError, suggestion
from stratune.io.cells import as_text
from stratune.io.layout import Block
from stratune.io.names import find_name
from stratune.io.options import FileOptions

WILDCARD = re.compile(r"\*\w+|\w+\*")
"""A value with a star at one end. Other stars are meant as they stand, like the Census Bureau's "**"."""


def drop_rows(block: Block, name: str, options: FileOptions) -> Block:
    """Apply each entry of the option in turn, and note what it did."""
    for entry in options.every("drop_rows"):
        aimed = options.aimed("drop_rows", entry)
        column, equals, value = entry.partition("=")
        if not equals:
            if not aimed:
                raise InputError(f"Say which input --drop-rows {entry} is for, as in {options.role}:{entry}.")
            dropped = _by_number(block, entry)
        elif found := find_name(options.renames.get(column, column), block.frame.columns):
            dropped = _by_value(as_text(block.frame[found]).fill_null(""), value.strip())
        elif aimed:
            raise InputError(f"--drop-rows: {name} has no column {column!r}. {suggestion(column, block.frame.columns)}")
        else:
            continue
        block = block.keeping(~dropped, f"Rows left out by --drop-rows {entry}: {dropped.sum():,}.")
    return block


def _by_number(block: Block, entry: str) -> pl.Series:
    rows, dropped = np.asarray(block.rows), np.zeros(len(block.rows), dtype=bool)
    for part in entry.split(","):
        if not (span := re.fullmatch(r"\s*(\d+)(?:-(\d+))?\s*", part)):
            raise InputError(f"--drop-rows needs row numbers, such as 2,7-9, or COLUMN=VALUE, but got {entry!r}.")
        dropped |= (rows >= int(span[1])) & (rows <= int(span[2] or span[1]))
    return pl.Series(dropped)


def _by_value(cells: pl.Series, value: str) -> pl.Series:
    if not WILDCARD.fullmatch(value):
        return cells == value
    return cells.str.ends_with(value[1:]) if value.startswith("*") else cells.str.starts_with(value[:-1])
