"""The draw over all selected PSUs."""

import numpy as np
import polars as pl

from stratune.area.segments import selection
from stratune.area.segments.inputs import SegmentList
from stratune.area.segments.settings import SegmentsSettings
from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError
from stratune.core.seeds import random_stream

MOST_HOUSEHOLDS = 5_000_000


def draw_segments(
    listed: SegmentList, within_rates: dict[str, float] | None, settings: SegmentsSettings, seed: int
) -> tuple[pl.DataFrame, dict[str, float]]:
    """Each row's segment, with its probability and outcome, and each PSU's rate. PSUs are drawn independently."""
    parts, rates = [], {}
    for (psu,), rows in listed.rows.partition_by("psu", as_dict=True).items():
        design = _design(rows[listed.size].to_numpy(), within_rates[psu] if within_rates else 0, settings)
        hits = selection.systematic_hits(design.probabilities, random_stream(seed, "segments", psu).random())
        rates[psu] = float(design.rate)
        parts.append(
            rows.with_columns(
                segment=design.segment_of + 1,
                segment_probability=design.probabilities[design.segment_of],
                selected=np.isin(design.segment_of, hits),
            )
        )
    return pl.concat(parts), rates


def _design(sizes: Ints, rate: float, settings: SegmentsSettings) -> selection.SegmentDesign:
    take, count, min_size = settings.take, settings.segments_per_psu, settings.min_size or 1
    if take and count:
        return selection.by_take_and_count(sizes, take, count, min_size)
    if take:
        return selection.by_rate_and_take(sizes, rate, take, min_size)
    return selection.by_rate_and_count(sizes, rate, count or 1, min_size)


def random_starts(sample: pl.DataFrame, seed: int) -> Floats:
    """A number in (0, 1] for each selected segment, which does not depend on the other PSUs."""
    counts = sample.group_by("psu", maintain_order=True).len().iter_rows()
    return np.concatenate([1 - random_stream(seed, "households", psu).random(count) for psu, count in counts])


def draw_households(sample: pl.DataFrame, members: pl.DataFrame, size: str) -> pl.DataFrame:
    """The row of `members` for each selected household, with its `line` in that row's own list.

    Both tables hold the selected segments in the same order.
    """
    if (expected := sample["take"].to_numpy().sum()) > MOST_HOUSEHOLDS:
        raise InputError(
            f"This would select {expected:,.0f} households, and the most is {MOST_HOUSEHOLDS:,}. Check the sampling "
            "rate: 1 in 1,000 is written 0.001."
        )
    sizes, member_sizes = sample[size].to_numpy(), members[size].to_numpy()
    segments = zip(np.cumsum(sizes) - sizes, sizes, sample["interval"], sample["start"], strict=True)
    places = np.concatenate([before + selection.household_lines(*segment) for before, *segment in segments])
    ends = np.cumsum(member_sizes)
    rows = np.searchsorted(ends, places)
    return members[rows].with_columns(line=places - (ends - member_sizes)[rows])
