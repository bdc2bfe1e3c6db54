import json
import pickle
from pathlib import Path

import polars as pl
import pytest

import stratune

SAMPLE = pl.DataFrame({"unit": "a", "area": "007", "weight": 2, "period": [1, 2], "jobs": [10, 11]})
OPTIONS = {"census": SAMPLE[:1], "id": "unit", "value": "jobs", "cells": "area", "method": "design-weights"}


@pytest.fixture(scope="module")
def result():
    return stratune.estimate(SAMPLE, **OPTIONS)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_a_saved_result_opens_whole(result, tmp_path, format):
    loaded = stratune.load(result.save(tmp_path / "new" / "out", format=format, report=False))
    assert type(loaded) is stratune.EstimateResult and loaded.summary == result.summary and repr(loaded) == repr(result)
    assert all(table.equals(result.tables[name]) for name, table in loaded.tables.items())


def test_a_result_is_frozen_and_can_be_pickled(result):
    with pytest.raises(AttributeError):
        result.estimates = None
    assert pickle.loads(pickle.dumps(result)).estimates.equals(result.estimates)


def test_overwriting_is_asked_for_and_removes_only_the_earlier_result(result, tmp_path):
    result.save(tmp_path)
    (tmp_path / "notes.txt").write_bytes(b"mine")
    with pytest.raises(stratune.InputError, match="`overwrite`"):
        result.save(tmp_path)
    result.save(tmp_path, format="parquet", report=False, overwrite=True)
    assert set(contents(tmp_path)) == {"notes.txt", "summary.json", *(f"{name}.parquet" for name in result.tables)}


def test_no_file_of_the_users_is_replaced(result, tmp_path):
    (tmp_path / "weights.csv").write_bytes(b"mine")
    with pytest.raises(stratune.InputError, match=r"weights\.csv"):
        result.save(tmp_path, overwrite=True)
    assert contents(tmp_path) == {"weights.csv": b"mine"}


def test_no_input_is_replaced(result, tmp_path):
    result.save(tmp_path, report=False)
    with pytest.raises(stratune.InputError, match="is an input"):
        stratune.estimate(SAMPLE, **OPTIONS, previous=tmp_path, out=tmp_path, overwrite=True)


def test_a_folder_may_be_named_after_a_method_or_column(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for _ in range(2):
        stratune.estimate(SAMPLE, **OPTIONS, out="design-weights", overwrite=True, report=False)
    assert stratune.load("design-weights").method == "design-weights"


def test_a_locked_file_leaves_the_earlier_result_as_it_was(result, tmp_path, monkeypatch):
    before = contents(result.save(tmp_path, report=False))
    rename = Path.rename

    def locked(path, target):
        if path.name == "totals.parquet":
            raise PermissionError(13, "The file is open in another program")
        return rename(path, target)

    monkeypatch.setattr(Path, "rename", locked)
    with pytest.raises(stratune.InputError, match="open in another program"):
        result.save(tmp_path, format="parquet", report=False, overwrite=True)
    assert contents(tmp_path) == before


def test_a_folder_that_cannot_be_opened_says_why(result, tmp_path):
    with pytest.raises(stratune.InputError, match="holds no saved result"):
        stratune.load(tmp_path)
    result.save(tmp_path, report=False)
    (tmp_path / "totals.csv").unlink()
    with pytest.raises(stratune.InputError, match=r"lacks totals\.csv"):
        stratune.load(tmp_path)
    summary = json.loads((tmp_path / "summary.json").read_bytes())
    (tmp_path / "summary.json").write_bytes(json.dumps(summary | {"format_version": 999}).encode())
    with pytest.raises(stratune.InputError, match="Upgrade"):
        stratune.load(tmp_path)
