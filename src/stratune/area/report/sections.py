"""The page of a design."""

from collections.abc import Iterator

import polars as pl

from stratune.area.report.annex import design_topics
from stratune.area.report.precision import precision_section
from stratune.area.report.turnover import SENTENCES, psu_status, turnover_section
from stratune.charts import atlas, maps
from stratune.charts.chart import BLUE, INK
from stratune.charts.finding import link
from stratune.charts.page import KeyFigure, KeyFigures, Listing, Section, Summary, Tables
from stratune.charts.places import Places, locate
from stratune.strata.report.members import Roster, members_section, roster_of
from stratune.strata.report.sections import labels, map_sections, quality_sections

UNNAMED = (
    "PSUs are known by their codes, because the design has no setting name. Give it the frame's column of names, as in "
    "--name county_name."
)
CERTAIN = "It is self-representing, and so in the sample with certainty."


def places(tables: Tables, summary: Summary) -> Places:
    """Where the PSUs lie."""
    drawn, psus = pl.col("stratum") <= summary["n_strata"], tables["psus"]
    points = psus.select("psu", stratum=pl.when(drawn).then("stratum"), selected=drawn & pl.col("selected"))
    by = [summary["columns"][name] for name in summary["settings"]["by"]]
    return locate(tables["members"].select("psu", id=pl.first()), points, psus, tables, by)


def design_sections(tables: Tables, summary: Summary) -> Iterator[Section]:
    """The whole page."""
    located = places(tables, summary)
    roster = _roster(tables, summary, located)
    note = "" if "name" in tables["psus"] else UNNAMED
    if note and roster.psus["contains"].is_not_null().any():
        note += " The names of their counties can still be searched."
    finding, close_ups = map_sections(roster, located, tables, note)
    yield finding
    yield _sample_section(tables, summary, located, roster)
    if "previous_psus" in tables:
        yield turnover_section(tables, summary, located, roster.psus["label"])
    yield precision_section(tables, summary)
    yield from [*close_ups, *quality_sections(tables, summary), members_section(roster, tables)]
    yield Section("Annex: methods", design_topics(tables, summary), "annex")


def _roster(tables: Tables, summary: Summary, located: Places) -> Roster:
    psus, certain = tables["psus"], pl.col("stratum").is_null()
    status = psu_status(psus)
    chances = pl.Series([f"{chance:.3g}" for chance in psus["probability"]])
    outcome = pl.when("selected").then(pl.lit("selected")).otherwise(pl.lit("not selected"))
    verdict = pl.format(
        "It is in stratum {}, and was {}. Its probability of selection is {}.", "stratum", outcome, "chance"
    )
    contents = psus.select("psu").join(_contents(tables["members"], summary), "psu", "left", maintain_order="left")[
        "contains"
    ]
    names = psus.get_column("name", default=psus["psu"].clear(psus.height))
    # Where a PSU is one county and its own name is missing or ambiguous, the county's name and state say more.
    by_county = (psus["n_members"] == 1) & (names.is_null() | names.is_duplicated()) & contents.is_not_null()
    label = contents.zip_with(by_county, labels(psus["psu"], names))
    listed = (
        located.points.select("psu", "stratum")
        .with_columns(label=label, contains=contents, selected=psus["selected"], chance=chances)
        .with_columns(
            contains=pl.when(pl.col("contains") != pl.col("label")).then("contains"),
            outcome=_phrases(pl.when(~certain).then(outcome), pl.lit(status), separator=", "),
            verdict=_phrases(
                verdict.fill_null(CERTAIN), pl.lit(status.replace_strict(SENTENCES, default=None)), separator=" "
            ),
        )
    )
    leading = [psus[summary["columns"][summary["settings"]["size"]]], psus["probability"]]
    settings = summary["settings"]
    counts = [*settings["summed"], *filter(None, (settings[name] for name in ("size", "area", "workload")))]
    return roster_of(listed, leading, psus, summary, counts)


def _phrases(*texts: pl.Expr, separator: str) -> pl.Expr:
    return pl.concat_str(texts, separator=separator, ignore_nulls=True).replace("", None)


def _contents(members: pl.DataFrame, summary: Summary) -> pl.DataFrame:
    """Each PSU's rows of the frame, by name and code, where that says more than its own code."""
    codes = members.to_series()
    counties = atlas.as_counties(codes)
    # The last column of names is the row's own: those before it, such as a metro area's title, name its PSU.
    given = summary["columns"].get("".join(summary["settings"]["name"][-1:]), "")
    names = members.get_column(given, default=None) if counties is None else atlas.county_names(counties)
    rows = members.select("psu").with_columns(contains=labels(codes, names))
    contents = rows.group_by("psu").agg(pl.col("contains").sort().str.join("; "))
    return contents.filter(pl.col("contains") != pl.col("psu"))


def _sample_section(tables: Tables, summary: Summary, located: Places, roster: Roster) -> Section:
    """The sample alone: its numbers, its map and its table."""
    psus, size = tables["psus"], summary["columns"][summary["settings"]["size"]]
    rows = psus["selected"].arg_true()
    rows = rows.gather(psus["stratum"].gather(rows).arg_sort())
    kind = pl.when(pl.col("stratum").is_null()).then(pl.lit("self-representing")).otherwise(pl.lit("drawn"))
    marked = located.subset(rows)
    marked = marked._replace(points=marked.points.with_columns(kind=kind, entry=rows))
    picture = maps.sample_map("The PSUs in the sample", "", located, marked, {"drawn": BLUE, "self-representing": INK})
    shown = ["status", "stratum", size, "probability", "weight", "variance_stratum", "within_rate", "workload"]
    table = psus[rows].select(name for name in shown if name in psus)
    table.insert_column(0, roster.psus["label"].gather(rows).alias("PSU "))
    certain, share = summary["n_self_representing"], psus[size].gather(rows).sum() / psus[size].sum()
    figures = [
        KeyFigure("PSUs in the sample", f"{len(rows):,}", f"of {psus.height:,}, with {share:.0%} of the {size}"),
        KeyFigure("Drawn", f"{len(rows) - certain:,}", f"from {summary['n_units']:,} PSUs"),
        KeyFigure("Self-representing", f"{certain:,}", "in the sample with certainty"),
    ]
    return Section("The sample", [KeyFigures(figures), picture, Listing(table, links=[link(row) for row in rows])])
