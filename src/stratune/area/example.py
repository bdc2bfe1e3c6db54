"""A built-in example: the counties of an imaginary country at two censuses, with a design for each."""

import numpy as np
import polars as pl

ROWS, COLUMNS = 12, 18
CITIES = 22

DESIGN = """\
frame = "counties_{year}.csv"
id = "county"
size = "population"
variables = ["income", "home_value", "latitude", "longitude"]
other_variables = ["poverty_rate"]

psu = "metro_code"               # counties that share a value form one PSU
name = ["metro_name", "county_name"]
adjacency = "adjacency.csv"      # merge the small counties that are in no metro area
area = "square_miles"

by = ["region"]
self_representing = 500_000
n_strata = 12
allocation = "even"
tolerance = 0.10

sampling_rate = 0.001
workload = "households"
"""

DESIGNS = {"design.toml": DESIGN.format(year=2020), "redesign.toml": DESIGN.format(year=2030)}


def example_tables() -> dict[str, pl.DataFrame]:
    """The tables that the designs name."""
    return {"counties_2020": _counties(decades=0), "counties_2030": _counties(decades=1), "adjacency": _adjacency()}


def _ids(cells: np.ndarray) -> list[str]:
    return [f"C{cell + 1:03d}" for cell in cells.ravel()]


def _counties(decades: int) -> pl.DataFrame:
    """A grid of counties that is emptier in the west. With time its cities grow unevenly and take in neighbours."""
    rng, n = np.random.default_rng(2020), ROWS * COLUMNS
    row, column = np.divmod(np.arange(n), COLUMNS)
    cities = rng.choice(n, CITIES, replace=False)
    distances = np.hypot(row[:, None] - row[cities], column[:, None] - column[cities])
    city, distance = distances.argmin(axis=1), distances.min(axis=1)
    city_sizes = 600_000 / np.arange(1, CITIES + 1) ** 0.9 * rng.lognormal(0.08, 0.12, CITIES) ** decades
    urban = city_sizes[city] * np.exp(-1.9 * distance)
    rural = rng.lognormal(9.1 + 1.2 * column / COLUMNS, 0.7, n) * rng.lognormal(0, 0.08, n) ** decades
    population = urban + rural
    in_metro = urban > 14_000
    wealth = 0.1 * np.log(population / 20_000) - 0.02 * (row - ROWS / 2) + rng.normal(0, 0.08, n)
    wealth += decades * rng.normal(0.1, 0.03, n)
    return pl.DataFrame(
        {
            "county": _ids(np.arange(n)),
            "county_name": [f"County {cell + 1}" for cell in range(n)],
            "state": [f"S{state + 1}" for state in column // 6 * 2 + row // 6],
            "region": np.where(column < COLUMNS / 2, "West", "East"),
            "metro_code": [f"M{k + 1:02d}" if inside else None for k, inside in zip(city, in_metro, strict=True)],
            "metro_name": [f"Metro {k + 1}" if inside else None for k, inside in zip(city, in_metro, strict=True)],
            "population": population.astype(np.int64),
            "households": (population / rng.normal(2.5, 0.1, n)).astype(np.int64),
            "income": (52_000 * np.exp(wealth)).astype(np.int64),
            "home_value": (150_000 * np.exp(1.8 * wealth + rng.normal(0, 0.1, n))).astype(np.int64),
            "poverty_rate": (15 * np.exp(-1.5 * wealth + rng.normal(0, 0.15, n))).round(1),
            "latitude": (-30 - 0.4 * row + rng.normal(0, 0.06, n)).round(3),
            "longitude": (-140 + 0.45 * column + rng.normal(0, 0.06, n)).round(3),
            "square_miles": rng.uniform(500, 950, n).astype(np.int64),
        }
    )


def _adjacency() -> pl.DataFrame:
    cells = np.arange(ROWS * COLUMNS).reshape(ROWS, COLUMNS)
    return pl.DataFrame(
        {"county": _ids(cells[:-1]) + _ids(cells[:, :-1]), "neighbour": _ids(cells[1:]) + _ids(cells[:, 1:])}
    )
