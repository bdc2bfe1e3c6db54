"""The result of `design`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.area import report as drawing
from stratune.charts.chart import Chart
from stratune.charts.page import Section
from stratune.charts.places import Places
from stratune.core.errors import InputError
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
        return drawing.variance_chart(self.tables["variance"])

    def overlap_chart(self) -> Chart:
        """How much of the earlier sample is kept."""
        if "overlap" not in self.tables:
            raise InputError("There is no earlier sample to overlap with: name its design in previous=.")
        return drawing.overlap_chart(self.summary)

    def sections(self) -> Iterator[Section]:
        return drawing.design_sections(self.tables, self.summary, self.overview())

    def _places(self) -> Places:
        return drawing.places(self.tables, self.summary)
