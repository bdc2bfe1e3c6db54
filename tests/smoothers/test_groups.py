import subprocess
import sys
from itertools import pairwise

import numpy as np
import pytest

from stratune.smoothers import groups
from stratune.smoothers.groups import smooth_groups
from stratune.smoothers.options import SmootherOptions

MODELS = ["loess", "spline", "bayes"]


def awkward_groups():
    random = np.random.default_rng(4)
    w = random.choice([1, 2.3, 7.1, 19.7, 44.9], 60)
    r = random.standard_t(3, 60) * 30 / np.sqrt(w)
    return {
        "one unit": (r[:1], w[:1]),
        "two units": (r[:2], w[:2]),
        "three units": (r[:3], w[:3]),
        "equal weights": (r, np.full(60, 7.1)),
        "certainty units": (r, np.ones(60)),
        "equal residuals": (np.zeros(60), w),
        "90% ties": (np.where(np.arange(60) < 54, 0, r), w),
        "ties but for rounding": (np.r_[r[:-1] * 1e-15, 4], w),
        "a millionfold outlier": (np.r_[r[:-1], 3e7], w),
        "weights above 100": (r, w * 30),
        "weights below 1": (r, w / 4),
        "dollars": (r * 65_000, w),
    }


AWKWARD = awkward_groups()
RESIDUALS, WEIGHTS = map(np.concatenate, zip(*AWKWARD.values(), strict=True))
STARTS = np.cumsum([0, *(len(w) for _, w in AWKWARD.values())])


def by_name(values):
    return {name: values[first:end] for name, (first, end) in zip(AWKWARD, pairwise(STARTS), strict=True)}


@pytest.mark.parametrize("model", MODELS)
def test_awkward_groups_have_answers_that_ignore_row_order_and_jobs(model, monkeypatch):
    monkeypatch.setitem(groups._BATCH_ROWS, model, 150)
    fits = smooth_groups(model, RESIDUALS, WEIGHTS, STARTS, SmootherOptions(), 1)
    assert np.isfinite(fits.weights).all()
    assert fits.accurate.all()
    random = np.random.default_rng(0)
    order = np.concatenate([first + random.permutation(end - first) for first, end in pairwise(STARTS)])
    shuffled = smooth_groups(model, RESIDUALS[order], WEIGHTS[order], STARTS, SmootherOptions(), 2)
    np.testing.assert_array_equal(shuffled.weights, fits.weights[order])
    np.testing.assert_equal(shuffled.parameters, fits.parameters)


@pytest.mark.parametrize("model", MODELS)
def test_a_group_is_fitted_as_if_alone(model, fit_one):
    together = smooth_groups(model, RESIDUALS, WEIGHTS, STARTS, SmootherOptions(), 1)
    for name, fitted in by_name(together.weights).items():
        assert (fitted == fit_one(model, *AWKWARD[name]).weights).all(), name


@pytest.mark.parametrize("model", ["loess", "spline"])
def test_curves_on_degenerate_groups(model, fit_one):
    fits = smooth_groups(model, RESIDUALS, WEIGHTS, STARTS, SmootherOptions(), 1)
    fitted = by_name(fits.weights)
    for name in ["one unit", "two units", "three units", "equal weights", "certainty units"]:
        assert fitted[name] == pytest.approx(AWKWARD[name][1], rel=1e-12), name
    assert np.isnan(fits.parameters["aicc"][:5]).all()
    assert fitted["equal residuals"] == pytest.approx(AWKWARD["equal residuals"][1].mean())
    assert len(set(fitted["90% ties"][:54])) == 1
    in_jobs, weights = AWKWARD["dollars"][0] / 65_000, AWKWARD["dollars"][1]
    assert fitted["dollars"] == pytest.approx(fit_one(model, in_jobs, weights).weights, rel=1e-6)
    assert fitted["weights above 100"] == pytest.approx(30 * fitted["dollars"], rel=1e-6)


def test_bayes_weights_stay_in_a_range_that_design_weights_widen():
    fitted = by_name(smooth_groups("bayes", RESIDUALS, WEIGHTS, STARTS, SmootherOptions(), 1).weights)
    for name, (_, weights) in AWKWARD.items():
        assert min(1, weights.min()) < fitted[name].min() <= fitted[name].max() < max(100, weights.max())
    assert fitted["weights above 100"].max() > 1300


@pytest.mark.parametrize("model", MODELS)
def test_no_groups(model):
    fits = smooth_groups(model, np.empty(0), np.empty(0), np.zeros(1, int), SmootherOptions(), 1)
    assert len(fits.weights) == len(fits.accurate) == 0


def test_options_need_no_numba():
    code = "import sys, stratune.smoothers.groups; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
