"""The results of `estimate` and `rebenchmark`."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import polars as pl

from stratune.business import report as drawing
from stratune.business.disclosure.public import PublicView, public_view, rounded_curve
from stratune.business.estimators.guarded import SMALLEST_MODELLED
from stratune.business.layout import cell_name
from stratune.charts.chart import Chart
from stratune.charts.page import Gallery, Section
from stratune.charts.wording import signed, worded
from stratune.commands.result import Result
from stratune.core.errors import InputError, listing, suggestion

MOST_WEIGHT_CHARTS = 6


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
        rows = _chosen(self.tables["estimates"], self.summary["cell_columns"], cell, "cell") if cell else self._whole
        return drawing.series_chart(rows, cell_name(cell) or "All cells", self.summary["columns"]["value"])

    def weight_chart(self, *group: object, period: str, show_units: bool = False) -> Chart:
        """Weight against residual in the fit-by group with these codes. Without `show_units`, the curve alone."""
        if "fits" not in self.tables:
            raise InputError("This result has no fitted weights to draw: only the smoothing methods of estimate do.")
        if period not in self.summary["periods"][1:]:
            raise InputError(f"There is no link for {period!r}. {suggestion(str(period), self.summary['periods'][1:])}")
        weights = self.tables["weights"].filter(pl.col("period") == period)
        rows = _chosen(weights, self.summary["group_columns"], group, "group")
        title, value = f"{cell_name(group)}, {period}", self.summary["columns"]["value"]
        if not show_units:
            return drawing.curve_chart(rounded_curve(rows), title, value)
        named = self.tables["review"].filter(pl.col("period") == period)["units"].str.split("; ").explode()
        return drawing.units_chart(rows, named, title, value)

    def report_conclusion(self) -> list[str]:
        withheld = self._public.total is None
        return ["The total is withheld under the disclosure rules." if withheld else self._headline(), *self._details()]

    def sections(self) -> Iterator[Section]:
        yield from drawing.sections(self._public, self.summary)
        if "fits" in self.tables and (charts := self._flagged_weight_charts(self._public.tables["review"])):
            yield Section(
                "Weights in flagged periods", [drawing.WEIGHTS_NOTE[self.settings["show_units"]], Gallery(charts)]
            )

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

    def _flagged_weight_charts(self, review: pl.DataFrame) -> list[Chart]:
        """For the worst findings, the fit to which the first unit that they name belongs."""
        weights, show_units = self.tables["weights"], self.settings["show_units"]
        keys = [*self.summary["group_columns"], "period"]
        first_named = pl.col("units").str.split("; ").list.first().alias(weights.columns[0])
        worst = review.head(drawing.MOST_REVIEWED).select(first_named, "period")
        fits = worst.join(weights, worst.columns, maintain_order="left").select(keys).unique(maintain_order=True)
        modelled = self.tables["fits"].filter(show_units | (pl.col("matched_units") >= SMALLEST_MODELLED))
        drawn = fits.join(modelled, keys, "semi", maintain_order="left").head(MOST_WEIGHT_CHARTS)
        return [self.weight_chart(*group, period=period, show_units=show_units) for *group, period in drawn.rows()]


def _chosen(table: pl.DataFrame, columns: list[str], codes: tuple[object, ...], kind: str) -> pl.DataFrame:
    if len(codes) != len(columns):
        raise InputError(f"A {kind} is named by {listing(columns)}, in that order, but {len(codes)} codes were given.")
    rows = table.filter(pl.col(name) == str(code) for name, code in zip(columns, codes, strict=True))
    if rows.is_empty():
        known = map(cell_name, table.select(columns).unique(maintain_order=True).rows())
        raise InputError(f"There is no {kind} {cell_name(codes)!r}. {suggestion(cell_name(codes), known)}")
    return rows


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
