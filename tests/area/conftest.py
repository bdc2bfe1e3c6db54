import polars as pl
import pytest

import stratune
from stratune.area.example import DESIGNS, example_tables


@pytest.fixture
def counties():
    """Ten counties in eight PSUs. M1 is the largest, and M2 spans both regions."""
    rows = [
        ("01", "M1", "N", 700, 10.0),
        ("02", "M1", "N", 300, 20.0),
        ("03", "M2", "N", 20, 30.0),
        ("04", "M2", "S", 60, 34.0),
        ("05", None, "N", 70, 11.0),
        ("06", None, "N", 30, 12.0),
        ("07", None, "N", 40, 50.0),
        ("08", None, "N", 60, 52.0),
        ("09", None, "S", 15, 31.0),
        ("10", None, "S", 5, 35.0),
    ]
    return pl.DataFrame(rows, ["fips", "metro", "region", "people", "income"], orient="row")


@pytest.fixture
def run(counties):
    """Design a sample of those counties, with any settings changed."""
    usual = {"frame": counties, "id": "fips", "size": "people", "variables": "income", "psu": "metro", "by": "region"}
    usual |= {"self_representing": 1000, "n_strata": 3, "tolerance": 0.5, "seed": 1}
    return lambda **changes: stratune.design(**usual | changes)


@pytest.fixture
def example(tmp_path):
    for name, text in DESIGNS.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    for name, table in example_tables().items():
        table.write_csv(tmp_path / f"{name}.csv")
    return tmp_path
