import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stratune
from stratune import InputError


def by_psu(result, column):
    return dict(result.psus.select("psu", column).iter_rows())


def changed(counties, column, fips, value):
    return counties.with_columns(pl.when(pl.col("fips").is_in(fips)).then(value).otherwise(column).alias(column))


def test_counties_roll_up_to_psus_with_probabilities_proportional_to_size(run):
    result = run()
    chances = {"05": 0.7, "06": 0.3, "07": 0.4, "08": 0.6, "09": 0.15, "10": 0.05, "M1": 1, "M2": 0.8}
    assert by_psu(result, "probability") == pytest.approx(chances)
    assert result.psus.row(-1, named=True).items() >= {"people": 80, "income": 33, "region": "S"}.items()
    assert result.psus.filter("self_representing")["psu"].to_list() == ["M1"]
    assert result.sample["stratum"].to_list() == [1, 2, 3, 4]
    assert result.sample["variance_stratum"].to_list() == [1, 1, 1, 2]
    assert result.sample["weight"] @ result.sample["people"].cast(float) == pytest.approx(1300)
    assert result.members.row(2)[:3] == ("03", "M2", 3)
    assert result.strata["selected_psu"].to_list() == result.sample["psu"][:3].to_list()


def test_the_variance_is_the_formula_worked_by_hand(run):
    row = run(selection="independent").variance.row(0, named=True)
    variance = 70 * 30 * 1 + 40 * 60 * 4 + (80 * 15 * 4 + 80 * 5 * 4 + 15 * 5 * 16)
    assert (row["total"], row["variance"]) == pytest.approx((22_530, variance))
    assert row["cv"] == pytest.approx(variance**0.5 / 22_530)
    assert row["variance"] < min(row["size_sorted_variance"], row["unstratified_variance"])


def test_counts_are_summed_and_the_size_is_estimated_exactly(run, counties):
    result = run(frame=counties.with_columns(farms=2), other_variables="farms,people", summed="farms")
    assert by_psu(result, "farms")["M1"] == 4
    assert result.variance["total"].to_list()[1:] == [20, 1300]
    assert result.variance["cv"][2] == pytest.approx(0, abs=1e-12)


def test_rates_give_every_unit_the_same_chance_and_strata_a_fixed_workload(run, counties):
    psus = run(sampling_rate=0.02).psus
    np.testing.assert_allclose(psus["within_rate"] * psus["probability"], 0.02)
    np.testing.assert_allclose(psus.filter(~pl.col("self_representing"))["workload"], 2)
    result = run(frame=counties.with_columns(homes=10), sampling_rate=0.9, workload="homes")
    assert by_psu(result, "workload")["M1"] == 18
    assert "too small for the sampling rate" in result.warnings[0]


def test_neither_row_order_nor_jobs_nor_the_search_seed_moves_the_draw(run, counties):
    for seed in range(4):
        first = run(seed=seed)
        second = run(seed=seed, frame=counties.sample(fraction=1, shuffle=True, seed=seed), jobs=2, search_seed=7)
        for name, table in first.tables.items():
            assert_frame_equal(table, second.tables[name], check_exact=True)


def test_a_fresh_seed_is_recorded_and_repeats_the_draw(run):
    first, second = run(seed=None), run(seed=None)
    assert first.seed != second.seed
    assert_frame_equal(run(seed=first.seed).sample, first.sample)


def test_psus_can_be_self_representing_by_code_or_name(run, counties):
    frame = counties.with_columns(title=pl.coalesce("Metro " + pl.col("metro"), "Lone " + pl.col("fips")))
    result = run(frame=frame, name="title", self_representing=None, self_representing_psus=["Metro M1", "10"])
    assert result.psus.filter("self_representing")["name"].to_list() == ["Lone 10", "Metro M1"]


def test_a_county_is_not_swallowed_by_a_psu_whose_code_equals_its_id(run, counties):
    result = run(frame=counties.with_columns(pl.col("metro").replace("M1", "05")))
    assert by_psu(result, "people").items() >= {"05": 1000, "county 05": 70}.items()


@pytest.mark.parametrize(
    ("settings", "counts"),
    [
        ({"strata_per_group": "N=1;S=1"}, [1, 1]),
        ({"stratum_size": {"N": 90, "S": 500}}, [2, 1]),
        ({"stratum_size": "S=100", "strata_per_group": "N=3", "tolerance": 0.9}, [3, 1]),
        ({"n_strata": 4, "allocation": "even", "tolerance": 0.9}, [2, 2]),
    ],
)
def test_strata_are_shared_among_groups(run, settings, counts):
    assert run(**{"n_strata": None} | settings).groups["n_strata"].to_list() == counts


def test_the_solvers_options_apply_to_psus(run, counties):
    frame = counties.with_columns(old=pl.col("fips").is_in(["05", "07"]), pair=pl.col("fips").replace("07", "05"))
    for settings in ({"together": "05+07"}, {"together": "pair"}, {"apart": "05+06;07+08;05+08"}):
        strata = by_psu(run(frame=frame, **settings), "stratum")
        assert strata["05"] == strata["07"]
    result = run(frame=frame, compare="old", start="old", method="friedman-rubin")
    assert result.compared["objective_value"] > result.objective_value


def test_missing_values_are_skipped_refused_or_imputed(run, counties):
    skipping = run(frame=changed(counties, "income", ["03"], None))
    assert by_psu(skipping, "income")["M2"] == 34
    assert "other counties: 03" in skipping.warnings[0]
    frame = changed(counties, "income", ["10"], None)
    with pytest.raises(InputError, match=r"no value in any county of PSU 10.*group-mean"):
        run(frame=frame)
    imputing = run(frame=frame, missing="group-mean")
    assert imputing.psus.filter("imputed").select("psu", "income").row(0) == ("10", pytest.approx(3105 / 95))


def test_a_psu_without_size_has_no_chance_and_no_weight(run, counties):
    result = run(frame=changed(counties, "people", ["10"], 0))
    assert (by_psu(result, "probability")["10"], by_psu(result, "weight")["10"]) == (0, None)
    assert result.variance["cv"].is_finite().all()
    with pytest.raises(InputError, match="A stratum has no size"):
        run(frame=changed(counties, "people", ["03", "04", "09", "10"], 0), tolerance=1)


def test_merging_respects_metros_groups_states_and_the_area(run, counties):
    frame = counties.with_columns(state=pl.Series(list("AAAAAAABBB")), miles=pl.Series([1, 1, 1, 1, 1, 1, 9, 1, 1, 1]))
    chain = pl.DataFrame({"a": counties["fips"][:-1], "b": counties["fips"][1:]})
    result = run(frame=frame, adjacency=chain, area="miles", min_psu_size=65, max_psu_area=5)
    assert result.members["psu"].to_list() == ["M1", "M1", "M2", "M2", "05", "05", "07", "08", "09", "09"]
    assert "07, 08 and 09" in result.warnings[0]
    across_states = run(frame=frame, adjacency=chain, area="miles", min_psu_size=65, merge_within="")
    assert across_states.members["psu"][6:].to_list() == ["06", "06", "09", "09"]


def test_the_users_columns_may_have_our_names(run, counties, tmp_path):
    frame = counties.rename({"fips": "psu", "people": "weight", "income": "probability", "region": "stratum"})
    settings = {"frame": frame, "id": "psu", "size": "weight", "variables": "probability", "by": "stratum"}
    result = run(**settings, out=tmp_path / "first")
    assert_frame_equal(
        result.sample.select("psu", "weight", people="weight_input"), run().sample["psu", "weight", "people"]
    )
    assert result.members.columns[:3] == ["psu_input", "psu", "stratum"]
    assert run(**settings, previous=tmp_path / "first", seed=2).achieved_overlap == 3


@pytest.mark.parametrize("format", ["csv", "parquet", "xlsx"])
def test_a_saved_design_loads_whole_and_is_not_overwritten(run, tmp_path, format):
    result = run(previous=run(), out=tmp_path, format=format)
    loaded = stratune.load(tmp_path)
    assert repr(loaded) == repr(result)
    for name, table in result.tables.items():
        assert_frame_equal(table, loaded.tables[name])
    with pytest.raises(InputError, match="already holds a result"):
        run(out=tmp_path)
    with pytest.raises(InputError, match="is an input"):
        run(previous=tmp_path, out=tmp_path, overwrite=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"size": "peple"}, "Did you mean 'people'"),
        ({"id": "region"}, "is repeated"),
        ({"by": "metro"}, "metro has no value in rows"),
        ({"self_representing": 1}, "none is left to stratify"),
        ({"self_representing_psus": "M3"}, "is no PSU"),
        ({"overlap": "ernst"}, "applies only with `previous`"),
        ({"min_psu_size": 10}, "applies only with `adjacency`"),
        ({"adjacency": {"a": ["05"], "b": ["06"]}, "area": "people"}, "merge_within"),
        ({"summed": "people"}, "not in `variables`"),
        ({"other_variables": "income"}, "named twice"),
        ({"stratum_size": "N=100"}, "Choose one way"),
        ({"stratum_size": "N=100", "n_strata": None}, "one value for S, and has none"),
        ({"stratum_size": "N=100;S=100;W=1", "n_strata": None}, "which no group has"),
        ({"seed": 10**15}, "`seed` cannot be"),
    ],
)
def test_bad_settings_are_explained(run, settings, message):
    with pytest.raises(InputError, match=message):
        run(**settings)


@pytest.mark.reference
def test_the_real_counties_give_the_published_counts(data):
    result = stratune.design(
        frame=data / "counties" / "us_counties.csv",
        id="fips",
        size="population",
        variables="median_home_value,median_household_income,latitude,longitude",
        psu="cbsa_code",
        by="division",
        self_representing=2_500_000,
        n_strata=68,
        missing="group-mean",
        time_limit=2,
    )
    assert (result.n_psus, result.n_self_representing, result.n_strata, result.n_selected) == (2228, 23, 68, 91)
    assert result.strata["deviation"].abs().max() <= 0.1


@pytest.mark.parametrize("mark", ["0", "99999", "-", "Non-metro"])
def test_a_mark_for_no_metro_area_does_not_make_one_vast_psu(mark):
    frame = {"id": range(100, 114), "metro": ["M", "M"] + [mark] * 12, "size": [10] * 14, "x": range(14)}
    result = stratune.design(frame=frame, id="id", psu="metro", size="size", variables="x", n_strata=2, seed=1)
    assert result.n_psus == 13
    assert "taken to have none" in result.warnings[0]


def test_a_self_representing_psu_may_be_named_without_its_zeros(run):
    assert run(self_representing_psus=[5]).psus.filter("self_representing")["psu"].to_list() == ["05", "M1"]
