"""A result in short, for the terminal and for notebooks."""

import textwrap
from collections.abc import Iterable, Sequence
from html import escape

import polars as pl

from stratune.charts.text import formatted

MOST_ROWS = 24
WIDTH = 100


def plain_text(conclusion: Sequence[str], table: pl.DataFrame) -> str:
    """Sentences and an aligned table."""
    rows = [tuple(table.columns), *formatted(table.head(MOST_ROWS))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligners = [str.rjust if dtype.is_numeric() else str.ljust for dtype in table.dtypes]
    lines = [
        "  ".join(align(text, width) for align, text, width in zip(aligners, row, widths, strict=True)).rstrip()
        for row in rows
    ]
    if table.height > MOST_ROWS:
        lines.append(f"... and {table.height - MOST_ROWS:,} more rows")
    return "\n".join([paragraphs([" ".join(conclusion)]), "", *lines])


def paragraphs(texts: Iterable[str]) -> str:
    """Wrapped text, in which no option or path is split."""
    return "\n\n".join(textwrap.fill(text, WIDTH, break_on_hyphens=False, break_long_words=False) for text in texts)


def notebook_html(conclusion: Sequence[str], table: pl.DataFrame, remarks: Sequence[str]) -> str:
    """Sentences, a table and any remarks, as HTML."""
    rows = [
        "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in row) + "</tr>"
        for tag, row in [("th", table.columns), *(("td", row) for row in formatted(table.head(MOST_ROWS)))]
    ]
    if table.height > MOST_ROWS:
        rows.append(f'<tr><td colspan="{table.width}">… and {table.height - MOST_ROWS:,} more rows</td></tr>')
    notes = "".join(f"<p><b>{escape(remark)}</b></p>" for remark in remarks)
    return f"<p>{escape(' '.join(conclusion))}</p><table>{''.join(rows)}</table>{notes}"
