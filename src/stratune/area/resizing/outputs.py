"""What a resize changed."""

from typing import Any

import numpy as np
import polars as pl

from stratune.area.frame import PsuFrame
from stratune.area.redesign import Selection
from stratune.area.resizing.ladder import Ladder
from stratune.area.resizing.stages import FirstDesign, Rung
from stratune.area.result import DesignResult
from stratune.area.selection import AreaDesign
from stratune.area.turnover import statuses, whole_numbers
from stratune.core.arrays import Bools


def self_representing(first: FirstDesign, design: AreaDesign) -> Bools:
    """Those of the first design that are still certain, and those that a split has left alone in their strata."""
    alone = np.bincount(design.strata)[design.strata] == 1
    return np.asarray(
        alone & (design.probabilities == 1) & (first.self_representing | (first.design.probabilities < 1))
    )


def selection_of(stage: Rung, source: DesignResult, frame: PsuFrame, *, independent: bool) -> Selection:
    """The real sample against the one that it was made from, in the terms of a redesign."""
    sample, earlier = stage.samples[0], source.psus.sort("psu")
    was_in, psu_of = earlier["selected"].to_numpy(), frame.psus.psu_of
    previous_psus = earlier.select(
        pl.selectors.by_name("psu", "name", "stratum", "probability", "selected", require_all=False),
        kept=was_in & sample,
    ).cast({"stratum": pl.String})
    status = statuses(sample, sample & was_in)
    headline: dict[str, Any] = {"generation": source.generation, "independent_strata": independent}
    return Selection(
        sample,
        headline | whole_numbers(status, previous_psus),
        {"previous_share": was_in.astype(np.float64), "status": status},
        {"status": statuses(sample[psu_of], was_in[psu_of])},
        {"previous_psus": previous_psus},
    )


def change_tables(
    source: DesignResult, tables: dict[str, pl.DataFrame], ladder: Ladder, size: str, n_reserves: int
) -> dict[str, pl.DataFrame]:
    """`changes`, `reserves` and `variance_change`."""
    psus, earlier = tables["psus"], source.psus.sort("psu")
    labels = psus.select(pl.selectors.by_name("psu", "name", size, require_all=False))
    is_in, was_in = psus["selected"], earlier["selected"]
    changes = labels.with_columns(
        statuses(is_in.to_numpy(), was_in.to_numpy()),
        previous_weight=pl.when(was_in).then(earlier["weight"]),
        weight=pl.when(is_in).then(psus["weight"]),
    )
    count = int(is_in.sum())
    waiting = np.array(ladder.queue[count - ladder.stages[-1].n_psus :][:n_reserves], dtype=np.int64)
    order = np.arange(1, len(waiting) + 1)
    before = source.variance.select("variable", previous_cv="cv")
    variance = tables["variance"].select("variable", "design_variable", "cv")
    return {
        "changes": changes.drop_nulls("status").sort("status", "psu"),
        "reserves": pl.DataFrame({"order": order, "n_psus": count + order}).hstack(labels[waiting]),
        "variance_change": variance.join(before, "variable", "left", maintain_order="left"),
    }
