"""The results of `stratify` and `tradeoff`."""

from collections.abc import Iterator, Mapping
from decimal import ROUND_FLOOR, Context
from typing import Any

import polars as pl

from stratune.charts.chart import Chart
from stratune.charts.page import Section
from stratune.charts.places import Places
from stratune.commands.result import Result
from stratune.core.errors import InputError
from stratune.strata import report as drawing

OBJECTIVE_NAMES = {"trace-w": "Trace(W)", "between-psu": "The between-PSU variance"}
OBJECTIVE_MEANINGS = {
    "trace-w": "Trace(W) is the sum of squares within strata, in standard deviations; lower is better.",
    "between-psu": "That variance is summed over the variables, each in standard deviations; lower is better.",
}


class DrawnStrata(Result):
    """A result with the tables `strata`, `groups`, `profiles`, `components` and `progress`."""

    strata: pl.DataFrame
    groups: pl.DataFrame
    profiles: pl.DataFrame
    components: pl.DataFrame
    progress: pl.DataFrame
    compared_strata: pl.DataFrame
    outlines: pl.DataFrame
    method: str
    objective: str
    stop_reason: str
    n_units: int
    n_strata: int
    objective_value: float
    trace_w: float
    distance_sum: float
    largest_deviation: float
    objective_bound: float | None
    gap: float | None
    optimal: bool
    compared: Mapping[str, Any] | None
    columns: Mapping[str, Any]

    def map(self, *numbers: int) -> Chart:
        """A map of all the strata or, close up, of at most seven that are given by number."""
        return drawing.strata_map(self._places(), self.tables, numbers)

    def size_chart(self) -> Chart:
        """Each stratum's size between its bounds."""
        return drawing.size_chart(self.tables, self.summary)

    def profile_chart(self) -> Chart:
        """How each stratum's centre differs from its group's mean."""
        return drawing.profile_chart(self.tables["profiles"])

    def progress_chart(self) -> Chart:
        """The best value found against the work done, and any proven bound."""
        return drawing.progress_chart(self.tables, self.summary)

    def comparison_chart(self) -> Chart:
        """The new strata beside those named by `compare`."""
        if "compared_strata" not in self.tables:
            raise InputError("There are no existing strata to compare with: name their column in compare=.")
        return drawing.comparison_chart(self.tables, self.summary)

    def _places(self) -> Places:
        raise NotImplementedError


class StratifyResult(DrawnStrata):
    """Tables: `assignment`, `strata`, `groups`, `profiles`, `components`, `progress`, and maybe `compared_strata`."""

    command = "stratify"
    title = "Strata"

    assignment: pl.DataFrame

    def conclusion(self) -> list[str]:
        """What was formed, how good it is, and how it compares."""
        summary, n_groups = self.summary, self.tables["groups"].height
        groups = f" in {n_groups:,} groups" if n_groups > 1 else ""
        strata = "1 stratum" if summary["n_strata"] == 1 else f"{summary['n_strata']:,} strata"
        psus = "1 PSU forms" if summary["n_units"] == 1 else f"{summary['n_units']:,} PSUs form"
        opening = (
            f"{psus} {strata}{groups}, whose sizes lie within ±{summary['largest_deviation']:.1%} of their target."
        )
        return [opening, *quality_sentences(summary), *comparison_sentences(summary)]

    def overview(self) -> pl.DataFrame:
        """The strata, or the groups where the strata of several are too many to show."""
        groups, strata = self.tables["groups"], self.tables["strata"]
        if groups.height > 1 and strata.height > 24:
            return groups.select("group", "count", "size", "n_strata", "objective_value")
        group = ["group"] if groups.height > 1 else []
        return strata.select("stratum", *group, "count", "size", "deviation", "objective_value")

    def sections(self) -> Iterator[Section]:
        return drawing.strata_sections(self.tables, self.summary)

    def _places(self) -> Places:
        return drawing.places(self.tables, self.summary)


def quality_sentences(summary: Mapping[str, Any]) -> list[str]:
    """The objective's value, what is proven about it, and whether the solver was cut short."""
    name = OBJECTIVE_NAMES[summary["objective"]]
    weighted = ", with the variables' weights," if summary["settings"]["variable_weights"] else ""
    meaning = OBJECTIVE_MEANINGS[summary["objective"]]
    sentences = [f"{name}{weighted} is {summary['objective_value']:,.7g}, by {summary['method']}."]
    if summary["optimal"]:
        sentences.append("That is proven optimal.")
    elif summary["objective_bound"] is not None:
        bound = _rounded_down(summary["objective_bound"])
        sentences.append(f"It is proven that no strata score below {bound}, a gap of {100 * summary['gap']:.3g}%.")
    if summary["stop_reason"] == "interrupted":
        sentences.append("The run was interrupted, and this is the best that it had found.")
    return [*sentences, meaning]


def _rounded_down(bound: float) -> str:
    return f"{Context(prec=7, rounding=ROUND_FLOOR).create_decimal(bound):,g}"


def comparison_sentences(summary: Mapping[str, Any]) -> list[str]:
    """How the strata of `--compare` score."""
    if not (old := summary["compared"]):
        return []
    sentence = f"The {old['n_strata']:,} strata in {summary['settings']['compare']} score {old['objective_value']:,.7g}"
    if old["objective_value"] > 0:
        change = summary["objective_value"] / old["objective_value"] - 1
        how = "the same" if abs(change) < 1e-9 else f"{abs(change):.1%} {'lower' if change < 0 else 'higher'}"
        sentence += f"; the new ones score {how}"
    outside = old["strata_out_of_bounds"]
    return [f"{sentence}.", *([f"Of those existing strata, {outside:,} break the size bounds."] if outside else [])]


class TradeoffResult(Result):
    """Its table, `tradeoff`, has a row for each number of strata and tolerance."""

    command = "tradeoff"
    title = "Trade-off"

    tradeoff: pl.DataFrame
    method: str
    objective: str
    n_units: int

    def conclusion(self) -> list[str]:
        """The range of the objective, and the cases without an answer."""
        table, name = self.tables["tradeoff"], OBJECTIVE_NAMES[self.summary["objective"]]
        solved = table.drop_nulls("objective_value").sort("objective_value", maintain_order=True).to_dicts()
        extent = f"runs from {_case(solved[0])} to {_case(solved[-1])}" if solved[1:] else f"is {_case(solved[0])}"
        sentences = [f"{name} {extent}."]
        if unsolved := table.height - len(solved):
            sentences.append(f"There is no answer in {unsolved} of the {table.height} cases; the column note says why.")
        return sentences

    def overview(self) -> pl.DataFrame:
        """The table, without its notes."""
        table = self.tables["tradeoff"]
        proof = ["objective_bound", "gap"] if self.summary["settings"]["prove"] else []
        return table.select("n_strata", "tolerance", "objective_value", "largest_deviation", *proof, "stop_reason")

    def chart(self) -> Chart:
        """The objective against the tolerance or the number of strata."""
        return drawing.tradeoff_curve(self.tables, self.summary)

    def sections(self) -> Iterator[Section]:
        return drawing.tradeoff_sections(self.tables, self.summary, self.overview())


def _case(row: dict[str, Any]) -> str:
    within = "" if row["tolerance"] is None else f" within ±{100 * row['tolerance']:g}%"
    return f"{row['objective_value']:,.7g} with {row['n_strata']:,} strata{within}"
