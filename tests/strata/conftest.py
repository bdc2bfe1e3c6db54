from importlib.resources import files

import numpy as np
import polars as pl
import pytest


@pytest.fixture
def northeast():
    """The paper's instance, as keywords."""
    return {
        "frame": str(files("stratune") / "examples" / "northeast.csv"),
        "id": "id",
        "size": "population",
        "variables": "median_property_value,median_income,latitude,longitude",
        "n_strata": 6,
        "jobs": 1,
    }


@pytest.fixture
def small():
    """36 PSUs in three regions of 12, as keywords."""
    random = np.random.default_rng(1)
    frame = pl.DataFrame(
        {
            "psu": [f"{number:03d}" for number in range(36)],
            "people": random.integers(50, 150, 36) * np.repeat([1, 2, 3], 12),
            "x": random.normal(size=36),
            "y": random.normal(size=36),
            "region": np.repeat(["2", "10", "West"], 12),
        }
    )
    return {"frame": frame, "id": "psu", "size": "people", "variables": "x,y", "jobs": 1}
