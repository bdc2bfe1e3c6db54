import json
import os
import re
import shutil
import subprocess

import numpy as np
import polars as pl
import pytest

import stratune

HOSTILE = "</script><img src=x onerror=alert(1)>"
QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="session")
def hostile():
    """A name that would run as a script if a page took it for HTML."""
    return HOSTILE


@pytest.fixture(scope="session")
def embedded():
    """What a page hands to its search box."""
    return lambda page: json.loads(re.search('-data">(.*?)</script>', page)[1])


@pytest.fixture(scope="session")
def towns():
    """A grid of 16 by 15 square towns, in two regions."""
    rng, (x, y) = np.random.default_rng(0), np.divmod(np.arange(240), 15)
    names = ["Boisé", HOSTILE, *(f"Town {number}" for number in range(2, 240))]
    table = pl.DataFrame({"code": [f"T{number:03}" for number in range(240)], "title": names, "x": x, "y": y})
    return table.with_columns(
        region=np.where(x < 8, "West", "East"),
        people=rng.integers(500, 2000, 240),
        median_household_income_in_the_last_twelve_months_urban=rng.normal(900, 100, 240),
        median_household_income_in_the_last_twelve_months_rural=rng.normal(700, 100, 240),
    )


@pytest.fixture(scope="session")
def town_settings(towns, tmp_path_factory):
    def square(x, y):
        return {"type": "Polygon", "coordinates": [[[x, y], [x + 1, y], [x + 1, y + 1], [x, y + 1], [x, y]]]}

    features = [{"geometry": square(x, y), "id": code} for code, x, y in towns.select("code", "x", "y").rows()]
    path = tmp_path_factory.mktemp("outlines") / "towns.json"
    path.write_text(json.dumps({"features": features}), encoding="utf-8")
    columns = {"id": "code", "size": "people", "by": "region", "variables": towns.columns[-2:]}
    return columns | {"frame": towns, "geojson": path, "n_strata": 10, "time_limit": 0.2, "jobs": 1}


@pytest.fixture(scope="session")
def redesign(town_settings):
    first = stratune.design(seed=1, name="title", **town_settings)
    return stratune.design(seed=2, name="title", previous=first, **town_settings | {"n_strata": 8})


@pytest.fixture(scope="session")
def survey():
    """Four areas of 30 units, with one wild report, and an area of two units."""
    rng = np.random.default_rng(0)
    areas = [*np.repeat(["North", "South", "East", HOSTILE], 30), "Hamlet", "Hamlet"]
    units = pl.DataFrame({"unit": [f"secret{number}" for number in range(122)], "industry": "Mining", "area": areas})
    units = units.with_columns(weight=np.append(rng.choice([2.0, 8.0], 120), [2.0, 2.0]))
    jobs = rng.integers(100, 200, 122) + rng.integers(-5, 6, (3, 122))
    jobs[:, 60:90] //= 2
    jobs[1, 100], jobs[:, 120] = 76543, 612
    sample = pl.concat(units.with_columns(period=period, jobs=values) for period, values in enumerate(jobs))
    return sample, sample.group_by("industry", "area", "period").agg((pl.col("jobs") * pl.col("weight")).sum())


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="session")
def saved_page(tmp_path_factory):
    """The address of a result's page, which is drawn once."""
    folder, paths = tmp_path_factory.mktemp("pages"), {}

    def save(result):
        if id(result) not in paths:
            paths[id(result)] = result, folder / f"{len(paths)}.html"
            paths[id(result)][1].write_text(result.report_html(), encoding="utf-8")
        return paths[id(result)][1].as_uri()

    return save


@pytest.fixture
def visit(browser, saved_page):
    """Opens a result's page at a width. The test fails if the page makes a request, or has any error."""
    context, troubles = browser.new_context(), []
    context.set_default_timeout(15_000)

    def open_page(result, width=1200):
        page, address = context.new_page(), saved_page(result)
        page.set_viewport_size({"width": width, "height": 800})
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda trouble: troubles.append(trouble))
        page.on("request", lambda request: request.url == address or troubles.append(request))
        page.goto(address)
        return page

    yield open_page
    context.close()
    assert troubles == []


@pytest.fixture(scope="session")
def tab_to():
    """Reach an element with the Tab key alone."""

    def press(target):
        for _ in range(30):
            target.page.keyboard.press("Tab")
            if target.evaluate("target => target === document.activeElement"):
                return
        pytest.fail("30 presses of Tab did not reach it")

    return press


@pytest.fixture(scope="session")
def printed():
    """The text of each sheet of a page's PDF."""
    if not shutil.which("pdftotext") and not os.environ.get("CI"):
        pytest.skip("pdftotext is not on the PATH")

    def sheets(page):
        command = ["pdftotext", "-layout", "-", "-"]
        text = subprocess.run(command, input=page.pdf(format="A4"), capture_output=True, check=True).stdout
        return text.decode().split("\f")[:-1]

    return sheets


@pytest.fixture(scope="session")
def assert_readable():
    """Nothing makes the page scroll sideways, and no text in a chart is shown below 9 pixels."""
    smallest = """() => Math.min(...[...document.querySelectorAll("svg text")]
        .filter((text) => text.getBoundingClientRect().width)
        .map((text) => [parseFloat(getComputedStyle(text).fontSize), text.getScreenCTM()])
        .map(([size, { a, b }]) => size * Math.hypot(a, b)))"""

    def check(page):
        assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
        assert 9 <= page.evaluate(smallest) < 20
        assert page.locator("img").count() == 0

    return check
