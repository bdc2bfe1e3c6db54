"""Reading a clean CSV file, beside polars and pandas alone."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from benchmarks.measuring import markdown_table, timed
from stratune.io import ReadOptions, read_table


def write_panel(path, rows):
    random, place = np.random.default_rng(1), np.arange(rows)
    pl.DataFrame(
        {
            "unit": place // 12,
            "period": pl.Series([f"2016-{month:02d}" for month in range(1, 13)]).gather(place % 12),
            "employment": random.integers(1, 5000, rows),
            "weight": random.uniform(1, 50, rows).round(4),
            "state": pl.Series([f"{state:02d}" for state in range(1, 57)]).gather(random.integers(0, 56, rows)),
        }
    ).write_csv(path)


def read(path):
    return read_table(path, "sample", ReadOptions())


def read_and_cast(path):
    table = read(path)
    table.codes("unit"), table.codes("state"), table.periods("period")
    table.numbers("employment"), table.numbers("weight")


READERS = {
    "polars.read_csv": pl.read_csv,
    "pandas.read_csv": pd.read_csv,
    "stratune, read with checksum": read,
    "stratune, also every column checked and cast": read_and_cast,
}


def run(data: Path, *, rows=10_000_000, repeats=3) -> str:
    with tempfile.TemporaryDirectory() as folder:
        write_panel(path := Path(folder) / "panel.csv", rows)
        best = {name: min(timed(reader, path)[1] for _ in range(repeats)) for name, reader in READERS.items()}
    lines = [[name, f"{seconds:.2f}", f"{seconds / best['polars.read_csv']:.2f}"] for name, seconds in best.items()]
    return markdown_table([f"{rows:,} rows of 5 columns, best of {repeats}", "Seconds", "Against polars"], lines)
