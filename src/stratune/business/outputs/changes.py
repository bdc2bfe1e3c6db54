"""What a release quotes: changes over several spans, and the figures of quarters and years."""

from functools import partial

import numpy as np
import polars as pl

from stratune.business.layout import by_period
from stratune.business.outputs.rows import by_variable
from stratune.business.series import SeriesLevels, earlier, quotient
from stratune.core.arrays import Floats, Ints
from stratune.core.labels import look_up
from stratune.core.periods import Calendar

SPANS = {Calendar.MONTH: (1, 3, 12), Calendar.QUARTER: (1, 4)}
LONGER = {Calendar.MONTH: {Calendar.QUARTER: 3, Calendar.YEAR: 12}, Calendar.QUARTER: {Calendar.YEAR: 4}}
"""The longer periods of each calendar, and how many of its own they hold."""


def quoted_tables(series: SeriesLevels) -> dict[str, pl.DataFrame]:
    """`changes` and, for months and quarters, `averages`."""
    makers = {"changes": _changes} | ({"averages": _averages} if series.calendar in LONGER else {})
    return {
        table: by_variable({name: make(series, name) for name in series.variables.names}, series.variables)
        for table, make in makers.items()
    }


def change_over(stack: Floats, cells: Floats, span: int) -> Floats:
    """The stack of changes. A total has none across a benchmark at which it gained a cell."""
    return np.where(cells == earlier(cells, span), stack - earlier(stack, span), np.nan)


def _movements(series: SeriesLevels, stack: Floats, cells: Floats, span: int) -> dict[str, Floats]:
    change = change_over(stack, cells, span)
    percent = 100 * quotient(change, earlier(stack, span))
    return series.with_errors("change", change) | series.with_errors("percent_change", percent, least=-100)


def _changes(series: SeriesLevels, variable: str) -> pl.DataFrame:
    stack, cells, parts = series.level(variable), series.cells_behind(variable), []
    for span in SPANS.get(series.calendar, (1,)):
        columns = {"span": np.full(cells.shape, span), **_movements(series, stack, cells, span)}
        parts.append(by_period(series.layout.labels, series.periods, columns))
    row = pl.Series(np.tile(np.arange(cells.size), len(parts)))
    return pl.concat(parts).sort(row, maintain_order=True).drop_nulls("change")


def _averages(series: SeriesLevels, variable: str) -> pl.DataFrame:
    """Only whole quarters and years. A flow, such as turnover, is quoted as their `sum`."""
    parts, periods = [], series.periods
    for calendar, span in LONGER[series.calendar].items():
        ends = np.arange(-series.origin % span + span - 1, len(periods), span)
        stack = series.level(variable, partial(_means, ends=ends, span=span))
        cells = series.cells_behind(variable)[ends - span + 1]
        columns = {
            "span": np.full(cells.shape, span),
            "last_period": np.broadcast_to(np.array(periods)[ends, None], cells.shape),
            **series.with_errors("level", stack, least=0),
            **series.with_errors("sum", stack * (np.nan if variable in series.variables.ratios else span), least=0),
            **_movements(series, stack, cells, 1),
        }
        names = [calendar.label((series.origin + end) // span) for end in ends.tolist()]
        parts.append(by_period(series.layout.labels, names, columns))
    table = pl.concat(parts).drop_nulls("level")
    label = pl.Series(look_up(table.select(series.layout.labels.columns), series.layout.labels))
    return table.sort(label, "last_period", maintain_order=True)


def _means(stack: Floats, ends: Ints, span: int) -> Floats:
    return np.asarray(stack[:, ends[:, None] - np.arange(span)].mean(axis=2))
