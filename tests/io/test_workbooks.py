"""What a sheet shows, where that differs from the values that it stores."""

import zipfile
from contextlib import contextmanager

import pytest
from xlsxwriter import Workbook

from stratune.core.errors import InputError
from stratune.io import ReadOptions, read_panel, read_table


@pytest.fixture
def path(tmp_path):
    return tmp_path / "a.xlsx"


@contextmanager
def sheet_at(path, header=("id", "metro", "size")):
    """A table in B2:D6."""
    with Workbook(path) as book:
        sheet = book.add_worksheet("Data")
        sheet.write_row("B2", header)
        for row in range(4):
            sheet.write_row(2 + row, 1, [f"U{row}", 100 + row, 10 * row + 5])
        yield book, sheet


def read(path, **options):
    return read_table(path, "frame", ReadOptions(**options))


def test_a_merged_code_stands_for_each_row_and_a_merged_number_is_refused(path):
    with sheet_at(path) as (book, sheet):
        sheet.merge_range("C3:C5", 10420, book.add_format())
    assert read(path).codes("metro").to_list() == ["10420"] * 3 + ["103"]
    assert read(path, drop_rows=3, rename="metro=cbsa").codes("cbsa").to_list() == ["10420"] * 2 + ["103"]
    with pytest.raises(InputError, match=r"cbsa is part of a merged cell in rows 4 .* and 5"):
        read(path, rename="metro=cbsa").numbers("cbsa")


def test_a_report_merged_over_two_months_is_refused(path):
    with sheet_at(path, ("id", "2016-01", "2016-02")) as (book, sheet):
        sheet.merge_range("C4:D4", 50, book.add_format())
    with pytest.raises(InputError, match="2016-02 is part of a merged cell in row 4"):
        read_panel(path, "sample", ReadOptions(), period="period", value="jobs")


@pytest.mark.parametrize("stored", [0, ""])
@pytest.mark.parametrize("use", ["numbers", "codes"])
def test_a_formula_without_a_result_is_refused_where_it_is_used(path, stored, use):
    with sheet_at(path) as (_, sheet):
        sheet.write_formula("D4", "=D3+1", None, stored)
    assert read(path).numbers("metro").tolist() == [100, 101, 102, 103]
    with pytest.raises(InputError, match="size is a formula without a stored result in row 4 "):
        getattr(read(path), use)("size", allow_missing=True)


def test_formulas_with_results_are_read(path):
    with sheet_at(path) as (_, sheet):
        sheet.write_formula("D4", "=D3+1", None, 6)
        sheet.write_formula("D5", "=D3-5", None, 0)
    assert read(path).numbers("size").tolist() == [5, 6, 0, 35]


def test_a_closing_total_of_formulas_is_left_out(path):
    with sheet_at(path) as (_, sheet):
        sheet.write_row("B7", ["Total", "=SUM(C3:C6)", "=SUM(D3:D6)"])
    assert read(path).numbers("size").tolist() == [5, 15, 25, 35]


def test_a_digit_formatted_as_a_superscript_is_no_part_of_the_number(path):
    with sheet_at(path) as (book, sheet):
        sheet.write_rich_string("D4", "325", book.add_format({"font_script": 1}), "1")
    with pytest.raises(InputError, match=r"not a number in row 4 \('325¹'\)"):
        read(path).numbers("size")


@pytest.mark.parametrize("cells", [["XFD1048576"], ["XFD1", "A900000"], ["Z1048576"], ["XFD9"]])
def test_a_cell_far_from_the_table_is_named(path, cells):
    with sheet_at(path) as (_, sheet):
        for cell in cells:
            sheet.write(cell, "note")
    with pytest.raises(InputError, match=f"reach to {' and '.join(cells)}"):
        read(path)


def test_a_far_cell_that_is_only_formatted_or_on_another_sheet_does_no_harm(path):
    with sheet_at(path) as (book, sheet):
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
        other = book.add_worksheet("Notes")
        other.write("A1", "note")
        other.write("XFD1048576", "note")
    with pytest.raises(InputError, match=r"sheet 'Notes' .* XFD1048576"):
        read(path)
    assert read(path, sheet="Data").frame.height == 4


def test_a_workbook_that_unpacks_to_too_much_is_refused(path):
    with sheet_at(path):
        pass
    with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/padding.xml", bytes(2**25))
    with pytest.raises(InputError, match="over the limit when unpacked"):
        read(path)
