"""Which figures are sensitive."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import stratune
from stratune.business.disclosure.contributions import Contributions
from stratune.business.disclosure.migration import presumed_contributions
from stratune.business.disclosure.rules import RULES, DisclosureRules, apply_rules

CROWDS = {"A": (50, 10), "B": (50, 10)}
SAVED = Path(__file__).parents[2] / "commands" / "saved" / "1"


def flagged(result, flag, area="A"):
    return result.flags.filter(total="cell", area=area, flag=flag)["period"].to_list()


def test_contributions_are_those_of_a_plain_sort(make_survey, run):
    sample, census = make_survey()
    sample = sample.with_columns(firm=pl.col("unit").str.slice(0, 3))
    found = run(sample, census, cluster="firm", method="design-weights").sensitivity
    step = pl.col("jobs") - pl.col("jobs").shift().over("unit")
    rows = sample.sort("period").with_columns(step=step).filter(industry="Mining", period="2016-02")
    firms = rows.group_by("firm").agg(pl.sum("jobs", "step"))
    row = found.filter(total="by industry", industry="Mining", period="2016-02").row(0, named=True)
    assert [row["largest_report"], row["second_report"]] == firms["jobs"].top_k(2).sort(descending=True).to_list()
    assert (row["contributors"], row["reported_sum"]) == (firms.height, firms["jobs"].sum())
    assert abs(row["largest_change"]) == firms["step"].abs().max()


def test_a_level_stays_sensitive_while_it_shows_one_plants_fall(build, run):
    result = run(*build(CROWDS, [("A", [4321, 4321, 300, 300, 300])], months=4))
    assert flagged(result, "dominant_change") == ["2016-02", "2016-03", "2016-04"]
    assert not flagged(result, "dominance") and not flagged(result, "dominant_change", "B")


def test_a_spike_is_sensitive_only_until_it_is_undone(build, run):
    result = run(*build(CROWDS, [("A", [4000, 4000, 8000, 4000, 4000])], months=4))
    assert flagged(result, "dominant_change") == ["2016-02"]


@pytest.mark.parametrize(
    ("change", "others", "report", "sensitive"),
    [(1020, 50, 5000, True), (1200, 50, 5000, False), (1020, 150, 5000, False), (1020, 50, 20_000, False)],
)
def test_the_rule_for_changes(change, others, report, sensitive):
    given = {"contributors": 9, "largest_change": 1000, "other_changes": others, "changing_report": report}
    behind = Contributions(*(np.full((2, 1), float(given.get(name, 0))) for name in Contributions._fields))
    verdicts = apply_rules(behind, np.array([[50_000.0], [50_000 + change]]), DisclosureRules(3, 10))
    assert verdicts.flags["dominant_change"][1, 0] == sensitive and verdicts.change_doubt[1, 0] == 100 * sensitive


def test_a_dominant_plant_that_does_not_report_is_still_in_the_level(build, run):
    result = run(*build({"A": (10, 1), "B": (50, 10)}, [("A", [9000, 9000, None, 9000])]))
    assert flagged(result, "dominance") == ["2015-12", "2016-01", "2016-02", "2016-03"]


def test_a_new_benchmark_is_judged_afresh(build, run):
    sample, census = build({"A": (3, 5), "B": (50, 10)}, [("A", [2000] * 4)])
    before = run(sample, census)
    lower = census.with_columns(pl.col("jobs") - 290 * (pl.col("area") == "A")).filter(period="2016-02")
    after = stratune.rebenchmark(before, census=lower, method="wedge")
    assert not flagged(before, "dominance") and flagged(after, "dominance") == ["2016-01", "2016-02", "2016-03"]


def test_format_1_keeps_its_verdicts_and_errs_on_the_safe_side(build, run):
    sample, census = build(
        {"A": (3, 5), "B": (50, 10), "D": (50, 10)},
        [("A", [2000] * 4), ("C", [70] * 4), ("D", [4321, 4321, 300, 300])],
    )
    fresh = run(sample, census)
    tables = {name: fresh.tables[name] for name in ("estimates", "totals", "flags", "weights")}
    tables["sensitivity"] = presumed_contributions(tables, fresh.summary)
    old = type(fresh)({**fresh.tables, **tables}, fresh.summary)
    sensitive = fresh.flags.filter(pl.col("flag").is_in(list(RULES)))
    published = stratune.publish(old).published.join(sensitive, ["industry", "area", "period"], nulls_equal=True)
    assert set(published["area"]) >= {"C", "D"} and set(published["status"]) == {"suppressed"}
    lower = census.with_columns(pl.col("jobs") - 260 * (pl.col("area") == "A")).filter(period="2016-02")
    assert "2016-02" in flagged(stratune.rebenchmark(old, census=lower, method="wedge"), "dominance")


@pytest.mark.parametrize("command", ["estimate", "rebenchmark"])
def test_format_1_can_be_published(command):
    saved, release = stratune.load(SAVED / command), stratune.publish(SAVED / command)
    assert release.published.drop_nulls(release.cell_columns)["level"].to_list() == pytest.approx(
        saved.estimates["level"].to_list(), abs=0.051
    )


@pytest.mark.parametrize("sampled", [False, True])
def test_the_frame_shows_a_dominant_plant_that_never_reports(build, sampled):
    frame, _ = build({"A": (10, 1), "B": (5000, 1)}, [("A", [9000] * 4)])
    sample = frame.with_columns(jobs=pl.when(pl.col("unit") != "plant0").then("jobs"))
    columns = {"id": "unit", "value": "jobs", "cells": "industry,area", "benchmark_period": "2015-12"}
    result = stratune.estimate(sample if sampled else sample.drop_nulls(), frame=frame, method="robust", **columns)
    assert len(flagged(result, "dominance")) == 4 and not flagged(result, "dominance", "B")
