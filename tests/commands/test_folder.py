import json
import pickle
import re
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import stratune
from stratune.io.writing import write_table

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
    before, loaded = contents(tmp_path), stratune.load(tmp_path)
    for previous in (result, loaded, stratune.EstimateResult.load(tmp_path), pickle.loads(pickle.dumps(loaded))):
        with pytest.raises(stratune.InputError, match="is an input"):
            stratune.estimate(SAMPLE, **OPTIONS, previous=previous, out=tmp_path, overwrite=True)
        with pytest.raises(stratune.InputError, match="is an input"):
            stratune.estimate(SAMPLE, **OPTIONS, previous=previous).save(tmp_path, overwrite=True)
    assert contents(tmp_path) == before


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


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_a_changed_table_is_refused_by_name(result, tmp_path, format):
    result.save(tmp_path, format=format, report=False)
    write_table(result.totals.with_columns(pl.col("level") + 1), tmp_path / f"totals.{format}")
    with pytest.raises(stratune.InputError, match=rf"totals\.{format} has changed since it was saved"):
        stratune.load(tmp_path)


def test_a_summary_may_change_its_layout_but_nothing_that_it_says(result, tmp_path):
    path = result.save(tmp_path, report=False) / "summary.json"
    summary = json.loads(path.read_bytes())
    path.write_text(json.dumps(summary, sort_keys=True), encoding="utf-8-sig")
    assert stratune.load(tmp_path).summary == result.summary
    for name in summary:
        without = {key: value for key, value in summary.items() if key != name}
        for text in (json.dumps(without), *(json.dumps(without | {name: odd}) for odd in ([[]], {"a": 0}, -1, "x"))):
            path.write_text(text, encoding="utf-8")
            with pytest.raises(stratune.InputError, match=r"summary\.json is damaged"):
                stratune.load(tmp_path)


def test_a_public_folder_records_no_settings_inputs_or_warnings(tmp_path):
    class Public(stratune.Result):
        command, public = "public", True

    secrets = {"settings": {"seed": "secret"}, "inputs": {"a": {"name": "secret"}}, "warnings": ["secret"]}
    Public({}, {"version": "1", "command": "public", **secrets}).save(tmp_path, report=False)
    assert b"secret" not in contents(tmp_path)["summary.json"] and Public.load(tmp_path).settings == {}


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_is_explained_and_loses_nothing(result, tmp_path):
    before = contents(result.save(tmp_path, report=False))
    code = f"""import resource, numpy, polars, stratune, xlsxwriter
old = stratune.load({str(tmp_path)!r})
long = type(old)({{"long": polars.DataFrame({{"x": numpy.random.default_rng(0).random(2000)}})}}, old.summary)
for format, tables, limit in [("csv", long, 9000), ("parquet", long, 9000), ("xlsx", long, 9000), ("xlsx", old, 3000)]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, 9000))
    try:
        tables.save({str(tmp_path)!r}, format=format, report=False, overwrite=True)
    except stratune.InputError as error:
        print(error)
"""
    finished = subprocess.run([sys.executable, "-B", "-c", code], capture_output=True, text=True, check=True)
    assert len(re.findall(r"File too large.* Make room", finished.stdout)) == 4 and finished.stderr == ""
    assert contents(tmp_path) == before


def test_a_destination_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    (tmp_path / "file").write_bytes(b"")
    with pytest.raises(stratune.InputError, match="file is a file"):
        stratune.estimate("absent.csv", **OPTIONS, out=tmp_path / "file" / "out")
