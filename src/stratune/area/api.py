"""The `design` command."""

import numpy as np

from stratune.area import outputs
from stratune.area.inputs.files import frame_roles, read_borders, read_inputs
from stratune.area.inputs.frame import CountyFrame
from stratune.area.inputs.previous import read_previous
from stratune.area.psus import form_psus, measure
from stratune.area.redesign import PsuCrosswalk, Selection
from stratune.area.result import DesignResult
from stratune.area.selection import AreaDesign, draw
from stratune.area.settings import DesignSettings
from stratune.area.stratifying import form_strata
from stratune.commands.command import Provenance, build_result, command
from stratune.core.seeds import random_stream, seed_to_record
from stratune.io import Table


@command(DesignSettings)
def design(settings: DesignSettings) -> DesignResult:
    """Form PSUs from counties, stratify them, and draw one from each stratum.

    Returns:
        The selected PSUs and their weights in `sample`, every PSU in `psus`, and the design's `variance`.

    Example:
        >>> stratune.design("demo/design.toml", seed=1).n_strata
        12
    """
    inputs = read_inputs(settings)
    frame = CountyFrame(settings.id, [(inputs[role], file) for role, file in frame_roles(settings).items()])
    outlines = settings.outlines(frame.ids)
    borders = read_borders(frame, inputs["adjacency"], settings) if "adjacency" in inputs else None
    psus, psu_warnings = form_psus(frame, settings, borders)
    recorded: dict[str, Table | Provenance] = dict(inputs)
    variables = measure(psus)
    described = outputs.describe_psus(psus, variables)
    crosswalk = None
    if settings.previous is not None:
        crosswalk = PsuCrosswalk(read_previous(settings, inputs.get("previous")), psus)
        recorded["previous"] = crosswalk.previous.source

    strata = form_strata(psus, variables.values)
    seed = seed_to_record(settings.seed)
    rng = _stream(seed, strata.design, crosswalk)
    selection = Selection(draw(strata.design, rng)) if crosswalk is None else crosswalk.select(strata.design, rng)

    tables = outputs.design_tables(psus, variables, described, strata, selection) | outlines
    headline = {
        "n_members": len(frame.ids),
        "n_psus": len(psus.codes),
        "n_self_representing": psus.self_representing.sum(),
        "n_selected": selection.sample.sum(),
        **strata.found.headline,
        "seed": seed,
        **selection.headline,
        "columns": outputs.column_names(settings),
    }
    warnings = [
        *outputs.join_warnings(tables["unjoined"]),
        *psu_warnings,
        *variables.warnings,
        *strata.found.warnings,
        *selection.warnings,
        *outputs.sample_warnings(tables["sample"], strata),
    ]
    return build_result(DesignResult, settings, tables=tables, headline=headline, inputs=recorded, warnings=warnings)


def _stream(seed: int, new: AreaDesign, crosswalk: PsuCrosswalk | None) -> np.random.Generator:
    """The draw's own random numbers. Those of the earlier draw would bias a redesign that is given the same seed."""
    earlier = [] if crosswalk is None else [crosswalk.previous.generation, crosswalk.previous.sample]
    return random_stream(seed, "design", new.strata, new.probabilities, earlier)
