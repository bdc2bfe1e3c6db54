from calendar import monthrange
from datetime import date

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stratune.core.errors import InputError
from stratune.core.periods import Calendar
from stratune.io import ReadOptions, parse_period, read_table

MONTH_FORMS = ["%Y-%m", "%Y%m", "%YM%m", "%b %Y", "%B %Y", "%b%Y", "%m/%Y", "%Y/%m", "%b-%y", "%Y %b"]
DATE_FORMS = ["%Y-%m-%d", "%Y%m%d", "%d%b%Y", "%d%b%Y:00:00:00", "%Y-%m-%dT00:00:00Z", "%B %d, %Y", "%d-%b-%y"]
SPELLERS = [
    *(lambda day, form=form: day.strftime(form) for form in [*MONTH_FORMS, *DATE_FORMS, "%m/%d/%Y", "%d.%m.%Y"]),
    lambda day: day.strftime("%b%Y").upper(),
    lambda day: f"{day.month}/{day.year}",
    lambda day: f"{day.year}m{day.month}",
    lambda day: day,
    lambda day: float(day.strftime("%Y%m")),
    lambda day: (day - date(1960, 1, 1)).days,
    lambda day: (day - date(1899, 12, 30)).days,
]


def labels(cells, calendar=None, **options):
    found, values = read_table(pl.DataFrame({"t": cells}), "file", ReadOptions(**options)).periods("t", calendar)
    return [found.label(value) for value in values]


def day_in(month, last=False):
    year, number = month // 12, month % 12 + 1
    return date(year, number, monthrange(year, number)[1] if last else 1)


@given(st.integers(12 * 1990, 12 * 2036), st.integers(2, 30), st.booleans(), st.randoms())
def test_months_come_back_from_every_spelling(start, count, last, random):
    months = random.sample(range(start, start + count), count)
    for spell in random.sample(SPELLERS, 6):
        assert labels([spell(day_in(month, last)) for month in months]) == list(map(Calendar.MONTH.label, months))


@pytest.mark.parametrize("spell", SPELLERS)
def test_a_lone_month_is_read_in_a_census_and_in_a_setting(spell):
    cell = spell(date(2015, 12, 1))
    assert labels([cell], Calendar.MONTH) == ["2015-12"]
    assert parse_period(str(cell), Calendar.MONTH) == 12 * 2015 + 11


@given(st.text("0123456789-/. MQmar", min_size=1, max_size=10))
def test_any_text_is_a_period_or_gets_a_message(text):
    try:
        (label,) = labels([text])
    except InputError as error:
        assert str(error).startswith("file")
    else:
        assert labels([label]) == [label]


@pytest.mark.parametrize(
    ("cells", "calendar", "expected"),
    [
        (["2015Q4", "Q1 2016", "2016-q2"], None, ["2015-Q4", "2016-Q1", "2016-Q2"]),
        (["2015-12-31", "2016-03-31"], None, ["2015-Q4", "2016-Q1"]),
        (["2015-12-31", "2016-12-31"], None, ["2015", "2016"]),
        (["2015-12-31", "2016-12-31"], Calendar.MONTH, ["2015-12", "2016-12"]),
        (["2015-12-31"], Calendar.QUARTER, ["2015-Q4"]),
        (["2015-12", "2016-03"], None, ["2015-12", "2016-03"]),
        ([2015, 2016], None, ["2015", "2016"]),
        ([0, 1, 101], None, ["0", "1", "101"]),
        (["2016-01", "Feb 2016", "201603", "2016-04(P)"], None, ["2016-01", "2016-02", "2016-03", "2016-04"]),
    ],
)
def test_calendars(cells, calendar, expected):
    assert labels(cells, calendar) == expected


@pytest.mark.parametrize(
    ("cells", "format", "expected"),
    [
        (["03/04/2016"], "dmy", ["2016-04"]),
        (["03/04/2016", "03/05/2016"], "mdy", ["2016-03", "2016-03"]),
        ([20154, 20161], "yyyyq", ["2015-Q4", "2016-Q1"]),
        ([1512, 1601], "yymm", ["2015-12", "2016-01"]),
        ([20525, 20560], "sas-date", ["2016-03", "2016-04"]),
        (["2016-03-01", "2016-03-08"], "month", ["2016-03", "2016-03"]),
    ],
)
def test_an_ambiguous_period_names_the_formats_that_settle_it(cures, cells, format, expected):
    options = cures(lambda: labels(cells), "file: t ")
    assert {"period_format": format} in options
    assert all(len(labels(cells, **option)) == len(cells) for option in options)
    assert labels(cells, period_format=format) == expected


@pytest.mark.parametrize("odd", ["2016-13", "2016M13", "2016", "2016-Q1", "soon", "2016-02-30", "201613"])
def test_a_period_unlike_the_rest_is_refused(odd):
    with pytest.raises(InputError, match=rf"in row 3 \('{odd}'\)\."):
        labels(["2016-01", "2016-02", odd])


@pytest.mark.parametrize("text", ["2016", "2016-Q1", "03/04/2016", "March", ""])
def test_a_setting_must_fit_the_calendar(text):
    with pytest.raises(InputError, match=r"--start cannot be .* like 2016-03"):
        parse_period(text, Calendar.MONTH, "--start")
