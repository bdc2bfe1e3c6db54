import json
from pathlib import Path

import numpy as np
import pytest

from stratune.smoothers.groups import smooth_groups
from stratune.smoothers.options import SmootherOptions


@pytest.fixture(scope="session")
def oracle():
    """Answers from R's loess, mgcv and JAGS, made by oracles/smoothers.R."""
    return json.loads((Path(__file__).parents[1] / "oracles" / "smoothers.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def fit_one():
    """Fits one group."""

    def fit(model, residuals, weights, **options):
        return smooth_groups(model, residuals, weights, np.array([0, len(weights)]), SmootherOptions(**options), 1)

    return fit
