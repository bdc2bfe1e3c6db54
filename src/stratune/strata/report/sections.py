"""The page of `stratify`, and the sections that it shares with a design."""

from collections.abc import Iterator

import polars as pl

from stratune.charts import atlas, maps
from stratune.charts.chart import COLOURS, Chart
from stratune.charts.page import Gallery, Listing, Part, Section, Summary, Tables, percentages
from stratune.charts.places import Places, locate
from stratune.core.errors import InputError
from stratune.strata.report.annex import strata_topics
from stratune.strata.report.charts import (
    MOST_STRATA,
    OBJECTIVES,
    comparison_chart,
    profile_chart,
    progress_chart,
    size_chart,
)
from stratune.strata.report.members import Roster, finder, members_section, roster_of

MOST_PANELS = 48


def places(tables: Tables, summary: Summary) -> Places:
    """Where the PSUs of `stratify` lie."""
    settings, assignment = summary["settings"], tables["assignment"]
    psus = assignment.select("stratum", psu=pl.col(summary["columns"][settings["id"]]), selected=False)
    by = [name for name in settings["by"] if name in assignment]
    return locate(psus.select("psu", id="psu"), psus, assignment, tables, by)


def strata_map(located: Places, tables: Tables, numbers: tuple[int, ...]) -> Chart:
    """All the strata or, close up, those with the given numbers."""
    known = tables["strata"]
    if not numbers:
        return maps.overview_map(located, maps.panels(located, known))
    if len(numbers) > len(COLOURS) or not set(numbers) <= set(known["stratum"]):
        raise InputError(f"A close-up takes at most {len(COLOURS)} strata, numbered from 1 to {known.height}.")
    return maps.panel_map(located, maps.MapPanel("", sorted(set(numbers))))


def strata_sections(tables: Tables, summary: Summary) -> Iterator[Section]:
    """The whole page."""
    located, assignment = places(tables, summary), tables["assignment"]
    columns, settings = summary["columns"], summary["settings"]
    codes, names = located.points["psu"], row_names(assignment.drop(columns[settings["id"]]), located.points["psu"])
    psus = located.points.select(
        "stratum",
        "selected",
        label=labels(codes, names),
        verdict=pl.format("It is in stratum {}.", "stratum"),
        **dict.fromkeys(["contains", "outcome", "remark"], pl.lit(None, pl.String)),
    )
    size = [assignment[columns[name]] for name in filter(None, [settings["size"]])]
    roster = roster_of(psus, size, assignment, summary, [])
    unnamed = "PSUs are known by their codes alone, because the frame has no column called name."
    coded = names is None and codes.str.contains(r"\d").all()
    finding, close_ups = map_sections(roster, located, tables, unnamed if coded else "")
    yield from [finding, *close_ups, *quality_sections(tables, summary), members_section(roster, tables)]
    yield Section("Annex: methods", strata_topics(tables, summary), "annex")


def labels(codes: pl.Series, names: pl.Series | None) -> pl.Series:
    """Each PSU's name with its code, or its code alone."""
    return codes if names is None else (names.cast(pl.String) + " (" + codes + ")").fill_null(codes)


def row_names(frame: pl.DataFrame, codes: pl.Series) -> pl.Series | None:
    """The names of US counties, or else the frame's first column of text that is called a name or a title."""
    if (counties := atlas.as_counties(codes)) is not None:
        return atlas.county_names(counties)
    named = frame.select(pl.selectors.string() & pl.selectors.matches("(?i)name|title"))
    return named.to_series() if named.width else None


def map_sections(roster: Roster, located: Places, tables: Tables, note: str) -> tuple[Section, list[Section]]:
    """The searchable map and, where colours repeat on it, close-ups in which they do not."""
    panels = maps.panels(located, tables["strata"])
    finding = Section("Find a PSU", [*filter(None, [note]), finder(roster, located, tables, panels)])
    if len(panels) < 2:
        return finding, []
    shown = panels[:MOST_PANELS]
    text = "The strata a few at a time, each in a colour of its own"
    text += "." if shown == panels else f": the first {sum(len(panel.strata) for panel in shown):,}."
    return finding, [Section("Close-ups", [text, Gallery([maps.panel_map(located, one, len(shown)) for one in shown])])]


def quality_sections(tables: Tables, summary: Summary) -> Iterator[Section]:
    """Sizes, profiles, the search and any comparison."""
    yield Section("Sizes and profiles", [size_chart(tables, summary), profile_chart(tables["profiles"])])
    objective = OBJECTIVES[summary["objective"]]
    headings = {"count": "PSUs", "n_strata": "strata", "objective_value": objective, "objective_bound": "lower bound"}
    groups = tables["groups"].head(MOST_STRATA)
    shown = ["group", "count", "size", "n_strata", "objective_value", "objective_bound", "stop_reason"]
    groups = groups.select(name for name in shown if groups[name].is_not_null().any()).rename(headings, strict=False)
    parts: list[Part] = [progress_chart(tables, summary)] if tables["progress"].height else []
    parts += [Listing(groups)] * (groups.height > 1)
    if parts:
        yield Section("The search", parts)
    if compared := summary.get("compared"):
        figures = ["n_strata", "objective_value", "largest_deviation", "strata_out_of_bounds"]
        table = pl.DataFrame(
            [
                {"which": name} | {figure: source.get(figure, 0) for figure in figures}
                for name, source in ((summary["settings"]["compare"], compared), ("new", summary))
            ]
        )
        listing = Listing(percentages(table.rename(headings, strict=False), "largest_deviation"))
        yield Section("Against the existing strata", [listing, comparison_chart(tables, summary)])
