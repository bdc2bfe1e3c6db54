import numpy as np
import polars as pl
import pytest

MONTHS = ["2015-12", *(f"2016-{month:02d}" for month in range(1, 13))]


@pytest.fixture(scope="session")
def build():
    """A sample and its census from some cells of 20 steady units, and single units with weight 1.

    `crowds` gives each area's unit size and weight, and `plants` each further unit's area and reports.
    """

    def survey(crowds, plants=(), months=3):
        rng, rows = np.random.default_rng(0), []
        for area, (size, weight) in crowds.items():
            wobble = rng.integers(-1, 2, (20, 13))
            rows += [(f"{area}{unit}", area, weight, size + wobble[unit]) for unit in range(20)]
        rows += [(f"plant{number}", area, 1, reports) for number, (area, reports) in enumerate(plants)]
        sample = pl.DataFrame(
            [
                (unit, "I", area, float(weight), month, float(jobs))
                for unit, area, weight, reports in rows
                for month, jobs in zip(MONTHS[: months + 1], reports, strict=False)
                if jobs is not None
            ],
            schema=["unit", "industry", "area", "weight", "period", "jobs"],
            orient="row",
        )
        return sample, sample.group_by("industry", "area", "period").agg((pl.col("jobs") * pl.col("weight")).sum())

    return survey
