"""Reading all the tables that a design names."""

from typing import NamedTuple

import numpy as np

from stratune.area.inputs.frame import CountyFrame
from stratune.area.settings import DesignSettings, FrameFile
from stratune.core.arrays import Ints
from stratune.core.errors import InputError, listing
from stratune.core.matching import ABSENT, positions
from stratune.io import ReadOptions, Table, read_table

Inputs = dict[str, Table]
"""Each table by its role."""
CENSUS_COLUMNS = ["County GEOID", "Neighbor GEOID"]


class _NestedReadOptions(ReadOptions):
    """What the reader usually finds among a command's settings, but ours hold nested in `frame`."""

    roles: list[str]
    columns: tuple[str, ...]

    def input_names(self) -> list[str]:
        """The inputs by which an entry can be named."""
        return self.roles


def frame_roles(settings: DesignSettings) -> dict[str, FrameFile]:
    """The frame's files, by the names that reading options and the summary know them by."""
    return {"frame" if number == 1 else f"frame_{number}": file for number, file in enumerate(settings.frame, 1)}


def read_inputs(settings: DesignSettings) -> Inputs:
    """Each table by its role. An earlier design is among them only if it is a plain table."""
    files = frame_roles(settings)
    sources = {role: file.file for role, file in files.items()} | {"adjacency": settings.adjacency}
    sources["previous"] = settings.previous if settings.previous_is_table else None
    sources = {role: source for role, source in sources.items() if source is not None}
    entries = {
        name: (*(f"{role}:{entry}" for role, file in files.items() for entry in getattr(file, name)), *given)
        for name, given in settings
        if name in ReadOptions.model_fields
    }
    columns = [settings.id, settings.size, settings.psu, *settings.measured, *settings.by, *settings.domains]
    columns += [file.code for file in settings.frame]
    columns += [name for _, name in settings.previous_columns or ()]
    options = _NestedReadOptions(roles=list(sources), columns=tuple(filter(None, columns)), **entries)
    return {role: read_table(source, role, options) for role, source in sources.items()}


class Borders(NamedTuple):
    """The pairs of neighbouring counties, and the name of their file."""

    name: str
    pairs: Ints


def read_borders(frame: CountyFrame, adjacency: Table, settings: DesignSettings) -> Borders:
    """The pairs of different counties of the frame that are neighbours."""
    is_census = all(map(adjacency.has, CENSUS_COLUMNS))
    columns = settings.adjacency_columns or (CENSUS_COLUMNS if is_census else adjacency.frame.columns)
    if len(columns) != 2:
        raise InputError(
            f"{adjacency.name} has the columns {listing(columns)}. Name the two that hold a county's id and its "
            "neighbour's with --adjacency-columns."
        )
    pairs = np.column_stack(
        [positions(adjacency.codes(name), adjacency.name, frame.ids, "the frame") for name in columns]
    )
    return Borders(adjacency.name, pairs[(pairs != ABSENT).all(axis=1) & (pairs[:, 0] != pairs[:, 1])])
