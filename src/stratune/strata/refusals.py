"""Saying why a group cannot be stratified, and what would work."""

from stratune.core.errors import InfeasibleError, listing
from stratune.strata.cures import working_changes
from stratune.strata.obstacles import amount, obstacle
from stratune.strata.partitioning import is_immediate
from stratune.strata.planning import GroupProblem
from stratune.strata.problem import FREE
from stratune.strata.settings import StrataSettings
from stratune.strata.units import GroupedPsus


def refuse_the_evident(layout: GroupedPsus, plans: list[GroupProblem], options: StrataSettings) -> None:
    """Refuse a group that is plainly impossible, before time is spent on the others."""
    for plan in plans:
        if not is_immediate(plan.problem, options.method) and obstacle(plan.problem):
            raise refusal(layout, plans, plan, options, is_proven=True)


def refusal(
    layout: GroupedPsus, plans: list[GroupProblem], plan: GroupProblem, options: StrataSettings, *, is_proven: bool
) -> InfeasibleError:
    """The error for a group without an answer."""
    k, ids = plan.problem.n_strata, layout.ids[plan.rows]

    def name(unit: int) -> str:
        members = ids.filter(plan.unit_of == unit)
        return f"PSU {members[0]}" if len(members) == 1 else f"the joined set of {listing(members)}"

    task = f"{k:,} {'stratum' if k == 1 else 'strata'} {_constraints(plan, options)}"
    if is_proven:
        reason = obstacle(plan.problem, name) or "a complete search shows that no assignment meets every constraint"
        opening = (
            f"{plan.title[0].upper()}{plan.title[1:]} cannot be split into {task}. That is proven impossible: {reason}."
        )
    else:
        opening = (
            f"No way to split {plan.title} into {task} was found in the time. There may be one, and a "
            "longer --time-limit may find it."
        )
    cures = [] if options.is_trial else working_changes(layout, plans, plan, options)
    advice = f"What works: {'; or '.join(cures)}." if cures else "No single change was found to work: relax several."
    return InfeasibleError(f"{opening} {advice}")


def _constraints(plan: GroupProblem, options: StrataSettings) -> str:
    problem = plan.problem
    least, most = map(amount, options.size_bounds(problem.sizes.sum(), problem.n_strata))
    sizes = f"of size {least} to {most}" if options.max_size else f"of size {least} or more"
    parts = [f"within ±{100 * options.tolerance:g}%" if options.has_tolerance else sizes]
    if options.min_count > 1 or options.max_count:
        parts.append(f"of {problem.min_count:,} to {problem.max_count:,} PSUs")
    if problem is not plan.original or len(problem.apart) or (problem.pins != FREE).any():
        parts.append("under the constraints set by hand")
    return listing(parts)
