"""The contributions behind a result of format 1, which kept only its verdicts."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import polars as pl

from stratune.business.disclosure.contributions import Contributions
from stratune.business.disclosure.figures import keys_of, rules_of
from stratune.business.outputs.rows import cells_and_totals
from stratune.core.arrays import Bools, Ints
from stratune.core.labels import encode, look_up
from stratune.core.sums import members_of


def presumed_contributions(tables: Mapping[str, pl.DataFrame], summary: Mapping[str, Any]) -> pl.DataFrame:
    """Contributions that give the saved verdicts, and that err on the safe side in what was not saved.

    A figure that failed a rule is taken to be one firm's. One that passed is taken to fail once a census lowers it by
    more than p%. A change is taken to be one firm's if some unit's residual in the period would explain it.
    """
    levels, rules = cells_and_totals(tables), rules_of(summary)
    keys, share = keys_of(levels, summary), rules.p_percent / 100

    def flagged(*names: str) -> Bools:
        return look_up(keys, keys_of(tables["flags"].filter(pl.col("flag").is_in(names)), summary).unique()) >= 0

    level, change = np.nan_to_num(levels["level", "change"].to_numpy().T)
    if summary["command"] == "rebenchmark":
        revised = tables["revisions"].drop_nulls(summary["cell_columns"])
        for holder in _holders(revised, levels, summary["cell_columns"]):
            level -= np.bincount(holder, revised["revision"], len(level))
    failed, driven = flagged("few_units", "dominance"), _driven(levels, flagged("one_unit"), tables, summary, share)
    presumed = dict.fromkeys(Contributions._fields, np.zeros(levels.height)) | {
        "contributors": np.where(flagged("few_units"), np.minimum(level > 0, rules.min_units - 1), rules.min_units),
        "largest_report": level * np.where(flagged("dominance"), 1.0, max(1 - share, 0) / (1 + share)),
        "largest_firm": np.where(failed, encode(keys.drop("period"))[0], -1),
        "largest_change": change * driven,
    }
    columns = {name: np.asarray(column, dtype=np.float64) for name, column in presumed.items()}
    return levels[["total", *summary["cell_columns"], "period"]].with_columns(**columns)


def _holders(cells: pl.DataFrame, levels: pl.DataFrame, columns: list[str]) -> Iterator[Ints]:
    """For each kind of total, and for the cells themselves, the row of `levels` that holds each cell's row."""
    for rows in members_of(encode(levels[["total"]])[0]):
        kept = [*(name for name in columns if levels[int(rows[0]), name] is not None), "period"]
        yield rows[look_up(cells[kept], levels[rows, kept])]


def _driven(
    levels: pl.DataFrame, one_unit: Bools, tables: Mapping[str, pl.DataFrame], summary: Mapping[str, Any], share: float
) -> Bools:
    """The cells whose change the review put down to one unit, and the totals whose change is nearly such a cell's."""
    change, columns = levels["change"].fill_null(0).to_numpy(), summary["cell_columns"]
    if "weights" in tables:
        keys = [*(name for name in summary["group_columns"] if name in columns), "period"]
        fits = levels.filter(one_unit)[keys].with_columns(change=np.flatnonzero(one_unit))
        rows, residual = fits.join(tables["weights"], keys)["change", "residual"].get_columns()
        near = np.abs(change[rows] - residual.to_numpy()) < 2 * share * residual.abs().to_numpy()
        one_unit = np.isin(np.arange(levels.height), rows.filter(near))
    driven = np.zeros(levels.height, dtype=bool)
    for holder in _holders(levels.filter(one_unit), levels, columns):
        driven[holder[np.abs(change[holder] - change[one_unit]) < share * np.abs(change[one_unit])]] = True
    return driven
