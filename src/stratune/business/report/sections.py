"""The page of `estimate` and `rebenchmark`. It is drawn from the public view, and from no other table."""

from collections.abc import Iterator

import polars as pl

from stratune.business.disclosure.public import PublicView
from stratune.business.report.annex import estimation_topics
from stratune.business.report.charts import PARTS, parts_chart
from stratune.business.report.opening import history, latest_figures, main_totals, other_series
from stratune.business.report.picker import picker_section
from stratune.business.report.review import review_section
from stratune.business.report.series import WHOLE, SeriesIndex, decimals, year
from stratune.business.report.weights import weights_section
from stratune.charts.page import Listing, Part, Section, Summary, Tables
from stratune.charts.wording import counted

KEYS = ["entry", "variable", "period"]
MOST_REVISIONS = 15
MEANINGS = (
    "Observed is the responding units' own change. The other parts are predicted for the remaining units: from their "
    "own season in the frame's history, from what the sample did in related cells, from the cell's own sample beyond "
    "that, and from the forecast of births less deaths."
)


def sections(view: PublicView, summary: Summary) -> Iterator[Section]:
    """A director's page opens with the latest figure, and an analyst's with the review list."""
    columns = summary["cell_columns"]
    index = SeriesIndex(
        pl.concat(table.select(columns) for table in (view.tables["estimates"], view.tables["totals"], view.withheld)),
        summary,
    )
    public = ("changes", "averages", "response", "revisions", "unrevised", "explanation", "flags")
    tables = {name: index.numbered(view.tables[name]) for name in public if name in view.tables}
    rows, reviewed = _rows(index, view, tables), "review" in view.tables
    if reviewed:
        yield review_section(index, view.tables["review"])
    yield Section(
        "Latest figures", latest_figures(index, rows, tables.get("changes")), "body" if reviewed else "opening"
    )
    yield picker_section(index, rows, view.rules, _withheld_note(view, summary))
    totals = [*history(index, rows, WHOLE, 13), *main_totals(index, rows), *other_series(index, rows)]
    if "averages" in tables:
        totals += history(index, tables["averages"], "Averages of quarters and years, all cells", 10)
    if totals:
        yield Section("Main totals", totals)
    if "explanation" in tables and (whole := index.whole(tables["explanation"])).height:
        listed = Listing(
            whole.select("period", "change", *PARTS).tail(13).reverse(), decimals=decimals(summary, 0, whole["change"])
        )
        yield Section(
            "What makes up the change", [MEANINGS, parts_chart(whole, WHOLE, summary["variables"][0]), listed]
        )
    if revised := _revisions(index, tables):
        yield Section("Revisions", revised)
    yield from weights_section(view.tables, summary)
    yield Section("Annex: methods", estimation_topics(summary, view.rules), "annex")


def _rows(index: SeriesIndex, view: PublicView, tables: Tables) -> pl.DataFrame:
    """A row for each series and period, with all that the picker shows. A withheld row has no figures."""
    figures = pl.selectors.matches("^(level|change)(_lower|_upper|_se)?$")
    shown = [index.numbered(view.tables[name]).select(*KEYS, figures) for name in ("totals", "estimates")]
    hidden = index.numbered(view.withheld).select("entry", "variable", pl.col("rule").cast(pl.String), listed=True)
    grid = hidden.join(pl.DataFrame({"period": index.summary["periods"]}), how="cross")
    rows = pl.concat(shown, how="diagonal").with_columns(shown=True).join(grid, KEYS, "full", coalesce=True)
    further = []
    if "changes" in tables:
        further.append(tables["changes"].filter(span=year(index.summary)).select(*KEYS, year_percent="percent_change"))
    if "response" in tables:
        further.append(tables["response"].select(*KEYS, response_percent=100 * pl.col("response_rate")))
    if "explanation" in tables:
        further.append(tables["explanation"].select(*KEYS, *PARTS))
    flags = tables.get("flags", rows.select(*KEYS, flag=pl.lit("")).clear())
    further.append(
        flags.group_by(KEYS).agg(pl.col("flag").cast(pl.String).str.replace_all("_", " ").sort().str.join("; "))
    )
    for table in further:
        rows = rows.join(table, KEYS, "left")
    withheld = pl.col("shown").is_null()
    notes = [pl.when(withheld).then(pl.lit("withheld")), pl.format("not public: {}", "rule"), pl.col("flag")]
    order = pl.col("period").cast(pl.Enum(index.summary["periods"]))
    rows = rows.with_columns(withheld=withheld, flags=pl.concat_str(notes, separator="; ", ignore_nulls=True))
    return rows.sort("entry", "variable", order)


def _withheld_note(view: PublicView, summary: Summary) -> list[str]:
    if view.withheld.is_empty():
        return []
    series = counted(view.withheld.height, "series", "series")
    if summary["settings"]["show_units"]:
        return [f"The public page withholds {series}, whose notes say why."]
    return [f"The disclosure rules withhold {series}, wholly or in part."]


def _revisions(index: SeriesIndex, tables: Tables) -> list[Part]:
    """The overall total's revisions and the largest others, by cause; and closed figures that would now differ."""
    parts: list[Part] = []
    if (revisions := tables.get("revisions")) is not None:
        causes = [
            name
            for name in ("late_reports", "benchmark", "new_sample")
            if name in revisions and revisions[name].fill_null(0).abs().sum()
        ]
        shown = ["previous_level", "level", "revision", *(causes if causes[1:] else [])]
        if causes and not causes[1:]:
            parts.append(f"All revisions come from one cause: {causes[0].replace('_', ' ')}.")
        whole = index.whole(revisions).sort(pl.col("period").cast(pl.Enum(index.summary["periods"])), descending=True)
        parts += _linked(index, whole.head(MOST_REVISIONS), shown, "The overall total")
        parts += _linked(index, _largest(revisions, "revision"), shown, "The other series that were revised most")
        parts += ["No figure that may be shown was revised."] * revisions.is_empty()
    if (closed := tables.get("unrevised")) is not None:
        caption = "Closed figures that would now differ most"
        parts += _linked(index, _largest(closed, "difference"), ["published_level", "level", "difference"], caption)
    return parts


def _largest(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """The largest of each series but the overall total, for the first variable: the others have other units."""
    rows = table.filter(pl.col("variable") == 0, pl.col("entry") > 0)
    rows = rows.sort(pl.col(column).abs(), descending=True, nulls_last=True, maintain_order=True)
    return rows.unique("entry", keep="first", maintain_order=True).head(MOST_REVISIONS)


def _linked(index: SeriesIndex, table: pl.DataFrame, columns: list[str], caption: str) -> list[Part]:
    if table.is_empty():
        return []
    rows = table.to_dicts()
    shown = table.select(
        pl.Series("series", [index.entries["label"][row["entry"]] for row in rows]), "period", *columns
    )
    places, links = decimals(index.summary, 0, table["level"]), [index.link(row) for row in rows]
    return [
        Listing(shown, f"{caption} ({index.summary['variables'][0]})", decimals=places, links=links, worded=["period"])
    ]
