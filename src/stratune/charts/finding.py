"""The parts of a page in which a reader searches: the finder of PSUs, and the picker of series."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from stratune.charts.chart import Chart
from stratune.charts.fitting import untitled


def link(entry: int, variable: int | None = None, period: int | None = None) -> str:
    """The address that shows an entry of the page's finder or picker, and in a picker marks a period."""
    return "-".join(["#show", *(str(number) for number in (entry, variable, period) if number is not None)])


class Finder(NamedTuple):
    """A search box, a map and the strata's tables, which all show the same PSU or stratum.

    `entries` has a row for each: `label`; `contains`, more names by which it is found; `tag`, which stands beside it
    in the list; `verdict`, a sentence; `stratum`, a position in `strata`; `shape`, its position among the map's
    areas; and `x` and `y`, as shares of the map's frame. A stratum's entry has no x. `strata` has the `anchor` of each
    one's table, and a `sentence`.
    """

    map: Chart
    entries: pl.DataFrame
    strata: pl.DataFrame

    @property
    def data(self) -> dict[str, Any]:
        """What the page's script receives."""
        entries, texts = _coded(self.entries, ["tag", "verdict"])
        return {"entries": entries.to_dict(as_series=False), "texts": texts, "strata": self.strata.to_dicts()}


class Picker(NamedTuple):
    """Many series, of which the page draws the one that the reader chooses.

    `entries` has a `label` for each cell or total, and other names for it in `aliases`. `rows` has the positions
    `entry`, `variable` and `period`; the `decimals` of the series; `withheld`; and the fields that `charts` draw and
    `columns` list under their headings. `percentages` have one decimal. The text `withheld` explains such a row.
    """

    entries: pl.DataFrame
    variables: Sequence[str]
    periods: Sequence[str]
    rows: pl.DataFrame
    charts: Sequence[Chart]
    columns: Mapping[str, str]
    percentages: Sequence[str]
    withheld: str

    @property
    def data(self) -> dict[str, Any]:
        """What the page's script receives."""
        rows, texts = _coded(self.rows, self.rows.select(pl.col(pl.String)).columns)
        keys = ["entry", "variable"]
        series = rows.group_by(keys, maintain_order=True).agg(pl.first("decimals"), pl.exclude("decimals").name.keep())
        return {
            "entries": self.entries.to_dict(as_series=False),
            "variables": self.variables,
            "periods": self.periods,
            "series": series.to_dict(as_series=False),
            "texts": texts,
            "charts": [{"title": chart.spec["title"], "spec": untitled(chart)} for chart in self.charts],
            "columns": list(self.columns.items()),
            "percentages": self.percentages,
            "withheld": self.withheld,
        }


def _coded(table: pl.DataFrame, names: list[str]) -> tuple[pl.DataFrame, dict[str, list[str]]]:
    """Columns whose texts repeat, as positions in a list of those texts."""
    texts = {name: table[name].drop_nulls().unique().sort().to_list() for name in names}
    return table.with_columns(pl.col(name).cast(pl.Enum(known)).to_physical() for name, known in texts.items()), texts
