"""What is true of cells in any format: blank text, marks for a missing value, and text that looks like a formula."""

import polars as pl

MISSING_MARKS = ["NA", "N/A", "n/a", "na", "NaN", "nan", "NULL", "null", "None", "<NA>", "#N/A", "."]
"""What R, pandas, databases, Excel, SAS and Stata write for a missing value."""

UNCALCULATED = "#FORMULA"
"""What a sheet's cell reads if it holds a formula and no result."""

_FORMULA = r"'*[=+\-@\t\r]"
_SIGNED_NUMBER = r"^[+-][\d.,]*([eE][+-]?\d+)?$"
BLANKS = " \t\r\n\x00\x1a\u00a0\u2007\u202f\u200b\ufeff"


class Unreadable(Exception):
    """Some of a column's distinct values cannot be read. The table adds the file, column and rows."""

    def __init__(self, values: list[str], problem: str, cure: str = "") -> None:
        self.values, self.problem, self.cure = values, problem, cure


def refuse_uncalculated(distinct: pl.Series) -> None:
    """Such cells are not missing values, and not codes."""
    if UNCALCULATED in distinct:
        cure = "Open the workbook in a spreadsheet program and save it, which stores the results."
        raise Unreadable([UNCALCULATED], "is a formula without a stored result", cure)


def trimmed(frame: pl.DataFrame) -> pl.DataFrame:
    """Text without blanks around it, and null where nothing else is left."""
    text = pl.col(pl.String).str.strip_chars(BLANKS)
    return frame.with_columns(text).with_columns(pl.col(pl.String).replace("", None))


def as_text(column: pl.Series) -> pl.Series:
    """Any column as text. Whole numbers lose the point that SAS, SPSS and pandas give them."""
    if column.dtype.is_float():
        whole = column.cast(pl.Int64, strict=False)
        return whole.cast(pl.String).zip_with((whole == column).fill_null(False), column.cast(pl.String))
    return column.cast(pl.String)


def guarded(text: pl.Series) -> pl.Series:
    """Put an apostrophe before text that a spreadsheet would run as a formula. Signed numbers need none."""
    risky = text.str.contains(f"^{_FORMULA}") & ~text.str.contains(_SIGNED_NUMBER)
    return ("'" + text).zip_with(risky.fill_null(False), text).alias(text.name) if risky.any() else text


def unguarded(frame: pl.DataFrame) -> pl.DataFrame:
    """Undo `guarded` in every column of text."""
    marked = [column for column in frame if column.dtype == pl.String and column.str.starts_with("'").any()]
    return frame.with_columns(column.str.replace(f"^'({_FORMULA})", "${1}") for column in marked)


def portable(frame: pl.DataFrame) -> pl.DataFrame:
    """Only text, 64-bit numbers, booleans and dates, with null for NaN."""
    return pl.DataFrame([_portable(column) for column in frame])


def _portable(column: pl.Series) -> pl.Series:
    kind = column.dtype
    if kind.is_float() or kind.is_decimal():
        exact = column if kind == pl.Float64 else column.cast(pl.String)  # 40.12 in 32 bits is not 40.119998
        return exact.cast(pl.Float64).fill_nan(None)
    if kind.is_integer():
        whole = column.cast(pl.Int64, strict=False)
        return whole if whole.null_count() == column.null_count() else column.cast(pl.String)
    if kind == pl.Datetime:
        local = column.dt.replace_time_zone(None)
        return local.dt.date() if (local == local.dt.truncate("1d")).all() else local.dt.to_string("%F %T%.f")
    if kind in (pl.String, pl.Boolean, pl.Date):
        return column
    if kind in (pl.Categorical, pl.Enum, pl.Null):
        return column.cast(pl.String)
    return pl.Series(column.name, [None if cell is None else str(cell) for cell in column.to_list()], pl.String)
