"""The command `resize`."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import stratune
from stratune.area import sampling
from stratune.area.example import example_tables
from stratune.cli.main import main

SAVED = Path(__file__).parents[2] / "commands" / "saved" / "1" / "design"
SETTINGS = {
    "frame": example_tables()["counties_2020"],
    "id": "county",
    "size": "population",
    "variables": "income,latitude",
    "psu": "metro_code",
    "by": "region",
    "self_representing": 500_000,
    "n_strata": 12,
    "method": "friedman-rubin",
    "restarts": 1,
    "sampling_rate": {"East": 0.001, "West": 0.002},
    "seed": 1,
}


@pytest.fixture(scope="module", autouse=True)
def few_trials():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sampling, "USUAL_TRIALS", sampling.FEWEST_TRIALS)
        yield


@pytest.fixture(scope="module")
def design():
    return stratune.design(**SETTINGS)


@pytest.fixture(scope="module")
def cut(design):
    return stratune.resize(design, psus=design.n_selected - 4, seed=1)


def selected(result):
    return set(result.sample["psu"])


def assert_is_a_design(result, count):
    strata = result.psus.group_by("stratum").agg(pl.sum("probability", "selected"))
    assert strata["probability"].to_numpy() == pytest.approx(strata["selected"].to_numpy())
    assert result.sample.height == result.n_selected == count == result.replicates.height
    assert result.sample["weight"].to_numpy() == pytest.approx(1 / result.sample["probability"].to_numpy())
    assert result.sample.filter(~pl.col("self_representing"))["variance_stratum"].unique_counts().min() >= 2


def test_a_cut_opens_nothing_and_keeps_the_groups_shares(design, cut):
    assert_is_a_design(cut, design.n_selected - 4)
    assert selected(cut) < selected(design) and (cut.n_new, cut.n_dropped) == (0, 4)
    assert cut.n_self_representing == design.n_self_representing
    before, after = (
        result.sample.filter(~pl.col("self_representing")).group_by("region").len().sort("region")["len"].to_numpy()
        for result in (design, cut)
    )
    assert np.abs(after - before * 8 / 12).max() < 1
    assert cut.sample["weight"].dot(cut.sample["population"]) == pytest.approx(cut.psus["population"].sum())
    assert set(cut.changes.filter(status="dropped")["psu"]) == selected(design) - selected(cut)


def test_reserves_come_in_order_and_the_first_design_comes_back(design, cut):
    more = stratune.resize(cut, psus=cut.n_selected + 2, seed=5)
    assert selected(more) - selected(cut) == set(cut.reserves["psu"][:2])
    back = stratune.resize(more, psus=design.n_selected, seed=6)
    columns = ["psu", "probability", "selected", "self_representing"]
    assert back.psus.select(columns).equals(design.psus.select(columns))
    assert back.reserves["psu"][0] == cut.reserves["psu"][4]


@pytest.mark.parametrize("changes", [{"selection": "independent"}, {"psus_per_stratum": 2, "n_strata": 6}])
def test_any_chain_of_resizes_is_nested(changes):
    result = stratune.design(**SETTINGS | changes)
    for seed, count in enumerate([30, 22, 9, 7, 12, 40]):
        earlier, result = result, stratune.resize(result, psus=count, seed=seed)
        assert_is_a_design(result, count)
        assert selected(earlier) < selected(result) or selected(result) < selected(earlier)
        assert result.independent_strata == ("selection" in changes and count > 20)


def test_the_rate_stays_unless_it_is_scaled(design, cut):
    cheaper = stratune.resize(cut, psus=cut.n_selected, rate_factor=0.8)
    for result, factor in ((cut, 1), (cheaper, 0.8)):
        rates = result.sample["region"].replace_strict(SETTINGS["sampling_rate"]).to_numpy() * factor
        assert (result.sample["within_rate"] * result.sample["probability"]).to_numpy() == pytest.approx(rates)


def test_a_cut_that_is_too_deep_names_a_cut_off_that_works(design):
    with pytest.raises(stratune.InputError, match=r"too few.*self_representing=(\d+)") as refusal:
        stratune.resize(design, psus=3)
    cut_off = float(refusal.value.args[0].rpartition("=")[2].rstrip("."))
    assert stratune.resize(design, psus=3, self_representing=cut_off).n_selected == 3
    with pytest.raises(stratune.InputError, match="must be less than"):
        stratune.resize(design, psus=design.n_psus)


def test_a_saved_cut_loads_and_serves_as_previous(design, cut, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    design.save("design", report=False)
    assert main(["resize", "design", "--psus", str(cut.n_selected), "--seed", "1", "--out", "cut"]) == 0
    assert stratune.load("cut").sample.equals(cut.sample)
    assert "PSUs to close" in Path("cut/report.html").read_text(encoding="utf-8")
    redesign = stratune.design(**SETTINGS, previous="cut")
    assert redesign.expected_overlap > 2 * redesign.independent_overlap
    assert selected(stratune.resize(redesign, psus=20)) > selected(redesign)


def test_a_design_of_format_1_can_be_resized():
    old = stratune.load(SAVED)
    larger = stratune.resize(SAVED, psus=old.n_selected + 2, seed=1)
    assert selected(larger) > selected(old) and "PSUs to open" in larger.report_html()
