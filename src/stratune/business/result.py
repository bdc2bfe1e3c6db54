"""The results of `estimate` and `rebenchmark`."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import polars as pl

from stratune.business import report as drawing
from stratune.business.disclosure.public import PublicView, public_view
from stratune.business.layout import CELL
from stratune.business.outputs.rows import of_variable
from stratune.business.outputs.series import wide_table
from stratune.business.releases.migration import migrate
from stratune.charts.chart import Chart
from stratune.charts.page import Section
from stratune.charts.wording import signed, worded
from stratune.commands.result import Result
from stratune.core.errors import InputError, listing, suggestion
from stratune.core.periods import Calendar
from stratune.io import parse_period

Tables = Mapping[str, pl.DataFrame]
BIRTHS = {
    "none": "Births are left out, but for what the usual closures stand in for, so the levels can drift. --frame adds "
    "a forecast of them.",
    "off": "Births are left out, as --no-forecast-births asks, so the levels can drift.",
    "given": "Births are those of --births.",
    "frame": "Births are forecast from the frame.",
    "revisions": "Births are forecast from the revisions at earlier benchmarks.",
}
CAUSES = {"late_reports": "late reports", "benchmark": "the benchmark", "new_sample": "the new sample"}


class EstimateResult(Result):
    """Tables: `estimates`, `totals`, `changes`, `averages`, `response`, `review`, `weights` and more."""

    command = "estimate"
    title = "Estimates"

    estimates: pl.DataFrame
    totals: pl.DataFrame
    flags: pl.DataFrame
    changes: pl.DataFrame
    averages: pl.DataFrame
    response: pl.DataFrame
    explanation: pl.DataFrame
    series: pl.DataFrame
    review: pl.DataFrame
    review_units: pl.DataFrame
    weights: pl.DataFrame
    fits: pl.DataFrame
    replicates: pl.DataFrame
    revisions: pl.DataFrame
    unrevised: pl.DataFrame
    benchmark_revisions: pl.DataFrame
    last_estimated: pl.DataFrame
    sensitivity: pl.DataFrame
    shown_before: pl.DataFrame
    replicate_deviations: pl.DataFrame
    reports: pl.DataFrame
    closings: pl.DataFrame
    method: str
    calendar: str
    origin: int
    periods: list[str]
    open_periods: list[str]
    benchmark_period: str
    benchmarks: list[str]
    revise: int
    variables: list[str]
    sums: Mapping[str, list[str]]
    ratios: Mapping[str, list[str]]
    through_ratio: list[str]
    id_column: str
    cell_columns: list[str]
    group_columns: list[str]
    total_columns: Mapping[str, list[str]]
    births_source: str
    cell_count: int
    unit_count: int
    total_level: float
    total_change: float
    columns: Mapping[str, Any]
    survey: Mapping[str, Any]
    replication: Mapping[str, int] | None
    findings: Mapping[str, Any]
    whole_levels_chained: bool

    @classmethod
    def migrated(
        cls, tables: dict[str, pl.DataFrame], summary: dict[str, Any]
    ) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
        migrate(tables, summary, parse_period(summary["periods"][0], Calendar(summary["calendar"])))
        return tables, summary

    def wide_series(self, figure: str = "level") -> pl.DataFrame:
        """A row for each period and a column for each cell and total, as programs for seasonal adjustment take them."""
        return wide_table(self.tables, self.cell_columns, self.periods, figure)

    def conclusion(self) -> list[str]:
        return [*self._headline(self.tables), *self._details(), *self._revised(self.tables)]

    def overview(self) -> pl.DataFrame:
        whole = self.totals.filter(total="all")
        figures = [name for name in ("level", "change", "level_se", "change_se") if name in whole]
        if "variable" not in whole:
            return whole.tail(13).select("period", *figures)
        latest = whole.filter(period=self.periods[-1])  # each variable has its own units, and so its own decimals
        texts = pl.DataFrame([worded(*row) for row in latest[figures].iter_rows()], figures, orient="row")
        return latest["variable", "period"].hstack(texts.select(pl.all().str.pad_start(pl.all().str.len_chars().max())))

    def series_chart(self, *cell: object, variable: str | None = None) -> Chart:
        """Level and change with their 95% intervals, for the cell with these codes or, with none, the overall total."""
        return drawing.cell_chart(*self._one_variable(variable), cell)

    def explanation_chart(self, *cell: object, variable: str | None = None) -> Chart:
        """Each change by its source, for the cell with these codes or the overall total. It needs a frame."""
        return drawing.explanation_chart(*self._one_variable(variable), cell)

    def weight_chart(self, *group: object, period: str, variable: str | None = None, show_units: bool = False) -> Chart:
        """Weight against residual in the fit-by group with these codes. Without `show_units`, the curve alone."""
        return drawing.weight_chart(*self._one_variable(variable), group, period, show_units=show_units)

    def report_conclusion(self) -> list[str]:
        view = self._public
        if view.total is None or not self._quotable(view.total):
            return ["The total is withheld under the disclosure rules.", *self._details()]
        return [*self._headline(view.tables), *self._details(), *self._revised(view.tables)]

    def report_warnings(self) -> list[str]:
        return self._public.warnings

    def _quotable(self, total: pl.DataFrame) -> bool:
        return self.periods[-1] in total["period"]

    def sections(self) -> Iterator[Section]:
        return drawing.sections(self._public, self.summary)

    def _one_variable(self, variable: str | None) -> tuple[Tables, Mapping[str, Any]]:
        name = variable or self.variables[0]
        if name not in self.variables:
            raise InputError(f"There is no variable {name!r}. {suggestion(name, self.variables)}")
        tables = {key: of_variable(table, name) for key, table in self.tables.items()}
        return tables, {**self.summary, "variables": [name], "columns": {**self.columns, "value": name}}

    def _overall(self, table: pl.DataFrame) -> pl.DataFrame:
        return of_variable(table, self.variables[0]).filter(total="all")

    def _headline(self, tables: Tables) -> list[str]:
        latest = self._overall(tables["totals"]).row(-1, named=True)
        figures = [latest.get(name) or 0.0 for name in ("level", "change", "level_lower", "level_upper", "change_se")]
        level, change, lower, upper, error = worded(*figures)
        uncertain = latest.get("change_se") is not None
        sentences = [
            f"Total {self.variables[0]} is estimated at {level} in {latest['period']}"
            + f" (95% interval {lower} to {upper})" * uncertain
            + f", a change of {signed(change)}{f' (standard error {error})' * uncertain} on the period before"
            * (latest["change"] is not None)
            + "."
        ]
        year = Calendar(self.calendar).per_year or 0
        on_year = self._overall(tables["changes"]).filter(pl.col("span") > 1, span=year, period=latest["period"])
        for row in on_year.drop_nulls("percent_change").iter_rows(named=True):
            margin = "" if row.get("percent_change_se") is None else f" (standard error {row['percent_change_se']:.2f})"
            sentences.append(f"On a year before, the change is {row['percent_change']:+.2f}%{margin}.")
        return sentences

    def _details(self) -> list[str]:
        latest = self.review.filter(period=self.periods[-1]).height
        off = self.births_source == "none" and not self.settings.get("forecast_births", True)
        return [
            f"Method {self.method} linked {self.cell_count:,} cells from the benchmark of {self.benchmark_period}, "
            f"with reports from {self.unit_count:,} units.",
            *[f"The census lacks {listing(self.through_ratio)}, estimated through the ratio to {self.variables[0]}."]
            * bool(self.through_ratio),
            BIRTHS["off" if off else self.births_source],
            f"Entries in the review list: {self.review.height:,}, with {latest:,} for {self.periods[-1]}.",
        ]

    def _revised(self, tables: Tables) -> list[str]:
        """The revision of the latest total that was published before, and how far cells moved with a new sample."""
        if "revisions" not in tables:
            return []
        cells = of_variable(tables["revisions"], self.variables[0]).filter(pl.col("revision") != 0, total=CELL)
        sentences = [f"Cells' published levels that were revised: {cells.height:,}."]
        whole = self._overall(tables["revisions"]).sort(pl.col("period").cast(pl.Enum(self.periods)))
        for row in whole.tail(1).iter_rows(named=True):
            causes = [name for name in CAUSES if row[name]]
            _, revision, *parts = worded(row["level"], row["revision"], *(row[name] for name in causes))
            named = listing(f"{signed(part)} from {CAUSES[name]}" for name, part in zip(causes, parts, strict=True))
            sentences.append(
                f"The total for {row['period']} is revised by {signed(revision)}{f': {named}' * bool(causes)}."
            )
        moved = cells.filter(pl.col("new_sample") != 0, pl.col("previous_level") > 0)
        if moved.height:
            shares = (moved["new_sample"] / moved["previous_level"]).to_numpy()
            sentences.append(f"The new sample moved published cells by {shares.min():+.1%} to {shares.max():+.1%}.")
        return sentences

    @cached_property
    def _public(self) -> PublicView:
        return public_view(self.tables, self.summary, show_units=self.settings["show_units"])


class RebenchmarkResult(EstimateResult):
    """Tables: `estimates`, `totals`, `changes`, `averages`, `revisions` and what the next run needs."""

    command = "rebenchmark"
    title = "Rebenchmarked estimates"

    total_revision: float

    def _quotable(self, total: pl.DataFrame) -> bool:
        return self.benchmark_period in total["period"]

    def _headline(self, tables: Tables) -> list[str]:
        _, revision = worded(self._overall(tables["totals"])["level"][-1], self.total_revision)
        return [
            f"The estimates now agree with the census in {self.benchmark_period}, where it revises total "
            f"{self.variables[0]} by {signed(revision)}."
        ]

    def _details(self) -> list[str]:
        count = self.revisions.filter(pl.col("revision") != 0, total=CELL).height
        return [f"Method {self.settings['method']} changed {count:,} levels in {self.cell_count:,} cells."]

    def _revised(self, tables: Tables) -> list[str]:
        return []
