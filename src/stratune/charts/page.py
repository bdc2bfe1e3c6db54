"""The report: one self-contained page of sections."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from types import MappingProxyType
from typing import Any, Literal, NamedTuple

import polars as pl

from stratune.charts.chart import Chart
from stratune.charts.finding import Finder, Picker
from stratune.charts.fitting import Pictures, pictures
from stratune.charts.text import formatted

Tables = Mapping[str, pl.DataFrame]
Summary = Mapping[str, Any]


class Listing(NamedTuple):
    """A table. A folded one opens on a click, and is not printed unless it is open."""

    table: pl.DataFrame
    caption: str = ""
    folded: bool = False
    decimals: int | None = None
    links: Sequence[str | None] = ()
    """For each row, the address in the page to which its first column leads."""
    anchor: str = ""
    worded: Sequence[str] = ()
    """Columns of text that hold figures, and are aligned as figures."""
    headings: Mapping[str, str] = MappingProxyType({})
    """For columns that are not headed by their names. Headings may repeat, and so never clash with a user's name."""

    @property
    def figure_columns(self) -> list[int]:
        """The positions, from 1, of the columns that are aligned on the right."""
        columns = enumerate(self.table, 1)
        return [place for place, column in columns if column.dtype.is_numeric() or column.name in self.worded]


def percentages(table: pl.DataFrame, *shares: str) -> pl.DataFrame:
    """The table with those of these columns that it has in per cent, under headings that say so."""
    headings = {name: f"{name} (%)" for name in shares if name in table}
    return table.with_columns(pl.col(list(headings)) * 100).rename(headings)


class Gallery(NamedTuple):
    """Small charts, two abreast."""

    charts: Sequence[Chart]


class KeyFigure(NamedTuple):
    """A figure in large type, under its label and above a note."""

    label: str
    value: str
    note: str = ""


class KeyFigures(NamedTuple):
    """The few figures that answer a page's question."""

    figures: Sequence[KeyFigure]


class Card(NamedTuple):
    """An entry of a ranked list: what it is about, the figure that ranks it, and labelled sentences."""

    title: str
    link: str | None
    figure: str
    sentences: Mapping[str, str]


class Cards(NamedTuple):
    """A ranked list. With a caption it is folded."""

    cards: Sequence[Card]
    caption: str = ""


class Topic(NamedTuple):
    """A paragraph that begins with its heading."""

    heading: str
    text: str


class Formula(NamedTuple):
    """A formula on a line of its own. `x_{hi}` has a subscript."""

    text: str

    @property
    def pieces(self) -> list[str]:
        """Text on the line and subscripts, in turn."""
        return re.split(r"_\{(.*?)\}", self.text)


Part = str | Topic | Formula | KeyFigures | Cards | Chart | Gallery | Listing | Finder | Picker


class Section(NamedTuple):
    """A heading, and paragraphs, charts and tables in order.

    An `opening` section comes straight after the conclusion's first sentence. An `annex` begins a sheet of paper.
    """

    title: str
    parts: Sequence[Part]
    role: Literal["opening", "body", "annex"] = "body"


def render(title: str, conclusion: Sequence[str], sections: Sequence[Section], summary: Summary) -> str:
    """The page. Users' text is escaped by the template, and in charts by Vega."""
    from jinja2 import Environment, PackageLoader, StrictUndefined

    templates = Environment(
        loader=PackageLoader("stratune.charts", "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    templates.filters.update(formatted=formatted, pictures=_Inliner(), kind=lambda part: type(part).__name__)
    templates.globals.update(vega=_vega)
    page = templates.get_template("page.html")
    return page.render(title=title, conclusion=conclusion, sections=sections, summary=summary)


@cache
def _vega() -> str:
    import vl_convert

    return vl_convert.javascript_bundle("window.vegaEmbed = vegaEmbed")


class _Inliner:
    """Makes the ids inside each picture its own, since all share one document, and drops what draws nothing."""

    count = 0

    def __call__(self, chart: Chart) -> Pictures:
        return Pictures(*map(self._inline, pictures(chart)))

    def _inline(self, svg: str) -> str:
        self.count += 1
        svg = svg.replace('<path transform="translate(0,0)"', "<path")
        return re.sub(r'(<\w+ id="|="url\(#)', rf"\1chart{self.count}-", svg)
