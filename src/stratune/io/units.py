"""The ids of a frame, in which each row must be one unit and not a sum of others."""

import polars as pl

from stratune.io.cells import as_text
from stratune.io.table import Table
from stratune.io.totals import refuse_totals


def unit_ids(table: Table, column: str) -> pl.Series:
    """One distinct code for each row. Refuses repeated codes, and rows of national or state totals."""
    ids = table.codes(column)
    if ids.n_unique() < len(ids):
        table.refuse(ids.is_duplicated().to_numpy(), column, "is repeated", _repeat_cure(table, ids))
    refuse_totals(table, ids)
    return ids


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
