import pytest

from stratune.core.errors import InputError
from stratune.io import ReadOptions, Source, read_panel

EXPECTED = [("01", "2015-12", 10), ("01", "2016-01", 11), ("02", "2016-01", 21)]
FORMS = [
    "unit,period,jobs\n01,2015-12,10\n01,2016-01,11\n02,2016-01,21",
    "unit,Year,Month,jobs\n01,2015,12,10\n01,2016,1,11\n02,2016,01,21",
    "unit,year,month,jobs\n01,2015,December,10\n01,2016,Jan,11\n02,2016,JAN,21",
    "unit,year,period,jobs\n01,2015,M12,10\n01,2016,M01,11\n02,2016,M01,21",
    *(
        f"{title}unit,{names}\n01,10,11\n02,{empty},21"
        for names in ("2015-12,2016-01", "201512,201601", "Dec 2015,Jan 2016", "20423,20454", "12/1/2015,1/1/2016")
        for title, empty in (("", ""), ("Jobs by month\n\n", "NA"))
    ),
    *(
        f"unit,{names}\n01,10,11\n02,,21"
        for names in ("X2015.12,X2016.01", "jobs_2015_12,jobs_2016_01", "_201512,_201601", "jobsDEC2015,jobsJAN2016")
    ),
    "unit,2015-12,2016-01,2016,2016 average\n01,10,11,11,11\n02,,21,21,21",
    "unit,naics2,area1,2015-12,2016-01\n01,44,1,10,11\n02,44,1,,21",
]


@pytest.fixture
def panel(write):
    return lambda text, period="period", **options: read_panel(
        write(text), "sample", ReadOptions(**options), period=period, value="jobs"
    )


def reports(table, period="period"):
    calendar, periods = table.periods(period)
    return sorted(zip(table.codes("unit"), map(calendar.label, periods), table.numbers("jobs"), strict=True))


@pytest.mark.parametrize("text", FORMS)
def test_every_layout_gives_the_same_reports(panel, text):
    assert reports(panel(text)) == EXPECTED


@pytest.mark.parametrize("period", ["month", "year+month", "month,year"])
def test_the_month_column_may_be_named(panel, period):
    assert reports(panel(FORMS[1], period), period) == EXPECTED


def test_year_and_quarter(panel):
    assert reports(panel("unit,year,qtr,jobs\na,2015,4,1")) == [("a", "2015-Q4", 1)]


def test_numbers_that_may_restart_each_year_are_not_taken_for_a_series(panel, cures):
    text = FORMS[1].replace("Month", "period")
    joined, serial = cures(lambda: panel(text), "could count within each Year")
    assert reports(panel(text, **joined), joined["period"]) == EXPECTED
    assert reports(panel(text, **serial))[0][1] == "1"


def test_other_stems_are_stacked_too(panel):
    table = panel("unit,jobs1,weight1,jobs2,weight2\na,10,1.5,11,2.5")
    assert table.tidied(numbers=["jobs"]).rows() == [("a", 1, 10, 1.5), ("a", 2, 11, 2.5)]


def test_messages_name_the_wide_column(panel, cures):
    text = "unit,2015-12,2016-01\n01,10,11\n02,(D),21"
    _, missing = cures(lambda: reports(panel(text)), "row 3 of column 2015-12 ('(D)')")
    assert reports(panel(text, **missing)) == EXPECTED


@pytest.mark.parametrize(
    ("names", "words"),
    [
        ("2016-01,2016-01", "several columns"),
        ("2016-01,Jan 2016", "same period"),
        ("2016-01,2016-02,2016-13", "'2016-13'"),
        ("pay_201601,pay_201602", "for pay"),
    ],
)
def test_a_doubtful_wide_header_is_refused(panel, names, words):
    with pytest.raises(InputError, match=words):
        reports(panel(f"unit,{names}\na" + ",1" * len(names.split(","))))


class Two(ReadOptions):
    sample: Source
    census: Source
    value: str = "jobs"


def test_an_option_can_be_aimed_at_one_input(write, cures):
    files = {role: write('t,JOBS\n1,"1,234"', f"{role}.csv") for role in ("sample", "census")}

    def jobs(role, **options):
        table = read_panel(files[role], role, Two(**files, value="jobs", **options), period="t", value="jobs")
        return table.tidied(numbers=["jobs"])["jobs"][0]

    first, _ = cures(lambda: jobs("sample"), "--decimal sample:point")
    _, both = cures(lambda: jobs("census", **first), "sample:point;census:comma")
    assert (jobs("sample", **both), jobs("census", **both)) == (1234, 1.234)
    assert jobs("sample", sheet="Data", **first) == 1234
    with pytest.raises(InputError, match="--sheet does not apply"):
        jobs("sample", sheet="sample:Data")
