"""The page of `sample`. It names no unit, and gives no seed."""

from collections.abc import Iterator

import polars as pl

from stratune.charts.chart import BLUE, WIDTH, amount, chart, layer, named_rows
from stratune.charts.page import Formula, Listing, Part, Section, Summary, Topic
from stratune.charts.wording import counted, enumerated

HEADINGS = {"size_from": "from size", "frame_count": "in the frame", "sample_count": "in the sample"}


def sample_sections(summary: Summary, classes: pl.DataFrame) -> Iterator[Section]:
    """`classes` has each size class's first size, its counts and its largest weight."""
    starts = pl.Series("start", [f"from {size:,.12g}" for size in classes["size_from"]])
    shares = classes.select(starts, share=100 * pl.col("sample_count") / pl.col("frame_count"))
    y, height = named_rows(starts)
    bars = layer(shares, "bar", {"color": BLUE}, x=amount("share", "Drawn (%)", scale={"domain": [0, 100]}), y=y)
    picture = chart(
        "The share drawn from each class",
        f"Size is {summary['settings']['value']}.",
        width=WIDTH,
        height=height,
        **bars,
    )
    yield Section("The sample by size class", [picture, Listing(classes.rename(HEADINGS, strict=False))])
    yield Section("Annex: methods", _topics(summary))


def _topics(summary: Summary) -> list[Part]:
    settings = summary["settings"]
    kind = "firm" if settings["cluster"] else "unit"
    frame = f"The frame has {counted(summary['frame_count'], kind)}"
    frame += f" in {settings['benchmark_period']}." if settings["benchmark_period"] else "."
    frame += f" A firm is all the units that share a value of {settings['cluster']}." if settings["cluster"] else ""
    strata = enumerated([*settings["by"], f"the size classes of {settings['value']}"])
    size = f"{settings['n']:,} in all" if settings["n"] else f"{100 * settings['fraction']:g}% of each group"
    bounds = {
        "the top class is taken whole": settings["certainty"],
        f"a stratum gives at least {settings['min_per_stratum']}": True,
        f"a stratum gives at most {settings['max_per_stratum']}": settings["max_per_stratum"],
        f"a group gives at least {settings['min_per_group']}": settings["min_per_group"],
        f"no weight is above {settings['max_weight'] or 0:g}": settings["max_weight"],
    }
    rules = enumerated([rule for rule, given in bounds.items() if given])
    numbers = "are the frame's own" if settings["prn"] else "come from a seed that is kept confidential"
    return [
        Topic("Frame", frame),
        Topic("Strata", f"The strata are formed by {strata}."),
        Topic("Allocation", f"The sample, {size}, is shared among the strata so as to minimise"),
        Formula("Σ_{h} N_{h}² S_{h}² / n_{h}"),
        "Here stratum h has N in the frame and n in the sample. S is the spread of their changes in earlier periods "
        f"or, without those, of their sizes. The bounds are that {rules}.",
        Topic(
            "Selection",
            f"A stratum's sample is its n {kind}s with the lowest permanent random numbers, which {numbers}. "
            "Each has the weight N / n.",
        ),
    ]
