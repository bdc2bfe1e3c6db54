"""What is left of an event two months after it, on real panels: the run with the event against the run without."""

import numpy as np
import polars as pl

import stratune
from benchmarks.employment import COLUMNS, DESIGN
from benchmarks.measuring import markdown_table

PANELS = {
    "employment": (COLUMNS, DESIGN),
    "receipts": (
        {"id": "unit", "value": "receipts", "cells": "region,area", "fit_by": "region"},
        {"by": "region", "classes": "5000,15000,30000,60000,120000,250000", "fraction": 0.15},
    ),
    "wells": (
        {"id": "unit", "value": "liquids_bbl", "cells": "region,category", "fit_by": "category"},
        {"by": "category", "classes": "1000,3000,10000,30000,100000", "fraction": 0.2},
    ),
}
MONTHS = ["2015-12", *(f"2016-{month:02d}" for month in range(1, 13))]
EVENTS = {
    "1% of units report 1,000 times too much": ("some", 1000, 1, 0),
    "A thousandth": ("some", 0.001, 1, 0),
    "Ten times": ("some", 10, 1, 0),
    "Twenty times, and then miss a month": ("some", 20, 1, 1),
    "Zero": ("some", 0, 1, 0),
    "Half of a cell closes for two months": ("half a cell", 0, 2, 0),
    "The largest unit strikes for two months, with 60% response": ("largest", 0.2, 2, 0),
}
"""The units that are hit, the factor, the months that it lasts, and the months of silence after it."""


def drawn(data, name, seed):
    columns, design = PANELS[name]
    population = pl.read_parquet(data / name / "population.parquet").filter(
        pl.col("period").is_between(pl.lit("2015-01"), pl.lit("2016-12"))
    )
    roles = {key: columns[key] for key in ("id", "value", "cells")}
    result = stratune.sample(population, **roles, **design | {"benchmark_period": "2015-12"}, seed=seed)
    return result.sample.filter(pl.col("period") >= "2015-12"), result.census.filter(pl.col("period") <= "2015-12")


def chosen_units(sample, columns, which, random):
    first = sample.filter(period=MONTHS[0]).sort(columns["value"], "unit")
    if which == "largest":
        return first["unit"].tail(1)
    if which == "some":
        return first["unit"].sample(first.height // 100, seed=int(random.integers(10**6)))
    cells = columns["cells"].split(",")
    cell = first[int(random.integers(first.height))].select(cells)
    return first.join(cell, cells, maintain_order="left")["unit"].gather_every(2)


def aftermath(sample, census, columns, method, event, random, clean_runs):
    """The relative differences of the total and of each cell, in the second month of normal reports."""
    which, factor, length, silence = event
    hit, start = pl.col("unit").is_in(chosen_units(sample, columns, which, random).implode()), random.integers(1, 7)
    if which == "largest":
        sample = sample.filter(hit | (pl.struct("unit", "period").hash(0) % 5 < 3))

    def levels(reports):
        result = stratune.estimate(reports, census=census, method=method, benchmark_period=MONTHS[0], **columns)
        return result.estimates

    value, end = pl.col(columns["value"]), start + length
    faulty = sample.with_columns(
        pl.when(hit & pl.col("period").is_in(MONTHS[start:end])).then(value * factor).otherwise(value)
    )
    faulty = faulty.filter(~(hit & pl.col("period").is_in(MONTHS[end : end + silence])))
    if sample.height not in clean_runs:
        clean_runs[sample.height] = levels(sample)
    clean, found = (
        table.filter(period=MONTHS[end + silence + 1])["level"].fill_null(0).to_numpy()
        for table in (clean_runs[sample.height], levels(faulty))
    )
    return abs(found.sum() / clean.sum() - 1), abs(found[clean > 0] / clean[clean > 0] - 1)


def run(data, samples=4):
    rows = {event: [] for event in EVENTS}
    for name, (columns, _) in PANELS.items():
        found = {event: [] for event in EVENTS}
        for seed in range(samples // 2 if name == "employment" else samples):
            sample, census, random, clean_runs = *drawn(data, name, seed), np.random.default_rng(seed), {}
            for label, event in EVENTS.items():
                method = ("loess", "composite")[seed % 2]
                found[label].append(aftermath(sample, census, columns, method, event, random, clean_runs))
        for label, runs in found.items():
            totals, cells = [total for total, _ in runs], np.concatenate([cells for _, cells in runs])
            beyond = f" ({(cells > 0.03).sum()} of {len(cells)} beyond 3%)" * bool((cells > 0.03).any())
            rows[label].append(f"{max(totals):.2%}, {cells.max():.1%}{beyond}")
    table = markdown_table(["Event", *map(str.title, PANELS)], [[label, *cells] for label, cells in rows.items()])
    return (
        f"{table}\n\nThe largest difference of the total, and of any cell, over {samples} samples ({samples // 2} of "
        "employment). `loess` and `composite` take turns."
    )
