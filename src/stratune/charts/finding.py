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
    in the list; the sentences `verdict` and `remark`; `stratum`, a position in `strata`; `shape`, its position among
    the map's areas; and `x` and `y`, as shares of the map's frame. A stratum's entry has no x. `strata` has the
    `anchor` of each one's table, and a `sentence`.
    """

    map: Chart
    entries: pl.DataFrame
    strata: pl.DataFrame

    @property
    def data(self) -> dict[str, Any]:
        """What the page's script receives."""
        entries, texts = _coded(self.entries, ["tag", "verdict", "remark"])
        return {"entries": entries.to_dict(as_series=False), "texts": texts, "strata": self.strata.to_dicts()}


class Picker(NamedTuple):
    """Many series, of which the page draws the one that the reader chooses.

    `entries` has a `label` for each cell or total, other names for it in `aliases`, and `is_cell`. `rows` has the
    positions `entry`, `variable` and `period`; the `decimals` of the series; the text `flags`; `withheld`, which
    `rules` explains; and the figures that `charts` draw and `tables` list under their headings. `percentages` have two
    decimals. A table is left out where only its first two columns have values, unless it is the first.
    """

    entries: pl.DataFrame
    variables: Sequence[str]
    periods: Sequence[str]
    rows: pl.DataFrame
    charts: Sequence[Chart]
    tables: Sequence[Mapping[str, str]]
    percentages: Sequence[str]
    rules: str

    @property
    def data(self) -> dict[str, Any]:
        """What the page's script receives: under each field, a list for each series.

        Programs that check a page read it too. For them the shown cells of the first variable come first, in the
        order of `names`.
        """
        rows, texts = _coded(self.rows, ["flags"])
        series = rows.group_by("entry", "variable", maintain_order=True).agg(
            pl.first("decimals"), pl.exclude("decimals")
        )
        is_named = (
            self.entries["is_cell"].gather(series["entry"]) & (series["variable"] == 0) & ~series["withheld"].list.all()
        )
        series = pl.concat([series.filter(is_named), series.filter(~is_named)])
        return {
            "names": self.entries["label"].gather(series["entry"].head(int(is_named.sum()))).to_list(),
            **series.to_dict(as_series=False),
            "fields": rows.drop("entry", "variable", "decimals").columns,
            "flag_names": texts["flags"],
            "entries": self.entries.select("label", "aliases").to_dict(as_series=False),
            "variables": self.variables,
            "periods": self.periods,
            "charts": [{"title": chart.spec["title"], "spec": untitled(chart)} for chart in self.charts],
            "tables": [list(columns.items()) for columns in self.tables],
            "percentages": self.percentages,
            "rules": self.rules,
        }


def _coded(table: pl.DataFrame, names: list[str]) -> tuple[pl.DataFrame, dict[str, list[str]]]:
    """Columns whose texts repeat, as positions in a list of those texts."""
    texts = {name: table[name].drop_nulls().unique().sort().to_list() for name in names}
    return table.with_columns(pl.col(name).cast(pl.Enum(known)).to_physical() for name, known in texts.items()), texts
