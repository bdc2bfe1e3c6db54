"""A result in short, for the terminal and for notebooks."""

import math
import textwrap
from collections.abc import Sequence
from html import escape

import polars as pl

MOST_ROWS = 24


def formatted(table: pl.DataFrame, decimals: int | None = None) -> list[tuple[str, ...]]:
    """The rows as text. Unless `decimals` is given, a column's largest value gets at least four digits."""
    return list(zip(*(_formatted_column(column, decimals) for column in table), strict=True))


def _formatted_column(column: pl.Series, decimals: int | None) -> list[str]:
    values, pattern = column.to_list(), "{:,}" if column.dtype.is_integer() else "{}"
    if column.dtype.is_float():
        pattern = f"{{:z,.{_decimals([value for value in values if value]) if decimals is None else decimals}f}}"
    return ["" if value is None else pattern.format(value) for value in values]


def _decimals(values: list[float]) -> int:
    if all(value.is_integer() for value in values):
        return 0
    return min(8, max(0, 3 - math.floor(math.log10(max(map(abs, values))))))


def plain_text(conclusion: Sequence[str], table: pl.DataFrame, warnings: Sequence[str]) -> str:
    """Sentences, an aligned table and any warnings."""
    rows = [tuple(table.columns), *formatted(table.head(MOST_ROWS))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    aligners = [str.rjust if dtype.is_numeric() else str.ljust for dtype in table.dtypes]
    lines = [
        "  ".join(align(text, width) for align, text, width in zip(aligners, row, widths, strict=True)).rstrip()
        for row in rows
    ]
    if table.height > MOST_ROWS:
        lines.append(f"... and {table.height - MOST_ROWS:,} more rows")
    notes = [textwrap.fill(f"Warning: {warning}", 100) for warning in warnings]
    return "\n\n".join([textwrap.fill(" ".join(conclusion), 100), "\n".join(lines), *notes])


def notebook_html(conclusion: Sequence[str], table: pl.DataFrame, warnings: Sequence[str]) -> str:
    """The same as `plain_text`, as HTML."""
    rows = [
        "<tr>" + "".join(f"<{tag}>{escape(text)}</{tag}>" for text in row) + "</tr>"
        for tag, row in [("th", table.columns), *(("td", row) for row in formatted(table.head(MOST_ROWS)))]
    ]
    if table.height > MOST_ROWS:
        rows.append(f'<tr><td colspan="{table.width}">… and {table.height - MOST_ROWS:,} more rows</td></tr>')
    notes = "".join(f"<p><b>Warning:</b> {escape(warning)}</p>" for warning in warnings)
    return f"<p>{escape(' '.join(conclusion))}</p><table>{''.join(rows)}</table>{notes}"
