"""From the counties' columns to the PSUs' means and totals."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from stratune.area.aggregation import weighted_means
from stratune.area.psus import Psus
from stratune.core.arrays import Bools, Floats
from stratune.core.errors import InputError, listing
from stratune.core.sums import ratio
from stratune.strata.variables import Variable, indicators, numeric

RATE_NAME = re.compile(r"(?i)dens|(^|[\W_])(rate|per|pct|percent|share|mean|median|average|avg|index)($|[\W_])")
FEWEST_TO_JUDGE = 8


class Measured(NamedTuple):
    """One variable, with a column for each of its categories if it has them."""

    means: Variable
    """Per unit of size, as strata are formed on it. That holds for a count too."""
    totals: Floats
    county_totals: Floats
    imputed: Bools


@dataclass(frozen=True, eq=False)
class PsuVariables:
    """The design variables, the others, and the numbers to balance on."""

    measured: dict[str, Measured]
    warnings: list[str]

    @cached_property
    def names(self) -> list[str]:
        """The name of each column of `totals`."""
        return [label for one in self.measured.values() for label in one.means.labels]

    @cached_property
    def totals(self) -> Floats:
        """PSU × variable."""
        return np.hstack([one.totals for one in self.measured.values()])

    @cached_property
    def county_totals(self) -> Floats:
        """County × variable."""
        return np.hstack([one.county_totals for one in self.measured.values()])


def measure(psus: Psus, names: list[str], categorical: list[str]) -> PsuVariables:
    """Sum or average each variable over the counties of each PSU. A category is its share of the PSU's size."""
    measured, warnings = {}, list[str]()
    for name in names:
        if name in categorical:
            measured[name] = _averaged(psus, indicators(name, psus.frame.codes(name, allow_missing=True)), warnings)
        elif psus.settings.is_summed(name):
            measured[name] = _summed(psus, name)
        else:
            measured[name] = _averaged(psus, numeric(name, psus.frame.numbers(name, allow_missing=True)), warnings)
    return PsuVariables(measured, warnings)


def _summed(psus: Psus, name: str) -> Measured:
    counts = psus.frame.numbers(name)
    totals = psus.sums(counts)
    rates = ratio(totals, psus.sizes, totals.sum() / (psus.sizes.sum() or 1))
    return Measured(numeric(name, rates), totals[:, None], counts[:, None], np.zeros(len(totals), dtype=np.bool_))


def _averaged(psus: Psus, variable: Variable, warnings: list[str]) -> Measured:
    name, absent = variable.name, np.isnan(variable.values[:, 0])
    means = np.column_stack([weighted_means(column, psus.county_sizes, psus.psu_of) for column in variable.values.T])
    lacking = np.isnan(means[:, 0])
    if len(skipped := psus.frame.ids.filter(absent & ~lacking[psus.psu_of])):
        warnings.append(
            f"These counties have no {name}, so their PSU's mean uses its other counties: {listing(skipped)}."
        )
    if lacking.any():
        means = np.column_stack([_imputed(psus, name, column) for column in means.T])
        warnings.append(
            f"These PSUs have no {name}, and take their group's mean: {listing(psus.codes.filter(lacking))}."
        )
    county_totals = np.where(absent[:, None], means[psus.psu_of], variable.values) * psus.county_sizes[:, None]
    return Measured(variable._replace(values=means), means * psus.sizes[:, None], county_totals, lacking)


def _imputed(psus: Psus, name: str, means: Floats) -> Floats:
    cure = "Supply the values, or give --missing group-mean."
    if psus.settings.missing == "group-mean":
        means = np.where(np.isnan(means), weighted_means(means, psus.sizes, psus.group)[psus.group], means)
        cure = "No PSU of the same group has a value either, so there is no mean to take."
    if (lacking := np.isnan(means)).any():
        cure = psus.frame.failed_join(name, lacking[psus.psu_of]) or cure
        raise InputError(f"{name} has no value in any county of PSU {listing(psus.codes.filter(lacking))}. {cure}")
    return means


def refuse_unnamed_count(name: str, values: Floats, sizes: Floats, size_name: str) -> None:
    """A count that is taken for a mean would be multiplied by the size. It shows by growing in step with the size.

    On logarithms, a count's slope on size is near 1 and a mean's near 0. The test is that it lies clearly above ½.
    """
    usable = (values > 0) & (sizes > 0)
    if usable.sum() < FEWEST_TO_JUDGE or RATE_NAME.search(name):
        return
    x, y = (np.log(column[usable]) - np.log(column[usable]).mean() for column in (sizes, values))
    if (squares := x @ x) < 1e-9:
        return
    slope = x @ y / squares
    error = np.sqrt(((y - slope * x) ** 2).sum() / (len(x) - 2) / squares)
    if slope - 3 * error > 0.5:
        raise InputError(
            f"{name} grows in step with {size_name}, as a count does, but is not in --summed. If a PSU's {name} is the "
            f"sum of its counties', add it to --summed. If it is a mean or a rate, add it to --averaged."
        )
