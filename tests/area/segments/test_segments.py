"""The command `segments`."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import stratune
from stratune.cli.main import main


@pytest.fixture
def blocks(counties):
    """Each county's people, in blocks of 0 to 40."""
    rng, rows = np.random.default_rng(1), []
    for fips, people in counties.select("fips", "people").iter_rows():
        sizes = rng.multinomial(people, rng.dirichlet(np.ones(people // 8 + 2)))
        rows += [(fips, f"{fips}{place:03d}", size, rng.random()) for place, size in enumerate(sizes)]
    return pl.DataFrame(rows, ["fips", "block", "homes", "wealth"], orient="row")


@pytest.fixture
def design(run):
    return run(sampling_rate=0.05)


@pytest.fixture
def draw(design, blocks):
    usual = {"design": design, "frame": blocks, "id": "block", "size": "homes", "take": 3, "order": "wealth", "seed": 1}
    return lambda **changes: stratune.segments(**usual | changes)


def test_the_sample_is_self_weighting_with_a_fixed_take(draw, blocks, design):
    field = draw()
    sample, households = field.sample, field.households
    assert field.self_weighting and households["base_weight"].to_numpy() == pytest.approx(20)
    assert set(sample["psu"]) == set(design.sample["psu"])
    counts = households.group_by("psu", "segment").len().join(sample.filter(~pl.col("certain")), ["psu", "segment"])
    assert (counts["len"] == 3).all() and counts.height == sample["certain"].not_().sum()
    lines = households.join(blocks, "block")
    assert lines["line"].is_between(1, lines["homes"]).all() and not lines.select("block", "line").is_duplicated().any()
    assert field.members.filter(psu="M1")["wealth"].is_sorted()
    assert (field.members.group_by("psu", "segment").agg(pl.sum("homes"))["homes"] >= 3).all()


def test_every_way_of_placing_segments_and_any_order_of_rows_agree(draw, blocks, design):
    expected = draw().households.select("block", "line")
    with_psus = blocks.join(design.members.select("fips", code="psu"), "fips")
    for changes in [
        {"frame": blocks.reverse()},
        {"frame": blocks.with_columns(pl.col("fips").cast(pl.Int64).alias("cty")).drop("fips"), "county": "cty"},
        {"frame": blocks.drop("fips"), "county_digits": 2},
        {"frame": with_psus, "psu": "code"},
    ]:
        assert draw(**changes).households.select("block", "line").equals(expected)


def test_it_says_where_it_is_not_self_weighting(draw, design):
    field = draw(sampling_rate=0.9)
    small = design.sample.filter(pl.col("probability") < 0.9)["psu"]
    assert set(field.psus.filter(reason="too small")["psu"]) == set(small) != set()
    taken = field.sample.filter(pl.col("psu").is_in(small.implode()))
    assert (taken["probability"] == taken["psu_probability"]).all() and "too small" in field.warnings[0]

    fixed = draw(segments_per_psu=2)
    assert not fixed.self_weighting and fixed.weighting_effect > 1.1
    assert draw(segments_per_psu=2, take=None).self_weighting


def test_kept_psus_keep_their_segments_or_their_households(draw, design):
    field, cut = draw(min_size=8), stratune.resize(design, psus=3, seed=1)
    is_kept = pl.col("psu").is_in(cut.sample["psu"].implode())
    again = draw(design=cut, previous=field, seed=2)
    assert again.sample["block"].equals(field.sample.filter(is_kept)["block"]) and again.self_weighting
    assert again.households.filter(psu="M1")["line"].equals(field.households.filter(psu="M1")["line"])

    same = draw(design=cut, previous=field, keep_households=True, seed=2)
    before = field.households.filter(is_kept).join(cut.changes, "psu", maintain_order="left")
    assert same.households.select("block", "line").equals(before.select("block", "line"))
    raised = before["base_weight"] * before["weight"] / before["previous_weight"]
    assert same.households["base_weight"].to_numpy() == pytest.approx(raised.to_numpy())

    larger = draw(design=stratune.resize(design, psus=6, seed=1), previous=field, seed=2)
    assert larger.n_kept_psus == 4 and set(field.sample["block"]) < set(larger.sample["block"])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (
            lambda b: b.filter(pl.col("fips") > "02"),
            "no segment in selected PSU M1.*county 01 and 02.*Add their segments",
        ),
        (lambda b: b.filter(pl.col("fips") != "02"), r"no segment in county 02 \(PSU M1\)"),
        (lambda b: pl.concat([b, b.head(1)]), "block is repeated"),
        (lambda b: b.with_columns(homes=pl.col("homes") - 1), "homes is negative"),
        (lambda b: b.with_columns(homes=0), "is 0 in every segment"),
        (lambda b: b.drop("fips"), "no column 'fips' to place its segments"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cure(draw, blocks, spoil, message):
    with pytest.raises(stratune.InputError, match=message):
        draw(frame=spoil(blocks))


def test_a_list_that_is_cut_short_is_noticed(draw, blocks):
    assert "PSU M1 (0." in draw(frame=blocks.slice(70)).warnings[0]


def test_a_design_without_a_rate_needs_one(draw, run):
    with pytest.raises(stratune.InputError, match="no sampling rate"):
        draw(design=run())


def test_a_design_of_format_1_feeds_it():
    old = stratune.load(Path(__file__).parents[2] / "commands" / "saved" / "1" / "design")
    blocks = old.joined_frame.select(pl.first(), block=pl.int_range(pl.len()), homes=old.settings["size"])
    field = stratune.segments(old, frame=blocks, id="block", size="homes", take=1, sampling_rate=0.05)
    assert field.psus["psu"].equals(old.sample["psu"].sort()) and field.self_weighting


def test_the_command_line_saves_what_python_returns(draw, design, blocks, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    design.save("design", report=False)
    blocks.write_csv("blocks.csv")
    words = "segments design --frame blocks.csv --id block --size homes --take 3 --order wealth --seed 1 --out field"
    assert main(words.split()) == 0
    assert stratune.load("field").households.equals(draw().households)
