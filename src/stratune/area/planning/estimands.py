"""What each target estimates, and how that varies between the PSUs and within them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.area.frame import PsuFrame
from stratune.area.planning.settings import PlanSettings, Target
from stratune.area.planning.variation import unit_variances
from stratune.core.arrays import Floats
from stratune.core.errors import InputError
from stratune.core.matching import find_codes
from stratune.core.sums import ratio

MOST_TARGETS = 1000
DOMAIN_SIZE_CV = 0.2
"""A domain's mean is a ratio, and its variance formula holds only while the denominator is this precise."""


class Estimate(NamedTuple):
    """What a target is set for."""

    variable: str
    by: str | None
    domain: str | None
    estimate: str


@dataclass(frozen=True, eq=False)
class Estimands:
    """A column for each target in each of its domains. Errors are shares of the estimate, so variances are CV²."""

    table: pl.DataFrame
    """The fields of `Estimate`, `value`, `fitted`, `added` and `target_cv`."""
    units: Floats
    """Each PSU's number of households, or other final units."""
    totals: Floats
    """PSU × target: the total of the linearised variable."""
    residuals: Floats
    """The part of it that comes from the PSU's mean being unlike the domain's, which is the part that ages."""
    squares: Floats
    """Its sum of squares within the PSU, times the design effect there."""

    @property
    def allowed(self) -> Floats:
        """The variance that each target allows."""
        return np.asarray(self.table["target_cv"] ** 2)


def measure_targets(frame: PsuFrame, settings: PlanSettings) -> Estimands:
    """Domains are made of counties, so a PSU may lie in several.

    A domain that is no group may get few PSUs or none. Where its mean has a target, its size gets one too, and the
    mean's variance is raised by the factor 1 + CV² of that size.
    """
    stated = _stated(frame, settings)
    sizes = {
        key: Estimate(settings.units, key.by, key.domain, "total")
        for key in stated
        if key.estimate == "mean" and key.by not in (None, *settings.by)
    }
    cvs = stated | {size: DOMAIN_SIZE_CV for size in sizes.values() if size not in stated}
    if len(cvs) > MOST_TARGETS:
        raise InputError(
            f"The targets make {len(cvs):,} estimates, and the most is {MOST_TARGETS:,}. Use wider domains."
        )
    values, *parts = zip(*(_parts(frame, settings, key) for key in cvs), strict=True)
    totals, residuals, squares = map(np.column_stack, parts)
    factors = np.array([1 + cvs[sizes[key]] ** 2 if key in sizes else 1 for key in cvs])
    table = pl.DataFrame(list(cvs), dict.fromkeys(Estimate._fields, pl.String), orient="row").with_columns(
        value=pl.Series(values, dtype=pl.Float64),
        fitted=pl.col("variable").is_in([*settings.variables, *settings.balance]),
        added=pl.Series([key not in stated for key in cvs]),
        target_cv=pl.Series(cvs.values()),
    )
    units = frame.psus.sums(frame.psus.frame.amounts(settings.units))
    return Estimands(table, units, totals * np.sqrt(factors), residuals * np.sqrt(factors), squares * factors)


def _stated(frame: PsuFrame, settings: PlanSettings) -> dict[Estimate, float]:
    """A target for one domain overrides that for all. Of two for the same domains, the stricter holds."""
    general: dict[Estimate, float] = {}
    particular: dict[Estimate, float] = {}
    for target in settings.targets:
        if target.variable in frame.categorical:
            raise InputError(
                f"{target.variable} holds categories. A target needs a column of numbers, such as one category's share."
            )
        estimate = target.estimate or ("total" if settings.is_summed(target.variable) else "mean")
        cvs = general if target.domain is None else particular
        for domain in _domains(frame, target):
            key = Estimate(target.variable, target.by, domain, estimate)
            cvs[key] = min(target.cv, cvs.get(key, 1))
    return general | particular


def _domains(frame: PsuFrame, target: Target) -> list[str] | list[None]:
    if target.by is None:
        return [None]
    labels = frame.psus.frame.codes(target.by)
    if target.domain is None:
        return labels.unique().sort().to_list()
    return find_codes([target.domain], labels, "the frame", "--targets")


def _parts(frame: PsuFrame, settings: PlanSettings, key: Estimate) -> tuple[float, Floats, Floats, Floats]:
    """The true value, and the PSUs' totals, residuals and sums of squares. Units outside the domain count as 0."""
    psus, variable = frame.psus, key.variable
    all_units = psus.frame.amounts(settings.units)
    inside = (
        np.ones(len(all_units), np.bool_) if key.by is None else (psus.frame.codes(key.by) == key.domain).to_numpy()
    )
    units, values = all_units * inside, psus.frame.numbers(variable, allow_missing=True)
    if np.isnan(values).any():
        values = np.where(np.isnan(values), frame.variables.measured[variable].means.values[psus.psu_of, 0], values)
    county_totals = values * (inside if settings.is_summed(variable) else units)
    counts, totals = psus.sums(units), psus.sums(county_totals)
    if not (total := totals.sum()) or not counts.any():
        raise InputError(
            f"{variable if counts.any() else settings.units} adds up to 0{f' in {key.domain}' * bool(key.domain)}, so "
            f"the {key.estimate} of {variable} has no CV. Set targets for other domains, or for another variable."
        )
    mean, means = total / counts.sum(), ratio(totals, counts, 0)
    centre = mean if key.estimate == "mean" else 0
    variances = unit_variances(psus, settings, variable, ratio(county_totals, units, 0), units, means)
    effect = settings.within_deff.get(variable, 1) if isinstance(settings.within_deff, dict) else settings.within_deff
    squares = effect * counts * (variances + (1 - ratio(counts, psus.sums(all_units), 0)) * (means - centre) ** 2)
    return centre or total, (totals - centre * counts) / total, (totals - mean * counts) / total, squares / total**2
