"""Charts and report sections of strata, for `stratify` and `design`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.charts import maps
from stratune.charts.chart import (
    BLUE,
    COLOURS,
    INK,
    ORANGE,
    PALE,
    WIDTH,
    Chart,
    amount,
    category,
    chart,
    keyed,
    layer,
)
from stratune.charts.page import Gallery, Listing, Section
from stratune.charts.places import Places, locate
from stratune.core.errors import InputError

OBJECTIVES = {"trace-w": "Trace(W)", "between-psu": "Between-PSU variance"}
MOST_PANELS = 16
MOST_STRATA = 200
MOST_LISTED = 40_000
MOST_UNFOLDED = 300

Tables = Mapping[str, pl.DataFrame]


def _stratum_axis(strata: pl.Series) -> dict[str, Any]:
    return category(
        "stratum", "Stratum", axis={"labelAngle": 0, "values": strata.gather_every(-(-len(strata) // 24)).to_list()}
    )


def size_chart(tables: Tables, summary: Mapping[str, Any]) -> Chart:
    """Each stratum's size between its bounds."""
    strata, size = tables["strata"], summary["settings"]["size"] or "PSUs"
    table = strata.head(MOST_STRATA).select(
        "stratum", "size", "min_size", high=pl.min_horizontal("max_size", 2 * pl.col("size").max())
    )
    x, title = _stratum_axis(table["stratum"]), f"Size ({size})"
    bounds = layer(table, "bar", {"color": PALE}, x=x, y=amount("min_size", title), y2={"field": "high"})
    sizes = layer(
        table,
        "circle",
        {"color": BLUE, "opacity": 1, "size": 60 if table.height < 50 else 22},
        x=x,
        y=amount("size", title),
    )
    return chart(
        "Stratum sizes", f"Grey bars show the bounds.{_cut(strata)}", width=WIDTH, height=170, layer=[bounds, sizes]
    )


def profile_chart(profiles: pl.DataFrame) -> Chart:
    """How each stratum's centre differs from its group's mean."""
    strata = profiles["stratum"].unique(maintain_order=True)
    table = profiles.filter(pl.col("stratum") <= MOST_STRATA).select("stratum", "variable", pl.col("score").round(2))
    scale = {"scheme": "blueorange", "domain": [-2.5, 2.5], "clamp": True}
    colour = amount("score", "Standard deviations from the group's mean", scale=scale, legend={"titleLimit": 300})
    x, y = _stratum_axis(strata.head(MOST_STRATA)), category("variable")
    layers = [layer(table, "rect", x=x, y=y, color=colour)]
    if len(strata) <= 20:
        layers.append(
            layer(
                table,
                "text",
                {"fontSize": 10, "stroke": "white", "strokeWidth": 2.5, "strokeJoin": "round"},
                x=x,
                y=y,
                text=amount("score", None, format=".1f"),
            )
        )
        layers.append(
            layer(table, "text", {"fontSize": 10, "color": INK}, x=x, y=y, text=amount("score", None, format=".1f"))
        )
    return chart("Profile of each stratum", _cut(strata).strip(), width=WIDTH, height={"step": 22}, layer=layers)


def _cut(strata: pl.DataFrame | pl.Series) -> str:
    return f" The first {MOST_STRATA} strata are shown." if len(strata) > MOST_STRATA else ""


def progress_chart(tables: Tables, summary: Mapping[str, Any]) -> Chart:
    """The best value found against the work done, in each of the largest groups."""
    groups = tables["groups"].sort("count", descending=True, maintain_order=True).head(len(COLOURS))
    several, name = tables["groups"].height > 1, OBJECTIVES[summary["objective"]]
    final = groups.select("group", final="objective_value", bound="objective_bound")
    steps = tables["progress"].join(final, "group", nulls_equal=True, maintain_order="left")
    scale = 100 / pl.col("final") if several else 1
    table = steps.filter(pl.col("final") > 0).select(
        "group", pl.col("iteration").clip(1), value=scale * pl.col("objective_value"), bound=scale * pl.col("bound")
    )
    title = f"{name}, as % of the final value" if several else name
    x = amount(
        "iteration",
        "Work done (iterations, logarithmic scale)",
        scale={"type": "log"},
        axis={"format": "~s", "tickCount": 5},
    )
    key = {"color": keyed("group", groups["group"].to_list())["color"] | {"legend": {"columns": 4}}} if several else {}
    style = {"interpolate": "step-after", "color": BLUE, "point": {"color": BLUE}}
    bounds = table.select("group", "bound").drop_nulls("bound").unique(maintain_order=True)
    layers = [
        layer(table, "line", style, x=x, y=amount("value", title, axis={"format": ",.6~r"}), **key),
        layer(bounds, "rule", {"strokeDash": [5, 3], "color": INK}, y=amount("bound", title), **key),
    ]
    notes = ["A dashed line is a proven lower bound."] if bounds.height else []
    notes += [f"The {groups.height} largest groups are shown."] if groups.height < tables["groups"].height else []
    return chart("The best strata found so far", " ".join(notes), width=WIDTH, height=170, layer=layers)


def comparison_chart(tables: Tables, summary: Mapping[str, Any]) -> Chart:
    """Each existing and each new stratum, by its distance from the target size and its spread."""
    names = [f"existing ({summary['settings']['compare']})", "new"]
    table = pl.concat(
        tables[source].head(10 * MOST_STRATA).select(pl.col("deviation") * 100, "objective_value", which=pl.lit(name))
        for source, name in zip(("compared_strata", "strata"), names, strict=True)
    )
    marks = layer(
        table,
        "point",
        {"filled": True, "size": 60, "opacity": 0.85},
        x=amount("deviation", "Size, above or below the target (%)"),
        y=amount("objective_value", f"{OBJECTIVES[summary['objective']]} of the stratum", zero=True),
        **keyed("which", names, [ORANGE, BLUE]),
    )
    return chart("Existing and new strata", "Lower is more homogeneous.", width=WIDTH, height=200, **marks)


def map_section(places: Places, strata: pl.DataFrame) -> Section:
    """The whole map and, where colours repeat on it, close-ups in which they do not."""
    panels = maps.panels(places, strata)
    overview = maps.overview_map(places, panels)
    if len(panels) == 1:
        return Section("Map", [overview])
    shown = panels[:MOST_PANELS]
    text = "The same strata a few at a time, each in a colour of its own"
    text += "." if shown == panels else f": the first {sum(len(panel.strata) for panel in shown)}."
    return Section(
        "Map",
        [overview, text, Gallery([maps.panel_map(places, panel, maps.MOST_POINTS // len(shown)) for panel in shown])],
    )


def quality_sections(tables: Tables, summary: Mapping[str, Any]) -> Iterator[Section]:
    """Sizes, profiles, the search and any comparison."""
    yield Section("Sizes and profiles", [size_chart(tables, summary), profile_chart(tables["profiles"])])
    groups = tables["groups"].head(MOST_STRATA)
    shown = ["group", "count", "size", "n_strata", "objective_value", "objective_bound", "stop_reason"]
    listed = (
        [Listing(groups.select(name for name in shown if groups[name].is_not_null().any()))]
        if groups.height > 1
        else []
    )
    yield Section("The search", [*([progress_chart(tables, summary)] if tables["progress"].height else []), *listed])
    if compared := summary.get("compared"):
        figures = ["n_strata", "objective_value", "largest_deviation", "strata_out_of_bounds"]
        table = pl.DataFrame(
            [
                {"strata": name} | {figure: source.get(figure, 0) for figure in figures}
                for name, source in ((summary["settings"]["compare"], compared), ("new", summary))
            ]
        )
        table = table.with_columns(pl.col("largest_deviation") * 100).rename(
            {"largest_deviation": "largest deviation (%)"}
        )
        yield Section("Against the existing strata", [Listing(table), comparison_chart(tables, summary)])


def members_section(psus: pl.DataFrame, leading: list[str], variables: list[str], tables: Tables) -> Section:
    """A table for each stratum, as in the paper: its centre and total, and then its PSUs, the largest first.

    `leading` names the columns of the PSUs' labels and, if there is one, of their size.
    """
    size = leading[1] if leading[1:] else None
    psus = psus.select(
        "stratum", *leading, *(pl.col(name).alias(f"{name} " if name in leading else name) for name in variables)
    )
    strata, folded = tables["strata"].head(5 * MOST_STRATA), psus.height > MOST_UNFOLDED
    most = (
        max(1, MOST_LISTED * 6 // psus.width // strata.height)
        if psus.height * psus.width > 6 * MOST_LISTED
        else psus.height
    )
    ordered = psus.sort(size, descending=True, maintain_order=True) if size else psus
    members = ordered.partition_by("stratum", as_dict=True, include_key=False)
    centres = tables["profiles"]["centre"].to_numpy().reshape(tables["strata"].height, -1)
    listings = []
    for (stratum, group, count, total), centre in zip(
        strata.select("stratum", "group", "count", "size").iter_rows(), centres, strict=False
    ):
        rows = members[stratum,].head(most)
        first = pl.DataFrame([["Total and centre", *([total] if size else []), *centre]], rows.columns, orient="row")
        caption = f"Stratum {stratum}{f', {group}' if tables['groups'].height > 1 else ''}: {count:,} PSUs"
        caption += f", of which the largest {most:,} are listed" if count > most else ""
        listings.append(Listing(pl.concat([first, rows], how="vertical_relaxed"), caption, folded))
    note = ["Click a stratum to see its PSUs. Only open ones are printed."] if folded else []
    note += [f"The first {strata.height:,} strata are listed."] if strata.height < tables["strata"].height else []
    return Section("The strata", [*note, *listings])


def tradeoff_chart(table: pl.DataFrame, objective: str) -> Chart:
    """The objective against the tolerance or the number of strata, whichever has more values."""
    table = table.drop_nulls("objective_value").with_columns(pl.col("tolerance") * 100)
    titles = {"n_strata": "Number of strata", "tolerance": "Tolerance (%)"}
    across, lines = sorted(titles, key=lambda name: -table[name].n_unique())
    table = table.select(across, "objective_value", line=pl.col(lines).round(4).cast(pl.String))
    names = table["line"].unique(maintain_order=True).to_list()
    key = {"color": keyed("line", names, title=titles[lines])["color"]} if len(names) > 1 else {}
    x, y = amount(across, titles[across], axis={"tickMinStep": 1}), amount("objective_value", OBJECTIVES[objective])
    marks = layer(table, "line", {"color": BLUE, "point": {"color": BLUE}}, x=x, y=y, **key)
    return chart("The trade-off", "Lower is more homogeneous.", width=WIDTH, height=240, **marks)


def tradeoff_sections(tables: Tables, summary: Mapping[str, Any], overview: pl.DataFrame) -> Iterator[Section]:
    """The page of `tradeoff`."""
    notes = tables["tradeoff"]["note"].drop_nulls().to_list()
    yield Section(
        "The objective in each case",
        [tradeoff_chart(tables["tradeoff"], summary["objective"]), Listing(overview), *notes],
    )


def places(tables: Tables, summary: Mapping[str, Any]) -> Places:
    """Where the PSUs of `stratify` lie."""
    own = pl.col(summary["columns"][summary["settings"]["id"]])
    psus = tables["assignment"].select("stratum", id=own, psu=own, selected=False)
    return locate(psus, psus, tables["assignment"], tables)


def strata_map(places: Places, tables: Tables, numbers: tuple[int, ...]) -> Chart:
    """All the strata or, close up, those with the given numbers."""
    known = tables["strata"]
    if not numbers:
        return maps.overview_map(places, maps.panels(places, known))
    if len(numbers) > len(COLOURS) or not set(numbers) <= set(known["stratum"]):
        raise InputError(f"A close-up takes at most {len(COLOURS)} strata, numbered from 1 to {known.height}.")
    return maps.panel_map(places, maps.MapPanel("", sorted(set(numbers))), maps.MOST_POINTS)


def strata_sections(tables: Tables, summary: Mapping[str, Any]) -> Iterator[Section]:
    """The page of `stratify`."""
    yield map_section(places(tables, summary), tables["strata"])
    yield from quality_sections(tables, summary)
    columns, settings = summary["columns"], summary["settings"]
    shown = [columns[settings["id"]], *filter(None, [columns.get(settings["size"])])]
    yield members_section(tables["assignment"], shown, [columns[name] for name in settings["variables"]], tables)


def tradeoff_curve(tables: Tables, summary: Mapping[str, Any]) -> Chart:
    """The chart of `tradeoff`."""
    return tradeoff_chart(tables["tradeoff"], summary["objective"])
