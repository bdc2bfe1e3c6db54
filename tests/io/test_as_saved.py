"""Files as R, SAS, Stata and Excel save them."""

from datetime import date

import polars as pl
import pytest
from xlsxwriter import Workbook

import stratune
from stratune.core.errors import InputError
from stratune.io import ReadOptions, read_panel, unit_ids


def labels(table):
    calendar, values = table.periods("period")
    return [calendar.label(value) for value in values]


@pytest.mark.parametrize(
    ("written", "options"),
    [
        ("2016.09 2016.1 2016.11", {}),
        ("2016.9 2016.10 2016.11", {}),
        ("16-09-01 16-10-01 16-11-01", {}),
        ("16/09/30 16/10/31 16/11/30", {}),
        ("30/09/16 31/10/16 30/11/16", {}),
        ("15/09/16 15/10/16 15/11/16", {}),
        ("16/09/15 16/10/15 16/11/15", {"period_format": "ymd"}),
        ("680 681 682", {"period_format": "stata-month"}),
    ],
)
def test_autumn_in_awkward_spellings(read, written, options):
    table = read("unit,period\n" + "".join(f"1,{period}\n" for period in written.split()), **options)
    assert labels(table) == ["2016-09", "2016-10", "2016-11"]


def test_an_october_that_could_be_january_is_refused(read):
    with pytest.raises(InputError, match="January or October"):
        read("unit,period\n1,2016.1\n1,2016.11\n1,2016.12\n").periods("period")


def test_a_rare_period_in_a_long_file_is_found(read):
    periods = ["2016-02"] * 150 + ["2016-01"] + ["2016-03"] * 150
    assert labels(read(pl.DataFrame({"unit": 1, "period": periods}).write_csv())) == periods


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_row_names_without_a_header_do_not_shift_the_columns(read, separator):
    table = read('"id" "size"\n"1" "07" 10\n"2" "08" 20\n"3" "09" 30\n'.replace(" ", separator))
    assert table.codes("id").to_list() == ["07", "08", "09"]
    assert table.numbers("size").tolist() == [10, 20, 30]


def test_round_ids_that_r_wrote_as_powers_are_written_out(read):
    table = read("id,size\n99999,1\n1e+05,2\n1.2e+07,3\n")
    assert table.codes("id").to_list() == ["99999", "100000", "12000000"]


@pytest.mark.parametrize("label", ["All counties", "Sum", "Total US", "Northeast total", "Totals (4 areas)"])
def test_a_total_by_any_usual_name_is_refused(read, cures, label):
    text = f"id,size\nA,10\nB,30\nC,55\nD,15\n{label},110\n"
    (cure,) = cures(lambda: unit_ids(read(text), "id"), "a total of other rows")
    assert unit_ids(read(text, **cure), "id").to_list() == list("ABCD")


@pytest.mark.parametrize(
    "rows", ["A,1|B,2|North total,3|C,4|D,5|South total,9|Total,12", "North total,3|A,1|B,2|South total,9|C,4|D,5"]
)
def test_subtotals_are_refused(read, cures, rows):
    text = f"id,size|{rows}".replace("|", "\n")
    (cure,) = cures(lambda: unit_ids(read(text), "id"), "a total of other rows")
    assert unit_ids(read(text, **cure), "id").to_list() == list("ABCD")


def test_a_state_above_its_counties_is_refused(write):
    sizes = [9_000 + 173 * county for county in range(12)]
    rows = [f'County {at},"{size:,}",{at}.5' for at, size in enumerate(sizes)]
    path = write("\n".join(["area,people,income", f'Ohio,"{sum(sizes):,}",6.5', *rows]))
    options = {"id": "area", "size": "people", "variables": "income", "n_strata": 2, "decimal": "point"}
    with pytest.raises(InputError, match=r'a total of other rows.*drop_rows="area=Ohio"'):
        stratune.stratify(path, **options)
    assert stratune.stratify(path, **options, drop_rows="area=Ohio").strata["size"].sum() == sum(sizes)
    with pytest.raises(InputError, match="a total of other rows"):
        stratune.design(frame=path, self_representing=50_000, seed=1, **options)


def test_firms_that_are_only_named_like_totals_stay(read):
    text = "id,name,size,urban\n1,Acme,10,1\n2,Best,12,0\n3,Total Wine,30,1\n4,All Saints,9,0\n5,Zed,4,0\n"
    assert len(unit_ids(read(text), "id")) == 5


@pytest.mark.parametrize("months", [3, 12])
def test_a_header_of_merged_cells_over_dates(tmp_path, months):
    with Workbook(path := tmp_path / "wide.xlsx") as book:
        sheet, style = book.add_worksheet(), book.add_format({"num_format": "mmm-yy"})
        sheet.merge_range("B1:F1", "Staff by month")
        sheet.merge_range("B2:B3", "unit")
        sheet.merge_range("C2:C3", "state")
        sheet.merge_range(1, 3, 1, 2 + months, "Employment")
        sheet.write_row(2, 3, [date(2016, month + 1, 1) for month in range(months)], style)
        for row in range(4):
            sheet.write_row(3 + row, 1, [f"0{row}", "AL", *range(row, row + months)])
    table = read_panel(path, "sample", ReadOptions(), period="period", value="employment")
    found = zip(table.codes("unit"), table.codes("state"), labels(table), table.numbers("employment"), strict=True)
    assert set(found) == {(f"0{r}", "AL", f"2016-{m + 1:02d}", r + m) for r in range(4) for m in range(months)}


def test_spans_name_the_columns_under_them_where_those_repeat(read):
    table = read("id,Staff,,Pay,\n,2015,2016,2015,2016\nA,1,2,3,4\nB,5,6,7,8\nC,9,9,9,9\n")
    assert table.numbers("pay 2016").tolist() == [4, 8, 9]
