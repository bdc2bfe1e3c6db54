import gzip
import io
import zipfile

import pytest

from stratune.core.errors import InputError
from stratune.io import ReadOptions, limits, read_table

HEADER = "id,name,size,rate\n"
ROWS = "01001,Doña Ana,1250,0.5\n01003,Kings,845,12.25\n01005,Lake,1000000,-3.5\n"
CLEAN = HEADER + ROWS
EXPECTED = [("01001", "Doña Ana", 1250, 0.5), ("01003", "Kings", 845, 12.25), ("01005", "Lake", 1000000, -3.5)]


def zipped(text):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("units.csv", text)
    return archive.getvalue()


FORMS = {
    "clean": CLEAN,
    **{repr(separator): CLEAN.replace(",", separator) for separator in (";", "\t", "|", ", ", " , ")},
    **{repr(end): CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\r\r\n", "\n\n", ",\n")},
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "spaces": CLEAN.replace("Doña Ana", "X").replace(",", "   ").replace("X", '"Doña Ana"'),
    "space before quote": CLEAN.replace("Doña Ana", ' "Doña Ana"'),
    "quoted": "\n".join('"' + line.replace(",", '","') + '"' for line in CLEAN.splitlines()),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped(CLEAN),
    "decomposed": CLEAN.replace("ñ", "n\u0303"),
    "no-break space": CLEAN.replace("a A", "a\u00a0A"),
    "german": "id;name;size;rate\n01001;Doña Ana;1.250 €;0,5\n01003;Kings;845 €;12,25\n01005;Lake;1.000.000 €;-3,5",
    "dollars": CLEAN.replace("1250", '"$1,250"').replace("1000000", '"$1,000,000.00"'),
    "titles": "Table 1. Counties, by size, rate, name, and id\nMarch 2020\n\n" + CLEAN,
    "padded titles": "Table 1,,,\nYear:,2020,,\n,,,\n" + CLEAN,
    "semicolons under a title": "Counties, 2020\n" + CLEAN.replace(",", ";").replace(".", ","),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "group names": "Details,,Values,\n" + CLEAN,
    "labels": HEADER + "Geography,Area name,Estimate!!Total,Rate in 2019\n" + ROWS,
    "units": HEADER + ",,(persons),%\n" + ROWS,
    "dated labels": HEADER + "Geography,Area,Estimate!!Total in 2019,Margin of Error!!Total in 2019\n" + ROWS,
    "no units": HEADER + ",,-,-\n" + ROWS,
    "footnotes": CLEAN + "\nPreliminary\n1/ Revised.\nSource: Census Bureau, tables 1, 2, 3, 4, 5\n",
    "footnote at once": CLEAN + "Counts are of residents on April 1.,,,\n",
    "total": CLEAN + "Total,,1002095,\n\nNote: rounded.\n",
    "blank rows": HEADER + ",,,\n" + ROWS.replace("\n", "\n  \n", 1) + ",,,\n\x1a",
    "offset": "\n" + "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "row names": "," + HEADER + "".join(f"{at},{line}\n" for at, line in enumerate(ROWS.splitlines())),
    "header case": " ID ,Name,SIZE,Rate\n" + ROWS,
    "separator after rows only": HEADER + ROWS.replace("\n", ",\n"),
    "separator after header only": HEADER.replace("\n", ",\n") + ROWS,
    "codes as formulas": CLEAN.replace("01001", '="01001"'),
    "bad unused column": "id,name,size,rate,x,x\n" + ROWS.replace("\n", ',(D),5" pipe\n'),
}


def used(table):
    columns = table.codes("id"), table.codes("name"), table.numbers("size"), table.numbers("rate")
    return list(zip(*columns, strict=True))


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_file(read, form):
    assert used(read(FORMS[form])) == EXPECTED


@pytest.mark.parametrize("form", ["german", "dollars", "decomposed", "total"])
def test_outputs_carry_the_clean_columns(read, form):
    assert read(FORMS[form]).tidied(codes=["id"]).rows() == EXPECTED


def test_rows_that_are_set_aside_are_noted(read):
    assert read("Table 1\n" + FORMS["total"]).notes == (
        "Left out row 1 as titles, beginning 'Table 1'.",
        "Left out row 8 as footnotes, beginning 'Note: rounded.'.",
        "Left out row 6 ('Total') as a total of the other rows.",
    )


@pytest.mark.parametrize(
    "row",
    [
        "Kings,,",
        "Kings,(D),N",
        "Kings,unknown,n/a",
        "Prince of Wales,NA,NA",
        "Kings,ca. 5,",
        "Kings,abc,",
        "Kings,-,**",
        "Dep: X,3,",
    ],
)
@pytest.mark.parametrize("layout", ["{}\nA,1,2\nB,3,4", "A,1,2\nB,3,4\n{}"])
def test_a_unit_without_numbers_is_not_taken_for_a_header_or_footnote(read, row, layout):
    assert read("id,x,y\n" + layout.format(row)).frame.height == 3


def test_messages_count_the_rows_of_the_file(read):
    with pytest.raises(InputError, match=r"units.csv: size is not a number in row 6 \('\(D\)'\)"):
        read("Title\n\n" + CLEAN.replace("\n01003", "\n\n01003").replace("845", "(D)")).numbers("size")


@pytest.mark.parametrize(
    "text",
    [CLEAN.replace("Kings", "Kings, NY"), CLEAN.replace("Kings,", ""), CLEAN[:-9], CLEAN[: CLEAN.index("005")]],
)
def test_ragged_and_truncated_rows_are_refused(read, cures, text):
    (cure,) = cures(lambda: read(text), "wrong columns")
    assert len(used(read(text, **cure))) == 2


@pytest.mark.parametrize(
    ("content", "name", "words"),
    [
        ("", "a.csv", "is empty"),
        ("\n,,\n", "a.csv", "is empty"),
        (HEADER, "a.csv", "no rows"),
        (CLEAN.replace("Lake", '"Lake'), "a.csv", "row 4 does not end"),
        (bytes(range(256)), "a.csv", "not a table"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a.png", "not a table"),
        (gzip.compress(CLEAN.encode())[:-12], "a.csv.gz", "cut short"),
        (zipped(CLEAN)[:-30], "a.xlsx", "cut short"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "a.xls", "cut short"),
        (b"PAR1" + bytes(50), "a.parquet", "cut short"),
        *((CLEAN, f"a.{suffix}", "cut short") for suffix in ("sas7bdat", "xpt", "dta", "sav")),
        ("x," * 20_000 + "x\n", "a.csv", "limits"),
    ],
    ids=range(15),
)
def test_a_file_that_holds_no_table_gets_a_message(read, content, name, words):
    with pytest.raises(InputError, match=words):
        used(read(content, name))


def test_the_limit_holds_for_unpacked_bytes(read, monkeypatch):
    monkeypatch.setattr(limits, "MOST_UNPACKED", 1000)
    with pytest.raises(InputError, match="over the limit"):
        read(gzip.compress((HEADER + 100 * ROWS).encode()))


def test_another_encoding_can_be_named(read, cures):
    content = CLEAN.encode("utf-16-le")
    (cure,) = cures(lambda: read(content), "name its encoding")
    assert used(read(content, **cure)) == EXPECTED


def test_a_header_that_was_passed_over_can_be_named(read, cures):
    text = "a,b,c,d\n" + CLEAN
    (cure,) = cures(lambda: used(read(text)), "It stands in row 2")
    assert used(read(text, **cure)) == EXPECTED


def test_misspelt_names_get_the_nearest(read, write):
    with pytest.raises(InputError, match="Did you mean 'size'"):
        read(CLEAN).numbers("sise")
    with pytest.raises(InputError, match=r"Did you mean 'units\.csv'"):
        read_table(write(CLEAN).with_name("unit.csv"), "frame", ReadOptions())


def test_columns_that_share_a_name_must_be_told_apart(read):
    table = read("id,x,x\na,1,2\n")
    with pytest.raises(InputError, match=r"'x \(column 2\)' or 'x \(column 3\)'"):
        table.numbers("x")
    assert table.numbers("x (column 3)").tolist() == [2]


@pytest.mark.parametrize("name", ["*", "^a.*$"])
def test_a_name_that_polars_takes_for_a_pattern_does_no_harm(read, name):
    assert read(f"{name},x\n b ,1\n").tidied().to_dicts() == [{f"{name} (column 1)": "b", "x": 1}]
