"""The results of `stratify` and `tradeoff`."""

from collections.abc import Iterator, Mapping
from decimal import ROUND_FLOOR, Context
from operator import itemgetter
from typing import Any

import polars as pl

from stratune.charts.chart import Chart
from stratune.charts.page import Section
from stratune.charts.places import Places
from stratune.commands.result import Result
from stratune.core.errors import InputError
from stratune.strata import report as drawing
from stratune.strata.knee import find_knee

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
    """Its table, `tradeoff`, has a row for each case that was tried."""

    command = "tradeoff"
    title = "Trade-off"

    tradeoff: pl.DataFrame
    method: str
    objective: str
    n_units: int
    knee: int | None

    @classmethod
    def migrated(
        cls, tables: dict[str, pl.DataFrame], summary: dict[str, Any]
    ) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
        """Format 1 did not say where more strata stop paying."""
        return tables, summary | {"knee": knee.n_strata if (knee := find_knee(tables["tradeoff"])) else None}

    def conclusion(self) -> list[str]:
        """The range of the objective, where more strata stop paying, what is kept, and the failures."""
        table, name = self.tables["tradeoff"], OBJECTIVE_NAMES[self.summary["objective"]]
        solved = table.drop_nulls("objective_value").sort("objective_value", maintain_order=True).to_dicts()
        extent = f"runs from {_case(solved[0])} to {_case(solved[-1])}" if solved[1:] else f"is {_case(solved[0])}"
        sentences = [f"{name} {extent}.", OBJECTIVE_MEANINGS[self.summary["objective"]]]
        if knee := find_knee(table):
            sentences.append(
                f"More strata pay less beyond {knee.n_strata:,}: up to there each one takes {knee.before:,.3g} off it, "
                f"and after that {knee.after:,.3g}."
            )
        if "expected_overlap" in table.columns:
            least, most = (pick(solved, key=itemgetter("expected_overlap")) for pick in (min, max))
            sentences.append(f"A redesign would keep from {_kept(least)} to {_kept(most)}.")
        if unsolved := table.height - len(solved):
            sentences.append(f"There is no answer in {unsolved} of the {table.height} cases; the column note says why.")
        return sentences

    def overview(self) -> pl.DataFrame:
        """The table, without its notes."""
        table = self.tables["tradeoff"]
        proof = ["objective_bound", "gap"] if self.summary["settings"]["prove"] else []
        cases = ["n_strata", "tolerance", "keep_strata", "objective_value", "expected_overlap", "variance_ratio"]
        return table.select(name for name in [*cases, "largest_deviation", *proof, "stop_reason"] if name in table)

    def chart(self) -> Chart:
        """The objective against the tolerance or the number of strata."""
        return drawing.tradeoff_curve(self.tables, self.summary)

    def sections(self) -> Iterator[Section]:
        return drawing.tradeoff_sections(self.tables, self.summary, self.overview())


def _kept(row: dict[str, Any]) -> str:
    ratio = row["variance_ratio"]
    variance = "" if ratio is None else f", at {ratio:.2f} times the first case's variance"
    case = f"keep_strata {row['keep_strata']:g}{variance}"
    return f"{row['expected_overlap']:,.1f} of {row['n_drawn']:,} PSUs on average ({case})"


def _case(row: dict[str, Any]) -> str:
    within = "" if row["tolerance"] is None else f" within ±{100 * row['tolerance']:g}%"
    return f"{row['objective_value']:,.7g} with {row['n_strata']:,} strata{within}"
