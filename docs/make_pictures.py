"""Redraw the README's pictures from the demo's data: python docs/make_pictures.py"""

from pathlib import Path

import stratune
from stratune.studies.api.demonstration import CELLS, GROUPS, VARIABLES

FOLDER = Path(__file__).parent

if __name__ == "__main__":
    demo = stratune.demo()
    strata = stratune.stratify(demo.northeast, id="id", size="population", variables=VARIABLES, n_strata=6)
    strata.map().save(FOLDER / "strata.svg")

    columns = {"id": "unit", "value": "employment", "cells": CELLS, "fit_by": GROUPS, "benchmark_period": "2015-12"}
    estimates = stratune.estimate(demo.sample, census=demo.census, **columns)
    worst = estimates.review.filter(reason="trimmed_unit").row(0, named=True)
    chart = estimates.weight_chart(worst["state"], worst["industry"], period=worst["period"], show_units=True)
    chart.save(FOLDER / "weights.svg")
