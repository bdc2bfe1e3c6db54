"""The result of `sample`."""

from collections.abc import Iterator

import polars as pl

from stratune.business.disclosure.public import public_warnings
from stratune.business.report import sample_sections
from stratune.charts.page import Section
from stratune.commands.result import Result


class SampleResult(Result):
    """The tables are `sample`, `strata`, `units` and, with `cells`, `census`."""

    command = "sample"
    title = "Employer sample"

    sample: pl.DataFrame
    strata: pl.DataFrame
    units: pl.DataFrame
    census: pl.DataFrame
    seed: int | None
    sample_units: int
    frame_count: int
    sample_count: int
    certain_count: int
    largest_weight: float

    def conclusion(self) -> list[str]:
        return self._drawn("the frame's own random numbers" if self.seed is None else f"seed {self.seed}")

    def report_conclusion(self) -> list[str]:
        """With the seed, anyone who has the frame could draw the sample again."""
        kept = "random numbers whose seed is kept off this page"
        return self._drawn("the frame's own random numbers" if self.seed is None else kept)

    def report_warnings(self) -> list[str]:
        return public_warnings(self.warnings, show_units=False)

    def _drawn(self, source: str) -> list[str]:
        cluster = self.settings["cluster"]
        kind = f"firms, with {self.sample_units:,} units," if cluster else "units"
        drawn = f"{self.sample_count:,} of {self.frame_count:,} {kind}"
        return [
            f"Drew {drawn} from {self.strata.height:,} strata, with {source}.",
            f"{self.certain_count:,} were certain to be drawn, and the largest weight is {self.largest_weight:,.1f}.",
            f"For standard errors, give estimate --stratum stratum{f' --cluster {cluster}' if cluster else ''}.",
        ]

    def overview(self) -> pl.DataFrame:
        return (
            self.tables["strata"]
            .group_by("size_class")
            .agg(
                pl.col("size_from").first(),
                pl.col("frame_count", "sample_count").sum(),
                largest_weight=pl.col("weight").max(),
            )
            .sort("size_class")
        )

    def sections(self) -> Iterator[Section]:
        return sample_sections(self.summary, self.overview())
