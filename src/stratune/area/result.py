"""The result of `design`."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from stratune.area import report as drawing
from stratune.area.turnover import statuses, whole_numbers
from stratune.charts.chart import Chart
from stratune.charts.page import Section
from stratune.charts.places import Places
from stratune.core.errors import InputError, listing
from stratune.strata.result import DrawnStrata, comparison_sentences, quality_sentences

METHOD_NAMES = {"ohlsson": "Ohlsson's method", "ernst": "Ernst's programme", "independent": "a fresh draw"}


class DesignResult(DrawnStrata):
    """Tables: `psus`, `sample`, `members`, `variance`, `replicates`, `half_factors` and those that describe the strata.

    `joined_frame` and `unjoined` show the frame as it was read. Where they apply there are also `domain_variance`,
    `control`, `closer_replicates`, `joint_probabilities` and `draws`, and in a redesign `overlap` and `previous_psus`.
    """

    command = "design"
    title = "Sample design"

    psus: pl.DataFrame
    sample: pl.DataFrame
    members: pl.DataFrame
    variance: pl.DataFrame
    domain_variance: pl.DataFrame
    control: pl.DataFrame
    replicates: pl.DataFrame
    closer_replicates: pl.DataFrame
    half_factors: pl.DataFrame
    joint_probabilities: pl.DataFrame
    draws: pl.DataFrame
    joined_frame: pl.DataFrame
    unjoined: pl.DataFrame
    overlap: pl.DataFrame
    previous_psus: pl.DataFrame
    n_members: int
    n_psus: int
    n_self_representing: int
    n_selected: int
    seed: int
    selection: str
    categorical: Sequence[str]
    n_trials: int
    n_replicates: int
    fay: float
    degrees_of_freedom: int
    replicates_are_unbiased: bool
    generation: int
    independent_strata: bool
    expected_overlap_is_exact: bool
    overlap_method: str
    expected_overlap: float
    independent_overlap: float
    achieved_overlap: float
    psu_changes: Mapping[str, Any]
    n_kept: int
    n_new: int
    n_dropped: int

    @classmethod
    def migrated(
        cls, tables: dict[str, pl.DataFrame], summary: dict[str, Any]
    ) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
        """Format 1 drew each stratum by itself, and had no trial draws, replicates or systematic baseline."""
        summary |= {"selection": "independent", "categorical": [], "n_trials": 0}
        if "previous_psus" in tables:
            psus = tables["psus"]
            status = statuses(psus["selected"].to_numpy(), (psus["selected"] & (psus["previous_share"] > 0)).to_numpy())
            summary |= whole_numbers(status, tables["previous_psus"])
        return tables, summary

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
            self._draw_sentence(),
            *self._control_sentences(),
            *self._overlap_sentences(),
            *self._error_sentences(),
        ]

    def overview(self) -> pl.DataFrame:
        """Each variable's between-PSU CV in per cent, beside those of simpler designs."""
        cvs = pl.selectors.by_name("cv", "systematic_cv", "size_sorted_cv", "unstratified_cv", require_all=False)
        return self.tables["variance"].select("variable", (cvs * 100).name.suffix(" (%)"))

    def _draw_sentence(self) -> str:
        summary, settings = self.summary, self.settings
        drawn = f"The sample has {summary['n_selected']:,} PSUs, drawn with seed {summary['seed']}"
        if summary["selection"] != "balanced":
            return f"{drawn}."
        numbers = [name for name in settings["balance"] if name not in summary["categorical"]]
        return f"{drawn} and balanced on {listing(dict.fromkeys([*settings['variables'], *numbers]), 8)}."

    def _control_sentences(self) -> list[str]:
        sentences = []
        for (column,), rows in (
            self.tables["control"].group_by("column", maintain_order=True) if "control" in self.tables else ()
        ):
            misses = rows.select(
                now=((pl.col("selected") - pl.col("expected")).abs() >= 1 - 1e-9).sum(),
                share=pl.mean("share_rounded"),
                worst=pl.max_horizontal(
                    pl.col("most") - pl.col("expected"), pl.col("expected") - pl.col("fewest")
                ).max(),
            ).row(0, named=True)
            if not misses["now"] and misses["share"] == 1:
                sentences.append(f"Each {column} has its expected number of PSUs, rounded up or down.")
            else:
                sentences.append(
                    f"{rows.height - misses['now']:,} of the {rows.height:,} categories of {column} have their "
                    f"expected number of PSUs, rounded up or down. In trial draws "
                    f"{misses['share']:.1%} had, and the largest miss was {misses['worst']:.1f} PSUs."
                )
        return sentences

    def _overlap_sentences(self) -> list[str]:
        summary = self.summary
        if "overlap_method" not in summary:
            return []
        partly = self.tables["sample"].filter(pl.col("previous_share").is_between(0, 1 - 1e-9, "none")).height
        counts = (
            f"Of these {summary['n_selected']:,} PSUs, {summary['n_kept']:,} are kept from the earlier sample"
            f"{f' ({partly:,} of them in part)' if partly else ''} and {summary['n_new']:,} are new; "
            f"{summary['n_dropped']:,} of the earlier sample are dropped."
        )
        about = "" if summary["expected_overlap_is_exact"] else "about "
        expected = (
            f"Of the {summary['n_selected'] - summary['n_self_representing']:,} that are not self-representing, "
            f"{METHOD_NAMES[summary['overlap_method']]} keeps {about}{summary['expected_overlap']:,.1f} on average"
        )
        if summary["overlap_method"] != "independent":
            expected += f", and a fresh draw would keep {summary['independent_overlap']:,.1f}"
        return [counts, f"{expected}."]

    def _error_sentences(self) -> list[str]:
        summary, variance = self.summary, self.tables["variance"]
        if summary["independent_strata"]:
            return []
        if not summary["n_trials"]:
            return ["The strata are dependent, so the CVs below, which assume otherwise, are approximate."]
        sentences = [f"The CVs rest on {summary['n_trials']:,} trial draws."]
        if (
            "closer_replicates" in self.tables
            and (others := variance.filter(~pl.col("design_variable"), pl.col("cv") > 1e-9)).height
        ):
            plain, closer = others.select((pl.col("replicate_cv", "closer_cv") / pl.col("cv")).median()).row(0)
            sentences.append(
                f"For the other variables, the table replicates gives standard errors about {plain:.1f} times the true "
                f"ones, and closer_replicates {closer:.1f} times."
            )
        return sentences

    def variance_chart(self) -> Chart:
        """Each variable's between-PSU CV, beside those of two simpler designs."""
        return drawing.variance_chart(self.tables["variance"])

    def overlap_chart(self) -> Chart:
        """How much of the earlier sample is kept."""
        if "overlap" not in self.tables:
            raise InputError("There is no earlier sample to overlap with: name its design in previous=.")
        return drawing.overlap_chart(self.summary)

    def sections(self) -> Iterator[Section]:
        return drawing.design_sections(self.tables, self.summary)

    def _places(self) -> Places:
        return drawing.places(self.tables, self.summary)
