import polars as pl
import pytest

from stratune.core.errors import InputError
from stratune.core.matching import find_codes, respelt
from stratune.io import ReadOptions, read_table, unit_ids


def match_codes(left, right):
    return left.codes("code"), respelt(right.codes("code"), left.codes("code"), right.name, left.name)


def table(codes, name="left"):
    return read_table({"code": codes, "row": range(len(codes))}, name, ReadOptions())


@pytest.mark.parametrize("codes", [[1001, 6037], [1001.0, 6037.0], ["1001.0", "6037.0"], [" 001001", "6037 "]])
def test_codes_join_whatever_their_zeros(codes):
    left, right = match_codes(table(["06037", "01001"]), table(codes))
    assert (left.to_list(), right.to_list()) == (["06037", "01001"], ["01001", "06037"])


def test_labels_join_whatever_their_case_and_others_stay():
    _, right = match_codes(table(["New York", "0"]), table(["NEW  YORK", "Ohio", "00", "10"]))
    assert right.to_list() == ["New York", "Ohio", "0", "10"]


def test_a_code_that_could_be_two_is_refused():
    left = table(["01", "001"])
    assert match_codes(left, table(["001"]))[1].to_list() == ["001"]
    with pytest.raises(InputError, match="'1' in right could be '001' or '01'"):
        match_codes(left, table([1], "right"))


def test_typed_codes():
    assert find_codes([1001, "kings"], pl.Series(["Kings", "01001"]), "f", "--pin") == ["01001", "Kings"]
    with pytest.raises(InputError, match=r"--pin names 'Kngs'.*Did you mean 'Kings'"):
        find_codes(["Kngs"], pl.Series(["Kings"]), "f", "--pin")


def test_na_is_a_label_only_among_labels():
    assert table(["EU", "NA"]).codes("code").to_list() == ["EU", "NA"]
    assert table(["10100", "NA"]).codes("code", allow_missing=True).to_list() == ["10100", None]
    with pytest.raises(InputError, match="has no value in row 2"):
        table(["10100", "NA"]).codes("code")


def test_codes_that_a_spreadsheet_rounded_are_refused():
    with pytest.raises(InputError, match="lost digits"):
        table(["1.23457E+11", "5"]).codes("code")


def test_unused_columns_lose_nothing(read):
    text = "zip,nace,long,power,count\n00601,47.10,12345678901234567,1E5,1\n10001,47.2,2,2,\n"
    assert read(text).tidied().rows() == [
        ("00601", "47.10", "12345678901234567", "1E5", 1),
        ("10001", "47.2", "2", "2", None),
    ]


class Named(ReadOptions):
    id: str


def test_a_code_in_two_columns(write):
    path = write("state,county\n1,11\n11,1\n1,1\n")
    with pytest.raises(InputError, match=r'name both: "state\+county"'):
        unit_ids(read_table(path, "frame", ReadOptions()), "county")
    ids = unit_ids(read_table(path, "frame", Named(id="state+county")), "state+county")
    assert ids.to_list() == ["0111", "1101", "0101"]


@pytest.mark.parametrize(
    "totals",
    [
        "0,Nation,100\n1000,Alabama,30\n2000,Alaska,70\n",
        "99,United States,100\n",
        "Total,,100\n",
        "0100000US,,100\n0400000US01,,30\n",
    ],
)
def test_rows_of_totals_are_refused_with_a_cure(read, cures, totals):
    counties = [("1001", 10), ("1003", 20), ("2013", 30), ("2016", 40)]
    prefix = "0500000US0" * ("US" in totals)
    text = "id,name,size\n" + totals + "".join(f"{prefix}{code},x,{size}\n" for code, size in counties)
    (cure,) = cures(lambda: unit_ids(read(text), "id"), "total of other rows")
    assert len(unit_ids(read(text, **cure), "id")) == 4


def test_round_ids_and_giants_are_not_totals():
    frame = {"id": range(3001), "size": [1] * 1000 + [3000] + [1] * 2000}
    assert len(unit_ids(read_table(frame, "frame", ReadOptions()), "id")) == 3001
