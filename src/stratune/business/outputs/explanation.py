"""The table `explanation`, which splits each change by its source."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from stratune.business.joint import VariableEstimates
from stratune.business.layout import SeriesLayout, by_period
from stratune.business.outputs.rows import by_variable
from stratune.business.variables import Variables


def explanation_tables(
    estimated: Mapping[str, VariableEstimates], layout: SeriesLayout, periods: list[str], variables: Variables
) -> dict[str, pl.DataFrame]:
    """The table, if the method gives parts. Where variables must add up, `balancing` is a further part."""
    tables = {}
    for name, own in estimated.items():
        if parts := own.estimates.parts:
            change = np.diff(own.stack[0], axis=0)
            columns = {"change": change, **{part: table[1:] + 0 * change for part, table in parts.items()}}
            if variables.sums:
                columns["balancing"] = change - np.diff(own.estimates.level, axis=0)
            totals = {column: layout.with_totals(table) for column, table in columns.items()}
            tables[name] = by_period(layout.labels, periods[1:], totals)
    return {"explanation": by_variable(tables, variables)} if tables else {}
