"""The `design` command."""

import numpy as np

from stratune.area.frame import read_frame
from stratune.area.inputs.previous import read_previous
from stratune.area.outputs import design_outputs
from stratune.area.redesign import PsuCrosswalk, Selection
from stratune.area.result import DesignResult
from stratune.area.sampling import sampler_for, trial_draws
from stratune.area.selection import AreaDesign, Sampler
from stratune.area.settings import DesignSettings
from stratune.area.stratifying import form_strata
from stratune.commands.command import Provenance, build_result, command
from stratune.core.errors import InputError
from stratune.core.seeds import random_stream, seed_to_record
from stratune.io import Table

MOST_TRIAL_ROWS = 50_000_000


@command(DesignSettings)
def design(settings: DesignSettings) -> DesignResult:
    """Form PSUs from counties, stratify them, and draw a balanced sample of them.

    Returns:
        The selected PSUs and their weights in `sample`, every PSU in `psus`, and the design's `variance`.

    Example:
        >>> stratune.design("demo/design.toml", seed=1).n_strata
        12
    """
    frame = read_frame(settings)
    outlines = settings.outlines(frame.psus.frame.ids)
    inputs: dict[str, Table | Provenance] = dict(frame.inputs)
    crosswalk = None
    if settings.previous is not None:
        crosswalk = PsuCrosswalk(read_previous(settings, frame.inputs.get("previous")), frame.psus)
        inputs["previous"] = crosswalk.previous.source
    n_strata = settings.n_strata or sum((settings.strata_per_group or {}).values())
    n_certain = int(frame.psus.self_representing.sum())
    total = sum(settings.total_psus.values()) if isinstance(settings.total_psus, dict) else settings.total_psus
    _check_draws(settings, total or n_certain + n_strata * settings.psus_per_stratum)

    strata = form_strata(frame, None if crosswalk is None else crosswalk.ties(settings.keep_strata))
    _check_draws(settings, int(strata.design.sample_counts.sum()))
    seed = seed_to_record(settings.seed)
    rng = _stream(seed, strata.design, crosswalk)
    fresh = sampler_for(frame, strata.design)
    sampler: Sampler = fresh
    if crosswalk is None:
        selection = Selection(fresh.draw(rng), {"generation": 0, "independent_strata": not settings.is_balanced})
    else:
        sampler = crosswalk.sampler(fresh)
        selection = crosswalk.select(sampler, rng)
    trials = trial_draws(sampler, settings.draws, seed, settings.jobs)

    tables, headline, warnings = design_outputs(frame, strata, selection, trials)
    headline["seed"] = seed
    return build_result(
        DesignResult, settings, tables=tables | outlines, headline=headline, inputs=inputs, warnings=warnings
    )


def _check_draws(settings: DesignSettings, n_selected: int) -> None:
    rows = (settings.draws or 0) * n_selected
    if rows > MOST_TRIAL_ROWS:
        raise InputError(
            f"{settings.draws:,} draws of {n_selected:,} PSUs pass the limit of {MOST_TRIAL_ROWS:,} rows. "
            f"Give --draws {MOST_TRIAL_ROWS // n_selected} or fewer."
        )
    settings.expect_rows("draws", rows)


def _stream(seed: int, new: AreaDesign, crosswalk: PsuCrosswalk | None) -> np.random.Generator:
    """The draw's own random numbers. Those of the earlier draw would bias a redesign that is given the same seed."""
    earlier = [] if crosswalk is None else [crosswalk.previous.generation, crosswalk.previous.sample]
    return random_stream(seed, "design", new.strata, new.probabilities, earlier)
