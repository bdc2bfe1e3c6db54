"""A workbook for people to read: a title, a table with marks beside its figures, and notes."""

from collections.abc import Sequence
from datetime import datetime
from functools import cache
from io import BytesIO
from typing import Any, NamedTuple

import polars as pl

from stratune.core.progress import progress

HEADER_ROW = 3


class Sheet(NamedTuple):
    """The three tables have the same rows."""

    name: str
    caption: str
    labels: pl.DataFrame
    """Text. A row with a null is a total: it is bold, and the null reads "All"."""
    figures: pl.DataFrame
    marks: pl.DataFrame
    """A letter to show after each figure, or in place of a missing one."""
    decimals: Sequence[int]


def formatted_workbook(title: str, sheets: Sequence[Sheet], key: str, notes: Sequence[str]) -> bytes:
    """A mark is part of the number's format, so that a marked figure is still a number."""
    from xlsxwriter import Workbook

    book = Workbook(packed := BytesIO(), {"in_memory": True, "use_zip64": True})
    book.set_properties({"title": title, "created": datetime(2000, 1, 1)})  # the same release gives the same bytes

    @cache
    def style(**properties: Any) -> Any:
        return book.add_format(properties)

    heading = {"bold": True, "bottom": 1, "bg_color": "#E8EEF4"}
    with progress("Formatting the workbook", len(sheets)) as advance:
        for sheet in sheets:
            page, width = book.add_worksheet(sheet.name), sheet.labels.width
            page.write_string(0, 0, title, style(bold=True, font_size=14))
            page.write_string(1, 0, f"{sheet.caption} {key}")
            for place, name in enumerate([*sheet.labels.columns, *sheet.figures.columns]):
                page.write_string(HEADER_ROW, place, name, style(**heading, align="left" if place < width else "right"))
            _write_rows(page, sheet, style)
            _lay_out(page, sheet)
            advance(1)
    page = book.add_worksheet("Notes")
    page.set_column(0, 0, 110)
    page.write_string(0, 0, title, style(bold=True, font_size=14))
    for row, note in enumerate(notes, start=2):
        page.write_string(row, 0, note, style(text_wrap=True, valign="top"))
    book.close()
    return packed.getvalue()


def _write_rows(page: Any, sheet: Sheet, style: Any) -> None:
    rows = zip(
        sheet.labels.iter_rows(), sheet.figures.iter_rows(), sheet.marks.iter_rows(), sheet.decimals, strict=True
    )
    for row, (labels, figures, marks, decimals) in enumerate(rows, start=HEADER_ROW + 1):
        bold, digits = None in labels, "#,##0" + "." * (decimals > 0) + "0" * decimals
        for place, label in enumerate(labels):
            page.write_string(row, place, "All" if label is None else label, style(bold=bold))
        for place, (figure, mark) in enumerate(zip(figures, marks, strict=True), start=len(labels)):
            if figure is not None:
                suffix = f'" {mark}"' if mark else "_ _p"  # a blank as wide as a mark keeps the digits in line
                page.write_number(row, place, figure, style(bold=bold, num_format=digits + suffix))
            elif mark:
                page.write_string(row, place, mark, style(align="right"))


def _lay_out(page: Any, sheet: Sheet) -> None:
    width = sheet.labels.width
    for place, column in enumerate(sheet.labels):
        page.set_column(place, place, min(max(map(len, [column.name, *column.drop_nulls()])) + 3, 45))
    largest = sheet.figures.select(pl.max_horizontal(pl.all().abs().max()).fill_null(0)).item()
    page.set_column(
        width, width + sheet.figures.width - 1, max(len(f"{largest:,.0f}") + max(0, *sheet.decimals) + 6, 10)
    )
    page.freeze_panes(HEADER_ROW + 1, width)
    page.autofilter(HEADER_ROW, 0, HEADER_ROW + sheet.labels.height, width - 1)
    page.repeat_rows(HEADER_ROW)
    page.hide_gridlines(2)
    page.set_landscape()
    page.fit_to_pages(1, 0)
