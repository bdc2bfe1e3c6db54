import signal
import time

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import stratune
from stratune import InputError, stratify
from stratune.strata.solvers import friedman_rubin

QUICK = {"method": "friedman-rubin", "restarts": 2}


def strata_of(result):
    return dict(result.assignment.select("psu", "stratum").iter_rows())


def test_the_published_strata_have_the_papers_scores_and_are_a_fixed_point(northeast):
    result = stratify(**northeast, method="pseudo-assignment", start="published_stratum", compare="published_stratum")
    assert result.compared["trace_w"] == pytest.approx(41.958, abs=5e-4)
    assert result.compared["distance_sum"] == pytest.approx(37.786, abs=5e-4)
    assert result.assignment["stratum"].to_list() == result.assignment["published_stratum"].cast(int).to_list()
    assert result.strata["size"].to_list() == [2_855_994, 3_055_470, 3_225_685, 3_273_555, 2_769_250, 3_175_400]
    assert result.strata["median_property_value"][0] == pytest.approx(294_840)
    assert int(result.strata["min_size"][0]) == 2_753_303


@pytest.mark.parametrize("stop_rule", ["trace-w", "distance-sum"])
def test_pseudo_assignment_matches_the_paper_from_its_own_starts(northeast, stop_rule):
    result = stratify(**northeast, method="pseudo-assignment", stop_rule=stop_rule)
    assert result.trace_w <= 41.96
    assert (result.objective_bound, result.gap, result.optimal, result.stop_reason) == (None, None, False, "completed")


def test_the_northeast_optimum_is_found_and_proven(northeast):
    result = stratify(**northeast, prove=True)
    assert result.objective_value == result.objective_bound == pytest.approx(39.42848, abs=5e-6)
    assert (result.gap, result.optimal, result.stop_reason) == (0, True, "optimal")


def test_a_baseline_keeps_its_own_answer_beside_the_bound(northeast):
    result = stratify(**northeast, method="pseudo-assignment", start="published_stratum", prove=True)
    assert (result.trace_w, result.objective_bound) == pytest.approx((41.958, 39.42848), abs=5e-4)
    assert result.gap == pytest.approx(1 - 39.42848 / 41.95812, abs=1e-6)
    assert not result.optimal


def test_between_psu_is_the_variance_of_the_estimated_totals(small):
    result = stratify(**small, n_strata=4, objective="between-psu", variable_weights="2,1", **QUICK)
    rows, variance = result.assignment, 0
    for name, weight in (("x", 2), ("y", 1)):
        scored = rows.with_columns(total=pl.col("people") * (pl.col(name) - rows[name].mean()) / rows[name].std())
        for _, stratum in scored.group_by("stratum"):
            estimates = stratum["total"] / stratum["probability"]
            variance += weight * (stratum["probability"] * (estimates - stratum["total"].sum()) ** 2).sum()
    assert result.objective_value == pytest.approx(variance)
    assert result.strata["objective_value"].sum() == pytest.approx(variance)


def test_groups_are_standardised_and_bounded_on_their_own(small):
    result = stratify(**small, by="region", n_strata=9, tolerance="20%")
    assert result.groups["group"].to_list() == ["2", "10", "West"]
    assert result.strata["stratum"].to_list() == list(range(1, 10))
    for group, n_strata, value in result.groups.select("group", "n_strata", "objective_value").iter_rows():
        alone = stratify(**small | {"frame": small["frame"].filter(region=group)}, n_strata=n_strata, tolerance=0.2)
        assert value == pytest.approx(alone.objective_value)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"n_strata": 6}, {"2": 1, "10": 2, "West": 3}),
        ({"n_strata": 8, "allocation": "even"}, {"2": 2, "10": 2, "West": 4}),
        ({"n_strata": 6, "strata_per_group": "West=3"}, {"2": 1, "10": 2, "West": 3}),
        ({"strata_per_group": "2=3,10=2,West=1"}, {"2": 3, "10": 2, "West": 1}),
    ],
)
def test_strata_are_shared_among_groups(small, options, expected):
    assert dict(stratify(**small, by="region", **options).groups.select("group", "n_strata").iter_rows()) == expected


@pytest.mark.parametrize("options", [{}, QUICK, {"method": "pseudo-assignment", "restarts": 2}])
def test_row_order_and_jobs_change_nothing(small, options):
    first = stratify(**small, n_strata=3, **options)
    other = stratify(**small | {"frame": small["frame"].reverse(), "jobs": 3}, n_strata=3, **options)
    assert_frame_equal(first.assignment, other.assignment.reverse())
    for name in first.tables.keys() - {"assignment"}:
        assert_frame_equal(first.tables[name], other.tables[name], check_exact=True)


@pytest.mark.parametrize("options", [{}, QUICK, {"method": "pseudo-assignment", "restarts": 1}])
def test_every_method_honours_the_constraints_set_by_hand(small, options):
    hand = {"together": "000+035;001+020", "apart": "002+003+004", "pin": "005=3;006=3;007=1"}
    result = stratify(**small, n_strata=4, min_count=8, max_count=10, **hand, **options)
    stratum = strata_of(result)
    assert (stratum["000"], stratum["001"]) == (stratum["035"], stratum["020"])
    assert len({stratum["002"], stratum["003"], stratum["004"]}) == 3
    assert (stratum["005"], stratum["006"], stratum["007"]) == (3, 3, 1)
    assert result.strata["count"].is_between(8, 10).all()


def test_constraints_may_come_from_columns(small):
    marks = {"joined": {"012": "a", "013": "a"}, "split": {"024": "b", "025": "b"}, "fixed": {"014": "3"}}
    columns = {name: pl.col("psu").replace_strict(values, default=None) for name, values in marks.items()}
    small |= {"frame": small["frame"].with_columns(**columns), "by": "region", "n_strata": 6}
    by_column = stratify(**small, together="joined", apart="split", pin="fixed")
    by_id = stratify(**small, together=[["012", "013"]], apart=[["024", "025"]], pin={"014": 3})
    assert strata_of(by_column) == strata_of(by_id)
    assert strata_of(by_id)["014"] == 3


def test_start_sets_the_numbers_of_strata_and_compare_flags_broken_bounds(small):
    small["frame"] = small["frame"].with_columns(old=(pl.int_range(36) % 12 < 2).cast(pl.String))
    result = stratify(**small, by="region", start="old", compare="old")
    assert result.groups["n_strata"].to_list() == [2, 2, 2]
    assert result.compared["strata_out_of_bounds"] == 6
    assert result.compared_strata["count"].to_list() == [10, 2] * 3


def test_columns_with_our_names_are_kept(small, tmp_path):
    frame = small["frame"].rename({"people": "size", "x": "count", "y": "probability", "region": "stratum"})
    result = stratify(frame, id="psu", size="size", variables="count,probability", by="stratum", n_strata=6)
    assert result.assignment.columns[3:] == ["probability_input", "stratum_input", "stratum", "probability"]
    assert result.strata.columns[-3:] == ["stratum_input", "count_input", "probability"]
    assert result.columns["probability"] == "probability_input"
    assert repr(stratune.load(result.save(tmp_path / "saved"))) == repr(result)


def test_without_sizes_every_psu_counts_one(small):
    result = stratify(**small | {"size": None}, n_strata=4, tolerance=0, **QUICK)
    assert result.strata["count"].to_list() == [9] * 4
    assert result.assignment["probability"].to_list() == pytest.approx([1 / 9] * 36)


def test_zero_sizes_and_constant_variables_are_pointed_out(small):
    small["frame"] = small["frame"].with_columns(y=0.1, people=pl.col("people") * (pl.col("psu") != "004"))
    warnings = stratify(**small, by="region", n_strata=6).warnings
    assert [warning.rpartition(": ")[2] for warning in warnings] == ["004.", "y."]


def test_ctrl_c_keeps_an_answer_for_every_group(small, monkeypatch):
    def interrupted(problem, effort, solve=friedman_rubin.solve):
        solution = solve(problem, effort)
        if effort.time_limit is None:
            signal.raise_signal(signal.SIGINT)
        return solution

    monkeypatch.setattr(friedman_rubin, "solve", interrupted)
    result = stratify(**small, by="region", n_strata=8, allocation="even", **QUICK)
    assert result.groups["stop_reason"].sort().to_list() == ["completed", "interrupted", "interrupted"]
    assert result.stop_reason == "interrupted"
    assert result.largest_deviation <= 0.1
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_groups_share_the_time_limit(small, monkeypatch):
    now, limits = [time.monotonic()], []

    def spend_all(problem, effort, solve=friedman_rubin.solve):
        solution = solve(problem, effort)
        limits.append(effort.time_limit)
        now[0] += effort.time_limit
        return solution

    monkeypatch.setattr(time, "monotonic", lambda: now[0])
    monkeypatch.setattr(friedman_rubin, "solve", spend_all)
    stratify(**small, by="region", n_strata=8, allocation="even", time_limit=3000, **QUICK)
    assert limits == pytest.approx([1000] * 3, rel=0.05)


@pytest.mark.parametrize("method", ["search", "pseudo-assignment", "friedman-rubin"])
def test_there_is_an_answer_when_the_time_is_up_at_once(northeast, method):
    result = stratify(**northeast, method=method, time_limit=1e-9, prove=True)
    assert (result.stop_reason, result.objective_bound) == ("time-limit", None)
    assert result.largest_deviation <= 0.1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_strata": None}, "n_strata is required"),
        ({"tolerance": 10}, "such as 0.1 or 10%"),
        ({"n_strata": 10**30}, "less than or equal to"),
        ({"pin": "000=first"}, "should be a valid integer"),
        ({"tolerance": 0.2, "max_size": 900}, "`tolerance` cannot be combined"),
        ({"min_size": 900, "max_size": 800}, "is above max_size"),
        ({"restarts": 3}, "`restarts` applies only"),
        ({"stop_rule": "distance-sum"}, "stop_rule applies only"),
        ({"allocation": "even"}, "only with `by`"),
        ({"variable_weights": "1,2,3"}, "one weight for each of x and y"),
        ({"variables": "x,x"}, "names 'x' twice"),
        ({"by": "region", "n_strata": 2}, "must be at least 3"),
        ({"by": "region", "n_strata": 7, "allocation": "even"}, "odd number"),
        ({"by": "region", "strata_per_group": "west=2"}, "Did you mean 'West'"),
        ({"by": "region", "together": "000+035"}, "different groups"),
        ({"by": "region", "pin": "000=6"}, "its strata are 1 to 1"),
        ({"apart": "000+nobody"}, "'nobody', which is not a PSU"),
        ({"together": "000,001"}, "takes ids"),
        ({"start": "region"}, "`start` has 3 strata"),
    ],
)
def test_bad_settings_are_explained(small, options, message):
    with pytest.raises(InputError, match=message):
        stratify(**{**small, "n_strata": 6, **options})


def test_components_keep_the_distances_of_two_variables(small):
    result = stratify(**small, n_strata=3, **QUICK)
    squares = [(pl.col(name) - pl.col(name).mean().over("stratum")) ** 2 for name in ("component_1", "component_2")]
    assert np.sum(result.components.select(squares).to_numpy()) == pytest.approx(result.trace_w)
