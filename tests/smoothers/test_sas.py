"""The figures that the SAS/STAT manual prints."""

import json
from pathlib import Path

import numpy as np
import pytest

import stratune

ORACLES = Path(__file__).parents[1] / "oracles"
"""Holds enso.csv, from NIST's Statistical Reference Datasets, which are in the public domain."""


@pytest.fixture
def published(data):
    return json.loads((data / "smoothers" / "sas_published.json").read_text(encoding="utf-8"))


def read(data, name):
    return np.loadtxt(data / "smoothers" / name, delimiter=",", skiprows=1, unpack=True)


def test_the_pressure_differences_to_the_printed_decimals():
    x, y = np.loadtxt(ORACLES / "enso.csv", delimiter=",", skiprows=1, unpack=True)
    fit = stratune.loess(x, y)
    assert [round(value, 5) for value in (fit.span, fit.rss, fit.trace, fit.aicc)] == [
        0.22321,
        1654.27725,
        8.7418,
        3.41105,
    ]
    assert stratune.loess(x, y, search="global").span == 9.5 / 168  # the annual cycle


@pytest.mark.reference
@pytest.mark.parametrize("number", range(3))
def test_loess_to_the_printed_decimals(data, published, number):
    case = published["loess"][number]
    span = None if case["select"] else case["smooth"]
    fit = stratune.loess(*read(data, case["data"]), span, degree=case["degree"], direct=case["fit"] == "direct")
    found = [round(value, 5) for value in (fit.span, fit.rss, fit.trace, fit.aicc)]
    assert found == [case["smooth"], case["rss"], case["trace"], case["aicc"]]


@pytest.mark.reference
def test_spline_to_the_printed_decimals(data, published):
    (case,) = published["pbspline"]
    for penalty in (None, case["bracket"], (0, 1000)):
        assert round(stratune.spline(*read(data, case["data"]), penalty).penalty, case["decimals"]) == case["lambda"]


@pytest.mark.reference
@pytest.mark.parametrize("direct", [False, True])
def test_tied_points_get_their_mean(data, direct):
    x, y = read(data, "tied.csv")
    assert set(stratune.loess(x, y, 0.3, direct=direct).fitted[x == 0].round(2)) == {30.94}
