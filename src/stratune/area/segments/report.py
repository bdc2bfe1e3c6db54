"""The page of a second stage. It lists segments, and no household."""

from collections.abc import Iterator

import polars as pl

from stratune.area.segments.outputs import REASONS
from stratune.charts.chart import BLUE, ORANGE, WIDTH, Chart, amount, chart, keyed, layer
from stratune.charts.page import Formula, KeyFigure, KeyFigures, Listing, Section, Summary, Tables, Topic
from stratune.core.errors import listing

MOST_ROWS = 3000
NEXT_STEP = (
    "List the households of each selected segment. Take the line that its start reaches when rounded up, and go on by "
    "its interval to the end of the list. The weights then hold even if the list is longer or shorter than the file "
    "said. The table households has those lines for the counts in the file."
)


def segments_sections(tables: Tables, summary: Summary) -> Iterator[Section]:
    """The work in each PSU, the weights, the segments and the method."""
    psus, sample = tables["psus"], tables["sample"]
    special = f"{summary['n_joined_segments']:,} joined, {summary['n_certain_segments']:,} certain"
    figures = [
        KeyFigure("Households", f"{summary['n_households']:,}"),
        KeyFigure("Segments", f"{summary['n_segments']:,}", special),
        KeyFigure("Self-weighting PSUs", f"{psus['self_weighting'].sum():,} of {psus.height:,}"),
        KeyFigure("Effect of unequal weights", f"{summary['weighting_effect']:.2f}", "times the variance"),
    ]
    yield Section("The sample", [KeyFigures(figures), NEXT_STEP], "opening")
    reasons = [
        Topic(reason.capitalize(), f"{words}: {listing(codes, 20)}.")
        for reason, words in REASONS.items()
        if len(codes := psus.filter(reason=reason)["psu"])
    ]
    yield Section("Work and weights by PSU", [*reasons, weight_chart(psus), Listing(work_table(psus))])
    shown = sample.select(
        "psu",
        *summary["columns"],
        pl.col("n_joined").alias("rows joined"),
        *("take", "start", "interval"),
        pl.col("base_weight").alias("base weight"),
    )
    count = f"The first {MOST_ROWS:,} of the" if sample.height > MOST_ROWS else "All"
    caption = f"{count} {sample.height:,} segments. One that was joined has the codes of its first row."
    yield Section("Selected segments", [Listing(shown.head(MOST_ROWS), caption, folded=True, decimals=2)])
    yield Section("Method", _annex(summary), "annex")


def work_table(psus: pl.DataFrame) -> pl.DataFrame:
    """Each PSU's segments, households and weight. Where weights differ within a PSU, the greatest is shown."""
    shown = psus.select(
        pl.selectors.by_name("psu", "name", require_all=False),
        pl.col("n_segments").alias("segments"),
        pl.col("n_households").alias("households"),
        pl.col("greatest_weight").round(1).alias("base weight"),
        pl.col("reason").alias("not self-weighting"),
    )
    return shown if psus["reason"].count() else shown.drop("not self-weighting")


def weight_chart(psus: pl.DataFrame) -> Chart:
    """Each PSU's base weight against its number of households."""
    kinds = ["self-weighting", "not self-weighting"]
    kind = pl.when("self_weighting").then(pl.lit(kinds[0])).otherwise(pl.lit(kinds[1]))
    marks = layer(
        psus.select("n_households", "greatest_weight", kind=kind),
        "point",
        {"filled": True, "size": 70, "opacity": 0.7},
        x=amount("n_households", "Households selected in the PSU", zero=True, axis={"tickMinStep": 1}),
        y=amount("greatest_weight", "Base weight", zero=True),
        **keyed("kind", kinds, [BLUE, ORANGE]),
    )
    return chart("Workloads and weights", "A mark for each PSU.", width=WIDTH, height=220, **marks)


def _annex(summary: Summary) -> list[Topic | Formula | str]:
    settings, (*keys, size) = summary["settings"], summary["columns"]
    take, count = settings["take"], settings["segments_per_psu"]
    least = f"{max(settings['min_size'] or 0, take):,}" if take else "the take"
    if settings["min_size"] and not take:
        least += f" or {settings['min_size']:,}, whichever was more"
    number = f"Up to {count:,} were selected in each PSU." if count else "Their number followed from the sampling rate."
    taken = f"{take:,} from each segment" if take else "as many from each segment as the sampling rate needed"
    kept = "segments and households" if settings["keep_households"] else "segments"
    return [
        Topic(
            "Segments",
            f"In each PSU the segments were sorted by {listing(dict.fromkeys([*settings['order'], *keys]), 20)}. "
            f"Neighbours in that order were joined until their {size} reached {least}. They were then selected "
            f"systematically from a random start, with probability proportional to {size}. {number} A segment at "
            "least as large as the interval was certain.",
        ),
        Topic(
            "Households",
            f"Households were selected systematically, {taken}. A certain segment, and a PSU with too little "
            "sample for one whole take, gave the number that kept the weight unchanged.",
        ),
        *[
            Topic(
                "Earlier sample",
                f"{summary['n_kept_psus']:,} PSUs kept the {kept} that were selected before, in its own way.",
            )
        ]
        * (summary["n_kept_psus"] > 0),
        Topic("Weights", "The base weight of household k, in segment j of PSU i, inverts three probabilities:"),
        Formula("w_{ijk} = 1 / (π_{i} π_{j|i} π_{k|ij})"),
    ]
