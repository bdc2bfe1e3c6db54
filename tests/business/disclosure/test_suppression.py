"""The choice of covers against brute force, and the audit against a textbook attack."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

from benchmarks.random_tables import Textbook, random_hierarchy, random_result, tables_of
from benchmarks.suppression_trials import SMALL, excess_cost, exposures, over_releases
from stratune.business.disclosure import covering
from stratune.business.disclosure.withholding import SHOWN, shown_so_far, withhold


def row_of(*levels, lone=(), firms=None, periods=1):
    """Cells under one total. Those in `lone` are one firm's."""
    _, summary = random_result(np.random.default_rng(0), (2,), periods=periods)
    rows = [
        (
            str(cell),
            "jobs",
            str(period),
            float(level),
            level * (1.0 if cell in lone else 0.1),
            (firms or range(99))[cell],
        )
        for period in range(periods)
        for cell, level in enumerate(np.broadcast_to(each, periods)[period] for each in levels)
    ]
    cells = pl.DataFrame(rows, ["a", "variable", "period", "level", "largest_report", "largest_firm"], orient="row")
    return tables_of(cells, summary, []), summary


def hidden(tables, summary, earlier=None):
    """For each period, the withheld cells, with None for the total."""
    rows = tables["sensitivity"].filter(withhold(tables, summary, earlier).hides(tables["sensitivity"]))
    return [set(rows.filter(period=period)["a"]) for period in summary["periods"]]


@pytest.mark.parametrize("seed", range(len(SMALL)))
def test_no_cheaper_set_protects(seed):
    assert excess_cost(seed) == pytest.approx(0, abs=1e-9)


def test_releases_of_random_hierarchies_pass_the_audit_and_a_textbook_attack():
    counts = sum(map(over_releases, (0, 1, 4, 9, 11)), Counter())
    assert counts["sensitive"] > 100 and counts["attacked"] > 10 and counts["already out"]
    assert counts["exposed"] == counts["broken"] == 0


def test_the_audit_agrees_with_the_textbook_on_random_patterns():
    verdicts = Counter()
    for seed in range(24):
        rng = np.random.default_rng(seed)
        tables, summary = random_result(rng, **SMALL[seed % len(SMALL)], sensitive=0.2)
        decision, textbook = withhold(tables, summary, None), Textbook(tables, summary)
        withheld = textbook.sensitive | (rng.random(len(textbook.level)) < 0.5)
        decision.reason[decision.places(textbook.rows)] = np.where(withheld, 0, SHOWN)
        verdicts[textbook.protects(withheld), not exposures(decision)] += 1
    assert set(verdicts) == {(True, True), (False, False)}


def test_large_tables_are_protected_without_the_exact_programme(monkeypatch):
    monkeypatch.setattr(covering, "WORK", {np.inf: 0})
    monkeypatch.setattr(covering, "LARGE_TABLE", 40)
    for seed in range(6):
        tables, summary, _ = random_hierarchy(np.random.default_rng(seed), 2)
        assert not exposures(withhold(tables, summary, None))


def test_several_small_covers_can_be_cheaper_than_one_large():
    assert hidden(*row_of(1000, 60, 70, 400, lone=[0])) == [{"0", "1", "2"}]


def test_two_lone_firms_do_not_cover_each_other():
    assert hidden(*row_of(1000, 900, 5000, 400, lone=[0, 1])) == [{"0", "1", "3"}]
    assert hidden(*row_of(1000, 900, 800, 400, lone=[0, 1, 2])) == [{"0", "1", "2"}]


def test_a_firm_does_not_cover_itself():
    assert hidden(*row_of(1000, 900, 800, 400, lone=[0, 1, 2], firms=[7, 7, 7, 8])) == [{"0", "1", "2", "3"}]


def test_a_cover_stays_when_another_becomes_cheaper():
    assert hidden(*row_of(1000, [500, 900], [600, 300], lone=[0], periods=2)) == [{"0", "1"}] * 2


def test_a_figure_that_was_shown_is_no_cover_later():
    earlier = shown_so_far(*row_of(1000, 500, 600, lone=[0]))
    assert hidden(*row_of(1000, 700, 600, lone=[0]), earlier) == [{"0", "1"}]


def test_a_revision_that_makes_a_figure_sensitive_is_hidden_among_other_revisions():
    earlier = shown_so_far(*row_of(400, 300, 600, 9000))
    assert hidden(*row_of(1000, 300, 800, 9000, lone=[0]), earlier) == [{"0", "2"}]
    assert hidden(*row_of(1000, 300, 600, 9000, lone=[0]), earlier) == [{"0", None}]


def test_a_total_that_only_an_earlier_release_gave_still_counts():
    for seed in range(4):
        options = {"shape": (3, 3), "sensitive": 0.2}
        by_rows = random_result(np.random.default_rng(seed), kinds=["a"], **options)
        by_columns = random_result(np.random.default_rng(seed), kinds=["b"], **options)
        decision = withhold(*by_columns, shown_so_far(*by_rows))
        both = Textbook(*random_result(np.random.default_rng(seed), **options))
        before = withhold(*by_rows, None)
        only_before = both.rows["total"].fill_null("").str.contains("'a'").to_numpy()
        assert both.protects(np.where(only_before, before.hides(both.rows), decision.hides(both.rows)))


@pytest.mark.parametrize("unit", [1e-9, 1e12])
def test_the_unit_of_measure_makes_no_difference(unit):
    assert hidden(*row_of(*np.multiply([1000, 60, 70, 400], unit), lone=[0])) == [{"0", "1", "2"}]
