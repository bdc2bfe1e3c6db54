"""The result of `simulate`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.business.disclosure.public import public_warnings
from stratune.business.disclosure.scores import public_scores
from stratune.charts.chart import Chart
from stratune.charts.page import Section
from stratune.commands.result import Result
from stratune.core.errors import InputError
from stratune.studies import report as drawing

CLEAR_LEAD = 2
"""In Monte Carlo errors."""


class SimulateResult(Result):
    """Tables: `methods`, `by_size`, `by_total`, `cells`, `totals`, `tables` (the paper's three) and `strata`."""

    command = "simulate"
    title = "Estimators over many samples"

    methods: pl.DataFrame
    by_size: pl.DataFrame
    by_total: pl.DataFrame
    cells: pl.DataFrame
    totals: pl.DataFrame
    strata: pl.DataFrame
    samples: int
    coverage_samples: int
    resumed_samples: int
    frame_count: int
    sample_count: int
    certain_count: int
    benchmark_period: str
    last_period: str
    cell_columns: list[str]
    rmse: Mapping[str, Any]
    enumeration_rmse: float
    largest_weight: float

    def conclusion(self) -> list[str]:
        methods = self.tables["methods"]
        first, best = methods.row(0, named=True), methods.sort("rmse", maintain_order=True).row(0, named=True)
        sentences = [
            f"{self.samples:,} samples of {self.sample_count:,} from {self.frame_count:,} sampling units estimated "
            f"{first['cells']:,} cells from {self.benchmark_period} to {self.last_period}.",
            f"The RMSE of a cell's change is {first['rmse']:,.1f} ({self.settings['value']}) for {first['method']}"
            + ("." if methods.height == 1 else f", and {self._comparison(first, best)}."),
        ]
        whole = self.by_total.filter(total="all").sort("rmse", pl.col("method") != best["method"])
        if whole["method"][0] != best["method"]:
            sentences.append(
                f"But {best['method']} is worse on the total: its RMSE is "
                f"{whole.filter(method=best['method'])['rmse'].item():,.1f}, against {whole['rmse'][0]:,.1f} for "
                f"{whole['method'][0]}."
            )
        if self.enumeration_rmse > 1e-6 * first["rmse"] + 1e-9 and self.settings["truth"] == "total":
            sentences.append(
                f"With the whole frame reporting, matched links would leave an RMSE of {self.enumeration_rmse:,.1f}"
                " in the cells, because they miss births, deaths and moves; --truth matched leaves that part out."
            )
        if best["coverage"] is not None:
            sentences.append(
                f"In {self.coverage_samples:,} samples, the 95% intervals of {best['method']} held "
                f"{best['coverage']:.1%} of the true changes and {best['level_coverage']:.1%} of the last levels."
            )
        return sentences

    @staticmethod
    def _comparison(first: dict[str, Any], best: dict[str, Any]) -> str:
        if best["method"] == first["method"]:
            return "no other method has less"
        gain, error = 1 - best["rmse_ratio"], best["rmse_ratio_mc_error"]
        doubt = "" if gain > CLEAR_LEAD * error else ", which may be chance"
        margin = f"{gain:.1%} less (Monte Carlo error {error:.1%}){doubt}"
        return f"least for {best['method']}: {best['rmse']:,.1f}, or {margin}"

    def overview(self) -> pl.DataFrame:
        methods = self.tables["methods"]
        overall = self.tables["by_total"].filter(total="all")["rmse"].alias("rmse_of_total")
        shown = methods.select("method", "bias", "rmse", "rmse_mc_error", "median_change_error", overall)
        return shown.hstack([column for column in methods["coverage", "level_coverage"] if not column.has_nulls()])

    def error_chart(self) -> Chart:
        """The spread of each method's errors over the cells."""
        return drawing.error_chart(self.tables["tables"], self.settings["value"])

    def coverage_chart(self) -> Chart:
        """How often the 95% intervals of the change hold the truth, in each quarter of the cells by sample size."""
        if not self.summary["coverage_samples"]:
            raise InputError("There are no intervals to check: simulate with coverage_samples= above 0.")
        return drawing.simulation_coverage(self.tables)

    def report_warnings(self) -> list[str]:
        return public_warnings(self.warnings, show_units=self.settings["show_units"])

    def sections(self) -> Iterator[Section]:
        public = public_scores(self.tables, show_units=self.settings["show_units"])
        return drawing.simulation_sections(public, self.summary, self.overview())
