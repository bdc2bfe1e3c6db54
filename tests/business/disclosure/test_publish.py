"""The command `publish`."""

import json
import re
import zipfile

import fastexcel
import numpy as np
import polars as pl
import pytest

import stratune
from stratune.business.disclosure import withholding
from stratune.business.disclosure.suppression import Pattern
from stratune.cli.main import main

CROWDS = {"B": (100, 2), "C": (150, 3), "=D": (500, 4)}
LONE = ("A", [7351, 7277, 7419, 7533, 7561])


@pytest.fixture(scope="module")
def survey(build):
    return build(CROWDS, [LONE], months=4)


@pytest.fixture(scope="module")
def estimates(survey, run):
    return run(*survey, stratum="weight", method="robust")


def statuses(release, area):
    return release.published.filter(industry="I", area=area)["status"].to_list()


def test_the_folder_holds_only_public_things(estimates, tmp_path, capsys):
    estimates.save(tmp_path / "confidential", report=False)
    assert main(["publish", str(tmp_path / "confidential"), "--out", str(tmp_path / "out"), "--title", "=Jobs"]) == 0
    files = {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    assert set(files) == {
        *("published.csv", "changes.csv", "averages.csv", "published.xlsx"),
        "summary.json",
        "report.html",
    }
    with zipfile.ZipFile(tmp_path / "out" / "published.xlsx") as book:
        files["published.xlsx"] = b"".join(map(book.read, book.namelist()))
    assert b"<f>" not in files["published.xlsx"]
    files["report.html"] = b"".join(
        re.findall(rb'(?s)<body.*?<script|id="[\w-]*data">.*?</script>', files["report.html"])
    )
    secrets = [round(level) for level in estimates.estimates.filter(pl.col("area").is_in(["A", "B"]))["level"]]
    pattern = "|".join(rf"(?<![\w.])({level}|{level:,})(?!\w)" for level in secrets) + "|plant0|confidential\\b"
    assert not [name for name, content in files.items() if re.search(pattern, content.decode())]
    assert json.loads(files["summary.json"])["settings"] == {} and "withheld" in capsys.readouterr().out

    published = stratune.load(tmp_path / "out").published
    assert published.columns == ["industry", "area", "period", "level", "level_lower", "level_upper", "status"]
    assert set(published.filter(status="suppressed")["area"]) == {"A", "B"}
    assert published.filter(status="suppressed").select(pl.col("^level.*$").is_null().all()).row(0) == (True,) * 3
    sheet = fastexcel.read_excel(tmp_path / "out" / "published.xlsx").load_sheet("Levels", header_row=3).to_polars()
    assert sheet.filter(industry="I", area="A")["2016-04"].item() == "x"
    assert float(sheet.filter(industry="I", area="=D")["2016-04"].item()) == published.filter(area="=D")["level"][-1]


def test_figures_are_rounded_as_asked_and_as_before(estimates):
    exact = estimates.totals.filter(total="all")["level"]
    first = stratune.publish(estimates, decimals=-2)
    assert first.published["level"].head(5).to_list() == [round(level, -2) for level in exact]
    assert stratune.publish(estimates, previous=first).published.equals(first.published)
    assert stratune.publish(estimates).published["level"].head(5).to_list() == [round(level) for level in exact]
    with pytest.raises(stratune.InputError, match="Did you mean 'jobs'"):
        stratune.publish(estimates, decimals="job=1")


def test_status_follows_the_revisions(survey, run):
    sample, census = survey
    release = result = None
    seen = []
    for last, missing in (("2016-02", "2016-02"), ("2016-03", None), ("2016-04", None)):
        late = pl.col("unit").is_in(["C1", "C2", "C3"]) & (pl.col("period") == (missing or ""))
        result = run(sample.filter(pl.col("period") <= last, ~late), census, previous=result, method="robust")
        release = stratune.publish(result, previous=release)
        seen.append("".join(status[0] for status in statuses(release, "C")))
    assert seen == ["fpp", "ffrp", "fffpp"]
    moved = census.with_columns(pl.col("jobs") * 1.05).filter(period="2016-02")
    result = stratune.rebenchmark(result, census=moved, method="wedge")
    release = stratune.publish(result, previous=release)
    assert statuses(release, "C") == ["final", *["revised"] * 4] and set(statuses(release, "B")) == {"suppressed"}


def test_sums_and_ratios_give_nothing_away(build, run):
    sample, _ = build(CROWDS, [("B", [300] * 4)])
    water = (
        pl.when(pl.col("unit") == "plant0").then(900).when(pl.col("area") != "B").then(pl.col("jobs") * 2).otherwise(0)
    )
    sample = sample.with_columns(water=water).with_columns(liquids=pl.col("jobs") + pl.col("water"))
    census = sample.group_by("industry", "area", "period").agg(
        (pl.col("jobs", "water", "liquids") * pl.col("weight")).sum()
    )
    options = {"value": "jobs,water,liquids", "sums": "liquids=jobs+water", "ratios": "cut=water/liquids"}
    release = stratune.publish(run(sample, census, method="robust", **options))
    shown = set(release.published.filter(area="B").drop_nulls("level")["variable"])
    assert shown <= {"jobs", "liquids"} and len(shown) < 2
    assert (
        set(release.changes.filter(area="B")["variable"]) == set(release.averages.filter(area="B")["variable"]) == shown
    )
    assert release.decimals["cut"] == 4 and release.published.filter(variable="cut")["level"].max() == pytest.approx(
        2 / 3, abs=1e-3
    )


def test_no_change_or_average_rests_on_a_withheld_level(build, run):
    result = run(*build({"A": (50, 10), "B": (50, 10)}, [("A", [4000, 4000, 8000, *[4000] * 4])], months=6))
    release = stratune.publish(result)
    assert statuses(release, "A")[1:4] == ["final", "suppressed", "final"]
    changes = release.changes.filter(industry="I", area="A")
    assert changes.filter(span=1)["period"].to_list() == ["2016-01", "2016-04", "2016-05", "2016-06"]
    assert changes.filter(span=3)["period"].to_list() == ["2016-03", "2016-04", "2016-06"]
    assert release.averages.filter(area="A")["period", "percent_change"].unique().rows() == [("2016-Q2", None)]


def test_a_figure_that_a_late_report_makes_sensitive_is_withdrawn(build, run):
    sample, census = build({"A": (50, 10), "B": (50, 10)}, [("A", [4321, 4321, 300, 300])])
    early = sample.filter(pl.col("period") <= "2016-02", (pl.col("unit") != "plant0") | (pl.col("period") < "2016-02"))
    first = run(early, census)
    before = stratune.publish(first)
    after = stratune.publish(run(sample, census, previous=first), previous=before)
    assert before.suppressed_count == 0 and statuses(after, "A")[2:] == ["suppressed"] * 2
    assert after.withdrawn.columns == ["industry", "area", "period"] and ("I", "A", "2016-02") in after.withdrawn.rows()
    assert after.published.filter(pl.col("area").is_null(), period="2016-02")["level"].is_null().all()
    assert stratune.publish(run(sample, census, previous=first), previous=after).withdrawn.equals(after.withdrawn)


def test_nothing_is_written_if_the_audit_fails(estimates, tmp_path, monkeypatch):
    def without_covers(figures):
        return Pattern(np.asarray(figures.verdicts.level_doubt > 0), True)

    monkeypatch.setattr(withholding, "suppress", without_covers)
    with pytest.raises(stratune.RunError, match="would give away jobs of all / A in 2015-12"):
        stratune.publish(estimates, out=tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_another_series_is_refused_as_the_previous_release(survey, estimates, run):
    sample, census = survey
    with pytest.raises(stratune.InputError, match="runs to 2016-04, and the estimates to 2016-02"):
        stratune.publish(
            run(sample.filter(pl.col("period") <= "2016-02"), census), previous=stratune.publish(estimates)
        )
    with pytest.raises(stratune.InputError, match="cell columns industry and area"):
        stratune.publish(run(sample, census.drop("industry"), cells="area"), previous=stratune.publish(estimates))
    with pytest.raises(stratune.InputError, match="not a result of publish"):
        stratune.publish(estimates, previous=estimates)


def test_a_cell_column_may_be_called_status(survey, run, tmp_path):
    sample, census = (table.rename({"area": "status"}) for table in survey)
    result = run(sample, census, cells="industry,status")
    stratune.publish(result, out=tmp_path, format="xlsx")
    again = stratune.publish(result, previous=tmp_path)
    assert set(again.published.filter(status="suppressed")["status_input"]) == {"A", "B"}


def test_what_a_report_withheld_since_the_last_release_stays_withheld(build, run):
    sample, census = build({"A": (50, 10), "B": (50, 10)}, [("A", [4321, 4321, 300])], months=2)
    january = run(sample.filter(pl.col("period") <= "2016-01"), census)
    february = run(sample, census, previous=january)
    later = census.filter(period="2016-02").with_columns(pl.col("jobs") * 1.2)
    moved = stratune.rebenchmark(february, census=later, method="wedge")
    assert "dominant_change" not in moved.flags["flag"]
    assert statuses(stratune.publish(moved, previous=stratune.publish(january)), "A")[-1] == "suppressed"
