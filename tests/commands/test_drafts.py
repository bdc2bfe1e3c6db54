"""A copy of a folder, taken at any moment of saving, is what a kill at that moment would leave."""

import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest

import stratune
from stratune.io.drafts import recover, replacing


class Plain(stratune.Result):
    command = "plain"


def result(*names):
    summary = {"version": "1", "command": "plain", "warnings": [], "settings": {}, "inputs": {}}
    return Plain({name: pl.DataFrame({"of": names}) for name in names}, summary)


OLD, NEW = result("a", "b"), result("b", "c", "d")


def everything(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def killed_copies(home, action):
    """A copy of `home` from before and after each move that the action makes."""
    copies, rename = [], Path.rename

    def copy():
        copies.append(shutil.copytree(home, home.with_name(f"{home.name}-{len(copies)}")))

    def watched(path, target):
        copy()
        rename(path, target)
        copy()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "rename", watched)
        action()
    return copies


@pytest.mark.skipif(sys.platform == "win32", reason="a locked file cannot be copied")
@pytest.mark.parametrize("start", ["nothing", "a folder", "a result"])
def test_after_a_kill_at_any_moment_the_next_run_finds_one_whole_result(tmp_path, start):
    (home := tmp_path / "home").mkdir()
    if start != "nothing":
        (home / "out").mkdir()
        (home / "out" / "notes.txt").write_bytes(b"mine")
    if start == "a result":
        OLD.save(home / "out", report=False)
    before = everything(home)
    copies = killed_copies(home, lambda: NEW.save(home / "out", report=False, overwrite=True))
    after = everything(home)
    for copy in copies:
        killed_again = killed_copies(copy, lambda copy=copy: recover(copy / "out"))
        assert everything(copy) == (after if copy is copies[-1] else before)
        for again in killed_again:
            NEW.save(again / "out", report=False, overwrite=True)
            assert everything(again) == after


def test_a_killed_process_leaves_a_result_that_opens(tmp_path):
    before = everything(OLD.save(tmp_path, report=False))
    code = f"""import os, pathlib
from stratune.io.drafts import replacing
rename = pathlib.Path.rename
pathlib.Path.rename = lambda path, target: os._exit(9) if path.name == "b.csv" else rename(path, target)
with replacing(pathlib.Path({str(tmp_path)!r}), ["summary.json", "a.csv", "b.csv"]) as draft:
    (draft / "summary.json").touch()
"""
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 9
    assert not (tmp_path / "summary.json").exists()
    assert Plain.load(tmp_path).a.equals(OLD.a) and everything(tmp_path) == before


def test_the_draft_of_a_living_run_is_left_alone(tmp_path):
    with replacing(tmp_path / "first", []) as draft:
        (draft / "summary.json").write_bytes(b"{}")
        OLD.save(tmp_path / "second", report=False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "second"]
    assert (tmp_path / "first" / "summary.json").exists()
