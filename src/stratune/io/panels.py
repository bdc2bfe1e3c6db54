"""Panels, made long however the file lays them out."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from operator import or_

import numpy as np
import polars as pl

from stratune.core.errors import InputError, listing
from stratune.core.periods import Calendar
from stratune.io.cells import MISSING_MARKS, Unreadable, as_text
from stratune.io.cures import drop_cure
from stratune.io.layout import row_list
from stratune.io.names import find_name, folded, shared_name
from stratune.io.options import PERIOD_FORMATS, ReadOptions, Source
from stratune.io.period_text import MONTH_NUMBERS, readings
from stratune.io.periods import parse_periods
from stratune.io.reading import read_table
from stratune.io.table import Table

_YEAR_NAMES = ("year", "yr")
_MONTH_NAMES = ("month", "mon", "mo", "mth")
_QUARTER_NAMES = ("quarter", "qtr", "q")
_PART = rf"(?i)^(([mq]\d\d?|0?\d|1[0-2])(\.0)?|{'|'.join(MONTH_NUMBERS)})$"
_WHOLE_YEAR = r"(?i)^(m13|q0?5|annual.*|year|total)$"
"""As in the files of the Bureau of Labor Statistics, where M13 is the annual average."""
_STEM_END = re.compile(rf"^|[_. ]+|(?<=[^\W\d])(?=\d|{'|'.join(MONTH_NUMBERS)})", re.IGNORECASE)


def read_panel(
    source: Source,
    role: str,
    options: ReadOptions,
    *,
    period: str,
    value: str | Sequence[str],
    companion: Table | None = None,
) -> Table:
    """A table with a row per unit and period, from one that is long, wide, or has year and month columns."""
    return made_long(replace(read_table(source, role, options), companion=companion, period=period), period, value)


def made_long(table: Table, period: str, value: str | Sequence[str]) -> Table:
    """The same, from a table that has been read."""
    values = [value] if isinstance(value, str) else list(value)
    if not table.has(period) and not any(map(table.has, values)) and (stacks := _period_columns(table, values)):
        return _stacked(table, stacks, period, values)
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
    cells, is_named = as_text(table.frame[parts[0]]), folded(parts[0]) in _MONTH_NAMES + _QUARTER_NAMES
    spellings = cells.unique().drop_nulls().sort()
    spellings = spellings.filter(~spellings.str.contains(_WHOLE_YEAR))
    odd = spellings.filter(~spellings.str.contains(_PART)).to_list()
    if odd and is_named and len(odd) < len(spellings) and not table.has(period):
        drop = drop_cure(odd, parts[0], table.options) or "--drop-rows"
        cure = f"If those rows are annual figures, leave them out with {drop}."
        table.refuse(cells.is_in(odd).fill_null(False).to_numpy(), parts[0], "is no month or quarter", cure)
    if odd:
        return None
    if is_named or spellings.str.contains("[A-Za-z]").any():
        return years[0], parts[0]
    if table.frame[years[0]].n_unique() > 1 and table.options.one("period_format") != "number":
        raise InputError(
            f"{table.name}: {parts[0]} could count within each {years[0]}. If so, give --period {years[0]}+{parts[0]}. "
            f"If it numbers the periods by itself, give {table.options.cure('period_format', 'number')}."
        )
    return None


def _with_period(table: Table, year: str, part: str, period: str) -> Table:
    if (annual := as_text(table.frame[part]).str.contains(_WHOLE_YEAR).fill_null(False)).any():
        marks = listing(table.frame[part].filter(annual).unique().sort())
        rows = row_list(np.asarray(table.block.rows)[annual.to_numpy()])
        table.note(f"Left out the annual figures ({part} is {marks}) in {rows}.")
        table = table.keeping(~annual)
    years, parts = (as_text(table.frame[name]).str.to_lowercase().str.strip_suffix(".0") for name in (year, part))
    quarterly = folded(part) in _QUARTER_NAMES or table.options.one("period_format") == "yyyyq"
    joined = years + "-" + (parts.str.replace(r"^q?", "Q") if quarterly else parts)
    name = find_name(period, table.frame.columns) or period
    return replace(table, block=replace(table.block, frame=table.frame.with_columns(joined.alias(name))))


def _split_name(column: str) -> tuple[str, str] | None:
    """A wide column's stem and period: "emp_2016_03" gives "emp" and "2016_03", and "Mar 2016" has no stem."""
    cuts = [found.end() for found in _STEM_END.finditer(column)]
    for cut in cuts:
        if readings(column[cut:]) and not re.search(r"\d{4}", column[:cut]):
            return column[:cut].strip("_. "), column[cut:]
    return None


def _period_columns(table: Table, values: list[str]) -> dict[str, dict[str, str]]:
    """For the values, and for other stems over their periods, the file's column for each period as written."""
    renames = {folded(old): folded(new) for old, new in table.options.renames.items()}
    by_stem: dict[str, dict[str, str]] = {}
    for column in table.frame.columns:
        mistyped = ("", column) if re.fullmatch(r"[\d\W]{5,}", column) else None  # such as 2016-13, refused later
        if (parts := _split_name(shared_name(column)) or mistyped) and not re.fullmatch(r"column \d+", column):
            stem = (
                "" if folded(parts[0]) == "x" and "x" not in map(folded, values) else folded(parts[0])
            )  # R's X2016.03
            columns = by_stem.setdefault(renames.get(stem, stem), {})
            if column != shared_name(column) or parts[1] in columns:
                raise InputError(f"{table.name} has several columns {shared_name(column)!r}. Keep one for each period.")
            columns[parts[1]] = column
    stacks = {}
    for value in values:
        if (own := _stem_of(value, values, by_stem, table)) is not None:
            columns = by_stem.pop(own)
            stacks[value] = {written: c for written, c in columns.items() if "year" not in readings(written)} or columns
    periods = {written for columns in stacks.values() for written in columns}
    others = {stem: c for stem, c in by_stem.items() if stem and len(periods) > 1 and c.keys() == periods}
    return stacks | {stem: columns for stem, columns in others.items() if not table.has(stem)}


def _stem_of(value: str, values: list[str], by_stem: dict[str, dict[str, str]], table: Table) -> str | None:
    """The stem that is the value's name. For a lone value it may be empty, or a word cut short, as emp is."""
    if (name := folded(value)) in by_stem:
        return name
    short = [stem for stem in by_stem if len(stem) > 2 and name.startswith(stem) and value.isalpha()]
    fitting = [stem for stem in ["", *short] if stem in by_stem and stem not in map(folded, table.options.named)]
    if len(values) == 1 and len(fitting) == 1:
        if fitting[0]:
            table.note(f"Read {value} from the columns {listing(by_stem[fitting[0]].values(), most=2)}.")
        return fitting[0]
    if value == values[0] and (stems := [stem for stem, columns in by_stem.items() if len(columns) > 1]):
        rename = table.options.cure("rename", f"STEM={value}", adding=True)
        raise InputError(
            f"{table.name} has a column per period for {listing(stem or 'an unnamed variable' for stem in stems)}, but "
            f"none for {value!r}. Say which is meant, as in {rename}."
        )
    return None


def _stacked(table: Table, stacks: dict[str, dict[str, str]], period: str, values: list[str]) -> Table:
    """One row for each unit and period in which any of the values is filled."""
    height, stacked = table.frame.height, {column for sources in stacks.values() for column in sources.values()}
    periods = list(dict.fromkeys(written for sources in stacks.values() for written in sources))
    _check_header(
        table, {written: column for sources in reversed(stacks.values()) for written, column in sources.items()}
    )
    _note_left_out(table, stacked, periods)
    which = np.repeat(np.arange(len(periods)), height)
    rows = np.tile(np.arange(height), len(periods))
    columns, origins, empty = [pl.Series(period, periods).gather(which)], {}, pl.repeat(None, height, eager=True)
    for name, sources in stacks.items():
        for column in sources.values():
            table.refuse_merged(column)
        pieces = [table.frame[sources[written]] if written in sources else empty for written in periods]
        numeric = all(piece.dtype.is_numeric() or piece.null_count() == height for piece in pieces)
        columns.append(pl.concat([p.cast(pl.Float64) if numeric else as_text(p) for p in pieces]).alias(name))
        origins[name] = pl.Series([sources.get(written) for written in periods]).gather(which)
    frame = pl.DataFrame([*(column.gather(rows) for column in table.frame.drop(stacked)), *columns])
    absent = [*MISSING_MARKS, *table.options.missing_values]
    reported = reduce(
        or_, (~as_text(frame[value]).is_in(absent).fill_null(True) for value in values if value in stacks)
    )
    block = replace(table.block, frame=frame, rows=np.asarray(table.block.rows)[rows])
    return replace(table, block=block, origins=origins).keeping(reported)


def _note_left_out(table: Table, stacked: set[str], periods: list[str]) -> None:
    """Name the unused columns that could be a period's, and refuse one that begins with a period that is missing."""
    defaults = [value for _, value in table.options.settings if isinstance(value, str)]
    parts = (part for name in [*table.options.named, *defaults] for part in name.split("+"))
    used = {*stacked, *(table.column(part) for part in parts if table.has(part))}
    columns = table.frame.columns
    later = columns[min(map(columns.index, stacked)) :]
    dated = [column for column in columns if column not in used and (column in later or re.search(r"\d", column))]
    stems = {folded(split[0]) for column in stacked if (split := _split_name(column))}
    known = {readings(written).get("") for written in periods}
    for column in dated:
        for end in re.finditer(r"(?<=\d)(?=\D)", column):
            stem, written = _split_name(column[: end.start()]) or ("?", "")
            if folded(stem) in stems and readings(written).get("") not in {None, *known}:
                rename = table.options.cure("rename", f"{column}={column[: end.start()]}", adding=True)
                raise InputError(
                    f"{table.name}: the column {column[:60]!r} names a period that no other column holds. If it is one "
                    f"of the series, give {rename}. If not, delete it."
                )
    if dated:
        table.note(f"Left out of the series by period: the columns {listing(repr(column[:40]) for column in dated)}.")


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
