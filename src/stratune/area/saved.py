"""The frame, the design and the way of drawing, from a design's own tables."""

import hashlib

import numpy as np
import polars as pl

from stratune.area.frame import PsuFrame, measured_frame
from stratune.area.psus import Psus
from stratune.area.result import DesignResult
from stratune.area.sampling import sampler_for
from stratune.area.selection import AreaDesign, FreshDraw
from stratune.area.settings import DesignSettings
from stratune.commands.command import Provenance
from stratune.commands.settings import Settings
from stratune.core.arrays import Bools, Floats

OF_ONE_RUN = {
    *Settings.model_fields,
    *("frame", "geojson", "seed", "draws", "together", "apart", "pin", "start", "compare", "keep_strata", "overlap"),
    *("previous", "previous_columns", "previous_independent", "previous_ids"),
}
"""The settings that say nothing of a design once its strata are formed."""


class SavedCounties:
    """The counties of `joined_frame`."""

    def __init__(self, result: DesignResult) -> None:
        self.id = result.settings["id"]
        self.table = result.joined_frame.sort(self.id)
        self.ids = self.table[self.id]
        self.unjoined: list[tuple[str, str, str]] = result.unjoined.rows()

    def has(self, name: str) -> bool:
        return name in self.table.columns

    def codes(self, name: str, *, allow_missing: bool = False) -> pl.Series:
        return self.table[name].cast(pl.String)

    def numbers(self, name: str, *, allow_missing: bool = False) -> Floats:
        return self.table[name].cast(pl.Float64).to_numpy()

    def amounts(self, name: str) -> Floats:
        return self.numbers(name)

    def failed_join(self, name: str, counties: Bools) -> str:
        return ""

    def joined(self) -> pl.DataFrame:
        return self.table


def saved_frame(result: DesignResult) -> PsuFrame:
    """The frame on which a design was made. Its PSUs are in order of code."""
    kept = {name: value for name, value in result.settings.items() if name not in OF_ONE_RUN and value is not None}
    settings = DesignSettings.model_validate(kept | {"frame": "joined_frame", "selection": result.selection})
    codes = result.members.select(id=pl.first(), psu="psu").sort("id")["psu"]
    certain = result.psus.sort("psu")["self_representing"].to_numpy()
    return measured_frame(Psus(SavedCounties(result), settings, codes, certain), list(result.categorical))


def saved_design(result: DesignResult) -> AreaDesign:
    """Its strata and probabilities, for the PSUs in order of code."""
    psus = result.psus.sort("psu")
    return AreaDesign(np.unique(psus["stratum"].to_numpy(), return_inverse=True)[1], psus["probability"].to_numpy())


def saved_sampler(result: DesignResult) -> FreshDraw:
    """Draws as the design did. A redesign is drawn as a first design would be, which has the same probabilities."""
    return sampler_for(saved_frame(result), saved_design(result))


def design_provenance(result: DesignResult, name: str) -> Provenance:
    """What a later result records of this one: a checksum of its counties, strata, probabilities and sample."""
    members = result.members.select(id=pl.first(), psu="psu").sort("id")
    rows = members.join(result.psus.select("psu", "stratum", "probability", "selected"), "psu", maintain_order="left")
    return Provenance(name, None, hashlib.sha256(rows.write_csv().encode()).hexdigest(), ())
