"""The page of a plan."""

from collections.abc import Iterator

import polars as pl

from stratune.area.planning.naming import target_names
from stratune.charts.chart import BLUE, GREY, INK, ORANGE, WIDTH, Chart, amount, chart, keyed, layer, named_rows
from stratune.charts.page import Formula, KeyFigure, KeyFigures, Listing, Section, Summary, Tables, Topic, percentages

MOST_BARS = 40


def plan_sections(tables: Tables, summary: Summary) -> Iterator[Section]:
    """The numbers, what they achieve, what other budgets would, and the method."""
    groups, targets, curve = tables["groups"], tables["targets"], tables["curve"]
    figures = [
        KeyFigure("Cost", f"{summary['cost']:,.0f}", "in the currency of the costs given"),
        KeyFigure("PSUs", f"{summary['n_psus']:,}", f"{groups['n_self_representing'].sum():,} self-representing"),
        KeyFigure("Interviews", f"{summary['n_interviews']:,}", f"from {groups['selected'].sum():,.0f} selected"),
        KeyFigure(
            "Targets met", f"{targets['met'].sum():,} of {targets.height:,}", f"{targets['binding'].sum():,} binding"
        ),
    ]
    yield Section("The plan", [KeyFigures(figures), Listing(group_listing(groups)), NEXT_STEP], "opening")
    yield Section(
        "Precision",
        [
            BINDING,
            *[ADDED] * targets["added"].any(),
            target_chart(targets),
            Listing(_target_listing(targets), decimals=3),
        ],
    )
    points = curve.select(
        pl.col("cost").round(),
        pl.col("n_psus").alias("PSUs"),
        "interviews",
        (100 * pl.col("worst_ratio")).alias("worst CV, as % of its target"),
        pl.when("is_plan").then(pl.lit("this plan")).alias("note"),
    )
    yield Section("Cost against precision", [curve_chart(curve), Listing(points), CURVE])
    yield Section("Method", _annex(summary), "annex")


NEXT_STEP = (
    "The workload is the number of interviews in a PSU that is not self-representing. To draw this sample, run "
    "stratune design on the design.toml in this folder."
)
BINDING = (
    "The CV is the standard error as a share of the estimate. A binding target sets the size of the sample: loosening "
    "any other would save nothing. More PSUs lower the part between PSUs, and more interviews the part within them."
)
ADDED = (
    "The plan added a target for the number of units in each domain that is not a group. Without it such a domain "
    "could get too few PSUs for its mean to be as precise as the formula says."
)
CURVE = (
    "The other points are estimated from designs of similar size. To draw one, plan again with its cost as the budget."
)


def group_listing(groups: pl.DataFrame) -> pl.DataFrame:
    """The numbers of each group, under plain headings."""
    shown = groups.select(
        "group",
        pl.col("n_psus").alias("PSUs"),
        pl.col("n_self_representing").alias("self-representing"),
        "interviews",
        pl.col("workload").round(),
        (1 / pl.col("sampling_rate")).round(1).alias("rate: 1 in"),
        pl.col("cost").round(),
    )
    return shown.drop("group") if shown["group"].has_nulls() else shown


def _target_listing(targets: pl.DataFrame) -> pl.DataFrame:
    headings = {"target_cv": "target", "cv": "CV", "between_cv": "between PSUs", "within_cv": "within PSUs"}
    status = (
        pl.when(~pl.col("met")).then(pl.lit("missed")).when("binding").then(pl.lit("binds")).otherwise(pl.lit("met"))
    )
    shown = targets.select(
        pl.Series("estimate", target_names(targets)), status.alias("status"), *headings, pl.col("frame_cv")
    ).rename(headings | {"frame_cv": "CV if the frame does not age"})
    return percentages(shown, *shown.columns[2:])


def target_chart(targets: pl.DataFrame) -> Chart:
    """Each CV as a share of its target, in the proportions of the two parts of its variance."""
    reached = 100 * pl.col("cv") / pl.col("target_cv")
    table = targets.with_columns(name=pl.Series(target_names(targets)), reached=reached)
    table = table.sort("reached", descending=True, maintain_order=True).head(MOST_BARS)
    parts = {"between_cv": "between PSUs", "within_cv": "within PSUs"}
    bars = pl.concat(
        table.select(
            "name", share=(pl.col("reached") * (pl.col(column) / pl.col("cv")) ** 2).fill_nan(0), part=pl.lit(part)
        )
        for column, part in parts.items()
    )
    x = amount("share", "CV as a percentage of its target", zero=True)
    y, height = named_rows(table["name"])
    colour = keyed("part", list(parts.values()), [ORANGE, BLUE])["color"]
    layers = [
        layer(bars, "bar", x=x, y=y, color=colour, order={"field": "part"}),
        layer(pl.DataFrame({"share": [100]}), "rule", {"color": INK, "strokeDash": [4, 3]}, x=x),
    ]
    shown = f" These are the {MOST_BARS} nearest to theirs." * (targets.height > MOST_BARS)
    subtitle = f"The colours share out the variance. The line is the target.{shown}"
    return chart("Each CV against its target", subtitle, width=WIDTH, height=height, layer=layers)


def curve_chart(curve: pl.DataFrame) -> Chart:
    """The worst target's CV, as a share of its target, against the cost."""
    table = curve.select(
        "cost",
        worst=100 * pl.col("worst_ratio"),
        kind=pl.when("is_plan").then(pl.lit("this plan")).otherwise(pl.lit("another budget")),
    )
    x = amount("cost", "Cost", zero=True, axis={"format": "~s"})
    y = amount("worst", "Worst CV, as a percentage of its target", zero=True)
    marks = keyed("kind", ["this plan", "another budget"], [ORANGE, BLUE])
    layers = [
        layer(pl.DataFrame({"worst": [100]}), "rule", {"color": INK, "strokeDash": [4, 3]}, y=y),
        layer(table, "line", {"color": GREY}, x=x, y=y),
        layer(table, "point", {"filled": True, "size": 90, "opacity": 1}, x=x, y=y, **marks),
    ]
    subtitle = "On or under the dashed line, every target is met."
    return chart("What each budget buys", subtitle, width=WIDTH, height=260, layer=layers)


def _annex(summary: Summary) -> list[Topic | Formula | str]:
    settings = summary["settings"]
    aim = (
        "the least cost at which every target is met"
        if settings["budget"] is None
        else f"the least ratio of CV to target, for the worst target, within a budget of {settings['budget']:,.12g}"
    )
    between = (
        "computed exactly, for independent draws"
        if settings["selection"] == "independent"
        else "measured over trial samples from the same balanced draw"
    )
    return [
        Topic(
            "Aim",
            f"The numbers of PSUs and interviews were chosen for {aim}. A PSU costs {_each(settings['psu_cost'])}, and "
            f"an interview {_each(settings['interview_cost'])}. The response rate is "
            f"{_each(settings['response_rate'])}.",
        ),
        Topic("Variance", "An estimate's variance has a part between PSUs, B, and a part within them:"),
        Formula("V = B + Σ_{i} D S_{i} (1 / (r f) − 1 / π_{i})"),
        "Here π is a PSU's probability, S the sum of squares among its units, D the design effect within PSUs, f the "
        "sampling rate of its group and r the response rate. Nonresponse is taken to be random within a PSU.",
        Topic("Between PSUs", f"The strata of the planned design were formed from the frame, and B was {between}."),
        Topic(
            "Age of the frame",
            f"The frame's values were taken to have a correlation ρ = {settings['frame_correlation']:g} with those at "
            "the time of the survey. For a variable that the design was fitted to, B was replaced by "
            "ρ² B + (1 − ρ²) U, where U is the variance without strata. For any other it was at least (1 − ρ²) U.",
        ),
    ]


def _each(value: float | dict[str, float]) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{number:,.12g} in {group}" for group, number in value.items())
    return f"{value:,.12g}"
