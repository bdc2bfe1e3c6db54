"""The result of `plan`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.area.planning import report
from stratune.area.planning.naming import target_names
from stratune.charts.chart import Chart
from stratune.charts.page import Section
from stratune.commands.result import Result
from stratune.core.errors import listing
from stratune.io import Format
from stratune.io.config import config_text

SOURCES = ("frame", "adjacency")
"""The tables that a plan keeps for its design, if any input was given in memory."""


class PlanResult(Result):
    """Tables: `groups`, `targets`, `curve` and `curve_by_target`."""

    command = "plan"
    title = "Sample plan"

    groups: pl.DataFrame
    targets: pl.DataFrame
    curve: pl.DataFrame
    curve_by_target: pl.DataFrame
    frame: pl.DataFrame
    adjacency: pl.DataFrame
    cost: float
    n_psus: int
    n_interviews: int
    worst_ratio: float
    cost_of_targets: float | None
    design: Mapping[str, Any]
    """The planned design's settings, without the tables that were given in memory."""

    @property
    def design_settings(self) -> dict[str, Any]:
        """The keywords with which `stratune.design` draws the planned sample."""
        return {**{name: self.tables[name] for name in SOURCES if name in self.tables}, **self.design}

    def conclusion(self) -> list[str]:
        """The numbers, their cost, and the targets that set them."""
        sample = f"{self.n_psus:,} PSUs and {self.n_interviews:,} interviews, at a cost of {self.cost:,.0f}"
        binding = [
            name for name, binds in zip(target_names(self.targets), self.targets["binding"], strict=True) if binds
        ]
        binds = f"The {'target that binds is' if len(binding) == 1 else 'targets that bind are'} {listing(binding)}."
        if self.settings["budget"] is None:
            return [f"The cheapest sample that meets every target has {sample}.", binds, *self._guard_sentences()]
        missed = self.targets["met"].not_().sum()
        outcome = (
            f"It misses {missed:,} of {self.targets.height:,} targets, with CVs up to {self.worst_ratio - 1:.1%} over."
            if missed
            else f"It meets every target, with CVs at least {1 - self.worst_ratio:.1%} under them."
        )
        need = (
            "No budget meets them all: loosen those that bind."
            if self.cost_of_targets is None
            else f"Just meeting them all would cost about {float(f'{self.cost_of_targets:.3g}'):,.0f}."
        )
        return [f"The best sample within the budget has {sample}.", outcome, need, binds, *self._guard_sentences()]

    def _guard_sentences(self) -> list[str]:
        fitted, correlation = self.targets.filter("fitted")["variable"], self.settings["frame_correlation"]
        if fitted.is_empty():
            return []
        opening = f"The design is fitted to {listing(fitted.unique(maintain_order=True))}"
        if correlation == 1:
            return [f"{opening}, and the plan counts on the frame's values being as true at the time of the survey."]
        return [f"{opening}, so the plan allows for the frame to age, to a correlation of {correlation:g}."]

    def overview(self) -> pl.DataFrame:
        """The numbers in each group."""
        return report.group_listing(self.groups)

    def curve_chart(self) -> Chart:
        """The best precision at each cost."""
        return report.curve_chart(self.curve)

    def target_chart(self) -> Chart:
        """Each promised CV against its target."""
        return report.target_chart(self.targets)

    def attachments(self, format: Format) -> dict[str, str]:
        files = {name: f"{name}.{format}" for name in SOURCES if name in self.tables}
        return {"design.toml": config_text({**files, **self.design})}

    def sections(self) -> Iterator[Section]:
        return report.plan_sections(self.tables, self.summary)
