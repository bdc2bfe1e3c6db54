"""The size of the largest reports, and the time that they take to draw."""

from types import SimpleNamespace

import numpy as np
import polars as pl
import shapely

import stratune
from benchmarks.employment import COLUMNS
from benchmarks.measuring import markdown_table, timed
from benchmarks.paper_table import instance

QUICK = {"time_limit": 2}
COUNTIES = {
    "id": "fips",
    "psu": "cbsa_code",
    "name": "cbsa_title,name",
    "size": "population",
    "variables": "median_home_value,median_household_income,latitude,longitude",
    "other_variables": "unemployment_rate,poverty_rate",
    "missing": "group-mean",
    "self_representing": 2_500_000,
    "by": "division",
    "n_strata": 68,
}


def run(data):
    files = {name: data / "employment" / f"{name}.parquet" for name in ("sample", "census")}
    cells = files | COLUMNS | {"benchmark_period": "2015-12", "stratum": "state,industry,size_class", "replicates": 4}
    counties = COUNTIES | QUICK
    earlier = stratune.design(frame=data / "counties" / "us_counties_2010.csv", seed=1, **counties)
    country = municipalities(5500) | QUICK
    results = {
        "984 cells": stratune.estimate(**cells),
        "984 cells, with `--show-units`": stratune.estimate(**cells, show_units=True),
        "A redesign of the US counties": stratune.design(
            frame=data / "counties" / "us_counties.csv", previous=earlier, seed=2, **counties
        ),
        "A redesign of 5,500 outlines in 160 strata": stratune.design(
            previous=stratune.design(seed=1, **country), seed=2, **country
        ),
        "31,448 ZIP areas": stratune.stratify(**instance(data, "zctas") | QUICK),
    }
    pages = {name: timed(result.report_html) for name, result in results.items()}
    rows = [[name, f"{seconds:.1f}", f"{len(page.encode()) / 1e6:.1f}"] for name, (page, seconds) in pages.items()]
    return markdown_table(["Report of", "Seconds", "MB"], rows)


def municipalities(count):
    """The settings of a design for a made-up country of 27 states, whose outlines wind as rivers do."""
    rng, land = np.random.default_rng(0), shapely.box(-70, -30, -35, 0)
    seats = rng.beta(3, 2, (count, 2)) * [35, 30] - [70, 30]
    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(seats), extend_to=land, ordered=True))
    fine = shapely.segmentize(shapely.intersection(cells, land), 0.015)
    outlines = shapely.transform(fine, lambda xy: xy + 0.05 * np.sin(9 * xy[:, ::-1]) + 0.01 * np.sin(47 * xy[:, ::-1]))
    features = [{"id": number, "geometry": shape.__geo_interface__} for number, shape in enumerate(outlines, 1)]
    rates = {f"rate_{number}": rng.normal(50, 10, count) for number in range(4)}
    frame = pl.DataFrame(rates).with_columns(
        code=np.arange(1, count + 1),
        name=pl.format("Municipality number {}", pl.int_range(count)),
        state=((seats[:, None] - seats[:27]) ** 2).sum(axis=2).argmin(axis=1),
        population=rng.lognormal(9.5, 0.9, count).round(),
    )
    columns = {"id": "code", "name": "name", "size": "population", "by": "state", "variables": list(rates)}
    table = SimpleNamespace(__geo_interface__={"features": features})
    return columns | {"frame": frame, "geojson": table, "n_strata": 160, "tolerance": 0.3, "self_representing": 3e5}
