"""The result of `resize`."""

from collections.abc import Iterator, Mapping
from os import PathLike
from typing import Any

import polars as pl

from stratune.area.resizing import report
from stratune.area.result import DesignResult
from stratune.charts.page import Section
from stratune.charts.wording import counted
from stratune.commands.result import Result


class ResizeResult(DesignResult):
    """A design, whose `settings` are the design's. It adds `changes`, `reserves` and `variance_change`.

    `stages`, `queue` and, after a redesign, `first_draws` are what a later resize needs.
    """

    command = "resize"
    title = "Resized sample design"

    changes: pl.DataFrame
    reserves: pl.DataFrame
    variance_change: pl.DataFrame
    stages: pl.DataFrame
    queue: pl.DataFrame
    first_draws: pl.DataFrame
    first_design: Mapping[str, Any]
    resize_settings: Mapping[str, Any]

    def conclusion(self) -> list[str]:
        """What changed, and what comes next."""
        before, after = self.n_kept + self.n_dropped, counted(self.n_selected, "PSU")
        if self.n_dropped:
            opening = f"The sample is cut from {before:,} to {after}: {self.n_dropped:,} dropped, and none new."
        elif self.n_new:
            opening = f"The sample grows from {before:,} to {after}: {self.n_new:,} added, and none dropped."
        else:
            opening = f"The sample stays as it was, with {after}."
        sentences = [
            opening,
            f"It has {counted(self.n_self_representing, 'self-representing PSU')}. The seed is {self.seed}.",
        ]
        if (factor := self.resize_settings["rate_factor"]) != 1:
            sentences.append(f"The overall sampling rate is {factor:g} times what it was.")
        elif self.settings["sampling_rate"] is not None and before != self.n_selected:
            sentences.append("The overall sampling rate is unchanged, so the same interviews are shared out anew.")
        if self.reserves.height:
            sentences.append(f"The table reserves lists the next {counted(self.reserves.height, 'PSU')} in order.")
        return [*sentences, *self._error_sentences()]

    def overview(self) -> pl.DataFrame:
        """Each variable's between-PSU CV in per cent, before and after."""
        return report.cv_listing(self.variance_change)

    def sections(self) -> Iterator[Section]:
        return report.resize_sections(self.tables, self.summary, super().sections())


def load_design(source: "str | PathLike[str] | Result") -> DesignResult:
    """Open the result of `design` or of `resize`. `DesignResult.load` knows the second only once it is imported."""
    return DesignResult.load(source)
