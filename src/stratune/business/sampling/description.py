"""A plan as results show it."""

from typing import Any

import numpy as np
import polars as pl

from stratune.business.sampling.employers import SamplePlan, SampleRules
from stratune.core.errors import InfeasibleError
from stratune.core.labels import beside

FAR = 2
"""A sample of this many times the size that was asked for, or as many times less, is refused."""


def strata_table(plan: SamplePlan, groups: pl.DataFrame) -> pl.DataFrame:
    """A row for each stratum."""
    strata = plan.strata
    return beside(
        groups[strata.group] if groups.width else groups,
        {
            "size_class": strata.size_class,
            "stratum": np.arange(len(strata.group)) + 1,
            "size_from": strata.size_from,
            "frame_count": strata.frame_count,
            "spread": strata.spread,
            "sample_count": plan.sample_count,
            "weight": plan.weight,
        },
    )


def plan_headline(plan: SamplePlan) -> dict[str, Any]:
    """The counts of sampling units."""
    return {
        "frame_count": len(plan.stratum),
        "sample_count": plan.sample_count.sum(),
        "certain_count": plan.sample_count[plan.weight == 1].sum(),
        "largest_weight": plan.weight.max(),
    }


def refuse_far_from_asked(plan: SamplePlan, rules: SampleRules) -> None:
    """Refuse a design whose bounds take it far from its fraction, and name the bound."""
    if rules.fraction is None:
        return
    strata, drawn = plan.strata, plan.sample_count.sum()
    frame = np.bincount(strata.group, strata.frame_count)
    asked = max(np.minimum(frame, rules.quotas(frame)).sum(), 1)
    found = f"This design would draw {drawn / frame.sum():.1%} of the frame, where {asked / frame.sum():.1%} was asked"
    certain = strata.frame_count[strata.is_top].sum() * rules.certainty
    if FAR * drawn < asked:
        raise InfeasibleError(f"{found}. Raise --max-per-stratum, or lower --fraction.")
    if drawn > FAR * asked and 2 * certain > drawn:
        raise InfeasibleError(
            f"{found}: {certain:,} sampling units reach the top size class, from "
            f"{strata.size_from.max():,.10g}, which is taken whole. Give --classes auto, or classes that suit "
            "these sizes."
        )
    if drawn > FAR * asked:
        bounds = "--min-per-stratum" + " and --max-weight" * bool(rules.max_weight)
        raise InfeasibleError(
            f"{found}, because of {bounds} in its {len(strata.group):,} strata. Use fewer --by groups or --classes, "
            "try --classes auto, or raise --fraction."
        )


def plan_warnings(plan: SamplePlan, rules: SampleRules) -> list[str]:
    """Say so when the bounds have moved the sample well away from the size that was asked for."""
    frame, drawn = (np.bincount(plan.strata.group, counts) for counts in (plan.strata.frame_count, plan.sample_count))
    if rules.fraction is None or not (missed := drawn != np.minimum(frame, rules.quotas(frame))).any():
        return []
    return [
        f"In {missed.sum():,} of {len(frame):,} groups the certainty class and the bounds on strata rule out a share "
        f"of {rules.fraction:g}, so the nearest possible was taken. The sample is "
        f"{drawn.sum() / frame.sum():.1%} of the frame."
    ]
