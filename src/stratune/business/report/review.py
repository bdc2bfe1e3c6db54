"""The review list, for the analyst's page."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from stratune.business.report.series import SeriesIndex
from stratune.charts.page import Card, Cards, Part, Section
from stratune.charts.wording import counted, signed, worded

MOST_FINDINGS = 200


def review_section(index: SeriesIndex, review: pl.DataFrame) -> Section:
    """The latest period's findings. Those of the other open periods, and of closed ones, are folded beneath."""
    summary = index.summary
    latest, is_open = summary["periods"][-1], pl.col("period").is_in(summary["open_periods"])
    findings = index.numbered(review).sort(
        pl.col("percent_of_total").abs(), descending=True, nulls_last=True, maintain_order=True
    )
    now, earlier = findings.filter(period=latest), findings.filter(pl.col("period") != latest)
    parts: list[Part] = [f"Nothing stands out in {latest}."]
    if now.height:
        guide = "the largest effect on the total first. A name leads to its series. Each is a row of the table review."
        parts = [f"{_count(now)}, {guide}", _cards(index, now, "")]
    if summary["open_periods"][:1] != summary["periods"][1:2]:
        others = {"the other open periods": earlier.filter(is_open), "closed periods": earlier.filter(~is_open)}
    else:
        others = {"earlier periods": earlier}
    parts += [_cards(index, rows, f"In {when}: {_count(rows)}") for when, rows in others.items() if rows.height]
    return Section(f"For review in {latest}", parts, "opening")


def _count(findings: pl.DataFrame) -> str:
    cut = f" (the first {MOST_FINDINGS} are here, and all in the table review)" * (findings.height > MOST_FINDINGS)
    return counted(findings.height, "finding") + cut


def _cards(index: SeriesIndex, findings: pl.DataFrame, caption: str) -> Cards:
    return Cards([_card(index, row) for row in findings.head(MOST_FINDINGS).iter_rows(named=True)], caption)


def _card(index: SeriesIndex, row: Mapping[str, Any]) -> Card:
    """A finding that was saved in format 1 has a reason, and no sentences."""
    size = ""
    if row["effect"] is not None and row["percent_of_total"] is not None:
        share = np.format_float_positional(abs(row["percent_of_total"]), 2, fractional=False, trim="-")
        size = f"{signed(worded(row['effect'])[0])}, or {share}% of the total"
    happened = row["what_happened"] or row["reason"].replace("_", " ")
    units = "" if (row["units"] or "") in happened else row["units"]
    sentences = {"What happened:": happened, "Units:": units, "What to do:": row["what_to_do"]}
    return Card(f"{index.name(row)}, {row['period']}", index.link(row), size, sentences)
