"""What a resize adds to the page of a design."""

from collections.abc import Iterator

import polars as pl

from stratune.area.report.annex import OVERLAP
from stratune.charts.page import Formula, KeyFigure, KeyFigures, Listing, Part, Section, Summary, Tables, Topic
from stratune.charts.wording import counted, enumerated

OF_A_SEARCH = ("Sizes and profiles", "The search")
"""The sections that would hold joined and split strata to bounds that they were never meant to meet."""
RESERVES = (
    "To add the first few of these, resize this folder to the number of PSUs shown. That gives all PSUs their new "
    "weights. A reserve is no substitute for a PSU that cannot be worked."
)


def resize_sections(tables: Tables, summary: Summary, design: Iterator[Section]) -> Iterator[Section]:
    """The changes first, and then the design's own page."""
    changes, reserves = tables["changes"], tables["reserves"]
    figures = [
        KeyFigure(
            "PSUs in the sample", f"{summary['n_selected']:,}", f"{summary['n_kept'] + summary['n_dropped']:,} before"
        ),
        KeyFigure("Dropped", f"{summary['n_dropped']:,}"),
        KeyFigure("Added", f"{summary['n_new']:,}"),
    ]
    moved = changes.filter(pl.col("status") != "kept").drop("status").rename({"previous_weight": "weight before"})
    moved = moved.select(column for column in moved if column.count())
    reweighted = changes.filter((pl.col("weight") / pl.col("previous_weight") - 1).abs() > 1e-9).drop("status")
    parts: list[Part] = [KeyFigures(figures), Listing(cv_listing(tables["variance_change"]), "Between-PSU error")]
    if moved.height:
        parts.append(Listing(moved, "PSUs to close" if summary["n_dropped"] else "PSUs to open"))
    if reweighted.height:
        shown = reweighted.rename({"previous_weight": "weight before"})
        parts.append(Listing(shown, f"{counted(shown.height, 'kept PSU')} with a new weight", folded=True))
    yield Section("What changes", parts, "opening")
    if reserves.height:
        yield Section("Reserves", [RESERVES, Listing(reserves.rename({"n_psus": "PSUs in the sample"}))])
    for section in design:
        if section.title not in OF_A_SEARCH:
            yield section._replace(parts=_annex(section, summary)) if section.role == "annex" else section


def cv_listing(variance_change: pl.DataFrame) -> pl.DataFrame:
    """Each variable's CV before and after."""
    cvs = {"CV before (%)": 100 * pl.col("previous_cv"), "CV now (%)": 100 * pl.col("cv")}
    return variance_change.select("variable", **cvs)


def _annex(design: Section, summary: Summary) -> list[Part]:
    """The design's account of its frame and its variance, round an account of how this sample came from the first."""
    first, settings, count = summary["first_design"], summary["settings"], summary["n_selected"]
    topics = [part for part in design.parts if isinstance(part, Topic)]
    how = "together, by a balanced draw" if summary["selection"] == "balanced" else "one by one"
    overlap = f" It kept PSUs of an earlier sample {way}." if (way := OVERLAP.get(first["overlap_method"])) else ""
    parts: list[Part] = [
        topics[0],
        Topic(
            "First sample",
            f"The first sample had {counted(first['n_selected'], 'PSU')}. Its {first['n_strata']:,} strata were "
            f"alike in {enumerated(settings['variables'])}, and were drawn {how}, in proportion to size and with the "
            f"seed {first['seed']}.{overlap} That design's own report has the details.",
        ),
    ]
    if count < first["n_selected"]:
        text = (
            f"The sample was cut to {counted(count, 'PSU')}. Similar strata were joined into sets, using the "
            "frame alone. A set that kept m PSUs gave each a chance r of staying, in proportion to the size that it "
            "stood for and with a sum of m. A dropped PSU that was later taken back had the same chance as the others "
            "of its set. In a cut, a probability π became"
        )
        parts += [Topic("Cut", text), Formula("π′_{i} = π_{i} r_{i}")]
    elif count > first["n_selected"]:
        text = (
            f"The sample was expanded to {counted(count, 'PSU')}, one at a time. A stratum with one PSU was split "
            "in two, using the frame alone, and the half without a PSU drew one in proportion to size. A PSU's "
            "probability is then its share of its half. A stratum with several PSUs drew one more, with chances that "
            "keep the probabilities in proportion to size as far as they can be."
        )
        parts.append(Topic("Expansion", text))
    weights = f"A PSU's weight is the inverse of its new probability. The seed of this resize is {summary['seed']}."
    return [*parts, Topic("Weights", weights), *(topic for topic in topics if topic.heading.startswith("Variance"))]
