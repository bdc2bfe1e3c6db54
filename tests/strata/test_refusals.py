"""Impossible input says why, and every cure that it offers works."""

import re

import numpy as np
import polars as pl
import pytest

from stratune import InfeasibleError, stratify
from stratune.strata.solvers import feasibility

QUICK = {"method": "friedman-rubin", "restarts": 1}


def refusal(options):
    with pytest.raises(InfeasibleError) as caught:
        stratify(**options)
    return str(caught.value)


def cured(options, cure):
    """The options of a user who follows the advice."""
    if psus := re.fullmatch("making PSU (.*) self-representing, outside these strata", cure):
        frame = options["frame"]
        return options | {"frame": frame.filter(~pl.col("psu").is_in(re.split(", | and ", psus[1])))}
    if cure.startswith("leaving out "):
        return options | {cure.removeprefix("leaving out ").strip("`"): None}
    changes = eval(f"dict({cure.removesuffix(' in place of a tolerance')})")
    return options | ({"tolerance": None} if "min_size" in changes else {}) | changes


def follow_every_cure(options, message):
    cures = message.partition("What works: ")[2].removesuffix(".").split("; or ")
    for cure in cures:
        assert stratify(**cured(options, cure)).assignment["stratum"].null_count() == 0
    return cures


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"n_strata": 20}, "above the upper bound"),
        ({"n_strata": 40}, "it has only 36 PSUs"),
        ({"n_strata": 4, "min_count": 10}, "10 PSUs in each take 40"),
        ({"n_strata": 4, "max_count": 8}, "hold only 32 of its 36"),
        ({"n_strata": 4, "max_size": 1000}, "sizes of at most 1,000 hold only"),
        ({"n_strata": 4, "min_size": 5000}, "sizes of at least 5,000 take 20,000"),
        ({"n_strata": 12, "together": "033+034+035"}, "the joined set of 033, 034 and 035 has a size"),
        ({"n_strata": 2, "apart": "000+001;001+002;000+002"}, "complete search"),
        ({"n_strata": 12, "by": "region", "tolerance": 0.001}, "cannot be split"),
    ],
)
def test_impossible_input(small, options, reason):
    options = small | QUICK | options
    message = refusal(options)
    assert "proven impossible" in message
    assert reason in message
    follow_every_cure(options, message)


def test_an_oversized_psu_gets_three_cures_and_the_least_tolerance(small):
    frame = pl.DataFrame({"psu": list("abcdefghijklm"), "people": [50] + [10] * 12, "x": range(13), "y": range(13)})
    options = small | {"frame": frame, "n_strata": 4}
    message = refusal(options)
    assert "PSU a has a size of 50, above the upper bound of 46" in message
    assert follow_every_cure(options, message)[:2] == ["tolerance=0.18", "n_strata=2"]
    assert "making PSU a self-representing" in message


@pytest.mark.parametrize("seed", range(12))
def test_cures_work_for_all_groups_at_once(small, seed):
    sizes = np.random.default_rng(seed).lognormal(5, 1.2, 36).round()
    options = small | {"frame": small["frame"].with_columns(people=sizes), "by": "region", "n_strata": 14}
    assert follow_every_cure(options, refusal(options))


def test_none_found_is_not_called_impossible(small, monkeypatch):
    monkeypatch.setattr(feasibility, "MOST_VARIABLES", 0)
    sizes = np.random.default_rng(0).uniform(1, 2, 36)
    options = small | QUICK | {"frame": small["frame"].with_columns(people=sizes), "n_strata": 6, "tolerance": 1e-9}
    message = refusal(options)
    assert "was found in the time" in message
    assert "impossible" not in message
    follow_every_cure(options, message)


@pytest.mark.parametrize(
    "hand", [{"together": "000+001;001+002", "apart": "000+002"}, {"together": "000+001", "pin": "000=1;001=2"}]
)
def test_contradictions_name_their_psus(small, hand):
    assert re.match("PSUs 000 and 00[12] are", refusal(small | hand | {"n_strata": 3}))
