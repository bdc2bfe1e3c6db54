"""Every estimator on the real sample."""

from typing import get_args

import polars as pl

import stratune
from benchmarks.employment import COLUMNS
from benchmarks.measuring import markdown_table
from stratune.business.estimators.registry import Method

METHODS = [name for name in get_args(Method) if name != "composite-without-frame"]


def run(data):
    sample, census = data / "employment" / "sample.parquet", pl.read_parquet(data / "employment" / "census.parquet")
    recent = census.filter(pl.col("period") >= "2015-12")
    scores = pl.concat(
        [
            stratune.evaluate(sample, census=census, methods=METHODS, **COLUMNS).overview(),
            stratune.evaluate(sample, census=recent, methods="composite", **COLUMNS)
            .overview()
            .with_columns(method=pl.lit("composite, without census history")),
        ]
    ).sort("median_change_error", descending=True)
    robust = scores.filter(method="robust")["median_change_error"].item()
    rows = [
        [method, f"{median:.3f}", f"{median / robust:.2f}", f"{mean:.1f}", f"{revision:.2f}%"]
        for method, median, mean, revision in scores.rows()
    ]
    return markdown_table(["Method", "Median change error", "Against robust", "Mean", "Median absolute revision"], rows)
