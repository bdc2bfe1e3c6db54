"""Whether a sample and its census count in the same units."""

from collections.abc import Sequence

import numpy as np

from stratune.business.estimators.protocol import Estimator
from stratune.business.pairs import MatchedPairs
from stratune.core.errors import InputError

SUSPECT = 3
"""Sampling error and nonresponse seldom put the two totals this many times apart."""
OTHER_UNITS = 300
"""From here on, the census is taken to be in thousands or to be an index."""


def check_scale(pairs: MatchedPairs, estimators: Sequence[Estimator]) -> list[str]:
    """Warnings about the benchmark. Links suit a census in any units, but atypical reports are added to its levels."""
    reports = pairs.panel
    rows = (reports.period == 0) & np.isfinite(pairs.benchmark)[reports.cell]
    weighted = float((reports.weight[rows] * reports.value[rows]).sum())
    census = float(np.nansum(pairs.benchmark))
    if census == 0:
        raise InputError(f"The census is 0 in every sampled group in {pairs.periods[0]}, so every level would be 0.")
    if census / SUSPECT <= weighted <= census * SUSPECT:
        return []
    share = f"{weighted / census:,.0f} times" if weighted > census else f"{100 * weighted / census:.2g}% of"
    found = f"In {pairs.periods[0]}, the weighted total of the sample is {share} that of the census."
    sets_aside = pairs.atypical.any() or any(estimator.sets_aside for estimator in estimators)
    if sets_aside and weighted > OTHER_UNITS * census:
        raise InputError(
            f"{found} Atypical reports are added to the levels as they are, so both files must be in the same units. "
            "If the census is in thousands, multiply it out."
        )
    return [f"{found} Check the weights, and that both files are in the same units."]
