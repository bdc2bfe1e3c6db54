"""What a reader of a design's page can find out, by keyboard and by mouse."""

import re

import polars as pl
import pytest

import stratune

WIDTHS = pytest.mark.parametrize("width", [390, 1200])


def facts(result, code):
    psu = result.psus.filter(psu=code).row(0, named=True)
    return f"It is in stratum {psu['stratum']}, and was {'selected' if psu['selected'] else 'not selected'}."


@WIDTHS
def test_a_town_is_found_by_keyboard(visit, redesign, width, hostile, assert_readable, tab_to):
    page = visit(redesign, width)
    assert_readable(page)
    tab_to(page.locator("#search"))
    page.keyboard.type("boise")
    assert page.inner_text("#chosen") == "Boisé (T000)" and facts(redesign, "T000") in page.inner_text("#facts")
    stratum = redesign.psus["stratum"][0]
    assert redesign.sample.filter(stratum=stratum)["psu"].item() in page.inner_text("#facts")
    assert page.inner_text("#shown [aria-current]").startswith("Boisé")
    assert page.locator(".lit").count() == redesign.strata["count"][stratum - 1] and page.is_visible(".found")

    page.fill("#search", "town 2")
    page.keyboard.press("ArrowDown")
    assert page.inner_text("[aria-selected]").startswith(page.inner_text("#chosen")) and "Town 20" in page.inner_text(
        "#chosen"
    )
    page.fill("#search", "stratum 3")
    assert page.inner_text("#chosen") == "Stratum 3" and page.locator(".lit").count() == redesign.strata["count"][2]
    page.fill("#search", "onerror")
    assert hostile in page.inner_text("#chosen")
    page.fill("#search", "atlantis")
    assert "Nothing matches" in page.inner_text("#status") and page.locator(".lit, #shown table").count() == 0
    assert_readable(page)


@WIDTHS
def test_the_map_and_the_tables_lead_to_each_other(visit, redesign, width):
    page = visit(redesign, width)
    town = page.locator("#finder .areas_marks path").nth(37)
    town.hover(force=True)
    assert "Town 37 (T037)" in page.inner_text("#tip")
    town.click(force=True)
    assert page.input_value("#search") == "Town 37 (T037)" and facts(redesign, "T037") in page.inner_text("#facts")

    link = page.locator("section:has(h2:text-is('The sample')) td a").nth(2)
    link.focus()
    page.keyboard.press("Enter")
    assert page.inner_text("#chosen") == link.inner_text() and "was selected" in page.inner_text("#facts")
    assert 0 <= page.locator("#chosen").bounding_box()["y"] < 800
    page.click("#back")
    assert link.evaluate("link => link === document.activeElement") and 0 <= link.bounding_box()["y"] < 800


def test_a_redesign_counts_and_maps_the_kept_new_and_dropped(visit, redesign):
    page, now = visit(redesign), set(redesign.sample["psu"])
    before = set(redesign.previous_psus.filter("selected")["psu"])
    section = page.locator("section:has(h2:text-is('Kept, new and dropped'))")
    counts = [len(now & before), len(now - before), len(before - now)]
    assert list(map(int, section.locator(".value").all_inner_texts())) == counts and counts[2] >= 2
    dropped = section.locator(".map .mark-symbol path[fill='#D55E00']")
    assert dropped.count() == counts[2] and section.locator(".map .mark-symbol path").count() == sum(counts)
    dropped.first.click(force=True)
    assert page.inner_text("#chosen")[-5:-1] in before - now and "is dropped" in page.inner_text("#facts")


def test_centres_stand_only_above_the_columns_that_they_belong_to(towns):
    table = towns.head(12).with_columns(kind=pl.Series(["a", "b", "c"] * 4), homes=pl.col("people") // 3, age=40)
    columns = {"id": "code", "size": "people", "variables": "kind,homes,age", "summed": "homes"}
    page = stratune.design(frame=table, n_strata=2, tolerance=0.5, psus_per_stratum=2, **columns).report_html()
    assert (
        len(re.findall(r"Total and centre</a><td>[\d,]+<td><td><td><td>40\s", page)) == 2
        and "2 PSUs were drawn" in page
    )


def test_columns_may_have_the_names_of_the_pages_headings(towns):
    table = towns.gather_every(20).select("code", PSU="people", variable="region", domain="y")
    columns = {"id": "code", "size": "PSU", "by": "variable", "variables": "domain", "averaged": "domain"}
    page = stratune.design(frame=table, n_strata=2, **columns).report_html()
    assert "<th>PSU<th>stratum<th>PSU<" in page and "<th>variable<th>expected PSUs<th>domain<" in page


def test_a_long_list_says_where_it_stops(visit, redesign):
    page = visit(redesign)
    page.fill("#search", "town")
    assert "238 matches. The first 200 are listed" in page.inner_text("#status")
    page.click("#all")
    assert page.locator("#matches li").count() == 238


@WIDTHS
def test_points_are_named_under_the_pointer(visit, towns, width, assert_readable):
    table = towns.head(30).rename({"x": "longitude", "y": "latitude"})
    page = visit(stratune.stratify(table, id="code", variables="people", n_strata=3, time_limit=0.1), width)
    assert_readable(page)
    page.fill("#search", "town 17")
    page.locator(".ring:visible").hover(force=True)
    assert "Town 17 (T017)" in page.inner_text("#tip")


def test_without_names_the_page_says_why_and_us_counties_are_still_found(towns, embedded):
    counties = pl.DataFrame(
        {"code": [str(16001 + 2 * number) for number in range(8)], "metro": ["14260", *[None] * 6, "14260"]}
    )
    table = counties.hstack(towns.head(8)["people", "y"])
    page = stratune.design(
        frame=table, id="code", psu="metro", size="people", variables="y", n_strata=2, tolerance=0.5
    ).report_html()
    entries = embedded(page)["entries"]
    assert "without --name" in page and "Adams, Idaho (16003)" in entries["label"]
    assert entries["contains"][entries["label"].index("14260")] == "Ada, Idaho (16001); Boise, Idaho (16015)"


def test_the_annex_follows_the_settings(town_settings):
    settings = town_settings | {"min_size": 9000, "self_representing": 1990, "sampling_rate": 0.01, "max_count": 40}
    result = stratune.design(seed=77, **settings)
    annex = result.report_html().partition("<h2>Annex")[2]
    certain = f"{result.n_self_representing} PSU"
    for phrase in (
        "at least 9,000",
        "size 1,990 or more",
        certain,
        "at most 40 PSUs",
        "groups of region",
        "0.01",
        "77",
    ):
        assert phrase in annex
    assert "±" not in annex and "Overlap" not in annex
