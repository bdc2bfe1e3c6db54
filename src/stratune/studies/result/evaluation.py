"""The result of `evaluate`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.business.disclosure.public import public_warnings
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
    benchmark_years: Mapping[str, Any]
    median_change_error: Mapping[str, Any]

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
                f"In the median cell, {best} misses the change from one period to the next by {least}"
                + (f", against {rest}." if others else ".")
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
        return drawing.evaluation_sections(self.tables, self.summary, self.overview())
