"""Folders saved by each released format must open whole. Add to them; never rewrite them."""

import json
from pathlib import Path

import pytest

import stratune

SAVED = Path(__file__).parent / "saved"


@pytest.mark.parametrize("folder", sorted(SAVED.glob("*/*")), ids=lambda folder: f"{folder.parent.name}-{folder.name}")
def test_a_released_folder_opens_whole(folder):
    written = json.loads((folder / "summary.json").read_bytes())
    result = stratune.load(folder)
    assert result.command == folder.name and result.settings == written["settings"]
    for name, entry in written["files"].items():
        assert result.tables[name].height == entry["rows"] and set(entry["columns"]) <= set(result.tables[name].columns)
    assert repr(result) and "<h2>" in result.report_html()


@pytest.mark.parametrize("folder", sorted(SAVED.glob("*/design")), ids=lambda folder: folder.parent.name)
def test_a_released_design_can_be_redesigned(folder):
    old = stratune.load(folder)
    settings = {name: old.settings[name] for name in ("id", "size", "variables", "n_strata", "tolerance")}
    new = stratune.design(frame=old.joined_frame, previous=folder, seed=3, **settings)
    assert new.generation == old.generation + 1 and new.expected_overlap > new.independent_overlap
