"""What a redesign keeps, opens and closes."""

import polars as pl

from stratune.area.report.charts import overlap_chart
from stratune.charts import maps
from stratune.charts.chart import BLUE, COLOURS, RED
from stratune.charts.page import KeyFigure, KeyFigures, Listing, Part, Section, Summary, Tables
from stratune.charts.places import Places
from stratune.strata.report.members import psu_listing
from stratune.strata.report.sections import labels

KINDS = {"kept": BLUE, "new": COLOURS[2], "dropped": RED}
SENTENCES = {
    "kept": "It is kept from the earlier sample.",
    "new": "It is new to the sample.",
    "dropped": "It was in the earlier sample, and is dropped.",
    "partly dropped": "A part of it was in the earlier sample, and is dropped.",
}


def psu_status(psus: pl.DataFrame) -> pl.Series:
    """One of the keys of `SENTENCES` for each PSU of either sample. All are null in a first design."""
    if "previous_share" not in psus:
        return pl.Series("status", dtype=pl.String).clear(psus.height)
    share = pl.col("previous_share")
    cases = [
        ("kept", pl.col("selected") & (share > 0)),
        ("new", pl.col("selected")),
        ("dropped", share > 1 - 1e-9),
        ("partly dropped", share > 0),
    ]
    return psus.select(status=pl.coalesce(pl.when(case).then(pl.lit(name)) for name, case in cases)).to_series()


def turnover_section(tables: Tables, summary: Summary, located: Places, names: pl.Series) -> Section:
    """The whole numbers, their map, and the PSUs to open and to close. `names` are the labels of the new PSUs."""
    psus, earlier = tables["psus"], tables["previous_psus"].filter("selected")
    whole = f"of the {summary['n_selected']:,} in the sample"
    figures = [
        KeyFigure("Kept", f"{summary['n_kept']:,}", whole),
        KeyFigure("New", f"{summary['n_new']:,}", whole),
        KeyFigure("Dropped", f"{summary['n_dropped']:,}", f"of the {earlier.height:,} in the earlier sample"),
    ]
    note = "A PSU is kept if any part of it was in the earlier sample. An area that left such a PSU is marked dropped."
    parts: list[Part] = [
        KeyFigures(figures),
        maps.sample_map("Kept, new and dropped areas", note, located, _marked(tables, located), KINDS),
    ]
    if summary["n_kept"] + summary["n_dropped"] != earlier.height:
        parts.insert(
            1, "Some PSUs were split or joined, so the kept and the dropped do not add up to the earlier sample."
        )
    size = summary["columns"][summary["settings"]["size"]]
    if len(new := (psu_status(psus) == "new").arg_true()):
        parts.append(psu_listing(names.gather(new), psus[new]["stratum", size], "New PSUs", new))
    if (dropped := earlier.filter(~pl.col("kept"))).height:
        rows = dropped["psu"].replace_strict(psus["psu"], range(psus.height), default=None, return_dtype=pl.Int64)
        label = labels(dropped["psu"], dropped["name"]) if "name" in dropped else names.gather(rows)
        strata = dropped.select(earlier_stratum="stratum")
        parts.append(psu_listing(label.fill_null(dropped["psu"]), strata, "Dropped PSUs", rows))
    if "overlap" in tables:
        changes = Listing(pl.DataFrame([summary["psu_changes"]]), "All PSUs of the frame, against the earlier design")
        parts += [overlap_chart(summary), changes]
    return Section("Kept, new and dropped", parts)


def _marked(tables: Tables, located: Places) -> Places:
    """The sample's PSUs whole, and the dropped rows of the others. Format 1 knows only which PSUs have such rows."""
    psus, members = tables["psus"], tables["members"]
    own = psus.select("psu", kind=psu_status(psus).str.strip_prefix("partly ")).with_row_index("entry")
    rows = members.select("psu").with_row_index("member").join(own, "psu", maintain_order="left")
    if "status" in members:
        rows = rows.filter((pl.col("kind") != "dropped") | (members["status"] == "dropped"))
    return located.parts(rows.drop_nulls("kind"))
