"""A plan as results show it."""

from typing import Any

import numpy as np
import polars as pl

from stratune.business.sampling.employers import SamplePlan, SampleRules
from stratune.core.labels import beside


def strata_table(plan: SamplePlan, rules: SampleRules, groups: pl.DataFrame) -> pl.DataFrame:
    """A row for each stratum."""
    strata = plan.strata
    return beside(
        groups[strata.group] if groups.width else groups,
        {
            "size_class": strata.size_class,
            "stratum": np.arange(len(strata.group)) + 1,
            "size_from": np.array([0.0, *rules.classes])[strata.size_class - 1],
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
