import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stratune
from stratune import InputError


def test_files_join_on_their_codes_as_the_census_bureau_writes_them(run, counties):
    incomes = counties.select(GEO_ID="0500000US" + pl.col("fips"), B19013="income").reverse()
    metros = counties.drop_nulls().select("metro", a=pl.col("fips").str.head(1), b=pl.col("fips").str.tail(1))
    files = [
        counties.drop("income", "metro"),
        {"file": incomes, "code": "GEO_ID", "rename": {"B19013": "income"}},
        {"file": metros, "code": "a+b"},
    ]
    assert_frame_equal(run(frame=files).psus.drop("a", "b"), run().psus)


def test_codes_that_lost_their_zeros_still_join(run, counties):
    incomes = counties.select(pl.col("fips").cast(int), "income")
    assert_frame_equal(run(frame=[counties.drop("income"), incomes]).psus, run().psus)


def test_a_file_of_psus_joins_on_their_column(run, counties):
    kinds = {
        "file": pl.DataFrame({"metro": ["M1", "M2"], "kind": "urban"}),
        "on": "metro",
        "otherwise": {"kind": "rural"},
    }
    result = run(frame=[counties, kinds], by="kind", n_strata=2)
    assert result.groups.select("group", "count").rows() == [("rural", 6), ("urban", 1)]


def test_rows_that_fail_to_join_are_reported_and_stay_in_the_frame(run, counties):
    incomes = counties.select(pl.col("fips").replace("03", "99"), "income")
    result = run(frame=[counties.drop("income"), incomes])
    assert result.unjoined.drop("file").rows() == [("03", "not in the file"), ("99", "not in the frame")]
    assert result.members.height == 10
    assert "not in the frame (see the table unjoined): 99" in result.warnings[1]


def test_joins_that_could_mislead_are_refused(run, counties):
    first, sizes = counties.drop("people"), counties.select("fips", "people")
    for files, message in [
        ([first, sizes[1:]], "people has no value for fips 01"),
        ([first, pl.concat([sizes, sizes[:1]])], "is repeated"),
        ([counties, sizes], "each have a column 'people'"),
        ([first, sizes.with_columns(fips="x" + pl.col("fips"))], "same kind of code"),
        ([first, {"file": sizes, "key": "fips"}], "no setting 'key'"),
    ]:
        with pytest.raises(InputError, match=message):
            run(frame=files)


def test_a_reading_option_reaches_its_own_file_alone(run, counties, tmp_path):
    counties.select("fips", pl.col("income").cast(str).replace("30.0", "70")).write_csv(tmp_path / "income.csv")
    first, second = counties.drop("income"), tmp_path / "income.csv"
    nested = run(frame=[first, {"file": second, "missing_values": "70"}])
    assert nested.psus.filter(psu="M2")["income"].item() == 34
    assert_frame_equal(run(frame=[first, second], missing_values="frame_2:70").psus, nested.psus)


@pytest.mark.reference
def test_the_agencies_own_files_join(data):
    published = data / "as-published"
    values = {"code": "GEO_ID", "rename": {"B25077_001E": "value"}, "missing_values": "-"}
    result = stratune.design(
        frame=[
            data / "counties" / "us_counties.csv",
            {"file": published / "ACSDT5Y2019.B25077_data_with_overlays.csv", **values},
            {
                "file": published / "list1_2020.xls",
                "code": "FIPS State Code+FIPS County Code",
                "rename": {"CBSA Code": "cbsa"},
            },
        ],
        id="fips",
        size="population",
        psu="cbsa",
        variables="value",
        other_variables="median_home_value",
        missing="group-mean",
        n_strata=1,
    )
    assert result.n_psus == 2228
    assert result.psus["value"].equals(result.psus["median_home_value"])
    assert result.unjoined.filter(problem="not in the frame")["code"].str.starts_with("72").all()


@pytest.mark.parametrize("seed", range(12))
def test_each_county_gets_its_own_row_whatever_else_the_file_holds(run, counties, seed, tmp_path):
    rng = np.random.default_rng(seed)
    others = ["0100000US", "0400000US01", "0400000US05", "0500000US77", "0200000US3"]
    rows = [(f"0500000US{fips}", income) for fips, income in counties.select("fips", "income").iter_rows()]
    rows += [(code, 999.0) for code in rng.choice(others, rng.integers(len(others) + 1), replace=False).tolist()]
    shuffled = sorted(rows, key=lambda row: (seed % 2 and row[0] != others[0], rng.random()))
    pl.DataFrame(shuffled, ["GEO_ID", "income"], orient="row").write_csv(tmp_path / "acs.csv")
    first = counties.drop("income").sample(fraction=1, shuffle=True, seed=seed)
    result = run(frame=[first, {"file": tmp_path / "acs.csv", "code": "GEO_ID"}], selection="independent")
    assert_frame_equal(result.joined_frame["fips", "income"], counties["fips", "income"], check_dtypes=False)
    assert result.unjoined.height == len(rows) - 10


def test_a_failed_join_is_named_as_the_cause_of_a_missing_value(run, counties):
    incomes = counties.select(pl.col("fips").replace("07", "X7"), "income")
    with pytest.raises(InputError, match=r"codes 07 failed to join.*own codes X7") as error:
        run(frame=[counties.drop("income"), incomes])
    assert "group-mean" not in str(error.value)


def test_the_sample_keeps_the_frames_other_columns(run, counties):
    frame = counties.with_columns(
        state=pl.Series(list("ABABAAAABB")), zone=pl.Series([1, 1, 2, 3, *[4] * 6]), blank=None
    )
    psus = run(frame=frame).psus.filter(pl.col("psu").is_in(["05", "M1", "M2"]))
    assert psus.select("state", "zone", "blank").rows() == [("A", 4, None), ("A", 1, None), ("B", None, None)]


def test_the_census_bureaus_newer_table_of_neighbours_needs_no_columns_named(run, counties):
    pairs = {"County Name": ["a"], "County GEOID": ["09"], "Neighbor Name": ["b"], "Neighbor GEOID": ["10"]}
    assert run(adjacency=pairs, area="people", min_psu_size=18, merge_within="").n_psus == 7
