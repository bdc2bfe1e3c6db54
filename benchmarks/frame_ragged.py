"""What is left of the events of `ragged` two months after them, when the composite has a frame."""

import numpy as np
import polars as pl

from benchmarks.measuring import markdown_table
from benchmarks.ragged import EVENTS, PANELS, aftermath, drawn


def run(data, samples=2):
    rows = {event: [] for event in EVENTS}
    for name, (columns, _) in PANELS.items():
        frame = pl.read_parquet(data / name / "population.parquet").filter(pl.col("period") <= "2015-12")
        found = {event: [] for event in EVENTS}
        for seed in range(samples // 2 if name == "employment" else samples):
            sample, census, random, clean_runs = *drawn(data, name, seed), np.random.default_rng(seed), {}
            for label, event in EVENTS.items():
                options = columns | {"frame": frame}
                found[label].append(aftermath(sample, census, options, "composite", event, random, clean_runs))
        for label, runs in found.items():
            totals, cells = [total for total, _ in runs], np.concatenate([cells for _, cells in runs])
            rows[label].append(f"{max(totals):.2%}, {cells.max():.1%} ({(cells > 0.03).sum()} of {len(cells)})")
    table = markdown_table(["Event", *map(str.title, PANELS)], [[label, *cells] for label, cells in rows.items()])
    return (
        f"{table}\n\nThe largest difference of the total and of any cell, and the cells beyond 3%, over {samples} "
        f"samples ({samples // 2} of employment)."
    )
