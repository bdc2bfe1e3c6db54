"""The tables of a plan."""

import numpy as np
import polars as pl

from stratune.area.planning.measuring import Measurement, PlanModel
from stratune.area.planning.optimising import Allocator, FieldPlan
from stratune.core.sums import ratio

BINDING = 0.995
"""A target binds if its CV ÷ its target is at least this share of the worst target's."""
CURVE_COSTS = (0.35, 0.5, 0.65, 0.8, 1.25, 1.6, 2.0, 2.5)
"""As multiples of the plan's cost."""


def target_table(model: PlanModel, plan: FieldPlan, design: Measurement) -> pl.DataFrame:
    """Each target with the CV that the plan promises, and its parts."""
    parts = model.components(design, plan.interviews)
    within = np.maximum(parts.within, 0)
    reached = pl.col("cv") / pl.col("target_cv")
    return model.estimands.table.with_columns(
        cv=np.sqrt(parts.between + within),
        between_cv=np.sqrt(parts.between),
        within_cv=np.sqrt(within),
        frame_cv=np.sqrt(parts.between_on_frame + within),
    ).with_columns(met=reached <= 1, binding=reached >= BINDING * reached.max())


def group_table(model: PlanModel, plan: FieldPlan) -> pl.DataFrame:
    """Each group's numbers and cost. `workload` is the number of interviews in a PSU that is not self-representing."""
    layouts = [group.layouts[count] for group, count in zip(model.groups, plan.psus.tolist(), strict=True)]
    certain = np.array([layout.certain.sum() for layout in layouts])
    others = [
        model.estimands.units[g.members][~layout.certain].sum() for g, layout in zip(model.groups, layouts, strict=True)
    ]
    costs = model.by_group
    return pl.DataFrame(
        {
            "group": pl.Series([group.name for group in model.groups], dtype=pl.String),
            "n_psus": plan.psus,
            "n_self_representing": certain,
            "n_strata": [layout.n_strata for layout in layouts],
            "interviews": plan.interviews,
            "selected": plan.interviews / costs["response_rate"],
            "sampling_rate": model.rates(plan.interviews),
            "workload": ratio(plan.interviews * np.array(others) / model.units, plan.psus - certain, np.nan),
            "cost": costs["psu_cost"] * plan.psus + costs["interview_cost"] * plan.interviews,
        },
        nan_to_null=True,
    )


def curve_tables(model: PlanModel, allocator: Allocator, plan: FieldPlan) -> dict[str, pl.DataFrame]:
    """The best precision at other costs. A point that is no better than a cheaper one is left out."""
    others = filter(None, (allocator.best(share * plan.cost, rough=True) for share in CURVE_COSTS))
    points: list[FieldPlan] = []
    for point in sorted([plan, *others], key=lambda point: point.cost):
        if point is plan or not points or point.variances.max() < points[-1].variances.max():
            points.append(point)
    targets = model.estimands.table.select("variable", "by", "domain", "estimate", "target_cv")
    curve = {
        "cost": [point.cost for point in points],
        "n_psus": [int(point.psus.sum()) for point in points],
        "interviews": [int(point.interviews.sum()) for point in points],
        "worst_ratio": [float(np.sqrt(max(point.variances.max(), 0))) for point in points],
        "is_plan": [point is plan for point in points],
    }
    by_target = [
        targets.select(
            pl.lit(point.cost).alias("cost"), pl.all(), cv=pl.col("target_cv") * np.sqrt(point.variances.clip(0))
        )
        for point in points
    ]
    return {"curve": pl.DataFrame(curve), "curve_by_target": pl.concat(by_target)}
