"""The selected PSUs, and the list of segments in each."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from stratune.area.inputs.frame import CENSUS_PREFIX
from stratune.area.result import DesignResult
from stratune.area.segments.result import SegmentsResult
from stratune.area.segments.settings import SegmentsSettings
from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode, output_names
from stratune.core.matching import ABSENT, positions
from stratune.io import Table, refuse_totals

OWN_COLUMNS = [
    *("psu", "name", "stratum", "variance_stratum", "variance_unit", "segment", "n_joined", "certain", "selected"),
    *("psu_probability", "segment_probability", "household_probability", "probability", "base_weight", "take"),
    *("start", "interval", "line", "half", "kept", "self_weighting"),
]
MOST_DRIFT = 1.5
"""A PSU whose segments hold this many times more or fewer units than the design counted suggests a faulty file."""


@dataclass(frozen=True, eq=False)
class SegmentList:
    """The file's rows in the PSUs that are to be sampled, in the order of selection."""

    rows: pl.DataFrame
    """`psu`, the columns in `keys`, the size and then the file's other columns."""
    keys: list[str]
    """The columns that identify a row within its PSU: the county, if there is one, and the id."""
    size: str
    warnings: list[str]


def selected_counties(design: DesignResult) -> pl.DataFrame:
    """The `psu` and `county` of each county in the sample."""
    return design.members.filter("selected").select("psu", county=pl.first()).sort("psu", "county")


def overall_rates(design: DesignResult, settings: SegmentsSettings) -> Floats | None:
    """For each PSU of the sample, the probability that its households should have."""
    sample = design.sample
    if settings.is_fixed:
        return None
    if settings.sampling_rate is not None:
        return np.full(sample.height, settings.sampling_rate)
    if "within_rate" not in sample.columns:
        raise InputError(
            "The design has no sampling rate. Give --sampling-rate, or both --take and --segments-per-psu."
        )
    return (sample["within_rate"] * sample["probability"]).to_numpy()


def kept_psus(design: DesignResult, earlier: SegmentsResult | None) -> pl.Series:
    """The PSUs of the sample that the earlier second stage covered, with the same counties."""
    if earlier is None:
        return design.sample["psu"].clear()
    now, then = (table.group_by("psu").agg("county") for table in (selected_counties(design), earlier.counties))
    kept = now.join(then, ["psu", "county"])["psu"].sort()
    if kept.is_empty():
        raise InputError("No PSU of --previous is in this sample. Check that both belong to the same survey.")
    return kept


def list_segments(table: Table, design: DesignResult, settings: SegmentsSettings) -> SegmentList:
    """The segments of the selected PSUs. Other rows are not looked at, beyond their county or PSU."""
    members, wanted = design.members.select("psu", county=pl.first()), design.sample["psu"]
    if settings.psu is not None:
        members = design.psus.select("psu")
    link = _link(table, design, settings)
    places = positions(link, table.name, members[:, -1], "the design")
    _refuse_lacking(table, design, members.with_row_index().filter(pl.col("psu").is_in(wanted.implode())), places)
    used = np.append(members["psu"].is_in(wanted.implode()).to_numpy(), False)[places]
    warnings = []
    if len(strays := link.filter(places == ABSENT).unique().sort()):
        warnings.append(f"{table.name} has rows whose {link.name} the design lacks, and these were left out: ")
        warnings[-1] += f"{listing(strays)}."
    table, owners = table.keeping(pl.Series(used)), members[places[used]]

    ids, sizes = table.codes(settings.id), table.numbers(settings.size)
    repeated = owners.with_columns(id=ids).is_duplicated().to_numpy()
    table.refuse(repeated, settings.id, "is repeated", "Each segment needs one row.")
    refuse_totals(table, ids)
    table.refuse(sizes < 0, settings.size, "is negative")
    if (sizes != np.rint(sizes)).any():
        warnings.append(f"{settings.size} was rounded to whole numbers, since it counts the units to be listed.")

    carried = table.tidied(codes=[settings.id])
    names = output_names(carried.columns, [*OWN_COLUMNS, "county"])
    id, size = (names[table.column(name)] for name in (settings.id, settings.size))
    order = [names[table.column(name)] for name in settings.order]
    rows = owners.hstack(carried.rename(names)).with_columns(pl.Series(size, np.rint(sizes).astype(np.int64)))
    keys = [*owners.columns[1:], id]
    rows = rows.sort("psu", *order, *keys, nulls_last=True)
    linking = {names.get(link.name)} - {id}
    others = [name for name in rows.columns if name not in ("psu", *keys, size, *linking)]
    listed = SegmentList(rows.select("psu", *keys, size, *others), keys, size, warnings)
    _check_sizes(listed, design, table.name)
    return listed


def _link(table: Table, design: DesignResult, settings: SegmentsSettings) -> pl.Series:
    """Each row's county or PSU."""
    if settings.county_digits is not None:
        ids = table.codes(settings.id).str.replace(CENSUS_PREFIX, "")
        short = (ids.str.len_chars() < ids.str.len_chars().max()).to_numpy()
        cure = "--county-digits needs ids of one length. Restore any leading zeros, or name a column with --county."
        table.refuse(short, settings.id, "is shorter than the others", cure)
        return ids.str.head(settings.county_digits).alias("county")
    column = settings.psu or settings.county or design.settings["id"]
    if not (settings.psu or settings.county or table.has(column)):
        raise InputError(
            f"{table.name} has no column {column!r} to place its segments in counties. Name that column with "
            "--county, or one of PSU codes with --psu, or give --county-digits if the ids begin with the county's."
        )
    return table.codes(column).str.replace(CENSUS_PREFIX, "").alias(table.column(column))


def _refuse_lacking(table: Table, design: DesignResult, needed: pl.DataFrame, places: Ints) -> None:
    """A PSU or county without segments would drop out of every estimate. Only an empty county may have none."""
    lacking = needed.filter(~pl.col("index").is_in(np.unique(places).tolist()))
    cure = "Add their segments to the file. Another PSU cannot stand in, since that would bias the sample."
    whole = lacking.filter(~pl.col("psu").is_in(needed.join(lacking, "index", "anti")["psu"].implode()))
    if whole.height:
        counties = f", which is made of county {listing(whole['county'])}" if "county" in whole else ""
        psus = listing(whole["psu"].unique().sort())
        raise InputError(f"{table.name} has no segment in selected PSU {psus}{counties}. {cure}")
    if lacking.height:
        frame = design.joined_frame
        empty = frame.filter(pl.col(design.settings["size"]) == 0)[:, 0]
        if (lacking := lacking.filter(~pl.col("county").is_in(empty.implode()))).height:
            parts = listing(f"{county} (PSU {psu})" for psu, county in lacking.select("psu", "county").iter_rows())
            raise InputError(
                f"{table.name} has no segment in county {parts}, so part of a selected PSU could never be sampled. "
                "Add its segments to the file. If its id has changed, give them the id that the design has."
            )


def _check_sizes(listed: SegmentList, design: DesignResult, source: str) -> None:
    numbers, psus = encode(listed.rows.select("psu"))
    totals = np.bincount(numbers, listed.rows[listed.size].to_numpy())
    if len(empty := psus["psu"].filter(totals == 0)):
        raise InputError(
            f"{source}: {listed.size} is 0 in every segment of selected PSU {listing(empty)}. Supply the counts."
        )
    column = design.columns[design.settings["workload"] or design.settings["size"]]
    ratios = totals / psus.join(design.sample, "psu", maintain_order="left")[column].to_numpy()
    usual = 1 if design.settings["workload"] else np.median(ratios)
    if len(odd := np.flatnonzero(np.abs(np.log(ratios / usual)) > np.log(MOST_DRIFT)).tolist()):
        shown = listing(f"{psus['psu'][psu]} ({ratios[psu]:.2f} times)" for psu in odd)
        listed.warnings.append(
            f"The segments' {listed.size} are far from the design's {column} in PSU {shown}. Check that {source} "
            "lists each of their segments once: a missing one can never be sampled."
        )
