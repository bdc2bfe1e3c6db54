"""A survey from one benchmark onwards: the reports of all its variables, and what is known of its cells."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from stratune.business.disclosure.contributions import FrameLeaders
from stratune.business.history.frame import FrameHistory
from stratune.business.history.net_births import NetBirths
from stratune.business.layout import CellLayout, past_links
from stratune.business.pairs import MatchedPairs, match
from stratune.business.panel import BusinessPanel, Overrides
from stratune.business.variables import Variables
from stratune.core.arrays import Bools, Floats


@dataclass(frozen=True)
class Survey:
    """Periods count from the benchmark. All variables share the cells and the codes of the units."""

    panel: BusinessPanel
    """It keeps the rows without a report, which say who was asked."""
    variables: Variables
    layout: CellLayout
    census: Mapping[str, Floats]
    """For each variable that has them, true levels by period and cell, from a year before the benchmark up to it."""
    surveyed: Bools
    """The cells whose groups the sample covers at the start. The others get no levels."""
    period_count: int
    keep_zeros: bool
    births: Mapping[str, Floats] = field(default_factory=dict)
    overrides: Mapping[str, Overrides] = field(default_factory=dict)
    histories: Mapping[str, FrameHistory] = field(default_factory=dict)
    forecasts: Mapping[str, NetBirths] = field(default_factory=dict)
    """Of births, for a method that makes none of its own."""
    leaders: Mapping[str, FrameLeaders] = field(default_factory=dict)
    paired: bool = True
    """Whether the estimator needs its pairs made for it."""

    @property
    def periods(self) -> list[str]:
        """The periods as outputs write them."""
        names = self.panel.names
        return [names.calendar.label(names.origin + period) for period in range(self.period_count)]

    @property
    def through_ratio(self) -> list[str]:
        """The variables that the census lacks."""
        return [name for name in self.variables.estimated if name not in self.census]

    @property
    def births_source(self) -> str:
        """Where the first variable's births come from: given, frame, revisions or none."""
        first = self.variables.estimated[0]
        if first in self.forecasts:
            return self.forecasts[first].source
        if first in self.histories and self.histories[first].forecast:
            return "frame"
        return "given" if self.births else "none"

    def reports(self, variable: str, rows: Bools | None = None) -> BusinessPanel:
        """One variable's reports, in the given rows or in all, with the analyst's decisions about them."""
        panel = replace(
            self.panel, values={variable: self.panel.values[variable]}, overrides=self.overrides.get(variable)
        )
        return (panel if rows is None or rows.all() else panel.take(rows)).reported(variable)

    def benchmark(self, variable: str) -> Floats:
        """Each cell's first level, or NaN."""
        return np.where(self.surveyed, self.census[variable][-1], np.nan)

    def pairs(self, variable: str) -> MatchedPairs:
        """The matched reports of a variable that the census has."""
        reports = replace(self.reports(variable), history=self.histories.get(variable))
        pairs = self.matched(reports, variable, self.births.get(variable))
        return replace(pairs, births=self.forecasts[variable].births) if variable in self.forecasts else pairs

    def matched(self, reports: BusinessPanel, like: str, births: Floats | None = None) -> MatchedPairs:
        """Some reports, matched, with the benchmark and the seasons of a variable that the census has."""
        seasons = past_links(self.census[like], self.period_count - 1, self.panel.names.calendar.per_year)
        return match(
            reports,
            self.layout,
            self.benchmark(like),
            seasons,
            births=births,
            keep_zeros=self.keep_zeros,
            paired=self.paired,
        )
