"""The result of `evaluate`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.business.disclosure.public import public_warnings
from stratune.business.disclosure.scores import public_scores
from stratune.charts.chart import Chart
from stratune.charts.page import Section
from stratune.charts.wording import worded
from stratune.commands.result import Result
from stratune.core.errors import InputError
from stratune.studies import report as drawing


class EvaluateResult(Result):
    """Tables: `cells`, `totals` and `tables`, the paper's Tables 1 to 3."""

    command = "evaluate"
    title = "Estimators against the census"

    cells: pl.DataFrame
    totals: pl.DataFrame
    cell_columns: list[str]
    calendar: str
    benchmark_years: Mapping[str, Any]
    median_change_error: Mapping[str, Any]

    @classmethod
    def migrated(
        cls, tables: dict[str, pl.DataFrame], summary: dict[str, Any]
    ) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
        return tables, summary | {"calendar": "number"}

    def conclusion(self) -> list[str]:
        scores, years = self.overview(), self.summary["benchmark_years"]
        count = self.tables["cells"].select(self.summary["cell_columns"]).n_unique()
        sentences = [
            f"{count:,} cells were scored against the census from {next(iter(years))} to {[*years.values()][-1]}."
        ]
        ranked = scores.drop_nulls("median_change_error").sort("median_change_error", maintain_order=True)
        if ranked.height:
            (best, least), *others = zip(ranked["method"], worded(*ranked["median_change_error"]), strict=True)
            rest = ", ".join(f"{error} for {method}" for method, error in others)
            sentences.append(
                f"In the median cell, {best} misses the change from one {self._period} to the next by {least} "
                f"({self.settings['value']})" + (f", against {rest}." if others else ".")
            )
            sentences += self._in_the_total(best)
        return sentences

    @property
    def _period(self) -> str:
        return "period" if self.calendar == "number" else self.calendar

    def _in_the_total(self, best: str) -> list[str]:
        """How the best method of the cells fares in their sum, in its changes and in its level at the end of a year."""
        shown = self.totals.filter(~pl.col("confidential") | self.settings["show_units"], total="all")
        whole = shown.group_by("method", maintain_order=True)
        errors, sentences = whole.agg(pl.col("change_error", "revision").abs().mean()), []
        for column, figure in (("change_error", "the change"), ("revision", "the last level")):
            ranked = errors.drop_nulls(column).sort(column, pl.col("method") != best)
            if best in ranked["method"] and ranked["method"][0] != best:
                own, least = worded(ranked.filter(method=best)[column].item(), ranked[column][0])
                sentences.append(
                    f"But {best} is worse on the total: it misses {figure} by {own} ({self.settings['value']}), "
                    f"against {least} for {ranked['method'][0]}."
                )
        return sentences

    def overview(self) -> pl.DataFrame:
        cells = self.tables["cells"]
        return cells.group_by("method", maintain_order=True).agg(
            pl.col("change_error").median().alias("median_change_error"),
            pl.col("change_error").mean().alias("mean_change_error"),
            (pl.col("relative_revision").abs().median() * 100).alias("median_abs_revision_%"),
            *([pl.col("coverage").mean()] if "coverage" in cells else []),
        )

    def error_chart(self) -> Chart:
        """The spread of each method's errors over the cells."""
        return drawing.evaluation_errors(self.tables, self.summary)

    def coverage_chart(self) -> Chart:
        """How often the 95% intervals of the change hold the truth."""
        coverage = self.tables["tables"].filter(criterion="coverage")
        if coverage.is_empty():
            raise InputError("There are no intervals to check: evaluate with stratum= for standard errors.")
        return drawing.evaluation_coverage(self.tables)

    def report_warnings(self) -> list[str]:
        return public_warnings(self.warnings, show_units=self.settings["show_units"])

    def sections(self) -> Iterator[Section]:
        public = public_scores(self.tables, show_units=self.settings["show_units"])
        return drawing.evaluation_sections(public, self.summary, self.overview())
