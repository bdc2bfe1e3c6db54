"""Format 1 has no checksums, so a changed table is found by comparing the tables with each other and the summary."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from stratune.core.errors import InputError, listing
from stratune.io.drafts import SUMMARY
from stratune.io.summary import damaged
from stratune.io.writing import RESTORE

TOLERANCE = 1e-12
"""Above the rounding of a sum, and below that of a spreadsheet, which keeps about ten digits in a CSV file."""

Tables = Mapping[str, pl.DataFrame]
Faults = Iterator[tuple[Sequence[str], str]]
"""The tables of which one must have changed, and what shows it."""

_STRATA = """method objective n_units n_strata objective_value trace_w largest_deviation objective_bound gap optimal
    stop_reason compared columns"""
_SERIES = "method calendar benchmark_period periods columns cell_columns group_columns cell_count"
_SAMPLE = "frame_count sample_count certain_count largest_weight"
_REDESIGN = "overlap_method expected_overlap independent_overlap achieved_overlap expected_overlap_is_exact psu_changes"
_HEADLINES = {
    "stratify": _STRATA,
    "tradeoff": "method objective n_units",
    "design": f"{_STRATA} n_members n_psus n_self_representing n_selected seed generation independent_strata",
    "estimate": f"{_SERIES} unit_count total_level total_change findings",
    "rebenchmark": f"{_SERIES} total_revision",
    "evaluate": "cell_columns benchmark_years median_change_error",
    "sample": f"{_SAMPLE} seed sample_units",
    "simulate": f"{_SAMPLE} samples coverage_samples benchmark_period last_period cell_columns rmse enumeration_rmse",
    "demo": "designs",
}
"""The entries that each command wrote in its summary."""


def check_consistency(folder: Path, tables: Tables, summary: Mapping[str, Any]) -> None:
    """Refuse a folder in which a table has been edited, or saved again by a spreadsheet."""
    files, command = summary["files"], summary["command"]
    needed = _HEADLINES.get(command, "").split()
    if command == "design" and "overlap" in tables:
        needed += _REDESIGN.split()
    if missing := [name for name in needed if name not in summary]:
        raise damaged(folder / SUMMARY, f"it lacks {listing(missing)}")
    if resized := [entry["file"] for name, entry in files.items() if tables[name].height != entry["rows"]]:
        raise InputError(f"In {folder}, rows were added to or taken from {listing(resized)}. {RESTORE}")
    try:
        fault = next(_FAULTS[command](tables, summary), None) if command in _FAULTS else None
    except (LookupError, TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise damaged(folder / SUMMARY, "it does not describe the tables") from error
    if fault:
        suspects = " or ".join(files[name]["file"] for name in fault[0])
        raise InputError(f"In {folder}, {suspects} has changed since it was saved: {fault[1]}. {RESTORE}")


def _series_faults(tables: Tables, summary: Mapping[str, Any]) -> Faults:
    cells, periods, level = summary["cell_columns"], summary["periods"], pl.col("level")
    for name, table in tables.items():
        if "period" in table and len(odd := table["period"].filter(~table["period"].is_in(periods).fill_null(False))):
            yield [name], f"{odd[0]!r} is not one of the periods of the run"
    for name, labels in {"estimates": cells, "totals": ["total", *cells]}.items():
        series = tables[name].sort(pl.col("period").replace_strict(periods, range(len(periods))))
        before = level.shift().over(labels)
        if series.select(*labels, "period").is_duplicated().any():
            yield [name], "two rows have the same codes and period"
        if _differ(series, pl.col("change"), level - before, pl.max_horizontal(level.abs(), before.abs())):
            yield [name], "its changes are not the differences of its levels"
    for totals in tables["totals"].partition_by("total"):
        keys = [name for name in (*cells, "period") if totals[name].null_count() < totals.height]
        sums = tables["estimates"].group_by(keys).agg(sum=level.sum(), scale=level.abs().sum())
        if _differ(totals.join(sums, keys, "left"), level.fill_null(0), pl.col("sum").fill_null(0), pl.col("scale")):
            yield ["estimates", "totals"], "the cells do not add up to the totals"
    for name in tables.keys() & {"weights", "fits"}:
        yield from _strangers(tables, name, "estimates", summary["group_columns"])


def _design_faults(tables: Tables, summary: Mapping[str, Any]) -> Faults:
    psus, probability = tables["psus"], pl.col("probability")
    county = tables["members"].columns[0]
    for name, key in {"psus": "psu", "members": county}.items():
        if tables[name][key].is_duplicated().any():
            yield [name], f"a code in {key} is repeated"
    drawn = psus.filter(~pl.col("self_representing"))
    if _differ(drawn, probability.sum().over("stratum"), pl.lit(1.0)):
        yield ["psus"], "a stratum's probabilities do not add up to 1"
    if _differ(psus.filter(probability > 0), probability * pl.col("weight"), pl.lit(1.0)):
        yield ["psus"], "its weights are not the inverses of its probabilities"
    yield from _strangers(tables, "members", "psus", ["psu", "stratum", "selected"])
    yield from _strangers(tables, "psus", "members", ["psu"])
    yield from _strangers(tables, "sample", "psus", ["psu", "stratum", "probability", "weight"])
    if county in tables["joined_frame"]:
        yield from _strangers(tables, "members", "joined_frame", [county])
    if psus.filter("selected")["psu"].sort().to_list() != tables["sample"]["psu"].sort().to_list():
        yield ["psus", "sample"], "they do not select the same PSUs"


def _strata_faults(tables: Tables, summary: Mapping[str, Any]) -> Faults:
    counted = tables["assignment"].group_by("stratum").agg(count=pl.len().cast(pl.Int64))
    yield from _strangers({**tables, "assignment": counted}, "assignment", "strata", ["stratum", "count"])
    if (code := summary["columns"].get(summary["settings"]["id"])) in tables["assignment"]:
        coded = tables["assignment"].select(id=pl.col(code).cast(pl.String))
        yield from _strangers({**tables, "assignment": coded}, "components", "assignment", ["id"])


def _sample_faults(tables: Tables, summary: Mapping[str, Any]) -> Faults:
    units = tables["units"]
    yield from _strangers(tables, "sample", "strata", ["stratum", "weight"])
    yield from _strangers(tables, "sample", "units", [name for name in units.columns[:1] if name in tables["sample"]])
    if units["selected"].sum() != summary["sample_count"]:
        yield ["units"], "it does not select as many units as were drawn"


def _strangers(tables: Tables, name: str, source: str, columns: Sequence[str]) -> Faults:
    """A fault if a row of one table has values in these columns that no row of its source has."""
    if columns and (odd := tables[name].join(tables[source], columns, "anti", nulls_equal=True)).height:
        values = listing(f"{column} {odd[column][0]}" for column in columns)
        yield [name, source], f"only the first has a row with {values}"


def _differ(table: pl.DataFrame, first: pl.Expr, second: pl.Expr, scale: pl.Expr | float = 1.0) -> bool:
    is_close = ((first - second).abs() <= TOLERANCE * scale).fill_null(first.eq_missing(second))
    return not table.select(is_close.all()).item()


_FAULTS: dict[str, Callable[[Tables, Mapping[str, Any]], Faults]] = {
    "estimate": _series_faults,
    "rebenchmark": _series_faults,
    "design": _design_faults,
    "stratify": _strata_faults,
    "sample": _sample_faults,
}
