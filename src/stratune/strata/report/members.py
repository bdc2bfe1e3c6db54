"""The PSUs of each stratum: as tables, and as the entries of the search box beside the map."""

from typing import NamedTuple

import polars as pl

from stratune.charts import maps
from stratune.charts.finding import Finder, link
from stratune.charts.page import Listing, Section, Summary, Tables
from stratune.charts.places import Places
from stratune.charts.wording import counted
from stratune.core.labels import unused_name

MOST_TABLES = 1000
MOST_FIGURES = 200_000
MOST_UNFOLDED = 300


class Roster(NamedTuple):
    """The PSUs, in the order of the map's points.

    `psus` has each one's `label`, the names that it `contains`, its `stratum` (null if it is self-representing),
    whether it is `selected`, an `outcome` in a word or two, and the sentences `verdict` and `remark`. `figures` has the
    columns that its stratum's table shows: its size if `sized`, any others, and the design variables. `centred` gives,
    for those that have the stratum's centre above them, their name in `profiles`.
    """

    psus: pl.DataFrame
    figures: pl.DataFrame
    sized: bool
    centred: dict[str, str]


def roster_of(
    psus: pl.DataFrame, leading: list[pl.Series], described: pl.DataFrame, summary: Summary, counts: list[str]
) -> Roster:
    """The leading columns begin with any size. Strata are alike in the rates of `counts`, whose centres do not fit."""
    columns, centred = {column.name: column for column in leading}, dict[str, str]()
    for name in summary["settings"]["variables"]:
        column = described[summary["columns"][name]]
        if column.name not in columns:
            columns[column.name] = column
            centred |= {column.name: name} if column.dtype.is_numeric() and name not in counts else {}
    return Roster(psus, pl.DataFrame(columns), bool(leading), centred)


def finder(roster: Roster, places: Places, tables: Tables, panels: list[maps.MapPanel]) -> Finder:
    """An entry for each PSU, and after them one for each stratum."""
    strata, certain = _described(roster, tables), pl.col("stratum").is_null()
    where = pl.when(certain).then(pl.lit("self-representing")).otherwise(pl.format("stratum {}", "stratum"))
    psus = roster.psus.select(
        "label",
        "contains",
        "verdict",
        "remark",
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


def psu_listing(names: pl.Series, table: pl.DataFrame, caption: str, rows: pl.Series) -> Listing:
    """A table led by the PSUs' names, each linked to its row of the roster, if it has one."""
    led = table.select(names.alias(unused_name("PSU", table.columns)), pl.all())
    links = [None if row is None else link(row) for row in rows]
    return Listing(led, caption, links=links, headings={led.columns[0]: "PSU"})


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
    firsts = _first_rows(roster, tables, rows.columns[0])
    listings = []
    for stratum, count, caption, anchor in listed.select("stratum", "count", "caption", "anchor").iter_rows():
        own = members[stratum,].filter((pl.int_range(pl.len()) < most) | pl.col("selected"))["row"]
        table, links = rows[own], [link(row) for row in own]
        if stratum is not None:
            table = pl.concat([firsts[stratum - 1], table], how="diagonal_relaxed").select(rows.columns)
            links.insert(0, link(figures.height + stratum - 1))
        cut = f" The largest {most:,} are listed." if count > most else ""
        listings.append(Listing(table, caption + cut, folded, links=links, anchor=anchor))
    notes = ["A PSU's name leads to its place on the map."]
    notes += ["Open a stratum to see its PSUs. Only open ones are printed."] if folded else []
    notes += [f"The first {listed.height:,} strata are listed."] if listed.height < strata.height else []
    return Section("The strata", [" ".join(notes), *listings])


def _first_rows(roster: Roster, tables: Tables, label: str) -> pl.DataFrame:
    """Each stratum's total size and its centre."""
    profiles = tables["profiles"].partition_by("variable", as_dict=True)
    centres = [
        profiles[name,]["centre"].alias(column) for column, name in roster.centred.items() if (name,) in profiles
    ]
    total = [pl.col("size").alias(roster.figures.columns[0])] if roster.sized else []
    return tables["strata"].with_columns(pl.lit("Total and centre").alias(label)).select(label, *total, *centres)
