"""The ids of a frame, in which each row must be one unit and not a sum of others."""

from functools import reduce
from operator import or_

import numpy as np
import polars as pl

from stratune.core.arrays import Bools
from stratune.io.cells import as_text
from stratune.io.table import Table

_SUBTOTAL = r"(?i)\b(sub|grand)?totals?\b"
_TOTAL = rf"{_SUBTOTAL}|^(all|sum|overall|statewide|united states)\b|^(u\.?s\.?a?\.?|nation(al)?)$"
_SUMMARY_LEVEL = r"^(\d{3}\w{4}US)"
_ROUNDING = 0.005
_LEAST_PARTS, _LEAST_SUM = 10, 10_000
"""So many different amounts, with so large a sum, do not add up to another by chance."""


def unit_ids(table: Table, column: str) -> pl.Series:
    """One distinct code for each row. Refuses repeated codes, and rows of national or state totals."""
    ids = table.codes(column)
    if ids.n_unique() < len(ids):
        table.refuse(ids.is_duplicated().to_numpy(), column, "is repeated", _repeat_cure(table, ids))
    refuse_totals(table, ids)
    return ids


def refuse_totals(table: Table, ids: pl.Series) -> None:
    """Refuse rows that are sums of others, in a table with a row for each of these ids."""
    finders = (_state_rows, _grand_total, _subtotals, _exact_total)
    for totals, patterns in (_higher_levels(ids), *(find(table, ids) for find in finders)):
        if totals.any():
            cure = table.options.cure("drop_rows", *(f"{ids.name}={pattern}" for pattern in patterns), adding=True)
            table.refuse(totals, ids.name, "names a total of other rows", f"Leave totals out with {cure}.")


def _repeat_cure(table: Table, ids: pl.Series) -> str:
    """A county's code is often the state's in one column and its own in the next."""
    columns = table.frame.columns
    at = columns.index(ids.name)
    for pair in (columns[max(at - 1, 0) : at + 1], columns[at : at + 2]):
        parts = table.frame.select(pair)
        short = all(as_text(part).str.contains(r"^\d{1,4}$").fill_null(False).all() for part in parts)
        if short and not parts.is_duplicated().any():
            return f'Each row needs an id of its own. If it stands in two columns, name both: "{"+".join(pair)}".'
    return "Each row needs an id of its own."


def _higher_levels(ids: pl.Series) -> tuple[Bools, list[str]]:
    """The Census Bureau's ids begin with their level: 0100000US for the nation, 0400000US for a state."""
    levels = ids.str.extract(_SUMMARY_LEVEL).fill_null("")
    found = sorted(levels.unique())
    higher = [level for level in found[:-1] if "" < level < "05"]
    return levels.is_in(higher).to_numpy(), [f"{level}*" for level in higher]


def _amounts(table: Table, ids: pl.Series) -> list[pl.Series]:
    """Every other column, as far as it can be read as numbers without any care."""
    return [_amount(column) for column in table.frame if column.name != ids.name]


def _amount(column: pl.Series) -> pl.Series:
    cells = column if column.dtype.is_numeric() else as_text(column)
    plain = cells.cast(pl.Float64, strict=False).fill_nan(None)
    if plain.null_count() == cells.null_count():
        return plain
    return as_text(cells).str.replace_all(r"[^\d.-]", "").cast(pl.Float64, strict=False)


def _agree(amounts: pl.Series, sums: pl.Series) -> pl.Series:
    return ((amounts > 0) & ((amounts / sums - 1).abs() < _ROUNDING)).fill_null(False)


def _state_rows(table: Table, ids: pl.Series) -> tuple[Bools, list[str]]:
    """Codes that end in 000, if in some column most of them hold the sum of the codes that begin as they do."""
    parent = ids.str.contains(r"^\d{1,2}000$|^0+$")
    state = ids.cast(pl.Int64, strict=False) // 1000
    for amount in _amounts(table, ids) if parent.any() else []:
        rows = pl.DataFrame({"state": state, "parent": parent, "amount": amount})
        parts = rows.filter(~parent).group_by("state").agg(total=pl.sum("amount"), count=pl.len())
        pairs = rows.filter(parent).join(parts.filter(pl.col("count") > 1, pl.col("total") > 0), on="state")
        if 2 * _agree(pairs["amount"], pairs["total"]).sum() > pairs.height:
            short = ids.filter(parent & ~ids.str.ends_with("000")).to_list()
            return parent.to_numpy(), ["*000", *short]
    return np.zeros(len(ids), dtype=bool), []


def _called(table: Table, pattern: str) -> pl.Series:
    """The rows in which any text has this pattern."""
    found = table.frame.select(pl.col(pl.String).str.contains(pattern).fill_null(False))
    return reduce(or_, found, pl.repeat(False, table.frame.height, eager=True))


def _grand_total(table: Table, ids: pl.Series) -> tuple[Bools, list[str]]:
    """A row that is called a total, and in some column holds the sum of all the others."""
    called = _called(table, _TOTAL) | ids.str.contains("^0+$")
    for amount in _amounts(table, ids) if called.any() and len(ids) > 3 else []:
        totals = called & _agree(amount, amount.sum() - amount)
        if totals.sum() == 1 and (amount > 0).sum() > 2:
            return totals.to_numpy(), ids.filter(totals).to_list()
    return np.zeros(len(ids), dtype=bool), []


def _exact_total(table: Table, ids: pl.Series) -> tuple[Bools, list[str]]:
    """A row under any name, such as a state's, that is exactly the sum of the others in a column that is used."""
    used = set(table.options.named) - {ids.name}
    for amount in (_amount(column) for column in table.frame if column.name in used):
        totals = ((amount >= _LEAST_SUM) & (2 * amount == amount.sum())).fill_null(False)
        if totals.sum() == 1 and amount.filter(amount > 0).n_unique() > _LEAST_PARTS:
            return totals.to_numpy(), ids.filter(totals).to_list()
    return np.zeros(len(ids), dtype=bool), []


def _subtotals(table: Table, ids: pl.Series) -> tuple[Bools, list[str]]:
    """Rows that are called totals, if in some column most hold the sum of the run of rows above them, or below."""
    called = _called(table, _SUBTOTAL).to_numpy()
    run = np.cumsum(called)
    for amount in _amounts(table, ids) if called.any() else []:
        parts = np.where(called, 0, amount.fill_null(0).to_numpy())
        sums = np.where(np.bincount(run, parts > 0) > 1, np.bincount(run, parts), 0)
        if any(2 * _agree(amount.filter(called), pl.Series(side)).sum() > run[-1] for side in (sums[:-1], sums[1:])):
            return called, ids.filter(called).to_list()
    return np.zeros(len(ids), dtype=bool), []
