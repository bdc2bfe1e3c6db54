"""The report: one self-contained page of sections."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import polars as pl

from stratune.charts.chart import Chart
from stratune.charts.text import formatted


class Listing(NamedTuple):
    """A table. A folded one opens on a click, and is not printed unless it is open."""

    table: pl.DataFrame
    caption: str = ""
    folded: bool = False
    decimals: int | None = None
    cells: Sequence[int] = ()
    """For each row, the cell that a click on it shows in the picker."""


class Picker(NamedTuple):
    """The series of every cell, of which the page draws the one that the reader chooses."""

    data: Mapping[str, Any]


class Gallery(NamedTuple):
    """Small charts, two abreast."""

    charts: Sequence[Chart]


class Section(NamedTuple):
    """A heading, and paragraphs, charts and tables in order."""

    title: str
    parts: Sequence[str | Chart | Gallery | Listing | Picker]


def render(title: str, conclusion: Sequence[str], sections: Sequence[Section], summary: Mapping[str, Any]) -> str:
    """The page. Users' text is escaped by the template, and in charts by Vega."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("stratune.charts", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    templates.filters.update(formatted=formatted, inline=_Inliner(), kind=lambda part: type(part).__name__)
    page = templates.get_template("page.html")
    return page.render(title=title, conclusion=conclusion, sections=sections, summary=summary)


class _Inliner:
    """Makes the ids inside each chart its own, since all charts share one document."""

    count = 0

    def __call__(self, chart: Chart) -> str:
        self.count += 1
        return re.sub(r'( id="|="url\(#)', rf"\1chart{self.count}-", chart.svg())
