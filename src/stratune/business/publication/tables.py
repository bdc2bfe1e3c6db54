"""The tables of a release: rounded, marked with their status, and without the withheld figures."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from stratune.business.disclosure.figures import keys_of
from stratune.business.disclosure.withholding import Withholding, without_withheld
from stratune.business.outputs.rows import cells_and_totals
from stratune.core.arrays import Floats
from stratune.core.labels import beside, look_up

SUPPRESSED = "suppressed"
PERCENT_DECIMALS = 2
DIGITS, RATIO_DIGITS = 3, 4
FIGURES = {
    "published": ["level"],
    "changes": ["change", "percent_change"],
    "averages": ["level", "sum", "percent_change"],
}


class Release(NamedTuple):
    """The tables and summary of an earlier result of `publish`."""

    tables: Mapping[str, pl.DataFrame]
    summary: Mapping[str, Any]

    def earlier(self, columns: list[str], reported: pl.DataFrame | None) -> pl.DataFrame:
        """What it and those before it showed, under the estimates' names of the cell columns.

        The folder must not repeat a figure that was withdrawn, so such a one counts as known exactly. Of the
        figures that it lacks, those that were withheld where they were `reported` since stay withheld.
        """
        published = self.tables["published"]
        keys = keys_of(published, self.summary)
        withdrawn = look_up(keys, keys_of(self.tables.get("withdrawn", published.clear()), self.summary)) >= 0
        within = 0.5 * 10.0 ** -_by_variable(keys, self.summary["decimals"])
        keys = keys.rename(dict(zip(self.summary["cell_columns"], columns, strict=True)))
        released = keys.with_columns(
            withheld=published["status"] == SUPPRESSED,
            shown_level=published["level"].cast(pl.Float64).set(pl.Series(withdrawn), 0.0),
            shown_within=np.where(withdrawn, np.inf, within),
            status_before=published["status"],
        )
        if reported is None:
            return released
        since = reported.filter("withheld", look_up(reported[keys.columns], keys) < 0).with_columns(shown_level=None)
        return pl.concat([since, released], how="diagonal_relaxed")


def _by_variable(keys: pl.DataFrame, numbers: Mapping[str, int]) -> Floats:
    return keys["variable"].replace_strict(numbers, return_dtype=pl.Float64).to_numpy()


def public_levels(tables: Mapping[str, pl.DataFrame], decision: Withholding) -> pl.DataFrame:
    """Every figure that has a level or is withheld. A withheld ratio that lacked its row would betray a zero."""
    levels = without_withheld("published", cells_and_totals(tables), decision)
    return levels.filter(pl.col("withheld") | pl.col("level").is_not_null())


def usual_decimals(levels: pl.DataFrame, summary: Mapping[str, Any]) -> dict[str, int]:
    """Enough for a few digits in each variable's median figure, and none where it is large."""
    variable, decimals = keys_of(levels, summary)["variable"], {}
    for name in summary["variables"]:
        shown = levels["level"].filter((variable == name) & (levels["level"] > 0)).to_numpy()
        digits = RATIO_DIGITS if name in summary["ratios"] else DIGITS
        decimals[name] = max(digits - 1 - math.floor(math.log10(np.median(shown))), 0) if len(shown) else digits
    return decimals


def release_tables(
    tables: Mapping[str, pl.DataFrame],
    levels: pl.DataFrame,
    decision: Withholding,
    earlier: pl.DataFrame | None,
    decimals: Mapping[str, int],
) -> dict[str, pl.DataFrame]:
    """`published` and `changes`, with `averages` and `withdrawn` if they have rows."""
    summary = decision.summary
    keys = keys_of(levels, summary)
    before = _before(keys, earlier)
    status = _status(levels, keys, before, summary, _by_variable(keys, decimals))
    labels = [*summary["cell_columns"], "period", *["variable"] * (len(summary["variables"]) > 1)]
    release = {"published": _rounded("published", levels, labels, status, summary, decimals)}
    for name in (name for name in ("changes", "averages") if name in tables):
        rows = without_withheld(name, tables[name], decision).filter(~pl.col("withheld"))
        ends = keys_of(rows, summary).with_columns(period=rows["last_period" if name == "averages" else "period"])
        if rows.height or name == "changes":
            release[name] = _rounded(name, rows, labels, status[look_up(ends, keys)], summary, decimals)
    withdrawn = release["published"].filter(levels["withheld"] & before["shown_level"].is_not_null())
    return release | ({"withdrawn": withdrawn[:, : len(labels)]} if withdrawn.height else {})


def _before(keys: pl.DataFrame, earlier: pl.DataFrame | None) -> pl.DataFrame:
    """For each figure, its level and status in the release before, or null."""
    nothing = pl.DataFrame(schema={"shown_level": pl.Float64, "shown_within": pl.Float64, "status_before": pl.String})
    if earlier is None:
        return nothing.clear(keys.height)
    rows = pl.concat(
        [earlier.select(name for name in nothing.columns if name in earlier), nothing.clear(1)], how="diagonal"
    )
    return rows[look_up(keys, earlier[keys.columns])]


def _status(
    levels: pl.DataFrame, keys: pl.DataFrame, before: pl.DataFrame, summary: Mapping[str, Any], decimals: Floats
) -> pl.Series:
    """The next run can change the last `revise` periods. Only a new benchmark changes a final figure."""
    periods = summary["periods"]
    first_open = max(len(periods) - summary["revise"], periods.index(summary["benchmark_period"]) + 1)
    is_open = keys["period"].is_in(periods[first_open:]).to_numpy()
    level, shown, within = levels["level"].to_numpy(), *before["shown_level", "shown_within"].to_numpy().T
    changed = (np.abs(_round(level, decimals) - _round(shown, decimals)) > 0) & (np.abs(level - shown) > within)
    was = before["status_before"].fill_null("").to_numpy()
    cases = {
        SUPPRESSED: levels["withheld"].to_numpy(),
        "revised": np.where(is_open, changed | (was == "revised"), changed & (was == "final")),
        "preliminary": is_open,
    }
    return pl.Series(np.select(list(cases.values()), list(cases), "final"))


def _round(figures: Floats, decimals: Floats) -> Floats:
    """Halves go away from zero, as they do in SAS and in spreadsheets."""
    up, down = 10.0 ** np.maximum(decimals, 0), 10.0 ** np.maximum(-decimals, 0)
    return np.asarray(np.sign(figures) * np.floor(np.abs(figures) * up / down + 0.5) * down / up + 0.0)


def _rounded(
    name: str,
    rows: pl.DataFrame,
    keys: list[str],
    status: pl.Series,
    summary: Mapping[str, Any],
    decimals: Mapping[str, int],
) -> pl.DataFrame:
    of_rows, columns = _by_variable(keys_of(rows, summary), decimals), {}
    names = [figure + end for figure in FIGURES[name] for end in ("", "_lower", "_upper")]
    for column in (rows[column] for column in names if column in rows):
        places = np.full(rows.height, PERCENT_DECIMALS) if column.name.startswith("percent") else of_rows
        figures = pl.Series(_round(column.cast(pl.Float64).to_numpy(), places), nan_to_null=True)
        is_whole = (places <= 0).all() and not (figures.abs() >= 2**53).any()
        columns[column.name] = figures.cast(pl.Int64) if is_whole else figures
    span = {"span": rows["span"]} if "span" in rows else {}
    return beside(rows[keys], span | columns | {"status": status})
