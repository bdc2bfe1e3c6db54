"""Ids and labels, which stay text and keep their zeros."""

import polars as pl

from stratune.core.labels import composed, on_all_cores
from stratune.io.cells import MISSING_MARKS, Unreadable, as_text

_SAMPLE = 1000
_POWER = r"^[1-9](\.\d{1,9})?e\+(0[5-9]|1[0-4])$"


def parse_codes(cells: pl.Series, missing_values: list[str], *, allow_missing: bool, plain: bool) -> pl.Series:
    """Text, with null for a missing code. "NA" is one among digits or where codes may be missing, else a label.

    `plain` says that the cells hold nothing that needs respelling.
    """
    codes = as_text(cells)
    if missing_values:
        codes = codes.set(codes.is_in(missing_values).fill_null(False), None)
    if cells.dtype != pl.String:
        return codes
    marked = on_all_cores(codes, pl.first().is_in(MISSING_MARKS).fill_null(False))
    if marked.any() and (allow_missing or _all_match(codes.filter(~marked), r"^\d+(\.0+)?$")):
        codes = codes.set(marked, None)
    if _all_match(codes, r"^-?\d+\.0+$"):  # whole numbers that pandas or SPSS wrote as decimals
        return codes.str.replace(r"\.0+$", "")
    if codes.head(_SAMPLE).str.contains(rounded := r"^\d[.,]\d{1,5}E\+\d\d$").any():
        cure = "Format the column as text in the spreadsheet, and fill it again from its source."
        raise Unreadable(codes.filter(codes.str.contains(rounded)).to_list(), "has lost digits to a spreadsheet", cure)
    return codes if plain else composed(_written_out(codes))


def _written_out(codes: pl.Series) -> pl.Series:
    """R writes 100000 as 1e+05, and loses no digit by it. It does so only to numbers, which have no leading zeros."""
    if not codes.head(_SAMPLE).str.contains(rf"^[1-9]\d*$|^0$|{_POWER}").all():
        return codes
    powers = on_all_cores(codes, pl.first().filter(pl.first().str.contains("+", literal=True))).unique()
    powers = powers.filter(powers.str.contains(_POWER))
    return codes.replace(powers, as_text(powers.cast(pl.Float64))) if len(powers) else codes


def _all_match(codes: pl.Series, pattern: str) -> bool:
    """The first few values usually settle it."""
    return codes.null_count() < len(codes) and all(
        part.str.contains(pattern).all() for part in (codes.head(_SAMPLE), codes)
    )
