"""Ids and labels, which stay text and keep their zeros."""

from collections.abc import Callable

import polars as pl

from stratune.core.errors import listing
from stratune.core.labels import composed, on_all_cores
from stratune.core.matching import spelling_key
from stratune.io.cells import MISSING_MARKS, UNCALCULATED, Unreadable, as_text, refuse_uncalculated

_SAMPLE = 1000
_POWER = r"^[1-9](\.\d{1,9})?e\+(0[5-9]|1[0-4])$"
_ERRORS = ["#ERROR", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!", UNCALCULATED]


def parse_codes(
    cells: pl.Series, missing_values: list[str], note: Callable[[str], None], *, allow_missing: bool, plain: bool
) -> pl.Series:
    """Text, with null for a missing code. `plain` says that the cells hold nothing that needs respelling."""
    codes = as_text(cells)
    if missing_values:
        codes = codes.set(codes.is_in(missing_values).fill_null(False), None)
    if cells.dtype != pl.String:
        return codes
    marked = on_all_cores(codes, pl.first().is_in(MISSING_MARKS + _ERRORS).fill_null(False))
    if marked.any():
        missing = _missing(codes.filter(marked).unique().sort(), codes.filter(~marked), note, allowed=allow_missing)
        codes = codes.set(codes.is_in(missing).fill_null(False), None)
    if _all_match(codes, r"^-?\d+\.0+$"):  # whole numbers that pandas or SPSS wrote as decimals
        return codes.str.replace(r"\.0+$", "")
    if codes.head(_SAMPLE).str.contains(rounded := r"^\d[.,]\d{1,5}E\+\d\d$").any():
        cure = "Format the column as text in the spreadsheet, and fill it again from its source."
        raise Unreadable(codes.filter(codes.str.contains(rounded)).to_list(), "has lost digits to a spreadsheet", cure)
    return codes if plain else composed(_written_out(codes))


def _missing(marks: pl.Series, others: pl.Series, note: Callable[[str], None], *, allowed: bool) -> list[str]:
    """The marks that mean a missing code. Among words NA may be either, and among AV and CE it is Naples."""
    refuse_uncalculated(marks)
    if errors := [mark for mark in marks if mark in _ERRORS]:
        raise Unreadable(errors, "holds a spreadsheet's error", "Mend the formulas, or name it in --missing-values.")
    if (others.null_count() == len(others) and allowed) or _all_match(others, r"^\d+(\.0+)?$"):
        return marks.to_list()
    kept = [mark for mark in marks if not allowed or (mark == "NA" and _all_match(others, r"^[A-Z]{2,4}$"))]
    if kept:
        note(f"Took {listing(map(repr, kept))} in {marks.name} for a code. If it is none, name it in --missing-values.")
    if missing := [mark for mark in marks if mark not in kept]:
        note(f"Took {listing(map(repr, missing))} in {marks.name} for a missing code. If it is a code, respell it.")
    return missing


def unified(codes: pl.Series, periods: pl.Series | None, note: Callable[[str], None]) -> pl.Series:
    """One spelling for a code that the column writes in several, which differ only in zeros, case or spaces.

    They are one code if no period holds two of them, or if they are words in a column that does not identify rows.
    """
    distinct = on_all_cores(codes, pl.first().drop_nulls().unique())
    alike = distinct.filter(spelling_key(distinct).is_duplicated())
    if alike.is_empty():
        return codes
    rows = pl.DataFrame({"code": codes}).with_columns(period=0 if periods is None else periods).drop_nulls("code")
    words = ~pl.col("code").str.contains(r"^\S*\d\S*$").any() & rows.is_duplicated().any()
    apart = pl.struct("code", "period").n_unique() == pl.col("period").n_unique()
    code = pl.col("code")
    usual = code.sort_by(~code.str.starts_with("0"), "rarity", code == code.str.to_uppercase(), code).first()
    groups = (
        rows.join(pl.DataFrame({"code": alike, "key": spelling_key(alike)}), on="code")
        .with_columns(rarity=1 / pl.len().over("code"))
        .group_by("key")
        .agg(pl.col("code").unique().sort(), usual=usual, same=words | apart)
        .sort("key")
    )
    for same, found in sorted(groups.partition_by("same", as_dict=True).items()):
        shown = listing((" / ".join(repr(code[:40]) for code in group[:3]) for group in found["code"]), most=2)
        verdict = "one code" if same[0] else "different codes. If they are one, spell them alike"
        note(
            f"{codes.name} has codes that differ only in zeros, case or spaces ({shown}). They are taken as {verdict}."
        )
    pairs = groups.filter("same").explode("code")
    return codes.replace(pairs["code"], pairs["usual"])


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
