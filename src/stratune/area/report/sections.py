"""The page of a design."""

from collections.abc import Iterator

import polars as pl

from stratune.area.report.annex import design_topics
from stratune.area.report.precision import precision_section
from stratune.area.report.turnover import SENTENCES, psu_status, turnover_section
from stratune.charts import maps
from stratune.charts.chart import BLUE, INK
from stratune.charts.page import KeyFigure, KeyFigures, Section, Summary, Tables
from stratune.charts.places import Places, locate, with_coordinates
from stratune.strata.report.members import Roster, members_section, psu_listing, roster_of
from stratune.strata.report.sections import labels, map_sections, quality_sections, row_names

UNNAMED = (
    "PSUs are known by their codes, because the design was made without --name, which takes the frame's column "
    "of names."
)
CERTAIN = "It is self-representing, and so in the sample with certainty."


def places(tables: Tables, summary: Summary) -> Places:
    """Where the PSUs lie."""
    drawn, psus = pl.col("stratum") <= summary["n_strata"], tables["psus"]
    points = psus.select("psu", stratum=pl.when(drawn).then("stratum"), selected=drawn & pl.col("selected"))
    by = [summary["columns"][name] for name in summary["settings"]["by"]]
    members = tables["members"].select("psu", id=pl.first())
    return locate(members, points, with_coordinates(psus, tables["joined_frame"], members["psu"]), tables, by)


def design_sections(tables: Tables, summary: Summary) -> Iterator[Section]:
    """The whole page."""
    located = places(tables, summary)
    roster = _roster(tables, summary, located)
    note = UNNAMED if "name" not in tables["psus"] and (roster.psus["label"] == tables["psus"]["psu"]).any() else ""
    if note and roster.psus["contains"].is_not_null().any():
        note += " The rows that they hold can still be searched."
    finding, close_ups = map_sections(roster, located, tables, note)
    yield finding
    yield _sample_section(tables, summary, located, roster)
    if "previous_psus" in tables:
        yield turnover_section(tables, summary, located, roster.psus["label"])
    yield precision_section(tables, summary)
    yield from [*close_ups, *quality_sections(tables, summary), members_section(roster, tables)]
    yield Section("Annex: methods", design_topics(tables, summary), "annex")


def _roster(tables: Tables, summary: Summary, located: Places) -> Roster:
    psus, settings = tables["psus"], summary["settings"]
    contents = psus.select("psu").join(_contents(tables, summary), "psu", "left", maintain_order="left")["contains"]
    names = psus.get_column("name", default=psus["psu"].clear(psus.height))
    # Where a PSU is one county and its own name is missing or ambiguous, the county's name and state say more.
    by_county = (psus["n_members"] == 1) & (names.is_null() | names.is_duplicated()) & contents.is_not_null()
    label = contents.zip_with(by_county, labels(psus["psu"], names))
    listed = _outcomes(psus, located.points["stratum"]).with_columns(
        label=label, contains=pl.when(contents != label).then(contents)
    )
    leading = [psus[summary["columns"][settings["size"]]], psus["probability"]]
    counts = [*settings["summed"], *filter(None, (settings[name] for name in ("size", "area", "workload")))]
    return roster_of(listed, leading, psus, summary, counts)


def _outcomes(psus: pl.DataFrame, strata: pl.Series) -> pl.DataFrame:
    """What became of each PSU, in a few words and in sentences. A self-representing one has no stratum."""

    def phrases(*texts: pl.Expr, separator: str) -> pl.Expr:
        return pl.concat_str(texts, separator=separator, ignore_nulls=True).replace("", None)

    chances = pl.Series([f"Its probability of selection is {chance:.3g}." for chance in psus["probability"]])
    drawn, status = pl.col("stratum").is_not_null(), pl.col("status")
    outcome = pl.when(drawn).then(pl.col("selected").replace_strict({True: "selected", False: "not selected"}))
    return psus.select("selected", stratum=strata, status=psu_status(psus)).with_columns(
        outcome=phrases(outcome, status, separator=", "),
        verdict=pl.format("It is in stratum {}, and was {}.", "stratum", outcome).fill_null(CERTAIN),
        remark=phrases(pl.when(drawn).then(chances), status.replace_strict(SENTENCES, default=None), separator=" "),
    )


def _contents(tables: Tables, summary: Summary) -> pl.DataFrame:
    """Each PSU's rows of the frame, by name and code, where that says more than its own code."""
    members, settings = tables["members"], summary["settings"]
    # The last column of names is the row's own: those before it, such as a metro area's title, name its PSU.
    own = [column.alias("name") for column in tables["joined_frame"] if column.name in settings["name"][-1:]]
    codes = members.to_series()
    names = row_names(pl.DataFrame(own) if own else tables["joined_frame"].drop(settings["id"], strict=False), codes)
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
    listed = psu_listing(roster.psus["label"].gather(rows), table, "", rows)
    certain, share = summary["n_self_representing"], psus[size].gather(rows).sum() / psus[size].sum()
    figures = [
        KeyFigure("PSUs in the sample", f"{len(rows):,}", f"of {psus.height:,}, with {share:.0%} of the {size}"),
        KeyFigure("Drawn", f"{len(rows) - certain:,}", f"from {summary['n_units']:,} PSUs"),
        KeyFigure("Self-representing", f"{certain:,}", "in the sample with certainty"),
    ]
    return Section("The sample", [KeyFigures(figures), picture, listed])
