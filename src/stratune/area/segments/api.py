"""The `segments` command."""

import polars as pl

from stratune.area.resizing.result import load_design
from stratune.area.result import DesignResult
from stratune.area.saved import design_provenance
from stratune.area.segments import outputs
from stratune.area.segments.inputs import kept_psus, list_segments, overall_rates, selected_counties
from stratune.area.segments.result import SegmentsResult
from stratune.area.segments.sampling import draw_households, draw_segments, random_starts
from stratune.area.segments.settings import SegmentsSettings
from stratune.commands.command import build_result, command
from stratune.core.errors import InputError
from stratune.core.progress import progress
from stratune.core.seeds import seed_to_record
from stratune.io import read_table


@command(SegmentsSettings)
def segments(settings: SegmentsSettings) -> SegmentsResult:
    """Select segments within a design's PSUs, and households within those.

    Returns:
        The selected segments with their chained probabilities in `sample`, and each selected household's line and
        base weight in `households`.

    Example:
        >>> psus = stratune.design("demo/design.toml", seed=1)
        >>> stratune.segments(psus, frame="demo/blocks.csv", id="block", size="households", take=8).self_weighting
        True
    """
    design = load_design(settings.design)
    earlier = None if settings.previous is None else SegmentsResult.load(settings.previous)
    psus = _psus(design, earlier, settings)
    table, seed = read_table(settings.frame, "frame", settings), seed_to_record(settings.seed)
    with progress("Selecting segments"):
        listed = list_segments(table, design, settings)
        keys, size = listed.keys, listed.size
        within_rates = dict(psus.select("psu", pl.col("sampling_rate") / pl.col("psu_probability")).iter_rows())
        members, rates = draw_segments(listed, None if settings.is_fixed else within_rates, settings, seed)
        if earlier is not None:
            members = _with_kept(members, earlier, psus.filter("kept")["psu"], [*keys, size])

        chosen = outputs.selected_segments(members, keys, size)
        chance = (pl.col("psu").replace_strict(rates) / pl.col("segment_probability")).clip(upper_bound=1)
        chosen = chosen.with_columns(household_probability=chance, start=pl.lit(random_starts(chosen, seed)) / chance)
        if earlier is not None:
            chosen = _with_kept_households(chosen, earlier, psus.filter("kept")["psu"], settings)
        settings.expect_rows("households", int((chosen[size] * chosen["household_probability"]).sum()))
        sample = outputs.chained(chosen, psus, keys, size)
        households = draw_households(sample, members.filter("selected").select(*outputs.SEGMENT, *keys, size), size)
        households = outputs.weighted(households.drop(size), sample)
        psus = outputs.psu_table(psus, members, sample, households, size, settings.keep_households)

    tables = {"sample": sample, "households": households, "psus": psus, "members": members}
    return build_result(
        SegmentsResult,
        settings,
        tables=tables | {"counties": selected_counties(design)},
        headline={**outputs.headline(psus, sample, households), "seed": seed, "columns": [*keys, size]},
        inputs={"design": design_provenance(design, "the design"), "frame": table},
        warnings=[*listed.warnings, *outputs.weighting_warnings(psus)],
    )


def _psus(design: DesignResult, earlier: SegmentsResult | None, settings: SegmentsSettings) -> pl.DataFrame:
    rates = overall_rates(design, settings)
    return design.sample.select(
        pl.selectors.by_name("psu", "name", "stratum", "variance_stratum", require_all=False),
        psu_probability="probability",
        sampling_rate=pl.lit(None, pl.Float64) if rates is None else rates,
        kept=pl.col("psu").is_in(kept_psus(design, earlier).implode()),
    ).sort("psu")


def _with_kept(members: pl.DataFrame, earlier: SegmentsResult, kept: pl.Series, columns: list[str]) -> pl.DataFrame:
    """Put the earlier lists and outcomes in place of the new ones. They were drawn independently of the PSUs' fate."""
    if columns != earlier.columns:
        raise InputError(
            f"--previous knows its segments by {', '.join(earlier.columns)}, and this run by {', '.join(columns)}. "
            "Give the same columns as then."
        )
    is_kept = pl.col("psu").is_in(kept.implode())
    parts = [members.filter(~is_kept), earlier.members.filter(is_kept)]
    return pl.concat(parts, how="diagonal_relaxed").sort("psu", maintain_order=True)


def _with_kept_households(
    chosen: pl.DataFrame, earlier: SegmentsResult, kept: pl.Series, settings: SegmentsSettings
) -> pl.DataFrame:
    """A kept segment starts at the same share of its interval, so that an unchanged rate gives the same households."""
    then = earlier.sample.filter(pl.col("psu").is_in(kept.implode()))
    if not settings.keep_households:
        share = pl.col("start") * pl.col("household_probability")
        then = then.select(*outputs.SEGMENT, share=share).join(chosen, outputs.SEGMENT)
        then = then.with_columns(start=pl.col("share") / pl.col("household_probability"))
    return chosen.update(then.select(*outputs.SEGMENT, "household_probability", "start"), outputs.SEGMENT)
