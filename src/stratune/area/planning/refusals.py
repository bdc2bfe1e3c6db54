"""Saying why there is no plan, and what would give one."""

from dataclasses import replace

import numpy as np

from stratune.area.planning.measuring import PlanModel
from stratune.area.planning.naming import percent, target_names
from stratune.area.planning.optimising import Allocator
from stratune.core.errors import InfeasibleError, listing

ROOM = 1.1
"""A suggested limit lies this far inside the estimated one."""


def refusal(model: PlanModel, allocator: Allocator) -> InfeasibleError:
    """The first that holds of: too few PSUs allowed, too small a budget, and targets beyond reach."""
    settings, groups = model.settings, allocator.groups
    fewest = sum(int(group.psus.min()) for group in groups)
    if settings.max_psus is not None and settings.max_psus < fewest:
        return InfeasibleError(
            f"--max-psus is {settings.max_psus:,}, but the self-representing PSUs and the least for each group make "
            f"{fewest:,}. Allow that many, or have fewer groups or self-representing PSUs."
        )
    least = sum((group.psu_cost + group.interview_cost) * group.psus.min() for group in groups)
    if settings.budget is not None:
        return InfeasibleError(
            f"A budget of {settings.budget:,.12g} does not pay for the smallest sample, of {fewest:,} PSUs with one "
            f"interview each, which costs {least:,.12g}. Raise --budget, or leave it out to learn what the "
            "targets cost."
        )

    most = sum(
        group.psu_cost * group.psus.max() + group.interview_cost * group.most_interviews.max() for group in groups
    )
    nearest = allocator.best(most, rough=True)
    assert nearest is not None, "a plan exists once the targets are no constraint"
    reached, table = np.sqrt(nearest.variances.clip(0)), model.estimands.table
    names, cvs = target_names(table), table["target_cv"].to_numpy()
    missed = [t for t in np.argsort(-reached).tolist() if reached[t] >= min(1, reached.max())]
    facts = listing(f"{names[t]} ({percent(cvs[t] * reached[t])} at best, against {percent(cvs[t])})" for t in missed)
    within_reach = listing(percent(cvs[t] * reached[t] * ROOM) for t in missed)
    cures = [f"Loosen {'those targets' if len(missed) > 1 else 'that target'} to {within_reach}"]
    limit = "even with as many PSUs as the frame and --tolerance allow"
    if settings.max_psus is not None:
        limit = f"with at most {settings.max_psus:,} PSUs"
        if free := replace(allocator, max_psus=None).best(rough=True):
            cures.append(f"leave out --max-psus, for a plan of about {free.psus.sum():,} PSUs")
    cures.append("give --budget for the best precision that it buys")
    return InfeasibleError(f"The targets cannot all be met, {limit}: {facts}. {', or '.join(cures)}.")
