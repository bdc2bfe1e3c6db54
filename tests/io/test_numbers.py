import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stratune.core.errors import InputError
from stratune.io import ReadOptions, read_panel, read_table

STYLES = [("", "."), ("", ","), (",", "."), (".", ","), (" ", ","), ("\u00a0", ","), ("\u202f", "."), ("'", ".")]


def numbers(texts, **options):
    return read_table(pl.DataFrame({"x": texts}), "frame", ReadOptions(**options)).numbers("x").tolist()


def written(value, places, style, unit="{}"):
    marks = str.maketrans({",": style[0], ".": style[1]})
    return "-" * (value < 0) + unit.format(f"{abs(value) / 10**places:,.{places}f}".translate(marks))


@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=6),
    st.integers(0, 5),
    st.sampled_from(STYLES),
    st.sampled_from(["{}", "${}", "{} €", "£ {}", "US${}", "{} EUR"]),
)
def test_numbers_come_back_once_the_decimal_mark_is_given(values, places, style, unit):
    texts = [written(value, places, style, unit) for value in values]
    assert numbers(texts, decimal=style[1]) == [value / 10**places for value in values]


@given(st.lists(st.integers(-(10**7), 10**7), min_size=1, max_size=4), st.integers(0, 4), st.sampled_from(STYLES))
def test_without_the_mark_they_are_right_or_refused(tmp_path_factory, values, places, style):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_bytes(("id;x\n" + "".join(f"a;{written(value, places, style)}\n" for value in values)).encode())
    try:
        found = read_table(path, "frame", ReadOptions()).numbers("x").tolist()
    except InputError as error:
        assert "--decimal" in str(error)
        assert places in (0, 3)
    else:
        assert found == [value / 10**places for value in values]


@pytest.mark.parametrize(("text", "words"), [("1e308", "large"), ("-9e300", "large"), ("1e-300", "small")])
def test_numbers_that_would_overflow_or_vanish_are_refused(text, words):
    with pytest.raises(InputError, match=f"too {words} to compute with .* row 2"):
        numbers(["0", text])


@given(st.lists(st.floats(1e-30, 1e30) | st.floats(-1e8, -1e-30) | st.just(0.0), min_size=1, max_size=5))
def test_floats_keep_every_digit(values):
    assert numbers([repr(value) for value in values], decimal="point") == values


@given(st.text("0123456789.,-+eE ($%)", min_size=1, max_size=7))
def test_any_text_is_a_finite_number_or_gets_a_message(text):
    try:
        assert np.isfinite(numbers([text])).all()
    except InputError as error:
        assert str(error).startswith("frame")


@pytest.mark.parametrize(
    ("text", "value"), [("−5", -5), ("(1,250.50)", -1250.5), ("１２", 12), ("12,34,567", 1234567), ("1,5E3", 1500)]
)
def test_other_spellings(text, value):
    assert numbers([text]) == [value]


@pytest.mark.parametrize("text", ["(D)", "250,000+", "2,500-", "(1)", "-", "**", "<5", "1.2.3", "12 34", "-666666666"])
def test_each_cure_for_text_that_is_no_number_works(read, cures, text):
    def attempt(**options):
        return read(f'id,x\na,1\nb,"{text}"\nc,3\n', **options).numbers("x", allow_missing=True)

    recode, missing, drop = cures(attempt, f"row 3 ('{text}')")
    assert attempt(**recode).tolist() == [1, 7, 3]
    assert np.array_equal(attempt(**missing), [1, np.nan, 3], equal_nan=True)
    assert attempt(**drop).tolist() == [1, 3]


@pytest.mark.parametrize(
    ("text", "point", "comma"),
    [
        ('id,x\na,"1,234"\nb,5', 1234, 1.234),
        ("id;x\na;1.234\nb;5", 1.234, 1234),
        ("id,x\na,1.230\nb,5", 1.23, 1230),
        ("industry;x\n47.1;1.230\n47.2;5", 1.23, 1230),
    ],
)
def test_an_ambiguous_number_is_refused_until_the_mark_is_given(read, cures, text, point, comma):
    options = cures(lambda: read(text).numbers("x"), "decimal mark or a thousands separator in row 2")
    assert [read(text, **option).numbers("x")[0] for option in options] == [point, comma]


def test_other_columns_settle_the_mark(read):
    assert read("x;y\n1.234;0,5").numbers("x")[0] == 1234
    assert read("x;y\n1,234;0,5").numbers("x")[0] == 1.234
    assert read('x,y\n"1,234",0.5').numbers("x")[0] == 1234


def test_many_counts_settle_themselves():
    counts = [845, *range(1000, 4000, 125)]
    assert numbers([f"{count:,}" for count in counts]) == counts


def test_the_sample_settles_the_census(write):
    def panel(text, companion=None):
        return read_panel(write(text), "file", ReadOptions(), period="t", value="x", companion=companion)

    assert panel('t,x\n1,"251,560"', panel('t,x,w\n1,"1,200",2.5')).numbers("x")[0] == 251_560
    with pytest.raises(InputError, match="--decimal"):
        panel('t,x\n1,"251,560"', panel("t,x,w\n1,1200,2.5")).numbers("x")


@pytest.mark.parametrize("texts", [["1.5", "2.5", "3,5"], ["5%", "6%", "0.07"], ["$5", "$6", "€7"], ["1", "2", "inf"]])
def test_a_value_unlike_the_rest_is_refused(texts):
    with pytest.raises(InputError, match="in row 3 "):
        numbers(texts)


def test_missing_values_and_recodes_apply_to_stored_numbers():
    table = read_table(
        {"x": [1.5, -999, 99, float("nan")], "y": [0] * 4}, "t", ReadOptions(missing_values=-999, recode={99: 2})
    )
    assert np.array_equal(table.numbers("x", allow_missing=True), [1.5, np.nan, 2, np.nan], equal_nan=True)
