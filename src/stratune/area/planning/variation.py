"""How a variable varies among the units of a PSU, from what the settings say of it."""

import numpy as np

from stratune.area.planning.settings import PlanSettings
from stratune.area.psus import Psus
from stratune.core.arrays import Floats
from stratune.core.errors import InputError, listing
from stratune.core.sums import ratio


def unit_variances(
    psus: Psus, settings: PlanSettings, variable: str, county_means: Floats, units: Floats, means: Floats
) -> Floats:
    """The variance in each PSU, among the `units` that its counties have in a domain, whose means are given."""
    if variable == settings.units:
        return np.zeros(len(means))
    if variable in (cvs := settings.within_cv or {}):
        return (cvs[variable] * means) ** 2
    if variable in (sds := settings.within_sd or {}):
        if not isinstance(sd := sds[variable], str):
            return np.full(len(means), sd**2)
        squares = psus.frame.amounts(sd) ** 2 + (county_means - means[psus.psu_of]) ** 2
        return ratio(psus.sums(units * squares), psus.sums(units), 0)
    whole, name = (1, "proportions") if variable in settings.proportions else (100, "percentages")
    if len(beyond := psus.frame.ids.filter((county_means < 0) | (county_means > whole))):
        other = " If it is in per cent, name it in --percentages." * (whole == 1)
        raise InputError(f"--{name} names {variable}, which is not from 0 to {whole} in {listing(beyond)}.{other}")
    if whole == 100 and (
        settings.is_summed(variable) or np.nanmax(psus.frame.numbers(variable, allow_missing=True)) <= 1
    ):
        raise InputError(
            f"--percentages names {variable}, which is a count or is never above 1. Name it in --proportions, after "
            "dividing it by 100 if it is indeed in per cent."
        )
    return means * (whole - means)
