"""The sums that tie the figures of one period together."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl
from scipy import sparse

from stratune.business.disclosure.figures import Figures
from stratune.core.arrays import Bools
from stratune.core.labels import encode, look_up
from stratune.core.sums import members_of


class Relations(NamedTuple):
    """Sparse matrices with a column for each figure."""

    equations: Any
    """A row for each sum: +1 for the total, and −1 for its parts."""
    parts: Any
    """A row for each figure, with 1 for the basic figures that add up to it."""
    basic: Bools
    """The cells of the variables that are not sums."""


def relations(figures: Figures) -> Relations:
    """Each total is written as the sum of the next finer totals, which keeps the equations short."""
    summed = figures.series.select(pl.all().is_null())
    kinds = members_of(encode(summed)[0])
    cells = _cells_of(figures.series, kinds)
    count, names = figures.series.height, figures.variables
    is_sum = np.array([name in figures.sums for name in names])
    terms = np.array([[figures.sums.get(name, ()).count(part) for part in names] for name in names], dtype=np.float64)
    expanded = np.linalg.inv(np.eye(len(names)) - terms).round() * ~is_sum
    across = sparse.kron((np.eye(len(names)) - terms)[is_sum], sparse.eye_array(count))
    within = sparse.kron(sparse.eye_array(len(names)), _series_equations(cells, kinds))
    equations, parts = sparse.csr_array(sparse.vstack([within, across])), sparse.csr_array(sparse.kron(expanded, cells))
    equations.eliminate_zeros()
    parts.eliminate_zeros()
    return Relations(equations, parts, parts.diagonal() > 0)


def _cells_of(series: pl.DataFrame, kinds: list[Any]) -> Any:
    """A row for each series, with 1 in the columns of its cells. The first kind is the cells."""
    cells, rows, columns = kinds[0], [], []
    for kind in kinds:
        kept = [name for name, code in series.row(int(kind[0]), named=True).items() if code is not None]
        place = look_up(series[cells, kept], series[kind, kept]) if kept else np.zeros(len(cells), dtype=np.int64)
        rows.append(kind[place[place >= 0]])
        columns.append(cells[place >= 0])
    places = np.concatenate(rows), np.concatenate(columns)
    return sparse.csr_array((np.ones(len(places[0])), places), shape=(series.height, series.height))


def _series_equations(cells: Any, kinds: list[Any]) -> Any:
    sizes, unit = cells.sum(axis=1), sparse.eye_array(cells.shape[0], format="csr")
    kinds = sorted(kinds, key=len, reverse=True)
    blocks, finer = [unit[:0]], list[set[int]]()
    for number, kind in enumerate(kinds):
        splits = {}
        for other in range(number):
            shared = sparse.csr_array(cells[kind] @ cells[kinds[other]].T)
            shared.data = (shared.data == sizes[kinds[other]][shared.indices]).astype(np.float64)
            if np.array_equal(shared @ sizes[kinds[other]], sizes[kind]):
                splits[other] = unit[kind] - shared @ unit[kinds[other]]
        finer.append(set(splits))
        blocks += [rows for other, rows in splits.items() if not any(other in finer[between] for between in splits)]
    return sparse.vstack(blocks)
