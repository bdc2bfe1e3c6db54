"""The `resize` command."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from stratune.area.outputs import design_outputs
from stratune.area.resizing import limits, outputs
from stratune.area.resizing.records import first_draws, first_facts, ladder_tables, saved_ladder
from stratune.area.resizing.result import ResizeResult, load_design
from stratune.area.resizing.settings import ResizeSettings
from stratune.area.result import DesignResult
from stratune.area.sampling import sampler_for
from stratune.area.saved import design_provenance, saved_frame
from stratune.area.stratifying import given_strata
from stratune.commands.command import build_result, command
from stratune.core.errors import InputError
from stratune.core.progress import progress
from stratune.core.seeds import random_stream, seed_to_record


@command(ResizeSettings)
def resize(settings: ResizeSettings) -> ResizeResult:
    """Cut a sample of PSUs to a subsample, or expand it to one that contains it, and list reserve PSUs.

    Returns:
        A design with new probabilities, weights and variance strata. `changes` lists the PSUs that are kept, dropped
        and new, and `reserves` those that would come next.

    Example:
        >>> cut = stratune.resize(stratune.design("demo/design.toml", seed=1), psus=12, seed=1)
        >>> cut.n_selected, cut.n_new
        (12, 0)
    """
    source, seed, count = load_design(settings.design), seed_to_record(settings.seed), settings.psus
    changed = _changed_settings(source, settings)
    frame, facts, warnings = saved_frame(source), first_facts(source), list[str]()
    settings.expect_rows("draws", (changed["draws"] or 0) * count)
    rng = random_stream(seed, "resize", count, source.sample["psu"].sort().to_list())
    with progress("Resizing"):
        ladder = saved_ladder(source, frame, seed, settings.jobs)
        limits.check_count(ladder, settings)
        if count < ladder.stages[-1].n_psus:
            stays, warnings = limits.staying(ladder, settings)
            ladder = ladder.cut(count, stays, partial(sampler_for, frame), rng)
        ladder, stage = ladder.climb(count, settings.reserves, rng)

        first = ladder.first
        frame = frame.under(frame.settings.model_copy(update=changed), outputs.self_representing(first, stage.design))
        is_supplemented = count > facts["n_selected"] and first.design.sample_counts.max() > 1
        independent = facts["independent_strata"] and count >= facts["n_selected"] and not is_supplemented
        selection = outputs.selection_of(stage, source, frame, independent=bool(independent))
        trials = np.nonzero(stage.samples[1:])[1].reshape(-1, count)
        tables, headline, own_warnings = design_outputs(frame, given_strata(frame, stage.design), selection, trials)

    tables |= outputs.change_tables(source, tables, ladder, headline["columns"][frame.settings.size], settings.reserves)
    tables |= ladder_tables(ladder, frame.psus.codes)
    carried = {"outlines": source.tables.get("outlines"), "first_draws": first_draws(source)}
    tables |= {name: table for name, table in carried.items() if table is not None}
    if is_supplemented and source.generation:
        warnings.append(
            "The strata have several PSUs each and come from a redesign, whose joint probabilities may be known only "
            "roughly. The probabilities of this expansion are then close, but not exact."
        )
    headline |= {"seed": seed, "first_design": facts, "resize_settings": settings.model_dump(mode="json")}
    inputs = {"design": design_provenance(source, "the design")}
    result = build_result(
        ResizeResult, settings, tables=tables, headline=headline, inputs=inputs, warnings=[*warnings, *own_warnings]
    )
    return ResizeResult(tables, {**result.summary, "settings": {**source.settings, **changed}}, result.input_paths)


def _changed_settings(source: DesignResult, settings: ResizeSettings) -> dict[str, Any]:
    """The design's settings that the resized one needs anew."""
    rate = source.settings["sampling_rate"]
    if rate is None:
        settings.refuse_given(["rate_factor"], "applies only to a design that has a sampling rate.")
    else:
        rates = {
            name: one * settings.rate_factor
            for name, one in (rate if isinstance(rate, Mapping) else {"": rate}).items()
        }
        if max(rates.values()) > 1:
            raise InputError(f"--rate-factor would raise the sampling rate to {max(rates.values()):.3g}, above 1.")
        rate = rates if isinstance(rate, Mapping) else rates[""]
    return {"sampling_rate": rate, "draws": source.settings.get("draws")}
