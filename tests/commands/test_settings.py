import inspect
from pathlib import Path

import polars as pl
import pytest

import stratune
from stratune import InfeasibleError, InputError
from stratune.cli.main import main
from stratune.commands.settings import as_pairs
from stratune.io.config import config_text, read_config

NORTHEAST = {"frame": "demo/northeast.csv", "id": "id", "size": "population", "variables": "latitude", "n_strata": 3}
SURVEY = {
    "sample": "demo/sample.csv",
    "census": "demo/census.csv",
    "id": "unit",
    "value": "employment",
    "cells": "state,industry,area",
}
CALLS = {
    "stratify": NORTHEAST,
    "tradeoff": NORTHEAST | {"n_strata": [2, 3]},
    "design": NORTHEAST | {"seed": 1},
    "estimate": SURVEY | {"method": "robust", "benchmark_period": "2015-12"},
    "evaluate": SURVEY | {"methods": ["robust"]},
    "sample": {"frame": "demo/northeast.csv", "id": "id", "value": "population", "n": 9, "classes": [1e6], "seed": 1},
    "simulate": {"units": 2000, "by": "state", "samples": 3, "coverage_samples": 0, "jobs": 1},
}


@pytest.mark.parametrize("name", CALLS)
def test_a_toml_file_and_every_default_change_nothing(name, in_demo):
    function, given = getattr(stratune, name), CALLS[name]
    parameters = inspect.signature(function).parameters
    plain = function(**{each.name: each.default for each in parameters.values()} | given)
    lines = [f"{key} = {value!r}".replace("demo/", "") for key, value in given.items()]
    Path("demo/run.toml").write_text("\n".join([*lines, "out = 'saved'", "report = false"]), encoding="utf-8")
    assert main([name, "demo/run.toml"]) == 0
    for other in (stratune.load("demo/saved"), function(config="demo/run.toml", out="again")):
        assert repr(other) == repr(plain)


def test_python_errors_name_keywords(in_demo):
    with pytest.raises(InputError, match=r"^fit_by is required for loess"):
        stratune.estimate(**SURVEY)
    with pytest.raises(InfeasibleError, match=r"What works: .*; or n_strata=\d+"):
        stratune.stratify(**NORTHEAST | {"n_strata": 30})


def test_reading_options_take_a_dict():
    frame = pl.DataFrame({"id": list("abcde"), "x": ["1", "2", "(D)", "top", "(S)"]})
    options = {"drop_rows": {"x": ["(D)", "(S)"]}, "recode": {"frame": {"top": 9}}, "decimal": {"frame": "point"}}
    assert stratune.stratify(frame, id="id", variables="x", n_strata=1, **options).assignment["x"].to_list() == [
        1,
        2,
        9,
    ]


@pytest.mark.parametrize(
    ("text", "pairs"),
    [("a=1;b=2", {"a": "1", "b": "2"}), ("a=x, b=y", {"a": "x", "b": "y"}), ("Mobile, AL=3", {"Mobile, AL": "3"})],
)
def test_pairs(text, pairs):
    assert as_pairs(text) == pairs


def test_settings_that_are_written_as_toml_read_back(tmp_path):
    frame = [{"file": tmp_path / "a b.csv", "rename": {'say "é"\\': "x"}}]
    text = config_text({"frame": frame, "variables": ("x", "y"), "seed": None, "tolerance": 0.1})
    (tmp_path / "design.toml").write_text(text, encoding="utf-8")
    read = read_config(tmp_path / "design.toml", {"frame", "file"})
    assert read == {"frame": frame, "variables": ["x", "y"], "tolerance": 0.1}
