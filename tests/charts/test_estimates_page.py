"""What a director and an analyst can do with a page of estimates, and what neither page may do."""

import re

import numpy as np
import polars as pl
import pytest

import stratune
from stratune.business.estimators.registry import ESTIMATORS
from stratune.business.report import picker
from stratune.business.report.annex import estimation_topics

WIDTHS = pytest.mark.parametrize("width", [390, 1200])
PERIODS = ["2016-01", "2016-02", "2016-03", "2016-04"]


@pytest.fixture(scope="module")
def reports(hostile):
    """Three states by three industries, of 20 units each but for two in Alaska's mining. Three reports are wild."""
    rng = np.random.default_rng(0)
    cells = [(state, industry) for state in ("AK", "OH", "TX") for industry in ("Construction", "Mining", hostile)]
    rows = [cell for cell in cells for _ in range(2 if cell == ("AK", "Mining") else 20)]
    units = pl.DataFrame(rows, ["state", "industry"], orient="row").with_columns(
        unit=pl.format("secret{}", pl.int_range(pl.len())), weight=np.resize([2.0, 8.0], len(rows))
    )
    jobs = rng.integers(100, 200, len(rows)) + rng.integers(-5, 6, (4, len(rows)))
    jobs[102:122] *= 3  # Construction in Texas is then too costly to withhold as cover.
    jobs[3, 85], jobs[3, 25], jobs[1, 65] = 1_234, 876, 345
    pay = jobs * rng.uniform(40, 60, len(rows)).round()
    return pl.concat(
        units.with_columns(period=pl.lit(period), jobs=jobs[place], pay=pay[place])
        for place, period in enumerate(PERIODS)
    )


def estimate(reports, **options):
    census = reports.group_by("state", "industry", "period").agg((pl.col("jobs", "pay") * pl.col("weight")).sum())
    columns = {
        "id": "unit",
        "value": "jobs,pay",
        "ratios": "wage=pay/jobs",
        "cells": "state,industry",
        "stratum": "weight",
    }
    options = {"method": "spline", "fit_by": "industry", "replicates": 4, "jobs": 1} | options
    return stratune.estimate(reports, census=census, benchmark_period=PERIODS[0], **columns, **options)


@pytest.fixture(scope="module")
def public(reports):
    return estimate(reports)


@pytest.fixture(scope="module")
def confidential(reports):
    return estimate(reports, show_units=True)


def drawn_levels(page):
    """The heights of the points in the picker's first chart, from the bottom."""
    points = page.locator("#charts figure:first-child .mark-symbol path")
    points.first.wait_for()
    return -np.array(points.evaluate_all("points => points.map((point) => point.getBoundingClientRect().y)"))


def assert_shows(page, rows, pattern="{:,.0f}"):
    assert page.locator("#shown td:nth-child(2)").all_inner_texts() == list(map(pattern.format, rows["level"][::-1]))
    assert np.corrcoef(drawn_levels(page), rows["level"])[0, 1] > 0.99


@WIDTHS
def test_a_director_reads_the_figure_and_finds_a_cell(visit, public, width, assert_readable):
    page, whole = visit(public, width), public.totals.filter(total="all", variable="jobs")
    level, lower, upper = whole.select("level", "level_lower", "level_upper").row(-1)
    first = page.locator(".figures div").first
    assert f"{level:,.0f}" in first.inner_text() and f"{lower:,.0f} to {upper:,.0f}" in first.inner_text()
    assert first.bounding_box()["y"] < 500 and page.locator("section").first.locator("svg:visible").count() == 1
    assert page.inner_text("[aria-selected]").strip() == page.inner_text("#chosen") == "All cells"
    assert_shows(page, whole)

    page.focus("#search")
    page.keyboard.type("Texas construction")
    assert page.inner_text("#chosen") == "TX / Construction"
    cell = public.estimates.filter(state="TX", industry="Construction")
    assert_shows(page, cell.filter(variable="jobs"))
    page.select_option("#variable", "wage")
    assert_shows(page, cell.filter(variable="wage"), "{:.3f}")
    assert_readable(page)

    page.fill("#search", "Texas fishing")
    assert "“fishing”" in page.inner_text("#status") and page.locator("#charts svg, #shown table").count() == 0
    page.fill("#search", "ohio")
    page.click("#matches li:has-text('onerror')")
    assert page.inner_text("#chosen").startswith("OH / </script>")


def test_a_withheld_cell_says_so_and_names_the_rules(visit, public):
    page = visit(public, 390)
    page.fill("#search", "alaska mining")
    assert page.inner_text("#chosen") == "AK / Mining" and "withheld" in page.inner_text("[aria-selected]")
    assert "These figures are withheld" in page.inner_text("#facts") and "fewer than 3" in page.inner_text("#facts")
    assert page.locator("#charts svg, #shown table").count() == 0


def test_a_published_page_shows_the_published_figures(visit, public, assert_readable):
    published = stratune.publish(public, title="Jobs and pay")
    page = visit(published, 390)
    page.fill("#search", "tx construction")
    assert page.title() == "Jobs and pay" and "preliminary" in page.inner_text("#shown")
    assert_shows(page, published.published.filter(state="TX", industry="Construction", variable="jobs"))
    assert_readable(page)
    page.fill("#search", "ak mining")
    assert "withheld" in page.inner_text("#facts") and page.locator("#charts svg").count() == 0


def test_the_public_page_holds_no_unit_and_no_withheld_figure(public, embedded):
    page = public.report_html()
    data = embedded(page)
    own = re.sub(r'(?s)<script type="module">.*?</script>|<svg.*?</svg>', "", page)
    assert not re.search(r"secret\d|\b1,?234\b|Confidential\b|What happened", own)
    series = pl.DataFrame({name: data[name] for name in ("entry", "level", "change")}, strict=False)
    hidden = series.filter(entry=data["entries"]["label"].index("AK / Mining"))
    cell = public.estimates.filter(state="TX", industry="Construction", variable="jobs")["level"]
    assert (
        "AK / Mining" not in data["names"]
        and data["level"][data["names"].index("TX / Construction")] == cell.round().to_list()
    )
    assert hidden.height == 3 and hidden.select(pl.col("level", "change").list.drop_nulls().list.len().sum()).row(
        0
    ) == (0, 0)


@WIDTHS
def test_an_analyst_goes_from_a_finding_to_its_cell_and_back(visit, confidential, width, assert_readable, tab_to):
    page, findings = visit(confidential, width), confidential.review.filter(period=PERIODS[-1])
    assert page.title().startswith("Confidential") and page.inner_text("h2") == f"For review in {PERIODS[-1]}"
    cards = page.locator(".opening > .cards li").all_inner_texts()
    shares = [float(re.search(r"([\d.]+)% of the total", card)[1]) for card in cards]
    assert len(cards) == findings.height > 1 and shares == sorted(shares, reverse=True)
    worst = findings.row(0, named=True)
    assert worst["what_happened"] in cards[0] and worst["what_to_do"] in cards[0]

    link = page.locator(".cards a").first
    tab_to(link)
    page.keyboard.press("Enter")
    assert page.inner_text("#chosen") == f"{worst['state']} / {worst['industry']}"
    assert page.input_value("#variable") == worst["variable"] and 0 <= page.locator("#chosen").bounding_box()["y"] < 400
    assert_shows(page, confidential.estimates.filter(**{key: worst[key] for key in ("state", "industry", "variable")}))
    assert page.inner_text("#shown [aria-current] td") == PERIODS[-1]
    assert page.locator("#charts figure:first-child .marker_marks line").count() == 1
    assert_readable(page)
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Enter")
    assert link.evaluate("link => link === document.activeElement") and 0 <= link.bounding_box()["y"] < 800

    page.click(".opening summary")
    earlier = page.locator(".opening details a").first
    earlier.click()
    assert earlier.inner_text().endswith(page.inner_text("#shown [aria-current] td"))
    page.go_back()
    page.wait_for_function("() => document.activeElement.closest('details')")


def test_every_printed_page_is_marked_and_no_heading_ends_one(visit, confidential, printed):
    page = visit(confidential)
    sheets, headings = printed(page), page.locator("h2, caption").all_inner_texts()
    assert len(sheets) > 3 and all("Confidential: for internal review only" in sheet for sheet in sheets)
    last_lines = [
        [line.strip() for line in sheet.splitlines() if line.strip() and "Confidential" not in line][-1]
        for sheet in sheets
    ]
    assert not set(last_lines) & set(headings)
    with_table = [sheet for sheet in sheets if "All cells (jobs)" in sheet]
    assert all(period in with_table[0].partition("All cells (jobs)")[2] for period in PERIODS)


def test_the_totals_revisions_are_listed_by_period(confidential, reports):
    later = reports.group_by("state", "industry", "period").agg((pl.col("jobs", "pay") * pl.col("weight") * 1.1).sum())
    result = stratune.rebenchmark(confidential, census=later, method="wedge", show_units=True)
    listed = result.report_html().partition("The overall total (jobs)")[2].partition("</table>")[0]
    revised = result.revisions.filter(total="all", variable="jobs").sort("period", descending=True)
    assert re.findall(r"2016-\d\d", listed) == PERIODS[:0:-1] and f"{revised['revision'][0]:,.0f}" in listed


def test_a_total_of_too_few_units_is_withheld(reports):
    result = estimate(reports.filter(state="AK", industry="Mining"))
    page = result.report_html().partition("<!-- Vega")[0]
    assert "The total is withheld" in page and not re.search(
        rf"\b{result.total_level:,.0f}\b".replace(",", ",?"), page.partition("<main>")[2]
    )


def test_a_page_that_would_be_too_large_says_what_it_leaves_out(public, embedded, monkeypatch):
    monkeypatch.setattr(picker, "MOST_FIGURES", 600)
    page = public.report_html()
    count = len(embedded(page)["entries"]["label"])
    assert f"start in {PERIODS[1]}" in page and f"Only the first {count} of the 16" in page and 0 < count < 16


def test_the_annex_follows_the_settings(public, reports):
    annex = public.report_html().partition("<h2>Annex")[2]
    assert all(phrase in annex for phrase in ("penalized spline", "4 of Fay", "The ratio wage", "fewer than 3"))
    annex = estimate(reports, method="robust", min_units=5, revise=0).report_html().partition("<h2>Annex")[2]
    assert "Kokic" in annex and "fewer than 5" in annex and "not revised" in annex and "spline" not in annex


@pytest.mark.parametrize("method", ESTIMATORS)
def test_every_method_has_its_words(public, method):
    topics = estimation_topics({**public.summary, "method": method}, [])
    whole_level = "fit_by" not in ESTIMATORS[method].uses or method.endswith("-published")
    assert ("U_{t}" in str(topics)) != whole_level and ("related cells" in str(topics)) == ("composite" in method)


def test_charts_are_saved_and_shown(public, tmp_path):
    assert public.series_chart("OH", "Mining").save(tmp_path / "cell.png").read_bytes().startswith(b"\x89PNG")
    weights = public.weight_chart("Mining", period="2016-02", variable="pay").save(tmp_path / "weights.svg")
    assert b"Residual (pay" in weights.read_bytes() and "Level (jobs)" in public.series_chart("TX", None).svg()
    assert public.series_chart()._repr_svg_().startswith("<svg") and "<script" not in public._repr_html_()
    with pytest.raises(stratune.InputError, match="Did you mean 'OH / Mining'"):
        public.series_chart("OH", "Minnig")
