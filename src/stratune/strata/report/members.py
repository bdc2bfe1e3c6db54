"""The PSUs of each stratum: as tables, and as the entries of the search box beside the map."""

from typing import NamedTuple

import polars as pl

from stratune.charts import maps
from stratune.charts.finding import Finder, link
from stratune.charts.page import Listing, Section, Tables
from stratune.charts.places import Places
from stratune.charts.wording import counted
from stratune.core.labels import unused_name

MOST_TABLES = 1000
MOST_FIGURES = 200_000
MOST_UNFOLDED = 300


class Roster(NamedTuple):
    """The PSUs, in the order of the map's points.

    `psus` has each one's `label`, the names that it `contains`, its `stratum` (null if it is self-representing),
    whether it is `selected`, an `outcome` in a word or two, and a `verdict`, which is a sentence. `figures` has the
    columns that its stratum's table shows: its size if `sized`, any others, and last the design variables.
    """

    psus: pl.DataFrame
    figures: pl.DataFrame
    sized: bool


def finder(roster: Roster, places: Places, tables: Tables, panels: list[maps.MapPanel]) -> Finder:
    """An entry for each PSU, and after them one for each stratum."""
    strata, certain = _described(roster, tables), pl.col("stratum").is_null()
    where = pl.when(certain).then(pl.lit("self-representing")).otherwise(pl.format("stratum {}", "stratum"))
    psus = roster.psus.select(
        "label",
        "contains",
        "verdict",
        tag=pl.concat_str(where, "outcome", separator=", ", ignore_nulls=True),
        stratum=(pl.col("stratum") - 1).fill_null(strata.height - 1),
    ).hstack(maps.positions(places))
    own = strata.select("label", tag="group", stratum=pl.int_range(pl.len()))
    entries = pl.concat([psus, own], how="diagonal_relaxed")
    return Finder(maps.overview_map(places, panels), entries, strata.select("anchor", sentence="caption"))


def _described(roster: Roster, tables: Tables) -> pl.DataFrame:
    """Each stratum's label, caption and anchor. The self-representing PSUs come last, as if they were one."""
    chosen = roster.psus.filter("selected").group_by("stratum").agg(chosen=pl.col("label").head(6).str.join("; "))
    strata = tables["strata"].select("stratum", "group", "count", label=pl.format("Stratum {}", "stratum"))
    strata = strata.join(chosen, "stratum", "left", maintain_order="left")
    if certain := roster.psus["stratum"].null_count():
        last = pl.DataFrame({"count": [certain], "label": "Self-representing"})
        strata = pl.concat([strata, last], how="diagonal_relaxed")
    counts = pl.Series([f"{counted(count, 'PSU')}." for count in strata["count"]])
    name = pl.concat_str("label", "group", separator=", ", ignore_nulls=True)
    words = [name + ":", pl.col("counted"), pl.format("Selected: {}.", "chosen")]
    return strata.with_columns(counted=counts).with_columns(
        caption=pl.concat_str(words, separator=" ", ignore_nulls=True),
        anchor=pl.format("stratum-{}", pl.int_range(1, pl.len() + 1)),
    )


def members_section(roster: Roster, tables: Tables) -> Section:
    """A table for each stratum, as in the paper: its total and centre, and then its PSUs, the largest first."""
    strata, figures = _described(roster, tables), roster.figures
    listed, folded = strata.head(MOST_TABLES), figures.height > MOST_UNFOLDED
    room = MOST_FIGURES // (figures.width + 2)
    most = figures.height if figures.height <= room else max(1, room // listed.height)
    label = (
        pl.when("selected", pl.col("stratum").is_not_null()).then(pl.col("label") + " (selected)").otherwise("label")
    )
    rows = figures.clone().insert_column(
        0, roster.psus.select(label.alias(unused_name("PSU", figures.columns))).to_series()
    )
    order = roster.psus.with_row_index("row").with_columns(size=figures[:, 0] if roster.sized else 0)
    members = order.sort("size", descending=True, maintain_order=True).partition_by("stratum", as_dict=True)
    centres = tables["profiles"]["centre"].to_numpy().reshape(tables["strata"].height, -1)
    listings = []
    for stratum, count, caption, anchor in listed.select("stratum", "count", "caption", "anchor").iter_rows():
        own = members[stratum,].filter((pl.int_range(pl.len()) < most) | pl.col("selected"))["row"]
        table, links = rows[own], [link(row) for row in own]
        if stratum is not None:
            leading = ["Total and centre", *([tables["strata"]["size"][stratum - 1]] if roster.sized else [])]
            first = [*leading, *[None] * (rows.width - len(leading) - centres.shape[1]), *centres[stratum - 1]]
            table = pl.concat([pl.DataFrame([first], rows.columns, orient="row"), table], how="vertical_relaxed")
            links.insert(0, link(figures.height + stratum - 1))
        cut = f" The largest {most:,} are listed." if count > most else ""
        listings.append(Listing(table, caption + cut, folded, links=links, anchor=anchor))
    notes = ["A PSU's name leads to its place on the map."]
    notes += ["Open a stratum to see its PSUs. Only open ones are printed."] if folded else []
    notes += [f"The first {listed.height:,} strata are listed."] if listed.height < strata.height else []
    return Section("The strata", [" ".join(notes), *listings])
