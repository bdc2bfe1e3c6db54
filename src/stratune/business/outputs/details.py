"""The tables of an estimate that have a row for each unit or fit."""

import numpy as np
import polars as pl

from stratune.business.estimators.protocol import Estimates
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import FayReplicates
from stratune.core.labels import beside


def weights_table(estimates: Estimates) -> pl.DataFrame:
    """A row for each matched pair."""
    pairs, weighting = estimates.pairs, estimates.weighting
    columns = {
        "design_weight": pairs.panel.weight[pairs.report],
        "residual": weighting.residuals,
        "link_weight": np.where(weighting.atypical, 1.0, weighting.weights),
        "atypical": weighting.atypical,
    }
    if weighting.fits:
        columns["smoothed_weight"] = weighting.fits.weights
    groups = {column.name: column.gather(pairs.group) for column in pairs.names.groups}
    return beside(_pair_labels(pairs), columns | groups)


def replicates_table(pairs: MatchedPairs, replicates: FayReplicates) -> pl.DataFrame:
    """Each matched pair's design weight in each replicate."""
    weights = {
        f"replicate_{number + 1}": pairs.weight * replicates.factors(pairs, number) for number in range(replicates.size)
    }
    return beside(_pair_labels(pairs), weights)


def _pair_labels(pairs: MatchedPairs) -> pl.DataFrame:
    units = pairs.names.units[pairs.panel.unit[pairs.report]]
    return beside(units, {"period": pl.Series(pairs.periods).gather(pairs.period)})


def fits_table(estimates: Estimates) -> pl.DataFrame:
    """A row for each group and period, with what the smoother chose."""
    pairs, fits = estimates.pairs, estimates.weighting.fits
    assert fits
    first = pairs.fit_starts[:-1]
    columns = {
        "period": pl.Series(pairs.periods).gather(pairs.period[first]),
        "matched_units": np.diff(pairs.fit_starts),
        **fits.parameters,
        "accurate": fits.accurate,
    }
    return beside(pairs.names.groups[pairs.group[first]], columns)
