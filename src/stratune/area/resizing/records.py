"""The ladder of sample sizes, from a design's tables and back into them."""

from typing import Any

import numpy as np
import polars as pl

from stratune.area.frame import PsuFrame
from stratune.area.resizing.cutting import cut_samples
from stratune.area.resizing.ladder import Ladder
from stratune.area.resizing.result import ResizeResult
from stratune.area.resizing.stages import FirstDesign, Rung
from stratune.area.result import DesignResult
from stratune.area.sampling import sampler_for, trial_draws
from stratune.area.saved import saved_design
from stratune.area.selection import AreaDesign
from stratune.area.stratifying import units_of
from stratune.core.arrays import Bools, Ints
from stratune.core.labels import look_up
from stratune.core.seeds import random_stream


def first_facts(source: DesignResult) -> dict[str, Any]:
    """What a resized folder keeps of the summary of the design that it goes back to."""
    if isinstance(source, ResizeResult):
        return dict(source.first_design)
    facts = {name: source.summary[name] for name in ("n_selected", "n_strata", "seed", "independent_strata")}
    return facts | {"overlap_method": source.summary.get("overlap_method")}


def first_draws(source: DesignResult) -> pl.DataFrame | None:
    """A redesign's own trial draws, which cannot be made again without the design before it."""
    if isinstance(source, ResizeResult):
        return source.tables.get("first_draws")
    return source.tables.get("draws") if source.generation else None


def saved_ladder(source: DesignResult, frame: PsuFrame, seed: int, jobs: int | None) -> Ladder:
    """The real samples as they were saved, each with trial draws that go through the same cuts."""
    psus = frame.psus
    if isinstance(source, ResizeResult):
        saved = [part.sort("psu") for part in source.stages.sort("stage").partition_by("stage")]
        designs = [AreaDesign(part["stratum"].to_numpy() - 1, part["probability"].to_numpy()) for part in saved]
        certain, queue = saved[0]["self_representing"].to_numpy(), _places(source.queue.sort("order"), frame)
    else:
        saved, designs = [source.psus.sort("psu")], [saved_design(source)]
        certain, queue = psus.self_representing, np.zeros(0, dtype=np.int64)
    values = units_of(frame.under(frame.settings, np.zeros_like(certain))).values

    if (draws := first_draws(source)) is None:
        trials = trial_draws(sampler_for(frame, designs[0]), source.settings.get("draws") or 1, seed, jobs)
    else:
        trials = _places(draws.sort("draw"), frame).reshape(draws["draw"].n_unique(), -1)
    real = [part["selected"].to_numpy() for part in saved]
    stages = [Rung(designs[0], np.vstack([real[0], _marked(trials, len(certain))]))]
    for design, sample in zip(designs[1:], real[1:], strict=True):
        stages.append(
            cut_samples(stages[-1], sampler_for(frame, design), random_stream(seed, "earlier cut", len(stages)))
        )
        stages[-1].samples[0] = sample
    return Ladder(
        FirstDesign(designs[0], psus.sizes, values, psus.group, certain), tuple(stages), tuple(queue.tolist())
    )


def ladder_tables(ladder: Ladder, codes: pl.Series) -> dict[str, pl.DataFrame]:
    """What `saved_ladder` reads."""
    stages = [
        {
            "stage": number,
            "psu": codes,
            "self_representing": ladder.first.self_representing & (design.probabilities == 1),
            "stratum": design.strata + 1,
            "probability": design.probabilities,
            "selected": samples[0],
        }
        for number, (design, samples) in enumerate(ladder.stages)
    ]
    queue = {"order": np.arange(1, len(ladder.queue) + 1), "psu": codes.gather(np.array(ladder.queue, dtype=np.int64))}
    table = pl.concat(map(pl.DataFrame, stages)).cast({"stage": pl.Int64})
    return {"stages": table, "queue": pl.DataFrame(queue)}


def _places(table: pl.DataFrame, frame: PsuFrame) -> Ints:
    return look_up(table.select("psu"), frame.psus.codes.to_frame())


def _marked(trials: Ints, n_psus: int) -> Bools:
    samples = np.zeros((len(trials), n_psus), dtype=np.bool_)
    np.put_along_axis(samples, trials, True, axis=1)
    return samples
