"""Agency files as they circulate, against counts from their documentation and values read by eye."""

import numpy as np
import pytest

from stratune.io import ReadOptions, read_table, unit_ids

pytestmark = pytest.mark.reference


class Named(ReadOptions):
    id: str = ""


@pytest.fixture
def published(data):
    return lambda name, **options: read_table(data / "as-published" / name, "frame", Named(**options))


def test_delineation(published, cures):
    joined = "FIPS State Code+FIPS County Code"
    table = published("list1_2020.xls", id=joined)
    cures(lambda: unit_ids(table, "fips county code"), joined)
    assert unit_ids(table, joined).gather([0, -1]).to_list() == ["46013", "48505"]
    assert table.frame.height == 1916


def test_home_values(published, cures):
    def values(**options):
        table = published("ACSDT5Y2019.B25077_data_with_overlays.csv", **options)
        assert len(unit_ids(table, "GEO_ID")) == table.frame.height
        return table.numbers("B25077_001E", allow_missing=True)

    recoded, missing, dropped = (values(**cure) for cure in cures(values, "is not a number"))
    assert (len(recoded), recoded[0], recoded[-1]) == (3220, 154500, 91100)
    assert np.array_equal(missing[~np.isnan(missing)], dropped)


def test_incomes(published, cures):
    def values(**options):
        return published("ACSST5Y2022.S1901-Data.csv", **options).numbers("S1901_C02_012E")

    recoded, dropped = (values(**cure) for cure in cures(values, "250,000+"))
    assert (len(recoded), recoded[0]) == (305, 59176)
    assert np.array_equal(recoded[recoded != 7], dropped)


def test_poverty(published, cures):
    table = published("PovertyEstimates.xls", id="FIPStxt")
    assert (table.frame.height, table.numbers("PCTPOVALL_2018")[0]) == (3193, 13.1)
    (cure,) = cures(lambda: unit_ids(table, "FIPStxt"), "total of other rows")
    counties = published("PovertyEstimates.xls", **cure)
    assert len(unit_ids(counties, "FIPStxt")) == 3193 - 52
    assert counties.numbers("POVALL_2018").sum() == pytest.approx(41_852_315, rel=1e-5)


def test_gazetteer(published):
    table = published("Gaz_zcta_national.txt")
    assert (table.frame.height, unit_ids(table, "GEOID")[0], table.numbers("ALAND_SQMI")[0]) == (33120, "00601", 64.348)
