"""A frame of ten million units by 13 months in Parquet, with a sample of 650,000."""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
import pyarrow.parquet as pq

from benchmarks.measuring import markdown_table, run_command
from stratune.core.periods import Calendar

BENCHMARK = 12 * 2015 + 11
SAMPLED = 0.065


def write_files(folder, units):
    """Employers in 50 states, 10 industries and 3 areas, written a month at a time. Some are born and some die."""
    rng = np.random.default_rng(0)
    codes = {"state": 50, "industry": 10, "area": 3}
    labels = pl.DataFrame(
        {
            name: pl.Series([f"{name} {n}" for n in range(count)]).gather(rng.integers(0, count, units))
            for name, count in codes.items()
        }
    ).with_columns(unit=np.arange(units))
    staff, phase = np.ceil(rng.lognormal(1.5, 1.3, units)), rng.integers(0, 12, units)
    born, dies = rng.integers(-2000, 1, units), rng.integers(-12, 2000, units)
    weight = np.where(staff >= 200, 1.0, 1 / (SAMPLED - 0.002))
    sampled, writer, reports = rng.random(units) < 1 / weight, None, []
    for month in range(-12, 13):
        staff *= np.exp(rng.normal(0, 0.03, units))
        jobs = np.ceil(staff * (1 + 0.1 * np.cos((month + phase) * np.pi / 6))) * ((born <= month) & (month <= dies))
        rows = labels.with_columns(period=pl.lit(Calendar.MONTH.label(BENCHMARK + month)), employment=jobs)
        if month <= 0:
            table = rows.to_arrow()
            writer = writer or pq.ParquetWriter(folder / "frame.parquet", table.schema)
            writer.write_table(table)
        if month >= 0:
            reports.append(rows.with_columns(weight=weight).filter(sampled))
    writer.close()
    pl.concat(reports).write_parquet(folder / "sample.parquet")
    return int(sampled.sum())


def run(data, units=10_000_000):
    with TemporaryDirectory() as name:
        folder = Path(name)
        sampled = write_files(folder, units)
        cost = run_command(
            *("estimate", folder / "sample.parquet", "--frame", folder / "frame.parquet", "--id", "unit"),
            *("--value", "employment", "--cells", "state,industry,area", "--fit-by", "state,industry"),
            *("--out", folder / "result"),
        )
    row = [f"{units:,}", f"{sampled:,}", f"{cost.seconds:.0f}", f"{cost.megabytes / 1000:.1f}"]
    return markdown_table(["Units on the frame", "Sampled", "Seconds, without standard errors", "Peak GB"], [row])
