"""The tables of a study."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import polars as pl

from stratune.core.arrays import Floats
from stratune.core.labels import beside
from stratune.studies.criteria import Criteria
from stratune.studies.inputs import Prepared
from stratune.studies.measures import paper_statistics, statistics
from stratune.studies.tally import Tally


def study_tables(prepared: Prepared, tally: Tally) -> dict[str, pl.DataFrame]:
    """The statistics of each method: over all cells, by quarter of them, by kind of total, and for every series."""
    study, cells = prepared.study, prepared.cells.height
    methods = [estimator.name for estimator in study.estimators]
    by_scope = tally.estimate(partial(statistics, scopes=study.scopes))
    by_series = tally.estimate(partial(statistics, scopes=None))
    series = pl.DataFrame(
        {"benchmark_level": study.layout.with_totals(study.truth)[0], "confidential": prepared.enumeration.confidential}
    )
    facts = {"quarter": prepared.quarter, "sample_units": prepared.sample_units}
    units = pl.col("sample_units")
    quarters = (
        pl.DataFrame(facts)
        .group_by("quarter")
        .agg(cells=pl.len().cast(pl.Int64), min_sample_units=units.min(), max_sample_units=units.max())
        .sort("quarter")
    )
    kinds = prepared.totals.group_by("total", maintain_order=True).agg(count=pl.len().cast(pl.Int64))
    rows = partial(_by_method, methods)
    return {
        "methods": rows(pl.DataFrame({"cells": [cells]}), by_scope, 0),
        "by_size": rows(quarters, by_scope, 1),
        "by_total": rows(kinds, by_scope, 1 + quarters.height),
        "cells": rows(beside(prepared.cells, facts | series[:cells].to_dict()), by_series, 0),
        "totals": rows(beside(prepared.totals, series[cells:].to_dict()), by_series, cells),
        "tables": rows(pl.DataFrame({"criterion": Criteria._fields}), tally.estimate(paper_statistics), 0),
        "strata": prepared.strata,
    }


def _by_method(methods: Sequence[str], labels: pl.DataFrame, found: Mapping[str, Floats], start: int) -> pl.DataFrame:
    """A row for each method and label. The labels describe the statistics' columns from `start` on."""
    method, label = np.divmod(np.arange(len(methods) * labels.height), labels.height)
    heads = labels[label].insert_column(0, pl.Series("method", methods).gather(method))
    return beside(heads, {name: values[method, start + label] for name, values in found.items()})
