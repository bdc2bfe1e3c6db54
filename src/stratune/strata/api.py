"""The commands `stratify` and `tradeoff`."""

from itertools import product

import polars as pl

from stratune.commands.command import build_result, command
from stratune.core.errors import InfeasibleError
from stratune.core.labels import unused_name
from stratune.core.progress import progress
from stratune.strata.inputs import read_units
from stratune.strata.result import StratifyResult, TradeoffResult
from stratune.strata.settings import StratifySettings, TradeoffSettings
from stratune.strata.solvers.solving import Effort
from stratune.strata.stratification import Stratification, stratify_groups


@command(StratifySettings)
def stratify(settings: StratifySettings) -> StratifyResult:
    """Group PSUs into homogeneous strata of nearly equal size.

    Returns:
        Each PSU's stratum in `assignment`, the strata's sizes and centres in `strata`, and the objective's value.

    Example:
        >>> columns = {"id": "id", "size": "population", "variables": ["median_income", "latitude", "longitude"]}
        >>> stratune.stratify("demo/northeast.csv", n_strata=6, **columns).strata.height
        6
    """
    units, table = read_units(settings)
    settings.expect_rows("assignment", len(units.ids))
    outlines = settings.outlines(units.ids)
    found = stratify_groups(units, settings)
    codes = [settings.id, *settings.by, *filter(None, [settings.start, settings.compare])]
    codes += [variable.name for variable in units.variables if variable.is_categorical]
    numbers = [variable.name for variable in units.variables if not variable.is_categorical]
    frame = table.tidied(codes=codes, numbers=[*filter(None, [settings.size]), *numbers])
    added = [pl.Series("stratum", found.stratum), pl.Series("probability", found.probability)]
    renamed = {column.name: unused_name(column.name, frame.columns) for column in added}
    tables = {"assignment": frame.rename(renamed, strict=False).with_columns(added), **found.tables, **outlines}
    roles = {name: table.column(name) for name in filter(None, [settings.id, settings.size, *settings.variables])}
    columns = {name: renamed.get(column, column) for name, column in roles.items()}
    return build_result(
        StratifyResult,
        settings,
        tables=tables,
        headline={**found.headline, "columns": columns},
        inputs={"frame": table},
        warnings=found.warnings,
    )


COLUMNS = {
    "n_strata": pl.Int64,
    "tolerance": pl.Float64,
    **dict.fromkeys(["objective_value", "trace_w", "largest_deviation", "objective_bound", "gap"], pl.Float64),
    "optimal": pl.Boolean,
    "stop_reason": pl.String,
    "note": pl.String,
}


@command(TradeoffSettings)
def tradeoff(settings: TradeoffSettings) -> TradeoffResult:
    """Stratify for each number of strata and each tolerance, and list what each achieves.

    Returns:
        The table `tradeoff`, with a row for each number of strata and tolerance.

    Example:
        >>> columns = {"id": "id", "size": "population", "variables": ["median_income", "latitude", "longitude"]}
        >>> stratune.tradeoff("demo/northeast.csv", n_strata=[4, 6], **columns).tradeoff.height
        2
    """
    units, table = read_units(settings)
    cases = list(product(sorted(set(settings.n_strata)), sorted(set(settings.tolerance))))
    clock = Effort(time_limit=settings.time_limit)
    rows: list[dict[str, object]] = []
    warnings: dict[str, None] = {}
    tighter: dict[int, Stratification] = {}
    with progress("Stratifying", total=len(cases)) as advance:
        for number, (k, tolerance) in enumerate(cases):
            case = {"n_strata": k, "tolerance": tolerance if settings.has_tolerance else None}
            seconds = clock.part(1 / (len(cases) - number)).time_limit
            try:
                options = settings.model_copy(update={**case, "time_limit": seconds})
                found = stratify_groups(units, options, fallback=tighter.get(k))
            except InfeasibleError as error:
                rows.append({**case, "stop_reason": "no-answer", "note": str(error)})
            else:
                tighter[k] = found
                rows.append({**found.headline, **case})
                warnings |= dict.fromkeys(found.warnings)
            advance(1)
            if rows[-1]["stop_reason"] == "interrupted":
                warnings[f"The run was interrupted after {len(rows)} of its {len(cases)} cases."] = None
                break
    if not tighter:
        raise InfeasibleError(f"No case has an answer. {rows[-1]['note']}")
    return build_result(
        TradeoffResult,
        settings,
        tables={"tradeoff": pl.from_dicts(rows, COLUMNS)},
        headline={"method": settings.method, "objective": settings.objective, "n_units": len(units.ids)},
        inputs={"frame": table},
        warnings=warnings,
    )
