"""The series of a page, cells and totals alike: their names, their rows and their figures in words."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from stratune.business.layout import cell_name
from stratune.charts.atlas import state_names
from stratune.charts.finding import link
from stratune.charts.page import Summary
from stratune.charts.text import needed_decimals
from stratune.core.errors import InputError, listing, suggestion
from stratune.core.periods import Calendar

WHOLE = "All cells"


@dataclass(frozen=True, eq=False)
class SeriesIndex:
    """Numbers each cell and total. In `keys` the cell columns are empty where they are summed over."""

    keys: pl.DataFrame
    summary: Summary

    @cached_property
    def _distinct(self) -> pl.DataFrame:
        """The broadest totals first, and the cells last."""
        summed = [pl.col(name).is_null() for name in self.keys.columns]
        order = [-pl.sum_horizontal(summed).cast(pl.Int64), *summed, *self.keys.columns]
        return self.keys.unique().sort(order)

    @cached_property
    def entries(self) -> pl.DataFrame:
        """Each one's `label`, the columns that it is `by`, `is_cell`, and as `aliases` the names of US states."""
        columns, rows = self.keys.columns, self._distinct.rows()
        kept = [[name for name, code in zip(columns, row, strict=True) if code is not None] for row in rows]
        labels = [
            cell_name(code for code in row if code is not None) + (" (total)" if len(by) < len(row) else "")
            if by
            else WHOLE
            for row, by in zip(rows, kept, strict=True)
        ]
        table = pl.DataFrame(
            {"label": labels, "by": [", ".join(by) for by in kept]}, {"label": pl.String, "by": pl.String}
        )
        names = [pl.lit(state_names(column)) for column in self._distinct]
        spelled = pl.format("{} by {})", pl.col("label").str.strip_suffix(")"), "by")
        return table.with_columns(
            label=pl.when(pl.col("label").is_duplicated()).then(spelled).otherwise("label"),
            is_cell=pl.col("by") == ", ".join(columns),
            aliases=pl.concat_str(names, separator=" ", ignore_nulls=True),
        )

    def numbered(self, table: pl.DataFrame) -> pl.DataFrame:
        """The rows with the positions `entry` and `variable` in place of their cell columns and variable."""
        columns, variables = self.keys.columns, self.summary["variables"]
        own = [f"code {place}" for place in range(len(columns))]
        renamed = dict(zip(columns, own, strict=True))
        variable = pl.col("variable").cast(pl.Enum(variables)).to_physical() if "variable" in table else pl.lit(0)
        known = self._distinct.rename(renamed).with_row_index("entry")
        joined = table.rename(renamed).join(known, own, nulls_equal=True, maintain_order="left")
        return joined.with_columns(variable=variable.cast(pl.UInt32)).drop(*own, "total", strict=False)

    def name(self, row: Mapping[str, Any]) -> str:
        """The series of a numbered row."""
        variables, label = self.summary["variables"], self.entries["label"][row["entry"]]
        return f"{label}, {variables[row['variable']]}" if variables[1:] else str(label)

    def link(self, row: Mapping[str, Any]) -> str:
        """The address that shows the series of a numbered row, with its period marked."""
        return link(row["entry"], row["variable"], self.summary["periods"].index(row["period"]))

    def whole(self, rows: pl.DataFrame, variable: int = 0) -> pl.DataFrame:
        """The numbered rows of the overall total."""
        return rows.filter(pl.col("entry") == 0, pl.col("variable") == variable, self.entries["by"][0] == "")


def year(summary: Summary) -> int:
    """The periods in a year, or 0 if they are plain numbers."""
    return Calendar(summary["calendar"]).per_year or 0


def step(summary: Summary) -> str:
    """What a period is called."""
    return str(summary["calendar"]) if year(summary) else "period"


def decimals(summary: Summary, variable: int, levels: pl.Series) -> int:
    """Those to which a variable was published, or else enough for four digits of a level and five of a ratio."""
    name = summary["variables"][variable]
    if "decimals" in summary:
        return max(0, int(summary["decimals"][name]))
    return needed_decimals(levels) + (name in summary["ratios"])


def figure(row: Mapping[str, Any], name: str, places: int) -> tuple[str, str]:
    """A row's figure and its interval, as text. Either is empty if it is not known. Changes have their sign."""
    pattern = f"{{:{'+' * ('change' in name)}z,.{places}f}}{'%' * ('percent' in name)}"
    value, lower, upper = (row.get(name + end) for end in ("", "_lower", "_upper"))
    interval = "" if lower is None or upper is None else f"{pattern.format(lower)} to {pattern.format(upper)}"
    return "" if value is None else pattern.format(value), interval


def chosen(table: pl.DataFrame, columns: list[str], codes: tuple[object, ...], kind: str) -> pl.DataFrame:
    """The rows with these codes. None stands for a column that is summed over."""
    if len(codes) != len(columns):
        raise InputError(f"A {kind} is named by {listing(columns)}, in that order, but {len(codes)} codes were given.")
    wanted = [None if code is None else str(code) for code in codes]
    rows = table.filter(pl.col(name).eq_missing(code) for name, code in zip(columns, wanted, strict=True))
    if rows.is_empty():
        known = map(cell_name, table.select(columns).drop_nulls().unique(maintain_order=True).rows())
        raise InputError(f"There is no {kind} {cell_name(codes)!r}. {suggestion(cell_name(codes), known)}")
    return rows
