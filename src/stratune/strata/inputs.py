"""Reading a frame with one row per PSU."""

from functools import partial

import numpy as np
import polars as pl

from stratune.core.errors import InputError
from stratune.io import Table, read_table, unit_ids
from stratune.strata.settings import FrameSettings
from stratune.strata.units import Units
from stratune.strata.variables import Variable, holds_words, indicators, logarithm, numeric


def read_units(settings: FrameSettings) -> tuple[Units, Table]:
    """The frame's PSUs, and the table that they came from."""
    table = read_table(settings.frame, "frame", settings)
    if table.frame.is_empty():
        raise InputError(f"{table.name} has no rows.")
    ids = unit_ids(table, settings.id)
    sizes = np.ones(len(ids))
    if settings.size is not None:
        sizes = table.numbers(settings.size)
        table.refuse(sizes < 0, settings.size, "is negative")
    variables, by = (tuple(map(table.column, names)) for names in (settings.variables, settings.by))
    for setting, names in (("--variables", variables), ("--by", by)):
        if len(set(names)) < len(names):
            raise InputError(f"{setting} names {max(names, key=names.count)!r} twice.")
    groups = pl.DataFrame({name: table.codes(name) for name in by}) if by else None
    whole = [getattr(settings, name, None) for name in ("start", "compare")]
    marks = {
        name: table.codes(name, allow_missing=name not in whole)
        for name in settings.marking_columns
        if name in whole or table.has(name)
    }
    return Units(
        ids, sizes, tuple(_variable(table, name, ids, settings) for name in settings.variables), groups, marks
    ), table


def _variable(table: Table, name: str, ids: pl.Series, settings: FrameSettings) -> Variable:
    column = table.column(name)
    if name in settings.categorical or holds_words(partial(table.numbers, name), partial(table.codes, name)):
        variable = indicators(column, table.codes(name))
    else:
        variable = numeric(column, table.numbers(name))
    return logarithm(variable, ids) if name in settings.logged else variable
