"""The tables of a design."""

from typing import Any

import numpy as np
import polars as pl

from stratune.area.psus import Psus, Variables
from stratune.area.redesign import Selection
from stratune.area.settings import DesignSettings
from stratune.area.stratifying import PsuStrata
from stratune.area.variance import size_sorted_strata, unstratified_variance, variance
from stratune.core.errors import listing
from stratune.core.labels import output_names, unused_name, whole_if_all

OWN_COLUMNS = [
    *("psu", "name", "self_representing", "stratum", "probability", "selected", "weight", "variance_stratum"),
    *("within_rate", "workload", "previous_share", "change", "n_members", "imputed"),
]
"""Names that a user's column never takes, whether or not this design has them."""


def column_names(settings: DesignSettings) -> dict[str, str]:
    """What the tables call each of the user's columns."""
    return output_names([settings.id, *settings.by, *settings.all_variables, *_amounts(settings)], OWN_COLUMNS)


def _amounts(settings: DesignSettings) -> list[str]:
    return [name for name in (settings.size, settings.area, settings.workload) if name is not None]


def describe_psus(psus: Psus, variables: Variables) -> pl.DataFrame:
    """All that the frame says of each PSU."""
    settings = psus.settings
    columns = [
        *([] if psus.groups is None else psus.groups),
        *map(pl.Series, settings.all_variables, variables.values.T),
        *(whole_if_all(pl.Series(name, psus.sums(psus.frame.amounts(name)))) for name in _amounts(settings)),
    ]
    names = column_names(settings)
    return pl.DataFrame(
        {"psu": psus.codes, **({} if psus.names is None else {"name": psus.names})}
        | {"n_members": np.bincount(psus.psu_of), "imputed": variables.imputed}
        | {names[column.name]: column for column in columns}
    )


def design_tables(
    psus: Psus, variables: Variables, described: pl.DataFrame, strata: PsuStrata, selection: Selection
) -> dict[str, pl.DataFrame]:
    """Every table of the result."""
    psu_table = _psu_table(psus, described, strata, selection)
    sample = psu_table.filter("selected").drop("selected").sort("stratum")
    ids = psus.frame.ids.alias(column_names(psus.settings)[psus.frame.id])
    return {
        "psus": psu_table,
        "sample": sample,
        "members": psu_table.select("psu", "stratum", "selected")[psus.psu_of].insert_column(0, ids),
        **strata.found.tables,
        "strata": _strata_table(strata, sample),
        "variance": _variance_table(psus, variables, strata),
        **selection.tables,
        "joined_frame": pl.DataFrame(psus.frame.used),
        "unjoined": pl.DataFrame(
            psus.frame.unjoined, dict.fromkeys(["file", "code", "problem"], pl.String), orient="row"
        ),
    }


def _psu_table(psus: Psus, described: pl.DataFrame, strata: PsuStrata, selection: Selection) -> pl.DataFrame:
    """A PSU's weight, rate and workload are those that it has if it is selected."""
    settings, design, names = psus.settings, strata.design, column_names(psus.settings)
    weights = 1 / np.where(design.probabilities > 0, design.probabilities, np.nan)
    own: dict[str, Any] = {
        "self_representing": psus.self_representing,
        "stratum": design.strata + 1,
        "probability": design.probabilities,
        "selected": selection.sample,
        "weight": weights,
        "variance_stratum": strata.variance_strata[design.strata] + 1,
    }
    if settings.sampling_rate is not None:
        own["within_rate"] = settings.sampling_rate * weights
        own["workload"] = own["within_rate"] * described[names[settings.workload or settings.size]].to_numpy()
    first = [name for name in ("psu", "name", names[settings.size]) if name in described.columns]
    drawn = pl.DataFrame(own | selection.psu_columns, nan_to_null=True)
    return described.select(pl.selectors.by_name(first)).hstack(drawn).hstack(described.drop(first))


def _strata_table(strata: PsuStrata, sample: pl.DataFrame) -> pl.DataFrame:
    """The table that `stratify` gives, with each stratum's pairing and its selected PSU."""
    table = strata.found.tables["strata"]
    added = sample.head(table.height).select("variance_stratum", selected_psu="psu")
    return table.rename({name: unused_name(name, table.columns) for name in added.columns}, strict=False).hstack(added)


def _variance_table(psus: Psus, variables: Variables, strata: PsuStrata) -> pl.DataFrame:
    """Each variable's total, with its variance and CV under this design and under two simpler ones."""
    settings = psus.settings
    drawn = ~psus.self_representing & (psus.sizes > 0)
    labels, sizes, totals = strata.design.strata[drawn], psus.sizes[drawn], variables.totals[drawn]
    variances = {
        "": variance(labels, sizes, totals),
        "size_sorted_": variance(size_sorted_strata(labels, psus.group[drawn], sizes), sizes, totals),
        "unstratified_": unstratified_variance(labels.max() + 1, sizes, totals),
    }
    total = variables.totals.sum(axis=0)
    columns = {
        "variable": settings.all_variables,
        "design_variable": np.arange(len(total)) < len(settings.variables),
        "total": total,
    }
    for prefix, values in variances.items():
        columns[f"{prefix}variance"] = values
        columns[f"{prefix}cv"] = np.sqrt(values) / np.where(total != 0, np.abs(total), np.nan)
    return pl.DataFrame(columns).fill_nan(None)


def join_warnings(unjoined: pl.DataFrame) -> list[str]:
    """A sentence for each file and direction in which codes failed to join."""
    failures = unjoined.group_by("file", "problem", maintain_order=True).agg("code")
    return [
        f"In the join with {file}, these codes are {problem} (see the table unjoined): {listing(codes)}."
        for file, problem, codes in failures.iter_rows()
    ]


def sample_warnings(sample: pl.DataFrame, strata: PsuStrata) -> list[str]:
    """What stands in the way of using the sample as it is."""
    warnings = []
    if "within_rate" in sample.columns and len(short := sample.filter(pl.col("within_rate") > 1)["psu"]):
        warnings.append(
            f"Selected PSUs that are too small for the sampling rate, with a within_rate above 1: {listing(short)}. "
            "Take all their units, and weight them by the PSU's weight alone."
        )
    if strata.found.stratum.max() == 1:
        warnings.append(
            "A single stratum has none to pair with, so the sample cannot estimate its between-PSU variance."
        )
    return warnings
