import polars as pl
import pytest

import stratune
from stratune import InfeasibleError, InputError, stratify, tradeoff
from stratune.strata.knee import find_knee


def test_each_case_is_what_stratify_gives(small, tmp_path):
    result = tradeoff(**small, by="region", n_strata="6,9,30", tolerance="0.3,10%", out=tmp_path / "out")
    for case in result.tradeoff.head(4).iter_rows(named=True):
        alone = stratify(**small, by="region", n_strata=case["n_strata"], tolerance=case["tolerance"])
        assert case["objective_value"] == pytest.approx(alone.objective_value)
    assert result.tradeoff["tolerance"].to_list() == [0.1, 0.3] * 3
    assert result.tradeoff["note"].str.contains("proven impossible").to_list() == [None] * 4 + [True] * 2
    assert repr(stratune.load(tmp_path / "out")) == repr(result)


def test_a_wider_tolerance_is_never_worse(small):
    tolerances = [0.02, 0.04, 0.06, 0.08, 0.1, 0.12]
    result = tradeoff(**small, n_strata=7, tolerance=tolerances, method="friedman-rubin", restarts=1)
    assert result.tradeoff["objective_value"].is_sorted(descending=True)
    assert (result.tradeoff["largest_deviation"] <= result.tradeoff["tolerance"]).all()


def test_a_trade_off_needs_a_range_with_an_answer(small):
    with pytest.raises(InputError, match="several values"):
        tradeoff(**small, n_strata=4)
    with pytest.raises(InfeasibleError, match="No case has an answer"):
        tradeoff(**small, n_strata="40,50")


def test_the_knee_is_where_the_curve_bends_most():
    cases = pl.DataFrame({"n_strata": [2, 4, 6, 10, 12], "objective_value": [100, 40, 30, 22, None], "tolerance": 0.1})
    assert find_knee(cases) == (4, 30, 3)
    assert find_knee(cases[:2]) is None
