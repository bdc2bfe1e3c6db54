import numpy as np
import pytest

from stratune.studies import tally as module
from stratune.studies.tally import Tally


def tally_of(rows):
    tally = Tally()
    for row in rows:
        tally.add({"x": row})
    return tally


def test_up_to_twenty_samples_a_mean_has_the_textbook_error():
    rows = np.random.default_rng(0).normal(size=(13, 4))
    found = tally_of(rows).estimate(lambda means, count: means)
    assert found["x"] == pytest.approx(rows.mean(axis=0))
    assert found["x_mc_error"] == pytest.approx(rows.std(axis=0, ddof=1) / np.sqrt(13))


@pytest.mark.parametrize("count", [25, 100])
def test_the_error_of_a_root_mean_square_matches_its_spread_over_studies(count):
    rows = np.random.default_rng(1).normal(size=(count, 4000)) ** 2
    found = tally_of(rows).estimate(lambda means, count: {"rms": np.sqrt(means["x"])})
    assert np.sqrt(np.mean(found["rms_mc_error"] ** 2)) == pytest.approx(found["rms"].std(), rel=0.05)


def test_memory_does_not_grow_with_the_samples():
    assert tally_of(np.ones((500, 3))).sums["x"].sums.shape == tally_of(np.ones((5, 3))).sums["x"].sums.shape


def compact_tally_of(rows, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(module, "LARGE_STUDY", 0)
        patch.setattr(module, "LARGE_FIGURE", 0)
        return tally_of(rows)


@pytest.mark.parametrize("count", [3, 10, 27, 2000])
def test_a_compact_tally_has_the_same_statistics_and_nearly_the_same_errors(count, monkeypatch):
    rows = 1e9 + np.random.default_rng(2).standard_t(3, (count, 50)) * np.geomspace(1e-2, 1e8, 50)
    compact = compact_tally_of(rows, monkeypatch)
    exact = Tally(batches=compact.batches)
    for row in rows:
        exact.add({"x": row})
    found, expected = (tally.estimate(lambda means, count: means) for tally in (compact, exact))
    assert found["x"] == pytest.approx(expected["x"], rel=1e-13)
    assert found["x_mc_error"] == pytest.approx(expected["x_mc_error"], rel=0.05)


def test_a_compact_tally_is_small_resumes_exactly_and_keeps_squares_positive(monkeypatch):
    rows = np.random.default_rng(3).normal(size=(25, 1000)) ** 2
    rows[1:, :500] = 0
    whole, resumed = (
        compact_tally_of(rows, monkeypatch),
        Tally.restored(compact_tally_of(rows[:13], monkeypatch).arrays()),
    )
    for row in rows[13:]:
        resumed.add({"x": row})
    np.testing.assert_equal(resumed.arrays(), whole.arrays())
    assert sum(array.nbytes for array in whole.arrays().values()) < tally_of(rows).sums["x"].sums.nbytes / 5
    assert np.isfinite(whole.estimate(lambda means, count: {"rms": np.sqrt(means["x"])})["rms_mc_error"]).all()
