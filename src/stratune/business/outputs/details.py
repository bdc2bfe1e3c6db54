"""The tables of an estimate that have a row for each unit or fit.

The long ones hold their labels as enumerations, which take a quarter of the memory, until `as_text` is called.
"""

import numpy as np
import polars as pl
from polars import selectors

from stratune.business.estimators.protocol import Estimates
from stratune.business.pairs import MatchedPairs
from stratune.business.replicates import FayReplicates
from stratune.core.arrays import Ints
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
    groups = {column.name: _labels(column, pairs.group) for column in pairs.names.groups}
    return beside(_pair_labels(pairs), columns | groups)


def replicates_table(pairs: MatchedPairs, replicates: FayReplicates) -> pl.DataFrame:
    """Each matched pair's design weight in each replicate."""
    weights = {
        f"replicate_{number + 1}": pairs.weight * replicates.factors(pairs, number) for number in range(replicates.size)
    }
    return beside(_pair_labels(pairs), weights)


def _pair_labels(pairs: MatchedPairs) -> pl.DataFrame:
    units = _labels(pairs.names.units.to_series(), pairs.panel.unit[pairs.report])
    return beside(units.to_frame(), {"period": _labels(pl.Series(pairs.periods), pairs.period)})


def _labels(labels: pl.Series, codes: Ints) -> pl.Series:
    return labels.cast(pl.Enum(labels.unique(maintain_order=True))).gather(codes)


def as_text(table: pl.DataFrame) -> pl.DataFrame:
    """The table with its labels as a result holds them."""
    return table.with_columns(selectors.enum().cast(pl.String))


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
