"""Pages fit a telephone, make no request, and raise no error in the browser."""

from pathlib import Path

import pytest

import stratune

SAVED = sorted((Path(__file__).parents[1] / "commands" / "saved" / "1").iterdir())


@pytest.mark.parametrize("folder", SAVED, ids=lambda folder: folder.name)
def test_a_result_of_format_1_is_readable(folder, visit, assert_readable):
    assert_readable(visit(stratune.load(folder), 390))


def test_a_resized_design_is_readable_and_maps_what_is_dropped(town_settings, visit, assert_readable):
    page = visit(stratune.resize(stratune.design(seed=1, **town_settings), psus=7, seed=1), 390)
    assert_readable(page)
    assert page.locator("[data-psus] .mark-symbol path[fill='#D55E00']").count() == 3
