"""Panels, made long however the file lays them out."""

import re
from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from stratune.core.errors import InputError, listing
from stratune.core.periods import Calendar
from stratune.io.cells import MISSING_MARKS, Unreadable, as_text
from stratune.io.names import find_name, folded, shared_name
from stratune.io.options import PERIOD_FORMATS, ReadOptions, Source
from stratune.io.period_text import MONTH_NUMBERS, readings
from stratune.io.periods import parse_periods
from stratune.io.reading import read_table
from stratune.io.table import Table

_YEAR_NAMES = ("year", "yr")
_MONTH_NAMES = ("month", "mon", "mo", "mth")
_QUARTER_NAMES = ("quarter", "qtr", "q")
_STEM_END = re.compile(rf"^|[_. ]+|(?<=[^\W\d])(?=\d|{'|'.join(MONTH_NUMBERS)})", re.IGNORECASE)


def read_panel(
    source: Source, role: str, options: ReadOptions, *, period: str, value: str, companion: Table | None = None
) -> Table:
    """A table with a row per unit and period, from one that is long, wide, or has year and month columns."""
    table = replace(read_table(source, role, options), companion=companion)
    if not table.has(period) and not table.has(value) and (stacks := _period_columns(table, value)):
        return _stacked(table, stacks, period)
    if columns := _year_and_part(table, period):
        return _with_period(table, *columns, period)
    return table


def _year_and_part(table: Table, period: str) -> tuple[str, str] | None:
    """The columns of the year and of the month or quarter, if the period stands in two."""
    if len(named := re.split(r"[,+]", period)) == 2 and all(map(table.has, named)):
        year, part = sorted(map(table.column, named), key=lambda name: folded(name) in _MONTH_NAMES + _QUARTER_NAMES)
        return year, part
    years = [table.column(name) for name in _YEAR_NAMES if table.has(name)]
    parts = [table.column(name) for name in (period, *_MONTH_NAMES, *_QUARTER_NAMES) if table.has(name)]
    if not years or not parts or parts[0] in years or table.frame.is_empty():
        return None
    spellings = as_text(table.frame[parts[0]].unique()).drop_nulls().str.to_lowercase()
    if not (spellings.str.contains(r"^([mq]\d\d?|0?\d|1[0-2])(\.0)?$") | spellings.is_in(list(MONTH_NUMBERS))).all():
        return None
    if folded(parts[0]) in _MONTH_NAMES + _QUARTER_NAMES or spellings.str.contains("[a-z]").any():
        return years[0], parts[0]
    if table.frame[years[0]].n_unique() > 1 and table.options.one("period_format") != "number":
        raise InputError(
            f"{table.name}: {parts[0]} could count within each {years[0]}. If so, give --period {years[0]}+{parts[0]}. "
            f"If it numbers the periods by itself, give {table.options.cure('period_format', 'number')}."
        )
    return None


def _with_period(table: Table, year: str, part: str, period: str) -> Table:
    parts = table.codes(part).str.to_lowercase()
    quarterly = folded(part) in _QUARTER_NAMES or table.options.one("period_format") == "yyyyq"
    joined = table.codes(year) + "-" + (parts.str.replace(r"^q?", "Q") if quarterly else parts)
    name = find_name(period, table.frame.columns) or period
    return replace(table, block=replace(table.block, frame=table.frame.with_columns(joined.alias(name))))


def _split_name(column: str) -> tuple[str, str] | None:
    """A wide column's stem and period: "emp_2016_03" gives "emp" and "2016_03", and "Mar 2016" has no stem."""
    cuts = [found.end() for found in _STEM_END.finditer(column)]
    for cut in cuts:
        if readings(column[cut:]) and not re.search(r"\d{4}", column[:cut]):
            return column[:cut].strip("_. "), column[cut:]
    return None


def _period_columns(table: Table, value: str) -> dict[str, dict[str, str]]:
    """For the value, and for other stems over the same periods, the file's column for each period as written."""
    by_stem: dict[str, dict[str, str]] = {}
    for column in table.frame.columns:
        mistyped = ("", column) if re.fullmatch(r"[\d\W]{5,}", column) else None  # such as 2016-13, refused later
        if (parts := _split_name(shared_name(column)) or mistyped) and not re.fullmatch(r"column \d+", column):
            if column != shared_name(column):
                raise InputError(f"{table.name} has several columns {shared_name(column)!r}. Keep one for each period.")
            by_stem.setdefault(folded(parts[0]), {})[parts[1]] = column
    fitting = [stem for stem in by_stem if folded(value).startswith(stem) or len(stem) == 1]
    if not fitting:
        if stems := [stem for stem, columns in by_stem.items() if len(columns) > 1]:
            raise InputError(f"{table.name} has a column per period for {listing(stems)}, but none for {value!r}.")
        return {}
    own = by_stem.pop(max(fitting, key=lambda stem: (stem == folded(value), len(by_stem[stem]))))
    own = {written: column for written, column in own.items() if "year" not in readings(written)} or own
    others = {stem: columns for stem, columns in by_stem.items() if stem and columns.keys() == own.keys()}
    if len(own) == 1:
        return {value: own}
    return {value: own} | {stem: columns for stem, columns in others.items() if not table.has(stem)}


def _stacked(table: Table, stacks: dict[str, dict[str, str]], period: str) -> Table:
    """One row for each filled cell of the first stack."""
    value, height = next(iter(stacks)), table.frame.height
    periods = list(stacks[value])
    _check_header(table, stacks[value])
    which = np.repeat(np.arange(len(periods)), height)
    rows = np.tile(np.arange(height), len(periods))
    columns, origins = [pl.Series(period, periods).gather(which)], {}
    for name, sources in stacks.items():
        pieces = [table.frame[sources[written]] for written in periods]
        numeric = all(piece.dtype.is_numeric() or piece.null_count() == height for piece in pieces)
        columns.append(pl.concat([p.cast(pl.Float64) if numeric else as_text(p) for p in pieces]).alias(name))
        origins[name] = pl.Series([sources[written] for written in periods]).gather(which)
    kept = table.frame.drop(column for sources in stacks.values() for column in sources.values())
    frame = pl.DataFrame([*(column.gather(rows) for column in kept), *columns])
    absent = [*MISSING_MARKS, *table.options.missing_values]
    reported = ~as_text(frame[value]).is_in(absent).fill_null(True)
    block = replace(table.block, frame=frame, rows=np.asarray(table.block.rows)[rows])
    return replace(table, block=block, origins=origins).keeping(reported)


def _check_header(table: Table, columns: dict[str, str]) -> None:
    format = table.options.choice("period_format", PERIOD_FORMATS)
    cure = partial(table.options.cure, "period_format")
    try:
        _, numbers = parse_periods(list(columns), format, Calendar.MONTH, cure)
    except Unreadable as trouble:
        names = listing(repr(columns[written]) for written in trouble.values)
        raise InputError(f"{table.name}: the header {trouble.problem}, in {names}. {trouble.cure}") from None
    if twins := [column for column, number in zip(columns.values(), numbers, strict=True) if numbers.count(number) > 1]:
        raise InputError(f"{table.name}: the columns {listing(map(repr, twins))} are for the same period. Keep one.")
