"""The result of `design`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.area.report import overlap_chart, variance_chart
from stratune.charts.chart import Chart
from stratune.charts.page import Listing, Section
from stratune.charts.places import Places, locate
from stratune.core.errors import InputError
from stratune.strata import report as drawing
from stratune.strata.result import DrawnStrata, comparison_sentences, quality_sentences

METHOD_NAMES = {"ohlsson": "Ohlsson's method", "ernst": "Ernst's programme", "independent": "Independent selection"}


class DesignResult(DrawnStrata):
    """Tables: `psus`, `sample`, `members`, `variance`, `joined_frame`, `unjoined` and those that describe the strata.

    A redesign adds `overlap` and `previous_psus`.
    """

    command = "design"
    title = "Sample design"

    psus: pl.DataFrame
    sample: pl.DataFrame
    members: pl.DataFrame
    variance: pl.DataFrame
    joined_frame: pl.DataFrame
    unjoined: pl.DataFrame
    overlap: pl.DataFrame
    previous_psus: pl.DataFrame
    n_members: int
    n_psus: int
    n_self_representing: int
    n_selected: int
    seed: int
    generation: int
    independent_strata: bool
    expected_overlap_is_exact: bool
    overlap_method: str
    expected_overlap: float
    independent_overlap: float
    achieved_overlap: float
    psu_changes: Mapping[str, Any]

    def conclusion(self) -> list[str]:
        """What was formed and drawn, and how much of an earlier sample was kept."""
        summary = self.summary
        strata = "1 stratum" if summary["n_strata"] == 1 else f"{summary['n_strata']:,} strata"
        return [
            f"{summary['n_members']:,} rows of the frame form {summary['n_psus']:,} PSUs, "
            f"{summary['n_self_representing']:,} of them self-representing.",
            f"The other {summary['n_units']:,} form {strata}, whose sizes lie within "
            f"±{summary['largest_deviation']:.1%} of their target.",
            *quality_sentences(summary),
            *comparison_sentences(summary),
            f"The sample has {summary['n_selected']:,} PSUs, drawn with seed {summary['seed']}.",
            *self._overlap_sentences(),
        ]

    def overview(self) -> pl.DataFrame:
        """Each variable's between-PSU CV in per cent, beside those of the simpler designs."""
        cvs = pl.col("cv", "size_sorted_cv", "unstratified_cv")
        return self.tables["variance"].select("variable", (cvs * 100).name.suffix(" (%)"))

    def _overlap_sentences(self) -> list[str]:
        summary = self.summary
        if "overlap_method" not in summary:
            return []
        about = "" if summary["expected_overlap_is_exact"] else "about "
        kept = (
            f"{METHOD_NAMES[summary['overlap_method']]} took {summary['achieved_overlap']:,.1f} of the "
            f"{summary['n_strata']:,} drawn PSUs from the earlier sample, with {about}"
            f"{summary['expected_overlap']:,.1f} expected"
        )
        if summary["overlap_method"] != "independent":
            kept += f"; independent selection would expect {summary['independent_overlap']:,.1f}"
        dependent = "The strata are now dependent, so variances that assume otherwise are approximate."
        return [f"{kept}.", *([] if summary["independent_strata"] else [dependent])]

    def variance_chart(self) -> Chart:
        """Each variable's between-PSU CV, beside those of two simpler designs."""
        return variance_chart(self.tables["variance"])

    def overlap_chart(self) -> Chart:
        """How much of the earlier sample is kept."""
        if "overlap" not in self.tables:
            raise InputError("There is no earlier sample to overlap with: name its design in previous=.")
        return overlap_chart(self.summary)

    def sections(self) -> Iterator[Section]:
        tables, columns = self.tables, self.summary["columns"]
        size, names = columns[self.settings["size"]], [name for name in ("psu", "name") if name in tables["psus"]]
        yield drawing.map_section(self._places(), tables["strata"])
        yield Section("What the design is worth", [self.variance_chart(), Listing(self.overview())])
        if "overlap" in tables:
            changes = pl.DataFrame([self.summary["psu_changes"]])
            yield Section("Overlap", [self.overlap_chart(), Listing(changes, "PSUs, against the earlier design")])
        shown = ["stratum", *names, size, "probability", "weight", "variance_stratum", "within_rate", "workload"]
        yield Section(
            "The sample", [Listing(tables["sample"].select(name for name in shown if name in tables["sample"]))]
        )
        yield from drawing.quality_sections(tables, self.summary)
        label = pl.concat_str(*names, pl.when("selected").then(pl.lit("(selected)")), separator=" ", ignore_nulls=True)
        variables = [columns[name] for name in self.settings["variables"]]
        yield drawing.members_section(tables["psus"].with_columns(label), ["psu", size], variables, tables)

    def _places(self) -> Places:
        drawn = pl.col("stratum") <= self.summary["n_strata"]
        own = {"stratum": pl.when(drawn).then("stratum"), "selected": drawn & pl.col("selected")}
        members, psus = self.tables["members"].select("psu", id=pl.first(), **own), self.tables["psus"]
        return locate(members, psus.select("psu", **own), psus, self.tables)
