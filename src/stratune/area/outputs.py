"""The tables and figures of a design."""

from typing import Any, NamedTuple

import numpy as np
import polars as pl

from stratune.area.frame import PsuFrame
from stratune.area.precision import Precision
from stratune.area.psus import Psus
from stratune.area.redesign import Selection
from stratune.area.replicates import FAY
from stratune.area.settings import DesignSettings
from stratune.area.standard_errors import VarianceEstimators
from stratune.area.stratifying import PsuStrata
from stratune.core.arrays import Ints
from stratune.core.errors import listing
from stratune.core.labels import output_names, unused_name, whole_if_all

OWN_COLUMNS = [
    *("psu", "name", "self_representing", "stratum", "probability", "selected", "weight", "variance_stratum"),
    *("within_rate", "workload", "previous_share", "change", "status", "n_members", "imputed"),
]
"""Names that a user's column never takes, whether or not this design has them."""


class Outputs(NamedTuple):
    """What `build_result` takes."""

    tables: dict[str, pl.DataFrame]
    headline: dict[str, Any]
    warnings: list[str]


def design_outputs(frame: PsuFrame, strata: PsuStrata, selection: Selection, trials: Ints) -> Outputs:
    """All that a design's result holds but its seed. `trials` are draws by the procedure that made the selection."""
    psus, settings, design = frame.psus, frame.settings, strata.design
    independent = selection.headline["independent_strata"]
    joined = psus.frame.joined()
    names = output_names(joined.columns, OWN_COLUMNS)
    psu_table = _psu_table(frame, _described(frame, joined).rename(names, strict=False), strata, selection, names)
    sample = psu_table.filter("selected").drop("selected").sort("stratum", maintain_order=True)
    counties = joined.select(pl.selectors.by_name(*dict.fromkeys([settings.id, *settings.name]))).rename(
        names, strict=False
    )
    members = psu_table.select("psu", "stratum", "selected")[psus.psu_of].with_columns(**selection.county_columns)
    precision = Precision(frame, design, trials, independent)
    errors = VarianceEstimators(frame, strata, np.flatnonzero(selection.sample), trials, independent)
    tables = {
        "psus": psu_table,
        "sample": sample,
        "members": counties[:, :1].hstack(members).hstack(counties[:, 1:]),
        **strata.found.tables,
        "strata": _strata_table(strata, sample),
        "variance": precision.variance_table(errors.mean_estimates()),
        **errors.tables(),
        **selection.tables,
        "joined_frame": joined,
        "unjoined": pl.DataFrame(
            psus.frame.unjoined, dict.fromkeys(["file", "code", "problem"], pl.String), orient="row"
        ),
    }
    if domains := settings.domains or settings.by:
        tables["domain_variance"] = precision.domain_table(domains)
    if frame.controls:
        tables["control"] = precision.control_table(selection.sample)
    if n_draws := settings.draws or len(trials) * ("overlap_method" in selection.headline):
        numbers = np.repeat(np.arange(1, n_draws + 1), trials.shape[1])  # a redesign's cannot be made again later
        tables["draws"] = pl.DataFrame({"draw": numbers, "psu": psus.codes.gather(trials[:n_draws].ravel())})
    headline = {
        "n_members": len(psus.frame.ids),
        "n_psus": len(psus.codes),
        "n_self_representing": psus.self_representing.sum(),
        "n_selected": selection.sample.sum(),
        **strata.found.headline,
        "selection": "balanced" if settings.is_balanced else "independent",
        **selection.headline,
        "n_trials": len(trials),
        "n_replicates": tables["replicates"].width - 1,
        "fay": FAY,
        "degrees_of_freedom": errors.freedom,
        "replicates_are_unbiased": errors.is_unbiased,
        "categorical": frame.categorical,
        "columns": names,
    }
    warnings = [*frame.warnings, *strata.found.warnings, *selection.warnings, *_sample_warnings(sample, errors)]
    return Outputs(tables, headline, warnings)


def _described(frame: PsuFrame, joined: pl.DataFrame) -> pl.DataFrame:
    """The frame's columns by PSU: the groups, variables and amounts, and then all the others."""
    psus, settings = frame.psus, frame.settings
    columns = {} if psus.groups is None else psus.groups.to_dict()
    for name, one in frame.variables.measured.items():
        numbers = one.totals if settings.is_summed(name) else one.means.values
        columns[name] = psus.main_codes(name) if one.means.is_categorical else pl.Series(numbers[:, 0])
    for name in _amounts(settings):
        columns[name] = whole_if_all(pl.Series(psus.sums(psus.frame.amounts(name))))
    others = [column for column in joined if column.name not in (*columns, settings.id, settings.psu)]
    return pl.DataFrame(columns | {column.name: _carried(psus, column) for column in others})


def _amounts(settings: DesignSettings) -> list[str]:
    return [name for name in (settings.size, settings.area, settings.workload) if name is not None]


def _carried(psus: Psus, column: pl.Series) -> pl.Series:
    """The label that most of a PSU's size has. A number might be a sum or a mean, so it stands only if all share it."""
    main = psus.main_rows(column.to_frame()).to_series()
    if not column.dtype.is_numeric():
        return main
    differs = psus.sums(column.ne_missing(main.gather(psus.psu_of)).to_numpy().astype(np.float64)) > 0
    return main.set(pl.Series(differs), None)


def _psu_table(
    frame: PsuFrame, described: pl.DataFrame, strata: PsuStrata, selection: Selection, names: dict[str, str]
) -> pl.DataFrame:
    """A PSU's weight, rate and workload are those that it has if it is selected."""
    psus, settings, design = frame.psus, frame.settings, strata.design
    weights, size = 1 / np.where(design.probabilities > 0, design.probabilities, np.nan), names[settings.size]
    own: dict[str, Any] = {
        "psu": psus.codes,
        **({} if psus.names is None else {"name": psus.names}),
        size: described[size],
        "self_representing": psus.self_representing,
        "stratum": design.strata + 1,
        "probability": design.probabilities,
        "selected": selection.sample,
        "weight": weights,
        "variance_stratum": strata.variance_strata + 1,
    }
    if settings.sampling_rate is not None:
        own["within_rate"] = psus.by_group(settings.sampling_rate, "sampling_rate") * weights
        units = described[names[settings.workload or settings.size]].to_numpy()
        own["workload"] = np.minimum(own["within_rate"], 1) * units
    imputed = np.any([one.imputed for one in frame.variables.measured.values()], axis=0)
    own |= {**selection.psu_columns, "n_members": np.bincount(psus.psu_of), "imputed": imputed}
    return pl.DataFrame(own, nan_to_null=True).hstack(described.drop(size))


def _strata_table(strata: PsuStrata, sample: pl.DataFrame) -> pl.DataFrame:
    """The table that `stratify` gives, with each stratum's pairing, and its selected PSU if it has just one."""
    table = strata.found.tables["strata"]
    added = (
        sample.group_by("stratum", maintain_order=True)
        .agg(pl.first("variance_stratum"), selected_psu=pl.when(pl.len() == 1).then(pl.first("psu")))
        .head(table.height)
        .drop("stratum")
    )
    return table.rename({name: unused_name(name, table.columns) for name in added.columns}, strict=False).hstack(added)


def _sample_warnings(sample: pl.DataFrame, errors: VarianceEstimators) -> list[str]:
    """What stands in the way of using the sample as it is."""
    warnings = []
    if "within_rate" in sample.columns and len(short := sample.filter(pl.col("within_rate") > 1)["psu"]):
        warnings.append(
            f"Selected PSUs that are too small for the sampling rate, with a within_rate above 1: {listing(short)}. "
            "Take all their units, and weight them by the PSU's weight alone."
        )
    if not errors.freedom and (sample["probability"] < 1).any():
        warnings.append(
            "A single stratum has none to pair with, so the sample cannot estimate its between-PSU variance."
        )
    return warnings
