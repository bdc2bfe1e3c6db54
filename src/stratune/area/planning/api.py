"""The `plan` command."""

from dataclasses import replace

from stratune.area.frame import read_frame
from stratune.area.planning import outputs
from stratune.area.planning.carrying import planned_design
from stratune.area.planning.estimands import measure_targets
from stratune.area.planning.measuring import PlanModel
from stratune.area.planning.refusals import refusal
from stratune.area.planning.result import PlanResult
from stratune.area.planning.searching import PlanSearch
from stratune.area.planning.settings import PLANNED, PlanSettings
from stratune.commands.command import build_result, command
from stratune.core.errors import listing, option
from stratune.core.progress import progress


@command(PlanSettings)
def plan(settings: PlanSettings) -> PlanResult:
    """Find the cheapest numbers of PSUs and interviews that meet CV targets, or the best precision for a budget.

    Returns:
        The numbers in `groups`, the promised CVs in `targets`, and the `curve` of cost against precision. Saved, it
        includes a `design.toml` that draws the sample, whose settings are also in `design_settings`.

    Example:
        >>> stratune.plan("demo/plan.toml").targets["met"].all()
        True
    """
    frame = read_frame(settings)
    model = PlanModel(frame, settings, measure_targets(frame, settings))
    with progress("Planning", total=1) as advance:
        search = PlanSearch(model, advance)
        if (found := search.run()) is None:
            raise refusal(model, replace(search, caution=1).allocator())
        best, design = found
        allocator = search.allocator()
        tables = {
            "groups": outputs.group_table(model, best),
            "targets": outputs.target_table(model, best, design),
            **outputs.curve_tables(model, allocator, best),
        }
        cheapest = best if settings.budget is None else allocator.best(rough=True)

    if any(table.path is None for table in frame.inputs.values()):
        tables["frame"] = frame.psus.frame.joined()
        tables |= {role: table.frame for role, table in frame.inputs.items() if role == "adjacency"}
    headline = {
        "cost": best.cost,
        "n_psus": best.psus.sum(),
        "n_interviews": best.interviews.sum(),
        "worst_ratio": tables["curve"].filter("is_plan")["worst_ratio"].item(),
        "cost_of_targets": cheapest and cheapest.cost,
        "design": planned_design(settings, tables),
    }
    warnings = [*frame.warnings, *_warnings(settings)]
    return build_result(PlanResult, settings, tables=tables, headline=headline, inputs=frame.inputs, warnings=warnings)


def _warnings(settings: PlanSettings) -> list[str]:
    warnings = []
    if replaced := [option(name) for name in PLANNED if getattr(settings, name) is not None]:
        warnings.append(f"The plan's own numbers take the place of {listing(replaced)}.")
    if settings.time_limit is not None:
        warnings.append(
            "--time-limit is not used, since the design must find the very strata that were planned. --search-work "
            "sets the amount of work instead."
        )
    return warnings
