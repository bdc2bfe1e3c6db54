"""The tables of a second stage."""

from typing import Any

import numpy as np
import polars as pl

from stratune.core.errors import listing

SEGMENT = ["psu", "segment"]
ROUNDING = 1e-9
REASONS = {
    "too small": "PSUs that are too small for the sampling rate, where every household is taken",
    "small segments": "PSUs whose kept segments hold too few households for the sampling rate",
    "kept households": "PSUs that are off the sampling rate, because they keep their earlier households",
    "fixed numbers": "PSUs whose rate follows from the fixed numbers of segments and households",
}
"""Why a PSU's households may not have the weight that the others have."""


def selected_segments(members: pl.DataFrame, keys: list[str], size: str) -> pl.DataFrame:
    """A row for each selected segment, which takes the codes of the first row that was joined into it."""
    return (
        members.filter("selected")
        .group_by(SEGMENT, maintain_order=True)
        .agg(pl.first(*keys), pl.sum(size), pl.len().cast(pl.Int64).alias("n_joined"), pl.first("segment_probability"))
    )


def chained(segments: pl.DataFrame, psus: pl.DataFrame, keys: list[str], size: str) -> pl.DataFrame:
    """Add the PSU's side to segments that have their `household_probability` and `start`.

    Variance units are the PSUs, or the segments where the PSU is certain.
    """
    probability = pl.col("psu_probability") * pl.col("segment_probability") * pl.col("household_probability")
    unit = pl.when(pl.col("psu_probability") < 1).then(0).otherwise("segment")
    joined = segments.join(psus, "psu", maintain_order="left")
    return joined.select(
        *SEGMENT,
        *keys,
        size,
        "n_joined",
        *("stratum", "variance_stratum"),
        pl.struct("psu", unit=unit).rank("dense").cast(pl.Int64).alias("variance_unit"),
        _alternating().alias("half"),
        (pl.col("segment_probability") >= 1).alias("certain"),
        *("psu_probability", "segment_probability", "household_probability"),
        probability.alias("probability"),
        (1 / probability).alias("base_weight"),
        (pl.col(size) * pl.col("household_probability")).round(9).alias("take"),
        "start",
        (1 / pl.col("household_probability")).alias("interval"),
        ((probability / pl.col("sampling_rate") - 1).abs() < ROUNDING).fill_null(False).alias("self_weighting"),
    )


def weighted(households: pl.DataFrame, sample: pl.DataFrame) -> pl.DataFrame:
    """Give households their segment's weight. Where a PSU has only one segment, they form its halves themselves."""
    shared = sample.select(*SEGMENT, "variance_stratum", "variance_unit", "half", "probability", "base_weight")
    alone = pl.col("segment").n_unique().over("psu") == 1
    joined = households.join(shared, SEGMENT, maintain_order="left")
    return joined.with_columns(half=pl.when(alone).then(_alternating()).otherwise("half"))


def _alternating() -> pl.Expr:
    return pl.int_range(pl.len()).over("psu") % 2 + 1


def psu_table(
    psus: pl.DataFrame, members: pl.DataFrame, sample: pl.DataFrame, households: pl.DataFrame, size: str, keeps: bool
) -> pl.DataFrame:
    """What each PSU holds and yields, and why it is not self-weighting if it is not."""
    listed = members.group_by("psu").agg(pl.sum(size), n_listed=pl.col("segment").n_unique().cast(pl.Int64))
    drawn = sample.group_by("psu").agg(
        n_segments=pl.len().cast(pl.Int64),
        least_weight=pl.min("base_weight"),
        greatest_weight=pl.max("base_weight"),
        self_weighting=pl.col("self_weighting").all(),
    )
    counts = households.group_by("psu").agg(n_households=pl.len().cast(pl.Int64))
    reason = (
        pl.when("self_weighting")
        .then(None)
        .when(pl.col("kept") & keeps)
        .then(pl.lit("kept households"))
        .when(pl.col("sampling_rate").is_null())
        .then(pl.lit("fixed numbers"))
        .when(pl.col("sampling_rate") > pl.col("psu_probability"))
        .then(pl.lit("too small"))
        .otherwise(pl.lit("small segments"))
    )
    for table in (listed, counts, drawn):
        psus = psus.join(table, "psu", "left", maintain_order="left")
    return psus.with_columns(pl.col("n_households").fill_null(0), reason=reason)


def headline(psus: pl.DataFrame, sample: pl.DataFrame, households: pl.DataFrame) -> dict[str, Any]:
    """The counts, and Kish's design effect of the unequal weights."""
    weights, takes = sample["base_weight"].to_numpy(), sample["take"].to_numpy()
    return {
        "n_psus": psus.height,
        "n_kept_psus": psus["kept"].sum(),
        "n_segments": sample.height,
        "n_certain_segments": sample["certain"].sum(),
        "n_joined_segments": (sample["n_joined"] > 1).sum(),
        "n_households": households.height,
        "self_weighting": psus["self_weighting"].all(),
        "weighting_effect": np.average(weights**2, weights=takes) / np.average(weights, weights=takes) ** 2,
    }


def weighting_warnings(psus: pl.DataFrame) -> list[str]:
    """Where the sample is not self-weighting."""
    return [
        f"{words}: {listing(codes)}. Their base weights allow for it."
        for reason, words in REASONS.items()
        if len(codes := psus.filter(reason=reason)["psu"])
    ]
