import polars as pl
import pytest

from stratune import InputError
from stratune.area.uncoded import without_placeholders


def codes(mark, count, largest=29):
    return pl.Series("metro", ["10000"] * largest + [str(20000 + 10 * (n // 2)) for n in range(60)] + [mark] * count)


@pytest.mark.parametrize("mark", ["99999", "999", "0", "00000", "Rural", "Non-metro", "Not in a CBSA", "-9", "None"])
@pytest.mark.parametrize(("count", "largest"), [(50, 29), (12, 29), (6, 3)])
def test_a_mark_for_no_metro_joins_no_counties(mark, count, largest):
    found, (warning,) = without_placeholders(codes(mark, count, largest), None)
    assert found.null_count() == count
    assert mark in warning


@pytest.mark.parametrize("column", [codes("99999", 4), codes("Interior", 100)])
def test_a_doubtful_code_stops_the_run_until_it_is_settled(column):
    with pytest.raises(InputError, match=f'--no-psu "{column[-1]}"'):
        without_placeholders(column, None)
    assert without_placeholders(column, (column[-1],))[0].null_count() == (column == column[-1]).sum()
    assert without_placeholders(column, ())[0].equals(column)


@pytest.mark.parametrize("names", [[str(n) for n in range(120)], ["AV", "CE", "NA", "NO"], ["No 1", "No 2", "Norte"]])
def test_a_code_that_is_one_of_a_run_is_a_psu(names):
    column = pl.Series("district", names * 12)
    found, warnings = without_placeholders(column, None)
    assert (found.equals(column), warnings) == (True, [])
