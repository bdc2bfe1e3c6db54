"""The frame of PSUs, with all that is known of them before strata are formed."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl

from stratune.area.inputs.files import Inputs, frame_roles, read_borders, read_inputs
from stratune.area.inputs.frame import CountyFrame
from stratune.area.psus import Psus, form_psus
from stratune.area.settings import DesignSettings
from stratune.area.variables import PsuVariables, measure, refuse_unnamed_count
from stratune.core.arrays import Bools, Ints
from stratune.core.errors import InputError
from stratune.core.labels import encode

MOST_CODES = 100
"""A column to balance on, with no more whole numbers than this and each on several counties, is one of codes."""


@dataclass(frozen=True, eq=False)
class PsuFrame:
    """Nothing here knows of an earlier sample."""

    psus: Psus
    variables: PsuVariables
    categorical: list[str]
    """The variables and columns to balance on that hold categories."""
    inputs: Inputs = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)

    @property
    def settings(self) -> DesignSettings:
        """The settings of the design."""
        return self.psus.settings

    def under(self, settings: DesignSettings, certain: Bools | None = None) -> "PsuFrame":
        """The same PSUs and variables for another design, whose self-representing PSUs may be given."""
        return replace(self, psus=replace(self.psus, settings=settings, certain=certain))

    @cached_property
    def controls(self) -> dict[str, tuple[Ints, pl.Series]]:
        """For each column whose counts are controlled, the PSUs' categories and their codes."""
        columns = (self.psus.main_codes(name) for name in self.settings.balance if name in self.categorical)
        encoded = (encode(column.to_frame()) for column in columns)
        return {codes.columns[0]: (numbers, codes.to_series()) for numbers, codes in encoded}


def read_frame(settings: DesignSettings) -> PsuFrame:
    """Read and join the files, form the PSUs and measure them."""
    inputs = read_inputs(settings)
    counties = CountyFrame(settings.id, [(inputs[role], file) for role, file in frame_roles(settings).items()])
    settings.expect_rows("members", len(counties.ids))
    borders = read_borders(counties, inputs["adjacency"], settings) if "adjacency" in inputs else None
    psus, warnings = form_psus(counties, settings, borders)
    categorical = [name for name in settings.measured if _is_categorical(counties, name, settings)]
    for name in settings.measured:
        if name not in (*categorical, *settings.averaged) and not settings.is_summed(name):
            refuse_unnamed_count(name, counties.numbers(name, allow_missing=True), psus.county_sizes, settings.size)
    for name in (*settings.domains, *(name for name in settings.balance if name in categorical)):
        counties.codes(name)
    frame = measured_frame(psus, categorical)
    return replace(frame, inputs=inputs, warnings=[*counties.warnings, *warnings, *frame.variables.warnings])


def measured_frame(psus: Psus, categorical: list[str]) -> PsuFrame:
    """The frame of these PSUs."""
    settings = psus.settings
    names = [name for name in settings.measured if name in settings.all_variables or name not in categorical]
    return PsuFrame(psus, measure(psus, names, categorical), categorical)


def _is_categorical(counties: CountyFrame, name: str, settings: DesignSettings) -> bool:
    if name in settings.categorical or counties.holds_words(name):
        if name in (*settings.summed, *settings.averaged):
            raise InputError(f"{name} holds categories, which can be neither summed nor averaged.")
        return True
    if name in (*settings.all_variables, *settings.averaged) or settings.is_summed(name):
        return False
    numbers = counties.numbers(name, allow_missing=True)
    distinct = np.unique(numbers[~np.isnan(numbers)])
    return len(distinct) <= min(MOST_CODES, len(numbers) / 3) and not (distinct % 1).any()
