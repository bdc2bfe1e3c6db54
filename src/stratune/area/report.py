"""The charts of a design."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.charts.chart import BLUE, GREY, ORANGE, WIDTH, Chart, amount, category, chart, keyed, layer
from stratune.charts.page import Listing, Section
from stratune.charts.places import Places, locate
from stratune.strata.report import Tables, map_section, members_section, quality_sections


def variance_chart(variance: pl.DataFrame) -> Chart:
    """Each variable's between-PSU CV under this design and two simpler ones."""
    designs = {"cv": "this design", "size_sorted_cv": "strata by size alone", "unstratified_cv": "no strata"}
    table = pl.concat(
        variance.select("variable", cv=100 * pl.col(column), design=pl.lit(name)) for column, name in designs.items()
    )
    marks = layer(
        table,
        "point",
        {"filled": True, "size": 80, "opacity": 1},
        x=amount("cv", "Coefficient of variation of the estimated total (%)", zero=True),
        y=category("variable", axis={"grid": True}),
        **keyed("design", list(designs.values()), [BLUE, ORANGE, GREY]),
    )
    return chart(
        "Between-PSU error",
        "Exact, under independent selection. Lower is better.",
        width=WIDTH,
        height={"step": 24},
        **marks,
    )


def overlap_chart(summary: Mapping[str, Any]) -> Chart:
    """How much of the earlier sample is kept."""
    kinds = {
        "independent_overlap": "expected, if independent",
        "expected_overlap": "expected",
        "achieved_overlap": "achieved",
    }
    table = pl.DataFrame({"kind": kinds.values(), "kept": [float(summary[name]) for name in kinds]})
    x = amount("kept", f"PSUs kept, of the {summary['n_strata']:,} drawn", scale={"domain": [0, summary["n_strata"]]})
    bars = layer(table, "bar", {"color": BLUE}, x=x, y=category("kind"))
    values = layer(
        table, "text", {"align": "left", "dx": 4}, x=x, y=category("kind"), text=amount("kept", None, format=".1f")
    )
    return chart("Overlap with the earlier sample", "", width=WIDTH, height={"step": 24}, layer=[bars, values])


def design_sections(tables: Tables, summary: Mapping[str, Any], overview: pl.DataFrame) -> Iterator[Section]:
    """The page of a design."""
    columns, settings = summary["columns"], summary["settings"]
    size, names = columns[settings["size"]], [name for name in ("psu", "name") if name in tables["psus"]]
    yield map_section(places(tables, summary), tables["strata"])
    yield Section("What the design is worth", [variance_chart(tables["variance"]), Listing(overview)])
    if "overlap" in tables:
        changes = pl.DataFrame([summary["psu_changes"]])
        yield Section("Overlap", [overlap_chart(summary), Listing(changes, "PSUs, against the earlier design")])
    shown = ["stratum", *names, size, "probability", "weight", "variance_stratum", "within_rate", "workload"]
    yield Section("The sample", [Listing(tables["sample"].select(name for name in shown if name in tables["sample"]))])
    yield from quality_sections(tables, summary)
    label = pl.concat_str(*names, pl.when("selected").then(pl.lit("(selected)")), separator=" ", ignore_nulls=True)
    variables = [columns[name] for name in settings["variables"]]
    yield members_section(tables["psus"].with_columns(label), ["psu", size], variables, tables)


def places(tables: Tables, summary: Mapping[str, Any]) -> Places:
    """Where the PSUs of a design lie."""
    drawn = pl.col("stratum") <= summary["n_strata"]
    own = {"stratum": pl.when(drawn).then("stratum"), "selected": drawn & pl.col("selected")}
    members, psus = tables["members"].select("psu", id=pl.first(), **own), tables["psus"]
    return locate(members, psus.select("psu", **own), psus, tables)
