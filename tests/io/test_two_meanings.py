"""Input that can mean two things gives the right result with a note, or a message that names the cause."""

import gzip
import io

import numpy as np
import polars as pl
import pyreadstat
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stratune
from stratune.core.errors import InputError
from stratune.core.matching import ABSENT, positions
from stratune.core.periods import Calendar
from stratune.io import ReadOptions, parse_period, read_panel, read_table


@pytest.fixture
def panel(write):
    def panel(text, value="employment", **options):
        path = write(text.replace("|", "\n"))
        return read_panel(path, "sample", ReadOptions(**options), period="period", value=value)

    return panel


def periods(table, calendar=None):
    found, values = table.periods("period", calendar)
    return [found.label(value) for value in values]


def of_periods(written, **options):
    return read_table({"period": written.split()}, "sample", ReadOptions(**options))


@given(st.lists(st.integers(1, 300), min_size=1, unique=True), st.randoms())
def test_joins_go_by_key_whatever_the_order_the_spelling_and_the_other_rows(numbers, random):
    theirs = [*(random.choice([f"{n}", f"{n:05d}", f"{n}.0"]) for n in numbers), "", "US", None]
    random.shuffle(theirs)
    ours = [*numbers, 301, *numbers[:2]]
    found = positions(pl.Series([f"{n:05d}" for n in ours]), "a", pl.Series(theirs), "b")
    assert [301 if row == ABSENT else float(theirs[row]) for row in found] == ours


def test_ids_respelled_in_a_later_month_are_the_same_units(panel):
    table = panel("unit,period,employment|0007,1,5|ab1,1,5|0008,1,5|7,2,5|AB1,2,5|0008,2,5|ab1,3,5")
    assert table.codes("unit").to_list() == ["0007", "ab1", "0008", "0007", "ab1", "0008", "ab1"]
    assert "taken as one code" in table.notes[0]


@pytest.mark.parametrize("ids", [["007", "7"], ["Acme", "ACME"]])
def test_ids_that_stand_side_by_side_are_different_units(panel, ids):
    table = panel("unit,period,employment" + "".join(f"|{unit},{period},5" for period in (1, 2) for unit in ids))
    assert table.codes("unit").to_list() == 2 * ids
    assert "taken as different codes" in table.notes[0]


def test_a_label_takes_its_commonest_spelling(read):
    table = read("id,zone\n1,WEST\n2,West\n3,West\n4,New  York\n5,New York\n6,New York\n")
    assert table.codes("zone").to_list() == ["West"] * 3 + ["New York"] * 3


@pytest.mark.parametrize(("other", "expected"), [("AV", "NA"), ("Akron", None)])
def test_na_is_a_code_among_its_like_and_is_noted_either_way(read, other, expected):
    table = read(f"id,province\n1,{other}\n2,NA\n3,\n")
    assert table.codes("province", allow_missing=True).to_list() == [other, expected, None]
    assert "'NA' in province" in table.notes[0]


def test_a_spreadsheets_error_is_no_code(read):
    with pytest.raises(InputError, match="spreadsheet's error in row 3"):
        read("id,metro\n1,Akron\n2,#REF!\n").codes("metro")


@pytest.mark.parametrize("suffix", ["dta", "sav"])
def test_value_labels_must_agree_between_files(tmp_path, suffix):
    def table(name, labels, companion=None):
        frame, path = pl.DataFrame({"REGION": [1, 2], "period": 1, "jobs": 5}), str(tmp_path / f"{name}.{suffix}")
        getattr(pyreadstat, f"write_{suffix}")(
            frame, path, variable_value_labels={"REGION": dict(enumerate(labels, 1))}
        )
        return read_panel(path, name, ReadOptions(), period="period", value="jobs", companion=companion)

    sample = table("sample", ["Coast", "Hills"])
    with pytest.raises(InputError, match=r"code 1 is 'Hills' in census.*'Coast' in sample"):
        table("census", ["Hills", "Coast"], sample).codes("region")
    for labels, notes in ((["COAST", "HILLS"], 0), (["Coast", "Uplands"], 1)):
        census = table("census", labels, sample)
        assert (census.codes("region").to_list(), len(census.notes)) == (["1", "2"], notes)


def test_a_labelled_code_among_amounts_is_no_amount(tmp_path, cures):
    labels = {"jobs": {0: "None", 9999: "Refused"}}
    pyreadstat.write_dta(
        pl.DataFrame({"jobs": [0, 5, 9999]}), path := str(tmp_path / "a.dta"), variable_value_labels=labels
    )

    def jobs(**options):
        return read_table(path, "sample", ReadOptions(**options)).numbers("jobs", allow_missing=True)

    recoded, missing, dropped = cures(jobs, "labelled 'Refused' in row 3")
    assert [np.nansum(jobs(**cure)) for cure in (recoded, missing, dropped, {"recode": "9999=9999"})] == [
        12,
        5,
        5,
        10_004,
    ]


@pytest.mark.parametrize("mark", [" [p]", "(p)", "p", " P", "*", " (prelim.)", "_provisional", "¹"])
def test_a_marked_last_month_is_read(panel, mark):
    assert periods(panel(f"unit,2023-01,2023-02{mark}|a,1,2")) == ["2023-01", "2023-02"]


@pytest.mark.parametrize("name", ["2023-03 flash", "Mar 2023 (first estimate)"])
def test_a_month_with_unknown_words_is_refused_with_a_cure(panel, cures, name):
    text = f"unit,2023-01,2023-02,{name}|a,1,2,3"
    (cure,) = cures(lambda: panel(text), "names a period that no other column holds")
    assert periods(panel(text, **cure))[-1] == "2023-03"


@pytest.mark.parametrize("name", ["latest", "Mrz 2023", "2023", "2023-02 flag", "hours_2023_03"])
def test_other_dated_columns_are_named_when_left_out(panel, name):
    assert repr(name) in panel(f"unit,2023-01,2023-02,{name}|a,1,2,3").notes[0]


def test_a_column_that_is_used_by_default_is_not_said_to_be_left_out(write):
    class Weighted(ReadOptions):
        weight: str = "weight"

    path = write("unit,2023-01,2023-02,WEIGHT\na,1,2,3")
    assert read_panel(path, "sample", Weighted(), period="period", value="jobs").notes == ()


@pytest.mark.parametrize("stem", ["emp", "employment"])
def test_the_value_comes_from_its_own_columns(panel, stem):
    table = panel(f"unit,h_202301,h_202302,h_202303,{stem}_202301,{stem}_202302|a,7,8,9,1,2")
    assert table.numbers("employment").tolist() == [1, 2]


@pytest.mark.parametrize(("stem", "value"), [("h", "employment"), ("e", "employment"), ("sales", "sales_tax")])
def test_another_stem_is_read_only_when_renamed(panel, stem, value):
    text = f"unit,{stem}_202301,{stem}_202302|a,1,2"
    with pytest.raises(InputError, match=f'none for .*--rename "STEM={value}"'):
        panel(text, value)
    assert panel(text, value, rename={stem: value}).numbers(value).tolist() == [1, 2]


def test_several_values_are_stacked_over_all_their_periods(panel):
    table = panel("unit,oil_202301,oil_202302,gas_202302,gas_202303|a,1,,3,4", ["oil", "gas"])
    assert table.tidied(numbers=["oil", "gas"]).select("oil", "gas").rows() == [(1, None), (None, 3), (None, 4)]


def test_columns_take_the_names_given(panel):
    text = "period,TIME_PERIOD,OBS_VALUE|x,2023-01,5"
    table = panel(text, rename="time_period=period;sample:OBS_VALUE=employment")
    assert (periods(table), table.numbers("employment").tolist()) == (["2023-01"], [5])
    with pytest.raises(InputError, match="Did you mean 'OBS_VALUE'"):
        panel(text, rename="OBS_VALEU=employment")


def test_annual_averages_are_left_out_with_a_note(panel):
    table = panel("unit,year,period,employment|a,2022,M12,5|a,2022,M13,4")
    assert (periods(table), table.notes) == (["2022-12"], ("Left out the annual figures (period is M13) in row 3.",))


@pytest.mark.parametrize("text", ["period,x|2022-11,5|2022-12,5|2022,4", "year,month|2022,11|2022,12|2022,13"])
def test_years_among_months_get_the_option_that_leaves_them_out(panel, cures, text):
    (cure,) = cures(lambda: periods(panel(text)), "annual figures")
    assert periods(panel(text, **cure)) == ["2022-11", "2022-12"]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("202212 202303 202306", "2022-Q4 2023-Q1 2023-Q2"),
        ("Jan2023 Apr2023 Jul2023", "2023-Q1 2023-Q2 2023-Q3"),
        ("2009-10 2010-11 2011-12", "2009 2010 2011"),
        ("Oct-Dec2022 January–March/2023 2023-apr-jun", "2022-Q4 2023-Q1 2023-Q2"),
        ("FY22 FY2023", "2022 2023"),
        ("1999/00 2000/01", "1999 2000"),
        ("2011-2012 FY2012/13 2013–14", "2011 2012 2013"),
    ],
)
def test_quarters_named_by_a_month_and_financial_years(written, expected):
    table, first = of_periods(written), written.split()[0]
    assert periods(table) == expected.split()
    assert len(table.notes) == (not first.startswith(("Oct", "FY")))
    calendar, values = table.periods("period")
    assert parse_period(first, calendar) == of_periods(first).periods("period", calendar).values[0] == values[0]


def test_a_census_in_some_months_stays_monthly_beside_a_monthly_sample():
    assert periods(of_periods("2009-10 2010-11"), Calendar.MONTH) == ["2009-10", "2010-11"]
    assert periods(of_periods("2022-09 2022-12 2023-03"), Calendar.MONTH) == ["2022-09", "2022-12", "2023-03"]


@pytest.mark.parametrize(
    "written",
    [
        "2023-02-28T23:00:00Z 2023-03-31T22:00:00Z",
        "2023-03-01T00:00:00Z 2023-03-31T23:00:00.000+00:00",
        "28FEB2023:23:00:00 31MAR2023:22:00:00",
        "2023-02-28T11:00:00 2023-03-31T12:00:00",
        "2023-02-28T18:30:00 2023-03-31T18:30:00",
        "2023-04-01T03:59:59Z 2023-05-01T03:59:59Z",
    ],
)
def test_midnights_in_utc_are_refused_with_a_cure(cures, written):
    local, literal = cures(lambda: periods(of_periods(written)), "local midnight written in UTC")
    assert periods(of_periods(written, **local)) == ["2023-03", "2023-04"]
    assert literal == {"period_format": "ymd"}


@pytest.mark.parametrize("written", ["2023-03-01T05:00:00Z", "2023-03-31T23:59:59Z", "2023-03-01T00:00:00+01:00"])
def test_times_that_leave_no_doubt_are_read(written):
    assert periods(of_periods(written)) == ["2023-03"]


@pytest.mark.parametrize("cell", ["325¹", "³25", "325₂", "325①", "1,325²"])
def test_a_footnote_mark_is_no_digit(read, cell):
    with pytest.raises(InputError, match="not a number in row 2"):
        read(f'id,x\na,"{cell}"\nb,5.5\n').numbers("x")


def test_a_plus_does_not_glue_amounts_together():
    with pytest.raises(InputError, match="joins codes, and does not add"):
        stratune.sample({"id": [1, 2], "beer": [4, 5], "wine": [6, 7]}, id="id", value="beer+wine", n=2)


@pytest.mark.parametrize("unassigned", [40, 12, 2])
def test_random_numbers_that_were_never_assigned_are_refused(unassigned):
    def draw(numbers):
        return stratune.sample({"id": range(40), "staff": 5, "prn": numbers}, id="id", value="staff", prn="prn", n=8)

    numbers = np.random.default_rng(4).random(40)
    assert draw(numbers.round(3)).sample_count == 8
    with pytest.raises(InputError, match="more units than chance allows"):
        draw(np.where(np.arange(40) < unassigned, 0, numbers))


@pytest.mark.parametrize(("version", "cut"), [(5, 80), (5, 7), (8, 240)])
def test_a_transport_file_that_is_cut_short_or_holds_two_data_sets(tmp_path, read, version, cut):
    frame = pl.DataFrame({"a": np.arange(100.0), "b": 2.5, "c": 3.5})
    pyreadstat.write_xport(frame, str(path := tmp_path / "a.xpt"), table_name="FRAME", file_format_version=version)
    whole = path.read_bytes()
    assert read(whole, "b.xpt", encoding="latin-1").frame.height == 100
    with pytest.raises(InputError, match="cut short"):
        read(whole[:-cut], "b.xpt")
    with pytest.raises(InputError, match=r"2 data sets \(FRAME and RATES\)"):
        read(whole + whole[240:].replace(b"FRAME", b"RATES"), "b.xpt")
    with pytest.raises(InputError, match="not the name of an encoding"):
        read(whole, "b.xpt", encoding="latin-99")


def test_the_census_bureaus_adjacency_blocks_are_filled_down(read):
    text = '"A County, AL"\t01001\t"A County, AL"\t01001\n\t\t"Doña, AL"\t01003\n\t01003\t"A County, AL"\t01001\n'
    assert read(text.encode("cp1252")).frame.rows() == [("01001", "01001"), ("01001", "01003"), ("01003", "01001")]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("freq,unit,geo\\TIME_PERIOD\t2020 \t2021 \nA,NR,D01\t357 p\t: \nA,NR,D02\t490 \t: \n", "Eurostat"),
        ("code  name      people\nD01   Ash Vale   23102\nD02   Brook      20092\n", "Fixed-width"),
        ("code  name        people\nD01   Vale, East  23,102\nD02   Brook          992\n", "Fixed-width"),
        ("x" * 5000 + "," + "y" * 5000 + "\n1,2\n", "no column"),
    ],
    ids=range(4),
)
def test_layouts_that_are_not_read_are_named_briefly(read, text, words):
    with pytest.raises(InputError, match=words) as caught:
        read(text).codes("people" if "code" in text else "geo")
    assert len(str(caught.value)) < 400


def parquet(frame):
    frame.write_parquet(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "make",
    [
        lambda: gzip.compress(bytes(2**22)) * 300,
        lambda: parquet(pl.select(x=pl.repeat(True, 30_000_000))),
        lambda: parquet(pl.select(x=pl.repeat("x" * 100_000, 6_000))),
        lambda: b"x," * 16_000 + b"x\n" * 100_000,
    ],
    ids=["gzip", "parquet rows", "parquet text", "one wide row"],
)
def test_a_small_file_that_stands_for_a_huge_table_is_refused(read, make):
    with pytest.raises(InputError, match="limit"):
        read(make())
