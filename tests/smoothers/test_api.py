import dataclasses

import numpy as np
import pandas as pd
import polars as pl
import pytest

import stratune
from stratune.commands.settings import Settings
from stratune.smoothers.options import MODEL_SETTINGS, SmootherOptions
from stratune.smoothers.settings import SmootherSettings

X, Y = list(range(12)), [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]


class CommandSettings(SmootherSettings, Settings):
    pass


@pytest.mark.parametrize("smoother", [stratune.loess, stratune.spline])
def test_takes_any_sequence_and_returns_a_frozen_result(smoother):
    fit = smoother(X, Y)
    for kind in (np.array, pl.Series, pd.Series):
        assert (smoother(kind(X), kind(Y)).fitted == fit.fitted).all()
    assert f"Fit(fitted=<12 values>, rss={fit.rss:.6g}, trace=" in repr(fit)
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.rss = 0
    with pytest.raises(ValueError, match="read-only"):
        fit.fitted[0] = 0


@pytest.mark.parametrize("smoother", [stratune.loess, stratune.spline])
@pytest.mark.parametrize(
    ("x", "message"),
    [
        ([1, 2], "equally long, but have 2 and 3"),
        ([1, None, 3], "x is missing.* position 1"),
        ([1, 2, np.inf], "position 2"),
        (np.ma.array([1, 2, 3], mask=[1, 0, 0]), "position 0"),
        (["a", "b", "c"], "real numbers"),
        ([1j, 2, 3], "real numbers"),
        ([[1, 2, 3]], "flat sequence"),
        ([], "one or more"),
    ],
)
def test_bad_points_are_refused(smoother, x, message):
    with pytest.raises(stratune.InputError, match=message):
        smoother(x, [1, 2, 3])


@pytest.mark.parametrize(
    ("smoother", "name", "value"),
    [
        (stratune.loess, "span", 0),
        (stratune.loess, "span", 30),
        (stratune.loess, "span", (0.8, 0.2)),
        (stratune.loess, "degree", 3),
        (stratune.loess, "search", "best"),
        (stratune.spline, "penalty", -1),
        (stratune.spline, "knots", 2.5),
        (stratune.spline, "order", 0),
    ],
)
def test_bad_settings_are_refused(smoother, name, value):
    with pytest.raises(stratune.InputError, match=name):
        smoother(X, Y, **{name: value})


def test_each_option_is_a_setting_of_one_model():
    names = [field.name for field in dataclasses.fields(SmootherOptions)]
    assert names == list(SmootherSettings.model_fields) == [name for own in MODEL_SETTINGS.values() for name in own]
    assert CommandSettings.parse({}).smoother_options() == SmootherOptions()


def test_settings_come_as_text():
    settings = CommandSettings.parse({"span": "0.3", "penalty": "1, 50", "knots": "20", "prior_mu": "-5,1e-9"})
    assert settings.smoother_options() == SmootherOptions((0.3, 0.3), penalty=(1, 50), knots=20, prior_mu=(-5, 1e-9))


@pytest.mark.parametrize(
    ("name", "value"), [("prior_tau", "0,1"), ("prior_mu", "0"), ("prior_sigma", "-1,1"), ("prior_weight", "5")]
)
def test_impossible_priors_are_refused(name, value):
    with pytest.raises(stratune.InputError, match=name.replace("_", "-")):
        CommandSettings.parse({name: value})
