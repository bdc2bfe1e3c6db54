"""Format 1 has no checksums. What a spreadsheet or an editor does to its tables must still be noticed."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import stratune

SAVED = Path(__file__).parent / "saved" / "1"


def ten_digits(*names):
    return pl.col(names).cast(pl.Float64).round_sig_figs(10)


def in_last_row(name, value):
    return pl.when(pl.int_range(pl.len()) == pl.len() - 1).then(pl.lit(value)).otherwise(name).alias(name)


AS_DATES = (pl.col("period") + "-01").str.to_date().dt.strftime("%b-%y")
EDITS = [
    ("estimate/estimates", AS_DATES),
    ("estimate/totals", AS_DATES),
    ("estimate/weights", AS_DATES),
    ("rebenchmark/totals", AS_DATES),
    ("estimate/estimates", pl.col("state").str.strip_chars_start("0")),
    ("estimate/totals", pl.col("state").str.strip_chars_start("0")),
    ("estimate/weights", pl.col("state").str.strip_chars_start("0")),
    ("estimate/estimates", ten_digits("level", "change")),
    ("estimate/estimates", in_last_row("level", "200")),
    ("estimate/estimates", in_last_row("level", None)),
    ("estimate/estimates", in_last_row("area", "0")),
    ("estimate/totals", in_last_row("change", "1")),
    ("design/psus", ten_digits("probability", "weight")),
    ("design/psus", pl.col("selected").replace("FALSE", "TRUE")),
    ("design/members", in_last_row("psu", "C001")),
    ("design/members", pl.col("county").str.slice(1)),
    ("design/sample", in_last_row("weight", "2")),
    ("stratify/assignment", pl.col("stratum").replace("2", "1")),
    ("sample/sample", in_last_row("weight", "7")),
    ("sample/units", pl.col("selected").replace("FALSE", "TRUE")),
]


@pytest.mark.parametrize(("table", "edit"), EDITS, ids=[table for table, _ in EDITS])
def test_an_edited_table_is_refused_by_name(tmp_path, table, edit):
    command, name = table.split("/")
    folder = shutil.copytree(SAVED / command, tmp_path / command)
    pl.read_csv(folder / f"{name}.csv", infer_schema=False).with_columns(edit).write_csv(folder / f"{name}.csv")
    with pytest.raises(stratune.InputError, match=rf"{name}\.csv.* has changed since it was saved"):
        stratune.load(folder)


@pytest.mark.parametrize("command", ["estimate", "design"])
def test_windows_line_ends_change_nothing_and_saving_again_adds_checksums(tmp_path, command):
    folder = shutil.copytree(SAVED / command, tmp_path / command)
    for path in folder.iterdir():
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    expected = stratune.load(SAVED / command)
    again = stratune.load(stratune.load(folder).save(tmp_path / "again", report=False))
    assert again.format_version == 2 and all(
        table.equals(again.tables[name]) for name, table in expected.tables.items()
    )


@pytest.mark.parametrize("command", [folder.name for folder in sorted(SAVED.iterdir())])
def test_a_summary_that_lacks_an_entry_still_serves_or_is_refused(tmp_path, command):
    folder = shutil.copytree(SAVED / command, tmp_path / command)
    summary = json.loads((folder / "summary.json").read_bytes())
    for name in summary:
        without = {key: value for key, value in summary.items() if key != name}
        (folder / "summary.json").write_text(json.dumps(without), encoding="utf-8")
        try:
            assert repr(stratune.load(folder))
        except stratune.InputError as error:
            assert "summary.json is damaged" in str(error)
