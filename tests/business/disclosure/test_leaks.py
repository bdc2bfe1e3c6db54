"""Attempts to recover units' figures from default reports, with nothing but the pages."""

import itertools
import json
import re

import numpy as np
import polars as pl
import pytest

import stratune
from stratune.business.disclosure.scores import public_scores
from stratune.charts import page as drawing

LONE = [1043, 987, 1013, 1091, 1177, 1259, 1301, 1423, 1511, 1687, 1759, 1831, 1907]
DOMINANT = [*[3000] * 6, 30_731, 30_517, None, 30_911, 31_129, 30_853, 30_677]
FALLING = [*[4321] * 4, *[313] * 9]
CLOSING = [*[7109] * 9, *[0] * 4]
PLANTS = [("lone", LONE), ("taken", DOMINANT), ("fall", FALLING), ("shut", CLOSING)]
CROWDS = {
    "taken": (10, 5),
    "fall": (50, 10),
    "shut": (15, 10),
    "small": (8, 1),
    "B": (103, 1),
    "C": (150, 1),
    "D": (500, 4),
}
AREAS = ["lone", *CROWDS]


def levels_on(page):
    """Each level that the page holds, by area and period. The area of a total over all of them is None."""
    data = json.loads(re.search(r'<script type="application/json"[^>]*>(.*?)</script>', page, re.S)[1])
    series, found = data, {}
    for entry, periods, levels in zip(series["entry"], series["period"], series["level"], strict=True):
        area = next((area for area in AREAS if re.search(rf"\b{area}\b", data["entries"]["label"][entry])), None)
        found |= {(area, period): level for period, level in zip(periods, levels, strict=True) if level is not None}
    return found


def recovered(pages):
    """The plants whose report, or whose change, some way of reading all the pages together gives to within 5%."""
    known = {key: level for page in pages for key, level in levels_on(page).items()}
    guesses = {area: [] for area in AREAS}
    remainders = {}
    for period in range(13):
        hidden = [area for area in AREAS if (area, period) not in known]
        for area in {*AREAS} - {*hidden}:
            guesses[area].append((period, known[area, period]))
        if (None, period) in known:
            remainders[period] = known[None, period] - sum(known.get((area, period), 0) for area in AREAS)
            nearest = {
                area: min((key for key in known if key[0] == area), key=lambda key: abs(key[1] - period), default=None)
                for area in hidden
            }
            for area in hidden:
                others = sum(known[key] for other, key in nearest.items() if key and other != area)
                guesses[area].append((period, remainders[period] - others))
    found = {
        area
        for area, reports in PLANTS
        for period, guess in guesses[area]
        if reports[period] and abs(guess / reports[period] - 1) < 0.05
    }
    whole = [(period, level) for (area, period), level in known.items() if area is None]
    for area, reports in PLANTS[1:]:
        shown = [(period, level) for (place, period), level in known.items() if place == area]
        for series in (shown, whole, remainders.items()):
            for (start, before), (end, after) in itertools.product(series, repeat=2):
                step = (reports[end] or 0) - (reports[start] or 0) if None not in (reports[start], reports[end]) else 0
                if end == start + 1 and abs(step) > 3000 and abs((after - before) / step - 1) < 0.05:
                    found.add(area)
    return found


@pytest.fixture(scope="module")
def survey(build):
    """Cover B outgrows C during the year, so that a choice made afresh each month would change."""
    sample, census = build(CROWDS, PLANTS, months=12)
    growth = 1 + 0.06 * (pl.col("period").rank("dense") - 1) * (pl.col("area") == "B")
    return sample.with_columns((pl.col("jobs") * growth).round()), census


@pytest.mark.parametrize("continued", [True, False])
def test_a_year_of_reports_gives_no_unit_away(survey, run, continued, monkeypatch):
    monkeypatch.setattr(drawing, "pictures", lambda chart: [json.dumps(chart.spec)] * 2)  # quicker, and tells more
    (sample, census), pages, result = survey, [], None
    for month in sample["period"].unique().sort()[1 :: 1 if continued else 3]:
        result = run(sample.filter(pl.col("period") <= month), census, previous=result if continued else None)
        pages.append(result.report_html())
    if continued:
        later = census.filter(period="2016-06").with_columns(pl.col("jobs") * 1.01)
        pages += [stratune.rebenchmark(result, census=later, method="wedge").report_html()]
    assert {area for area, _ in levels_on(pages[-1])} >= {"D"} and not recovered(pages)
    assert not any(re.search(r"plant\d|drives the change|fell to zero", page) for page in pages)


def test_the_same_attack_succeeds_without_the_rules(survey, run):
    assert recovered([run(*survey, min_units=0, p_percent=0).report_html()]) >= {"lone", "taken", "fall"}


def test_a_page_quotes_no_warning(survey, run):
    result = run(*survey, method="robust")
    warned = type(result)(result.tables, {**result.summary, "warnings": ["plant7 reported 98,765."]})
    assert "98,765" not in warned.report_html() and "98,765" in repr(warned)


def test_the_page_of_a_sample_has_no_seed():
    sizes = np.ceil(np.random.default_rng(0).lognormal(2, 1.3, 300))
    drawn = stratune.sample(pl.DataFrame({"ein": range(300), "jobs": sizes}), id="ein", value="jobs", fraction=0.2)
    assert str(drawn.seed) in repr(drawn) and str(drawn.seed) not in drawn.report_html().replace(",", "")


def test_a_closure_that_moves_the_level_is_withheld(build, run):
    result = run(*build({"A": (15, 10), "B": (50, 10)}, [("A", [7100, 7100, 0])], months=2), keep_zeros=True)
    assert "dominant_change" in result.flags.filter(total="cell", area="A")["flag"]
    assert set(result.report_conclusion()[0].split()) >= {"withheld"}


def test_scores_give_away_neither_a_lone_unit_nor_a_closure(build):
    sample, census = build({"A": (15, 10), "B": (50, 10)}, [("A", [7100, 7100, 0]), ("C", [873] * 3)], months=2)
    scored = stratune.evaluate(sample, census=census, id="unit", value="jobs", cells="area", methods="design-weights")
    assert scored.cells.filter("confidential")["area"].to_list() == ["A", "C"]
    public = public_scores(scored.tables, show_units=False)
    revisions = public["tables"].filter(pl.col("criterion").str.contains("revision"), scope="cells")
    assert public["cells"]["area"].to_list() == ["B"] and revisions["mean"].is_null().all()
    assert f"{scored.cells['revision'].max():,.1f}" not in scored.report_html()
