"""The result of `demo`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.charts.page import Section
from stratune.commands.result import Result
from stratune.io import Format
from stratune.studies import report as drawing


class DemoResult(Result):
    """The scores are in `solvers` and `estimators`. The other tables are data on which to try the commands."""

    command = "demo"
    title = "Both papers, on built-in data"

    solvers: pl.DataFrame
    assignment: pl.DataFrame
    estimators: pl.DataFrame
    northeast: pl.DataFrame
    population: pl.DataFrame
    sample: pl.DataFrame
    census: pl.DataFrame
    counties_2020: pl.DataFrame
    counties_2030: pl.DataFrame
    adjacency: pl.DataFrame
    blocks: pl.DataFrame
    designs: Mapping[str, Any]

    def conclusion(self) -> list[str]:
        trace, error = dict(self.tables["solvers"].rows()), dict(self._errors().rows())
        return [
            "Design: the first paper's strata of the 41 Northeast PSUs have a Trace(W) of "
            f"{trace['as published']:.2f}, and the search finds {trace['search']:.2f}.",
            f"Estimation: in the median cell of a synthetic employer survey, design weights miss the monthly change by "
            f"{error['design-weights']:.1f} jobs, the second paper's LOESS by {error['loess-published']:.1f}, the "
            f"guarded LOESS by {error['loess']:.1f} and the composite by {error['composite']:.1f}.",
            *[
                f"The composite predicts from the frame's history. Without that it misses by {without:.1f}."
                for without in filter(None, [error.get("composite-without-frame")])
            ],
            "Lower is better throughout.",
        ]

    def overview(self) -> pl.DataFrame:
        parts = {"Trace(W)": self.tables["solvers"], "Median change error": self._errors()}
        return pl.concat(
            table.select(criterion=pl.lit(name), method="method", score=pl.last()) for name, table in parts.items()
        )

    def attachments(self, format: Format) -> dict[str, str]:
        return {name: text.replace('.csv"', f'.{format}"') for name, text in self.summary["designs"].items()}

    def sections(self) -> Iterator[Section]:
        return drawing.demo_sections(self.tables)

    def _errors(self) -> pl.DataFrame:
        return self.tables["estimators"].filter(criterion="change_error").select("method", "median")
