from datetime import date

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from stratune.core.errors import InputError
from stratune.io import ReadOptions, read_table, read_written, write_table

FORMATS = ["csv", "parquet", "xlsx"]
TEXTS = [
    "",
    None,
    "007",
    "=1+1",
    "'=1",
    "-5",
    "-a",
    "@x",
    " é\n",
    'a,"b"',
    "NA",
    "1.50",
    "1" * 20,
    "a 00:00:00",
    "_x000D_",
]
AWKWARD = pl.DataFrame(
    {
        "=text": TEXTS,
        "whole": [2**63 - 1, None, -5, 10**15 - 1, 0] * 3,
        "real": [0.1 + 0.2, None, -1e-300, 2.0, float("inf")] * 3,
        "flag": [True, False, None] * 5,
        "day": [date(2016, 3, 1), None, date(1850, 1, 1)] * 5,
        "nothing": pl.Series([None] * 15, dtype=pl.Float64),
    }
)


def round_trip(frame, path):
    assert_frame_equal(read_written(path, write_table(frame, path)), frame, check_exact=True)


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("frame", [AWKWARD, AWKWARD.clear(), AWKWARD[:3, :1]], ids=range(3))
def test_tables_come_back_exactly(tmp_path, frame, format):
    round_trip(frame, tmp_path / f"table.{format}")


@pytest.mark.parametrize("format", ["csv", "xlsx"])
@settings(max_examples=25)
@given(st.lists(st.tuples(st.text(max_size=6), st.floats(allow_nan=False)), max_size=30))
def test_any_text_and_float_comes_back(tmp_path_factory, format, rows):
    frame = pl.DataFrame(rows, {"text": pl.String, "real": pl.Float64}, orient="row")
    round_trip(frame, tmp_path_factory.getbasetemp() / f"table.{format}")


@pytest.mark.parametrize("format", FORMATS)
def test_an_output_serves_as_an_input(tmp_path, format):
    frame = pl.DataFrame({"id": ["=A1", "-b", "'=c", "007", "é"], "x": [-1.234, 2.5, 1e-12, 0.1 + 0.2, 5]})
    write_table(frame, path := tmp_path / f"table.{format}")
    assert_frame_equal(read_table(path, "frame", ReadOptions()).tidied(), frame, check_exact=True)


def test_csv_is_safe_to_open_in_a_spreadsheet(tmp_path):
    write_table(pl.DataFrame({"=a": ["=1+1", "@x", "-5"], "b": [-1, -2, -3]}), path := tmp_path / "table.csv")
    assert path.read_bytes() == b"'=a,b\n'=1+1,-1\n'@x,-2\n-5,-3\n"
    write_table(pl.DataFrame({"a": ["é"], "b": [True]}), path)
    assert path.read_bytes() == "a,b\né,TRUE\n".encode("utf-8-sig")


def test_csv_is_the_same_when_it_is_written_in_slices(tmp_path, monkeypatch):
    write_table(AWKWARD, tmp_path / "whole.csv")
    monkeypatch.setattr("stratune.io.writing.CSV_ROWS_AT_ONCE", 4)
    write_table(AWKWARD, tmp_path / "sliced.csv")
    assert (tmp_path / "sliced.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()


def test_a_table_too_long_for_a_sheet_is_refused(tmp_path):
    with pytest.raises(InputError, match="--format csv"):
        write_table(pl.DataFrame({"a": pl.int_range(2**20, eager=True)}), tmp_path / "table.xlsx")


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("damage", [b"", b"b\n1\n", b"a\nx\n", b"a\n1,2\n", b"\xff\x00"])
def test_a_damaged_table_gets_a_message(tmp_path, format, damage):
    (path := tmp_path / f"table.{format}").write_bytes(damage)
    with pytest.raises(InputError, match="has changed since it was saved"):
        read_written(path, {"a": "Int64"})
