"""The results of `estimate` and `rebenchmark`."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import polars as pl

from stratune.business import report as drawing
from stratune.business.disclosure.public import PublicView, public_view
from stratune.charts.chart import Chart
from stratune.charts.page import Section
from stratune.charts.wording import signed, worded
from stratune.commands.result import Result


class EstimateResult(Result):
    """Tables: `estimates`, `totals`, `review`, `weights` and, as they apply, `fits`, `revisions` and `replicates`."""

    command = "estimate"
    title = "Estimates"

    estimates: pl.DataFrame
    totals: pl.DataFrame
    review: pl.DataFrame
    weights: pl.DataFrame
    fits: pl.DataFrame
    revisions: pl.DataFrame
    replicates: pl.DataFrame
    method: str
    calendar: str
    benchmark_period: str
    periods: list[str]
    cell_columns: list[str]
    group_columns: list[str]
    cell_count: int
    unit_count: int
    total_level: float
    total_change: float
    columns: Mapping[str, Any]
    findings: Mapping[str, Any]

    def conclusion(self) -> list[str]:
        return [self._headline(), *self._details()]

    def overview(self) -> pl.DataFrame:
        return drawing.last_year(self._whole)

    def series_chart(self, *cell: object) -> Chart:
        """Level and change with their 95% intervals, for the cell with these codes or, with none, the overall total."""
        return drawing.cell_chart(self.tables, self.summary, cell)

    def weight_chart(self, *group: object, period: str, show_units: bool = False) -> Chart:
        """Weight against residual in the fit-by group with these codes. Without `show_units`, the curve alone."""
        return drawing.weight_chart(self.tables, self.summary, group, period, show_units=show_units)

    def report_conclusion(self) -> list[str]:
        withheld = self._public.total is None
        return ["The total is withheld under the disclosure rules." if withheld else self._headline(), *self._details()]

    def sections(self) -> Iterator[Section]:
        return drawing.sections(self._public, self.summary)

    def _headline(self) -> str:
        latest = self._whole.row(-1, named=True)
        level, change, error = worded(latest["level"], latest["change"], latest.get("change_se") or 0.0)
        margin = f" (standard error {error})" if "change_se" in latest else ""
        return (
            f"Total {self.summary['columns']['value']} is estimated at {level} in {latest['period']}, "
            f"a change of {signed(change)}{margin} on the period before."
        )

    def _details(self) -> list[str]:
        summary = self.summary
        sentences = [
            f"Method {summary['method']} linked {summary['cell_count']:,} cells from the benchmark of "
            f"{summary['benchmark_period']}, with reports from {summary['unit_count']:,} units.",
            f"Entries in the review list: {self.tables['review'].height:,}.",
        ]
        if "revisions" in self.tables:
            sentences.append(f"Published levels that late reports revised: {self.tables['revisions'].height:,}.")
        return sentences

    @property
    def _whole(self) -> pl.DataFrame:
        return self.tables["totals"].filter(total="all")

    @cached_property
    def _public(self) -> PublicView:
        return public_view(self.tables, self.cell_columns, show_units=self.settings["show_units"])


class RebenchmarkResult(EstimateResult):
    """Tables: `estimates`, `totals` and `revisions`."""

    command = "rebenchmark"
    title = "Rebenchmarked estimates"

    total_revision: float

    def _headline(self) -> str:
        summary = self.summary
        _, revision = worded(self._whole["level"][-1], summary["total_revision"])
        return (
            f"The estimates now agree with the census in {summary['benchmark_period']}, where it revises total "
            f"{summary['columns']['value']} by {signed(revision)}."
        )

    def _details(self) -> list[str]:
        count, method = self.tables["revisions"].height, self.settings["method"]
        return [f"Method {method} changed {count:,} levels in {self.summary['cell_count']:,} cells."]
