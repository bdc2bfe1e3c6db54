"""The `stratify` command."""

import polars as pl

from stratune.commands.command import build_result, command
from stratune.core.labels import unused_name
from stratune.strata.inputs import read_units
from stratune.strata.result import StratifyResult
from stratune.strata.settings import StratifySettings
from stratune.strata.stratification import stratify_groups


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
