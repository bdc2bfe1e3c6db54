from datetime import date
from decimal import Decimal

import pandas as pd
import polars as pl
import pyreadstat
import pytest
from xlsxwriter import Workbook

from stratune.core.errors import InputError
from stratune.io import ReadOptions, read_panel, read_table

CLEAN = pl.DataFrame(
    {"id": ["01001", "01003"], "code": [7, 8], "t": [date(2015, 12, 1), date(2016, 1, 1)], "x": [1.234, 1 / 4096]}
)
EXPECTED = [("01001", "7", "2015-12", 1.234), ("01003", "8", "2016-01", 1 / 4096)]
WRITERS = {
    "parquet": pl.DataFrame.write_parquet,
    "xlsx": pl.DataFrame.write_excel,
    "dta": pyreadstat.write_dta,
    "sav": pyreadstat.write_sav,
    "xpt": pyreadstat.write_xport,
}


class Named(ReadOptions):
    columns: tuple[str, ...] = ()


def read(source, **options):
    return read_table(source, "frame", Named(columns=("id", "x"), **options))


def used(source):
    return read(source).tidied(codes=["id", "code"], periods=["t"], numbers=["x"]).select(CLEAN.columns).rows()


def workbook(path, **sheets):
    with Workbook(path, {"default_date_format": "mmm yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for at, row in enumerate(rows):
                sheet.write_row(at, 1, row)
    return path


@pytest.mark.parametrize("suffix", WRITERS)
def test_files(tmp_path, suffix):
    WRITERS[suffix](CLEAN, path := str(tmp_path / f"a.{suffix}"))
    assert used(path) == EXPECTED


@pytest.mark.parametrize(
    "source",
    [
        CLEAN.lazy(),
        CLEAN.to_arrow(),
        CLEAN.to_pandas().set_index("id"),
        CLEAN.to_pandas().astype({"id": "category", "code": float, "x": object}),
        CLEAN.to_pandas().assign(t=pd.period_range("2015-12", periods=2, freq="M"), odd=[[1], "a"]),
        CLEAN.with_columns(pl.col("id").cast(pl.Categorical), pl.col("code").cast(pl.UInt8), odd=pl.lit([1, 2])),
        CLEAN.with_columns(pl.col("t").cast(pl.Datetime).dt.replace_time_zone("Asia/Tokyo"), odd=Decimal("1.5")),
    ],
)
def test_tables_in_memory(source):
    assert used(source) == EXPECTED


def test_a_name_like_a_pattern_is_only_a_name():
    source = pl.DataFrame({"id": ["a"], "^x.*$": [1.5]})
    assert read_table(source, "frame", ReadOptions()).numbers("^x.*$ (column 2)").tolist() == [1.5]
    assert source.columns == ["id", "^x.*$"]


def test_nan_in_pandas_is_missing():
    table = read(pd.DataFrame({"id": ["a", float("nan")], "code": [1001, float("nan")], "x": [1, 2]}))
    assert table.codes("id", allow_missing=True).to_list() == ["a", None]
    assert table.codes("code", allow_missing=True).to_list() == ["1001", None]


@pytest.mark.parametrize("source", [5, None, [1, 2], {"a": [1], "b": [1, 2]}, pl.DataFrame()])
def test_what_is_no_table_gets_a_message(source):
    with pytest.raises(InputError):
        read(source).numbers("x")


@pytest.mark.parametrize(
    ("suffix", "display", "numbers"),
    [
        ("xpt", "MONYY7.", [20430, 20470]),
        ("xpt", "YYMMN6.", [20430, 20470]),
        ("xpt", "DATETIME20.", [20430 * 86400, 20470 * 86400 + 5]),
        ("dta", "%tm", [671, 672]),
        ("dta", "%tdCCYY-NN-DD", [20430, 20470]),
        ("sav", "MOYR8", [(day - date(1582, 10, 14)).days * 86400 for day in CLEAN["t"]]),
    ],
)
def test_numbers_with_a_date_format(tmp_path, suffix, display, numbers):
    frame = CLEAN.with_columns(t=pl.Series(numbers, dtype=pl.Float64))
    WRITERS[suffix](frame, path := str(tmp_path / f"a.{suffix}"), variable_format={"t": display})
    assert used(path) == EXPECTED


def test_a_transport_file_from_windows_needs_its_encoding_named(tmp_path, cures):
    pyreadstat.write_xport(CLEAN, str(path := tmp_path / "a.xpt"))
    path.write_bytes(path.read_bytes().replace(b"01001", "Doñas".encode("cp1252")))
    (cure,) = cures(lambda: read(path), "how its text is encoded")
    assert read(path, **cure).codes("id")[0] == "Doñas"


def test_labelled_values_are_codes_and_declared_missing_values_are_missing(tmp_path):
    path = str(tmp_path / "a.sav")
    pyreadstat.write_sav(CLEAN, path, variable_value_labels={"code": {7: "North"}}, missing_ranges={"code": [8]})
    assert read(path).codes("code", allow_missing=True).to_list() == ["7", None]


@pytest.mark.parametrize("cell", ["(D)", "=1/0"])
def test_text_or_an_error_far_down_a_sheet_is_seen(tmp_path, cell):
    with Workbook(path := tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(2, 1, ["x", *range(1500)])
        sheet.write(1503, 1, cell, None, *["#DIV/0!"] * cell.startswith("="))
    with pytest.raises(InputError, match="not a number in row 1504 "):
        read(path).numbers("x", allow_missing=True)


def test_the_sheet_is_found_by_its_columns_or_must_be_named(tmp_path, cures):
    first, second = [["id", "x"], ["a", 1]], [["id", "x"], ["a", 2]]
    assert read(workbook(tmp_path / "a.xlsx", About=[["Read me"], ["x", "A size"]], Data=first)).numbers("x") == [1]
    path = workbook(tmp_path / "b.xlsx", Old=first, New=second)
    (cure,) = cures(lambda: read(path), "several sheets")
    assert [read(path, sheet=sheet).numbers("x")[0] for sheet in (cure["sheet"], "new", 2)] == [1, 2, 2]
    with pytest.raises(InputError, match="Did you mean 'New'"):
        read(path, sheet="Neww")


def test_numbers_typed_as_text_in_a_sheet_do_not_pass_for_stored_ones(tmp_path):
    rows = [["id", "x", "stored", "other"], ["a", "168.500", 1.234, "0,5"]]
    table = read(workbook(tmp_path / "a.xlsx", Data=rows))
    assert (table.numbers("x")[0], table.numbers("stored")[0]) == (168_500, 1.234)
    with pytest.raises(InputError, match="--decimal"):
        read(workbook(tmp_path / "b.xlsx", Data=[row[:3] for row in rows])).numbers("x")


def test_a_wide_sheet_with_dates_for_names(tmp_path):
    path = workbook(tmp_path / "a.xlsx", Data=[["Jobs"], [], ["id", *CLEAN["t"]], [1001, 5, 6]])
    table = read_panel(path, "sample", ReadOptions(), period="t", value="x")
    assert table.tidied(codes=["id"], periods=["t"]).rows() == [("1001", "2015-12", 5), ("1001", "2016-01", 6)]
