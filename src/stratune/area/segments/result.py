"""The result of `segments`."""

from collections.abc import Iterator

import polars as pl

from stratune.area.segments import report
from stratune.charts.page import Section
from stratune.commands.result import Result


class SegmentsResult(Result):
    """Tables: `sample`, `households`, `psus`, `members` and `counties`."""

    command = "segments"
    title = "Segments and households"

    sample: pl.DataFrame
    households: pl.DataFrame
    psus: pl.DataFrame
    members: pl.DataFrame
    counties: pl.DataFrame
    n_psus: int
    n_kept_psus: int
    n_segments: int
    n_certain_segments: int
    n_joined_segments: int
    n_households: int
    self_weighting: bool
    weighting_effect: float
    seed: int
    columns: list[str]

    def conclusion(self) -> list[str]:
        """What was drawn, and whether the weights are equal."""
        kept = f"Of these PSUs, {self.n_kept_psus:,} keep the segments of the earlier sample."
        return [
            f"The sample has {self.n_households:,} households in {self.n_segments:,} segments of {self.n_psus:,} "
            f"PSUs, drawn with seed {self.seed}.",
            *[kept] * (self.n_kept_psus > 0),
            self._weighting_sentence(),
        ]

    def _weighting_sentence(self) -> str:
        weights = self.sample["base_weight"].to_numpy()
        least, greatest = f"{weights.min():,.1f}", f"{weights.max():,.1f}"
        if least == greatest:
            return f"It is self-weighting: every household has the base weight {least}."
        cost = f"from {least} to {greatest}, which multiplies a variance by about {self.weighting_effect:.2f}"
        if self.self_weighting:
            return f"It is self-weighting within each group. Between groups the base weights run {cost}."
        unequal = self.psus["self_weighting"].not_().sum()
        return f"It is not self-weighting in {unequal:,} of the PSUs. The base weights run {cost}."

    def overview(self) -> pl.DataFrame:
        """The work and the weight in each PSU."""
        return report.work_table(self.psus)

    def sections(self) -> Iterator[Section]:
        return report.segments_sections(self.tables, self.summary)
