import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stratune
from stratune.cli.main import main
from stratune.studies.synthetic import synthetic_population

PANEL = synthetic_population(seed=5, units=1500)
FRAME = PANEL.filter(period="2015-12").drop("period")
COLUMNS = {"id": "unit", "value": "employment"}
DESIGN = {**COLUMNS, "by": "state", "classes": "10,50,250", "seed": 7}
IN_TIME = {"period": "period", "benchmark_period": "2015-12"}


def test_weights_add_up_to_the_frame_and_the_top_class_is_certain():
    result = stratune.sample(FRAME, n=200, **DESIGN)
    sample = result.sample
    assert sample.columns == [*FRAME.columns, "size_class", "stratum", "weight"]
    assert sample.height == result.units["selected"].sum() == 200
    assert dict(sample.group_by("state").agg(pl.col("weight").sum()).rows()) == pytest.approx(
        dict(FRAME["state"].value_counts().rows())
    )
    assert sample.filter(size_class=4)["weight"].to_list() == [1] * FRAME.filter(pl.col("employment") >= 250).height
    assert sample.filter(size_class=2)["employment"].is_between(10, 49).all()


def test_row_order_does_not_matter_and_a_fresh_seed_is_recorded():
    first = stratune.sample(PANEL, fraction=0.2, **COLUMNS, **IN_TIME)
    again = stratune.sample(
        PANEL.sample(fraction=1, shuffle=True, seed=1), fraction=0.2, seed=first.seed, **COLUMNS, **IN_TIME
    )
    assert first.sample.equals(again.sample)
    assert stratune.sample(FRAME, fraction=0.2, **COLUMNS).seed != first.seed


def test_later_periods_do_not_affect_the_draw():
    whole, early = (
        stratune.sample(panel, n=200, **DESIGN, **IN_TIME) for panel in (PANEL, PANEL.filter(pl.col("period") < "2016"))
    )
    assert whole.units.equals(early.units)
    assert whole.sample.filter(pl.col("period") < "2016").equals(early.sample)


def test_the_sample_mostly_survives_a_change_of_frame():
    old, new = (
        set(stratune.sample(frame, fraction=0.2, **DESIGN).sample["unit"])
        for frame in (FRAME, PANEL.filter(period="2016-02").drop("period"))
    )
    assert len(old & new) > 0.8 * len(old)


def test_firms_are_drawn_whole_even_across_groups():
    sample = stratune.sample(FRAME, fraction=0.2, cluster="account", **{**DESIGN, "by": "area"}).sample
    assert sample.height == FRAME.filter(pl.col("account").cast(pl.String).is_in(sample["account"].implode())).height
    firms = sample.group_by("account").agg(pl.col("weight", "stratum", "area").n_unique())
    assert firms["weight"].max() == firms["stratum"].max() == 1 < firms["area"].max()


def test_the_frames_own_numbers_decide_the_draw():
    frame = pl.DataFrame({"unit": list("abcd"), "employment": [1, 2, 3, 4], "number": [0.9, 0.2, 0.5, 0.1]})
    assert stratune.sample(frame, n=2, prn="number", **COLUMNS).sample["unit"].to_list() == ["b", "d"]


def test_columns_with_our_names_are_kept():
    frame = FRAME.rename({"state": "stratum", "employment": "weight", "unit": "probability"})
    result = stratune.sample(frame, id="probability", value="weight", by="stratum", n=200, classes="10,50,250", seed=7)
    expected = stratune.sample(FRAME, n=200, **DESIGN).sample
    assert result.sample.select("probability", "stratum_input", "weight_input", "weight").rows() == (
        expected.select("unit", "state", "employment", "weight").rows()
    )


def test_the_files_feed_estimate_as_they_are(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    PANEL.write_csv("panel.csv")
    shared = "--id unit --value employment --period period --benchmark-period 2015-12 --cluster account --cells state"
    assert main(f"sample panel.csv {shared} --by state --fraction 0.3 --seed 1 --out drawn --no-report".split()) == 0
    census = PANEL.group_by("state", "period").agg(pl.col("employment").sum())
    assert_frame_equal(stratune.load("drawn").census, census, check_row_order=False, check_dtypes=False)
    for name, strata in {"a": "stratum", "b": "state,size_class"}.items():
        options = f"--census drawn/census.csv --stratum {strata} --method robust --out {name} --no-report"
        assert main(f"estimate drawn/sample.csv {shared} {options}".split()) == 0
        assert stratune.load(name).estimates["change_se"].min() > 0


def test_a_share_that_the_bounds_rule_out_is_reported():
    assert "rule out a share of 0.04" in stratune.sample(FRAME, fraction=0.04, **DESIGN).warnings[0]


DOLLARS = FRAME.with_columns(pl.col("employment") * 4321.5)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (DOLLARS, {"fraction": 0.15}, 'where 15.0% was asked.* top size class, from 1,000.*classes="auto"'),
        (FRAME, {"fraction": 0.01, "by": "state"}, "where 1.0% was asked, because of min_per_stratum"),
        (FRAME, {"fraction": 0.5, "max_per_stratum": 5}, "Raise max_per_stratum"),
    ],
)
def test_a_design_that_cannot_come_near_its_share_is_refused(frame, options, message):
    with pytest.raises(stratune.InfeasibleError, match=message):
        stratune.sample(frame, **COLUMNS, **options)


@pytest.mark.parametrize("frame", [FRAME, DOLLARS, FRAME.with_columns(employment=7), FRAME.with_columns(employment=0)])
@pytest.mark.parametrize("size", [{"fraction": 0.15}, {"n": 225}])
def test_classes_from_the_data_give_the_size_that_was_asked(frame, size):
    result = stratune.sample(frame, classes="auto", by="state", seed=1, **COLUMNS, **size)
    assert result.sample_count == pytest.approx(0.15 * FRAME.height, rel=0.05)
    assert result.certain_count <= result.sample_count / 2


def test_classes_from_the_data_do_as_well_as_those_made_for_jobs():
    def variance(classes):
        strata = stratune.sample(PANEL, n=225, classes=classes, seed=1, **COLUMNS, **IN_TIME).strata
        return (strata["frame_count"] * (strata["weight"] - 1) * strata["spread"] ** 2).sum()

    assert variance("auto") < 1.05 * variance(None) < 0.3 * variance([0])


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (FRAME, {"classes": "automatic"}, "must be auto, or sizes"),
        (FRAME, {"n": None}, "either as `n`"),
        (FRAME, {"fraction": 0.5}, "either as `n`"),
        (FRAME, {"classes": "50,10"}, "must rise"),
        (FRAME, {"max_per_stratum": 1}, "below min_per_stratum"),
        (FRAME, {"cells": "state"}, "only with `period`"),
        (FRAME, {"benchmark_period": "2015-12"}, "no column 'period'"),
        (FRAME, {"prn": "employment"}, "not a number from 0 to 1"),
        (FRAME.with_columns(u=pl.col("unit") / 9999), {"prn": "u", "cluster": "account"}, "differs within a cluster"),
        (FRAME.with_columns(employment=-1), {}, "negative"),
        (FRAME.with_columns(pl.col("employment").replace(3, None)), {}, "has no value"),
        (PANEL, {}, "Give `period`"),
        (pl.concat([FRAME, FRAME[:1]]), {}, "repeated"),
        (pl.concat([PANEL, PANEL[:1]]), IN_TIME, "duplicated"),
        (PANEL, {"period": "period"}, "covers 2015-01 to 2016-12"),
        (PANEL, {"period": "period", "benchmark_period": "2019-01"}, "no employment in the benchmark period"),
    ],
)
def test_bad_input_is_explained(frame, options, message):
    with pytest.raises(stratune.InputError, match=message):
        stratune.sample(frame, **COLUMNS, **{"n": 200, **options})


def test_a_first_class_from_zero_and_the_usual_period_column_need_no_care():
    expected = stratune.sample(PANEL, n=200, **DESIGN, **IN_TIME).sample
    found = stratune.sample(PANEL, n=200, **DESIGN | {"classes": "0,10,50,250"}, benchmark_period="2015-12").sample
    assert_frame_equal(found, expected)


def test_random_numbers_outlive_the_loss_of_leading_zeros():
    def numbers(ids):
        units = stratune.sample({"unit": ids, "employment": [5] * len(ids)}, n=2, seed=1, **COLUMNS).units
        return dict(units["unit", "prn"].rows())

    assert numbers(["007", "008"])["007"] == numbers(["7", "8"])["7"]
    assert len(set(numbers(["007", "7"]).values())) == 2


def test_a_total_in_each_period_of_a_panel_is_not_drawn_as_a_unit():
    totals = PANEL.group_by("period").agg(pl.sum("employment")).with_columns(unit=pl.lit("Total"), state=pl.lit("All"))
    panel = pl.concat([PANEL, totals], how="diagonal_relaxed")
    with pytest.raises(stratune.InputError, match='drop_rows="unit=Total"'):
        stratune.sample(panel, n=200, **DESIGN, **IN_TIME)
    assert stratune.sample(panel, n=200, drop_rows="unit=Total", **DESIGN, **IN_TIME).frame_count == FRAME.height
