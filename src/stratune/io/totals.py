"""Rows that are sums of other rows, and would be counted twice."""

from contextlib import suppress
from functools import reduce
from operator import or_
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.core.arrays import Bools, Floats, Ints
from stratune.io.cells import Unreadable, as_text
from stratune.io.table import Table

_SUBTOTAL = r"(?i)\b(sub|grand)?totals?\b"
TOTAL = rf"{_SUBTOTAL}|^(all|sum|overall|statewide|united states)\b|^(u\.?s\.?a?\.?|nation(al)?)$"
_CLOSING = r"(?i)^(grand )?totals?:?$"
_SUMMARY_LEVEL = r"^(\d{3}\w{4}US)"
_ROUNDING = 0.005
_LEAST_PARTS, _LEAST_SUM = 10, 10_000
"""So many different amounts, with so large a sum, do not add up to another by chance."""
_BY_CHANCE = 1e-4
"""The most that a frame of real units risks being refused for each order in which its rows are added up."""
_MOST_NAMED = 60


def without_closing_total(table: Table) -> Table:
    """Set aside a last row called "Total", unless it is a whole row like the others and no sum of them."""
    last = table.frame.height - 1
    first = next((column for column in table.frame if last > 0 and column[last] is not None), None)
    if first is None or not as_text(first.tail(1)).str.contains(_CLOSING).item() or (first == first[last]).sum() > 1:
        return table
    amounts, row = _amounts(table, first.name), table.block.rows[last]
    gaps = any(column[last] is None and column.null_count() == 1 for column in [*table.frame, *amounts])
    used = [amount for amount in amounts if amount.name in table.options.named and (amount.fill_null(0) >= 0).all()]
    sums = any(_agree(amount, amount.sum() - amount)[last] for amount in amounts if (amount > 0).sum() > 2)
    if gaps or sums or any((2 * amount > amount.sum())[last] for amount in used):
        table.note(f"Left out row {row} ({first[last]!r}) as a total of the other rows.")
        return table.keeping(pl.int_range(last + 1, eager=True) < last)
    drop = table.options.cure("drop_rows", row, adding=True)
    table.note(f"Kept row {row} ({first[last]!r}), which is not the sum of the others. If it is no unit, give {drop}.")
    return table


def refuse_totals(table: Table, ids: pl.Series) -> None:
    """Refuse rows that are sums of others, in a table with a row for each of these ids."""
    finders = (_state_rows, _grand_total, _subtotals, _unnamed_subtotals)
    for totals, patterns in (_higher_levels(ids), *(find(table, ids) for find in finders)):
        refuse_as_totals(table, totals, ids, patterns)


def refuse_as_totals(table: Table, totals: Bools, codes: pl.Series, patterns: list[str] | None = None) -> None:
    """Refuse the marked rows, with the --drop-rows that names their codes, or these patterns of codes."""
    if totals.any():
        patterns = patterns or as_text(table.frame[codes.name]).filter(totals).unique(maintain_order=True).to_list()
        option = table.options.cure("drop_rows", *(f"{codes.name}={pattern}" for pattern in patterns), adding=True)
        cure = f"Leave totals out with {option}." if len(patterns) <= _MOST_NAMED else "Delete the totals."
        table.refuse(totals, codes.name, "names a total of other rows", cure)


class SummedRuns(NamedTuple):
    """The amounts that are exactly the sum of those right after them."""

    length: Ints
    """For each amount, how many rows add up to it, or 0."""
    several: Bools
    """Whether at least two of them are positive, so that it is more than a tie."""
    chance: float
    """How likely such a match is among unrelated amounts, given how coarse they are and how often they repeat."""


def summed_runs(amounts: Floats) -> SummedRuns:
    """Look for subtotals that stand above their parts. Amounts count to two decimals."""
    cents = np.round(100 * np.nan_to_num(amounts).clip(0))
    whole = (cents if cents.sum() < 2**62 else 0 * cents).astype(np.int64)
    running, positives = np.cumsum(whole), np.cumsum(whole > 0)
    ends = np.searchsorted(running, running + whole, side="right") - 1
    matched = (running[ends] == running + whole) & (whole > 0)
    distinct, counts = np.unique(whole[whole > 0], return_counts=True)
    chance = 1.0
    if len(distinct) > 1:
        chance = np.gcd.reduce(distinct) / np.median(whole[whole > 0]) + counts @ (counts - 1) / counts.sum() ** 2
    return SummedRuns(matched * (ends - np.arange(len(whole))), matched & (positives[ends] - positives > 1), chance)


def _higher_levels(ids: pl.Series) -> tuple[Bools, list[str]]:
    """The Census Bureau's ids begin with their level: 0100000US for the nation, 0400000US for a state."""
    levels = ids.str.extract(_SUMMARY_LEVEL).fill_null("")
    found = sorted(levels.unique())
    higher = [level for level in found[:-1] if "" < level < "05"]
    return levels.is_in(higher).to_numpy(), [f"{level}*" for level in higher]


def _amounts(table: Table, key: str, *, used: bool = False) -> list[pl.Series]:
    """The columns beside the key, or only those that the command uses, as far as they can be read as numbers."""
    columns = [column for column in table.frame if column.name != key]
    return [_amount(table, column) for column in columns if not used or column.name in table.options.named]


def _amount(table: Table, column: pl.Series) -> pl.Series:
    numbers = None
    if column.dtype.is_numeric() or as_text(column.head(100)).str.contains(r"^[^A-Za-z]+$").any():
        with suppress(Unreadable):
            numbers = table.floats(column)
    if numbers is None:
        numbers = as_text(column).str.replace_all(r"[^\w.-]", "").cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(False), None).alias(column.name)


def _agree(amounts: pl.Series, sums: pl.Series) -> pl.Series:
    return ((amounts > 0) & ((amounts / sums - 1).abs() < _ROUNDING)).fill_null(False)


def _state_rows(table: Table, ids: pl.Series) -> tuple[Bools, list[str]]:
    """Codes that end in 000, if in some column most of them hold the sum of the codes that begin as they do."""
    parent = ids.str.contains(r"^\d{1,2}000$|^0+$")
    state = ids.cast(pl.Int64, strict=False) // 1000
    for amount in _amounts(table, ids.name) if parent.any() else []:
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
    """A row that sums all the others: about, in any column, if it is called a total, and else exactly in a used one."""
    called = _called(table, TOTAL) | ids.str.contains("^0+$")
    for amount in _amounts(table, ids.name, used=not called.any()):
        totals = called & _agree(amount, amount.sum() - amount) & (len(ids) > 3 and (amount > 0).sum() > 2)
        if amount.name in table.options.named and amount.filter(amount > 0).n_unique() > _LEAST_PARTS:
            totals |= ((amount >= _LEAST_SUM) & (2 * amount == amount.sum())).fill_null(False)
        if totals.sum() == 1:
            return totals.to_numpy(), []
    return np.zeros(len(ids), dtype=bool), []


def _subtotals(table: Table, ids: pl.Series) -> tuple[Bools, list[str]]:
    """Rows that are called totals, if in some column most hold the sum of the run of rows above them, or below."""
    called = _called(table, _SUBTOTAL).to_numpy()
    run = np.cumsum(called)
    for amount in _amounts(table, ids.name) if called.any() else []:
        parts = np.where(called, 0, amount.fill_null(0).to_numpy())
        sums = np.where(np.bincount(run, parts > 0) > 1, np.bincount(run, parts), 0)
        if any(2 * _agree(amount.filter(called), pl.Series(side)).sum() > run[-1] for side in (sums[:-1], sums[1:])):
            return called, []
    return np.zeros(len(ids), dtype=bool), []


def _unnamed_subtotals(table: Table, ids: pl.Series) -> tuple[Bools, list[str]]:
    """Rows that are each exactly the sum of the rows up to the next, in the file's order or the ids', up or down."""
    totals, filed, by_id = np.zeros(len(ids), dtype=bool), np.arange(len(ids)), ids.arg_sort().to_numpy()
    for amount in _amounts(table, ids.name, used=True):
        for order in (filed, filed[::-1], by_id, by_id[::-1]):
            totals[order[_chained(summed_runs(amount.to_numpy()[order]))]] = True
    return totals, []


def _chained(runs: SummedRuns) -> list[int]:
    """The rows that head runs which follow on one another, if chance cannot explain the longest such chain."""
    chains: dict[int, list[int]] = {}
    for head in np.flatnonzero(runs.length).tolist() if runs.chance < 0.1 else []:
        chain = chains[head + int(runs.length[head]) + 1] = chains.pop(head, [])
        chain.append(head)
    found = [(chain, count) for chain in chains.values() if (count := int(runs.several[chain].sum())) > 1]
    longest, rows = max((count for _, count in found), default=0), len(runs.length)
    chance = max(runs.chance, (int(runs.several.sum()) - longest) / rows / 2)
    return [head for chain, _ in found for head in chain] if rows * chance**longest < _BY_CHANCE else []
