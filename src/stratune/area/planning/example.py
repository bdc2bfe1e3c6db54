"""The built-in example's plan, and the blocks of its counties for the second stage."""

import numpy as np
import polars as pl

PLAN = """\
frame = "counties_2020.csv"
id = "county"
size = "population"
workload = "households"
variables = ["income", "home_value", "latitude", "longitude"]
psu = "metro_code"
name = ["metro_name", "county_name"]
adjacency = "adjacency.csv"
area = "square_miles"
by = ["region"]

psu_cost = 20_000
interview_cost = { East = 120, West = 150 }
response_rate = 0.8

within_cv = { income = 0.7 }     # the standard deviation among a PSU's households, over their mean
percentages = ["poverty_rate"]   # the share of a yes or no, whose variation follows from it
within_deff = 1.2                # the loss from taking households in blocks

targets = [
    { variable = "income", cv = 0.015 },
    { variable = "poverty_rate", cv = 0.05 },
    { variable = "poverty_rate", cv = 0.07, by = "region" },
]
"""
MEAN_BLOCK, BLOCKS_PER_TRACT = 200, 8


def example_blocks(counties: pl.DataFrame) -> pl.DataFrame:
    """Blocks of very different sizes, a few of them empty, that share out each county's households."""
    rng, parts = np.random.default_rng(3), []
    for county, households in counties.select("county", "households").iter_rows():
        n = households // MEAN_BLOCK + 2
        shares = rng.gamma(1.2, size=n)
        tracts, blocks = np.divmod(np.arange(n), BLOCKS_PER_TRACT)
        owners = rng.normal(0.6, 0.6, n)[tracts] + rng.normal(0, 0.4, n)
        columns = {
            "block": [f"{county}-{tract + 1:03d}-{block + 1}" for tract, block in zip(tracts, blocks, strict=True)],
            "county": county,
            "households": rng.multinomial(households, shares / shares.sum()),
            "owner_share": (1 / (1 + np.exp(-owners))).round(2),
        }
        parts.append(pl.DataFrame(columns))
    return pl.concat(parts)
