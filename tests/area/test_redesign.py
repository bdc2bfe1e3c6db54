from functools import partial

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from stratune import InputError


@pytest.fixture
def later(counties):
    """M1 has lost a county and its certainty, 05 has joined M2, 10 is gone, 11 is new, and 08 has become certain."""
    return counties.with_columns(
        fips=pl.col("fips").replace("10", "11"),
        metro=pl.Series(["M1", None, "M2", "M2", "M2", None, None, None, None, None]),
        people=pl.Series([60, 40, 10, 30, 20, 50, 50, 2000, 25, 15]),
    )


@pytest.fixture
def plain(run):
    """The first design as other software might list it."""
    return run().psus.select("psu", "stratum", "probability", pl.col("selected").cast(int))


def test_changes_are_traced_through_counties(run, later):
    first = run()
    result = run(frame=later, previous=first)
    kinds = {
        "same": 4,
        "changed": 3,
        "new": 1,
        "gone": 1,
        "newly_self_representing": 1,
        "no_longer_self_representing": 2,
    }
    assert result.psu_changes == kinds
    was_in = later["fips"].is_in(first.members.filter("selected")["fips"].to_list())
    covered = (
        later.select("people", psu=result.members["psu"], was=was_in * later["people"])
        .group_by("psu")
        .sum()
        .sort("psu")
    )
    np.testing.assert_allclose(result.psus["previous_share"], covered["was"] / covered["people"])
    assert result.achieved_overlap == pytest.approx(result.sample["previous_share"][:3].sum())
    assert "new frame alone: 11" in result.warnings[0]
    assert run(frame=later, previous=first, previous_ids="10=11").psu_changes["gone"] == 0


def test_the_old_sample_changes_nothing_but_the_draw(run, later):
    alone = run(frame=later).psus["psu", "stratum", "probability", "variance_stratum"]
    results = [run(frame=later, previous=run(seed=seed)) for seed in range(4)]
    for result in results:
        assert_frame_equal(result.psus.select(alone.columns), alone)
    assert len({result.expected_overlap for result in results}) == 1


def test_the_method_is_ohlssons_only_while_strata_are_independent(run, later):
    assert run(previous=run(selection="independent")).overlap_method == "ernst"
    run = partial(run, selection="independent")
    second = run(frame=later, previous=run())
    assert (second.overlap_method, run(previous=second).overlap_method) == ("ohlsson", "ohlsson")
    dependent = run(frame=later, previous=run(), overlap="ernst")
    third = run(previous=dependent)
    assert (third.overlap_method, third.generation, third.expected_overlap_is_exact) == ("ernst", 2, False)
    for previous in (dependent, third):
        with pytest.raises(InputError, match=r"would bias.*Ernst's method"):
            run(previous=previous, overlap="ohlsson")
    fresh = run(previous=dependent, overlap="independent")
    assert fresh.expected_overlap == fresh.independent_overlap
    assert run(previous=fresh).overlap_method == "ohlsson"


def test_a_plain_table_is_not_assumed_independent(run, plain):
    result = run(previous=plain, seed=9)
    assert (result.overlap_method, result.achieved_overlap) == ("ernst", 3)
    with pytest.raises(InputError, match="previous_independent"):
        run(previous=plain, overlap="ohlsson")
    assert run(previous=plain, previous_independent=True, selection="independent").overlap_method == "ohlsson"
    with pytest.raises(InputError, match="only when `previous` is a table"):
        run(previous=run(), previous_independent=True)


def test_a_plain_table_of_counties_equals_the_folder(run, later):
    first = run()
    table = first.members.join(first.psus["psu", "probability"], on="psu").select(
        "fips",
        code=pl.when(pl.col("psu") != pl.col("fips")).then("psu"),
        stratum=pl.when(pl.col("probability") < 1).then("stratum"),
        p="probability",
        selected=pl.when("selected").then(pl.lit("Y")),
    )
    result = run(
        frame=later, previous=table.reverse(), previous_columns="psu=code;probability=p", previous_independent=True
    )
    assert_frame_equal(result.psus, run(frame=later, previous=first).psus)


def test_rounded_probabilities_are_rescaled_with_a_warning(run, plain):
    rounded = plain.with_columns(probability=pl.Series([0.7, 0.3, 0.4, 0.6, 0.3333, 0.3333, 1, 0.3333]))
    result = run(previous=rounded)
    assert result.previous_psus["probability"][-1] == pytest.approx(1 / 3)
    assert "rounded" in result.warnings[0]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda table: table.filter(selected=1), "List every PSU"),
        (lambda table: table.filter(pl.col("psu") != "10"), r"stratum 3 \(0.95\)"),
        (lambda table: table.with_columns(stratum=pl.int_range(8) % 2), "must add up to"),
        (lambda table: table.with_columns(selected=1), "as many selected"),
        (lambda table: table.with_columns(selected=0), "probability 1"),
        (lambda table: table.with_columns(selected=2), "neither yes nor no"),
        (lambda table: table.with_columns(pl.col("probability") * 100), "not from 0 to 1"),
        (lambda table: pl.concat([table, table]), "is repeated"),
        (lambda table: table.with_columns(psu="x" + pl.col("psu")), "same kind of code"),
        (lambda table: table.with_columns(fips="psu", psu=pl.lit("M")), "differs between the counties"),
    ],
)
def test_an_old_design_that_could_bias_the_new_is_refused(run, plain, spoil, message):
    with pytest.raises(InputError, match=message):
        run(previous=spoil(plain))


def copies(counties, count):
    """Many separate countries in one frame, so that one design stands for many."""
    copy = pl.DataFrame({"copy": [f"/{number:04d}" for number in range(count)]})
    return counties.join(copy, how="cross").with_columns(pl.col("fips", "metro", "region") + pl.col("copy"))


@pytest.mark.parametrize("methods", [("ohlsson", "ohlsson"), ("ernst", "ernst")])
def test_two_redesigns_in_a_row_are_unbiased_even_with_one_seed_for_all(run, counties, later, methods):
    count, run = 300, partial(run, selection="independent")
    result = run(frame=copies(counties, count), n_strata=2 * count)
    for frame, method in zip((later, counties), methods, strict=True):
        result = run(frame=copies(frame, count), n_strata=2 * count, previous=result, overlap=method)
        psus = result.psus.group_by(pl.col("psu").str.head(2)).agg(pl.mean("probability", "selected"))
        chances, observed = psus["probability"].to_numpy(), psus["selected"].to_numpy()
        assert (np.abs(observed - chances) <= 3.5 * np.sqrt(chances * (1 - chances) / count)).all()


def test_a_plain_table_may_use_the_frames_own_columns_and_strata_in_two(run, counties):
    first = run()
    rows = first.members.join(first.psus.select("psu", "probability"), on="psu").join(counties, on="fips")
    table = rows.with_columns(half=pl.col("stratum") // 2, rest=pl.col("stratum") % 2).drop("psu", "stratum")
    again = run(previous=table, previous_columns="stratum=half+rest")
    assert again.sample["psu"].equals(first.sample["psu"])


def test_an_earlier_sample_alone_is_refused_with_the_reason(run):
    with pytest.raises(InputError, match="all its PSUs, selected or not"):
        run(previous=run().sample)
