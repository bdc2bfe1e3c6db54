"""Numbers as people write them: with either decimal mark, thousands separators and currency signs."""

import re
from typing import NamedTuple

import polars as pl

from stratune.core.labels import on_all_cores
from stratune.io.cells import MISSING_MARKS, Unreadable, as_text, refuse_uncalculated
from stratune.io.options import FileOptions

_SAMPLE, _MANY = 1000, 20
_UNIT = r"(?:[A-Z]{1,2})?\p{Sc}|USD|EUR|GBP|CAD|AUD|CHF|JPY|%"
_OTHER = {".": ",", ",": "."}
_MISSING = r"^\.[A-Za-z_]$"  # the special missing values of SAS and Stata


class Surroundings(NamedTuple):
    """What can settle a column whose own values leave the decimal mark open."""

    options: FileOptions
    separator: str | None
    frame: pl.DataFrame
    companion_groups: set[str]
    """The marks that separate thousands in the same column of the file that this one goes with."""


def _grammar(decimal: str) -> str:
    """Digits in threes, or in the Indian manner, then decimals; or an ungrouped number with an exponent."""
    point = re.escape(decimal)
    groups = (rf"[1-9]\d{{0,2}}(?:{gap}\d{{3}})+" for gap in (re.escape(_OTHER[decimal]), " ", "'"))
    indian = r"|[1-9]\d?(?:,\d\d)+,\d{3}" if decimal == "." else ""
    grouped = rf"(?:{'|'.join(groups)}{indian})(?:{point}\d*)?"
    return rf"^[+-]?(?:{grouped}|(?:\d+(?:{point}\d*)?|{point}\d+)(?:[eE][+-]?\d+)?)$"


def _bare(text: pl.Series) -> pl.Series:
    """Without the unit, and with an ordinary minus. "(1)" points to a footnote, but "(1,250)" is a loss."""
    marked = text.str.replace_all(r"\p{No}", "?")  # or else 325¹ would become 3251
    plain = marked.str.normalize("NFKC").str.replace_many(["−", "–", "’"], ["-", "-", "'"])
    unitless = plain.str.replace(rf"^([+(-]?) ?(?:{_UNIT}) ?| ?(?:{_UNIT})(\)?)$", "${1}${2}")
    return unitless.str.replace(r"^\((\d[^()]{2,})\)$", "-${1}")


def _read(bare: pl.Series, decimal: str) -> pl.Series:
    """Null where the text is no number with this decimal mark."""
    digits = bare.str.replace_all(f"[ '{_OTHER[decimal]}]", "").str.replace(",", ".", literal=True)
    return digits.cast(pl.Float64, strict=False).set(~bare.str.contains(_grammar(decimal)).fill_null(False), None)


def _marks_shown(text: pl.Series) -> set[str]:
    """The decimal marks that the first values of a column prove: 12.5 and 1,234,567 prove a point, 1.234 nothing."""
    bare = _bare(text.head(_SAMPLE).drop_nulls())
    point, comma = _read(bare, ".").is_not_null(), _read(bare, ",").is_not_null()
    if 2 * (point | comma).sum() <= len(bare):
        return set()
    return {mark for mark, proof in ((".", point & ~comma), (",", comma & ~point)) if proof.any()}


def grouping_marks(cells: pl.Series, numbers: pl.Series) -> set[str]:
    """The marks that were read as separating thousands, as when 1,250 came out above 999."""
    bare = _bare(as_text(cells.filter(numbers >= 1000)))
    return {mark for mark in _OTHER if bare.str.contains(rf"^\d{{1,3}}[{mark}]\d{{3}}").any()}


def parse_numbers(cells: pl.Series, around: Surroundings) -> pl.Series:
    """Floats, with null for a missing value. Raises `Unreadable` for text that is no number, or could be two."""
    special = dict.fromkeys(around.options.missing_values) | around.options.recodes
    if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
        numbers = cells.cast(pl.Float64)
    elif (plain := _plain(text := as_text(cells))) is not None:
        numbers = plain
    else:
        distinct = text.drop_nulls().unique(maintain_order=True)
        written = distinct.filter(~(distinct.is_in([*special, *MISSING_MARKS]) | distinct.str.contains(_MISSING)))
        numbers = text.replace_strict(written, _parse_distinct(written, around), default=None, return_dtype=pl.Float64)
    if not special:
        return numbers
    by_value = {float(old): new for old, new in special.items() if re.fullmatch(r"-?\d+(\.\d+)?", old)}
    return as_text(cells).replace_strict(special, default=numbers.replace(by_value), return_dtype=pl.Float64)


def _plain(text: pl.Series) -> pl.Series | None:
    """The quick way, for a column of whole numbers or of decimals whose point can be nothing else."""
    head = text.head(_SAMPLE)
    whole = not head.str.contains(r"[^\d-]").any()
    if not whole and not head.str.contains(r"\.(\d{0,2}|\d{4,})$|^-?(0|\d{4,})\.").any():
        return None
    numbers = on_all_cores(text, pl.first().cast(pl.Int64 if whole else pl.Float64, strict=False).cast(pl.Float64))
    return numbers if numbers.null_count() == text.null_count() else None


def _parse_distinct(text: pl.Series, around: Surroundings) -> pl.Series:
    refuse_uncalculated(text)
    bare = _bare(text)
    readings = {mark: _read(bare, mark) for mark in _OTHER}
    point, comma = readings["."].is_not_null(), readings[","].is_not_null()
    if not (point | comma).all():
        odd = text.filter(~(point | comma))
        infinite = odd.cast(pl.Float64, strict=False).is_infinite().fill_null(False).all()
        raise Unreadable(odd.to_list(), f"is not a {'finite ' * infinite}number")
    units = text.str.extract(f"({_UNIT})")
    if units.drop_nulls().n_unique() > 1 or (units.has_nulls() and "%" in units):
        raise Unreadable(text.filter(units.ne_missing(units[0])).to_list(), f"has another unit than {text[0]!r}")
    proofs = {".": text.filter(point & ~comma), ",": text.filter(comma & ~point)}
    rarer, commoner = sorted(proofs, key=lambda mark: len(proofs[mark]))
    if len(proofs[rarer]):
        problem = f"has another decimal mark than {proofs[commoner][0]!r}"
        raise Unreadable(proofs[rarer].to_list(), problem, "Use one decimal mark throughout the column.")
    doubtful = readings["."] != readings[","]
    if len(proofs[commoner]) or not doubtful.any():
        return readings[commoner]
    if mark := _settled_mark(bare, doubtful, around):
        return readings[mark]
    first = doubtful.arg_true()[0]
    point_cure, comma_cure = (around.options.cure("decimal", name) for name in ("point", "comma"))
    raise Unreadable(
        text.filter(doubtful).to_list(),
        "could have a decimal mark or a thousands separator",
        f"Give {point_cure} if {text[first]} is {readings['.'][first]:g}, or {comma_cure} if it is "
        f"{readings[','][first]:g}.",
    )


def _settled_mark(bare: pl.Series, doubtful: pl.Series, around: Surroundings) -> str | None:
    """The decimal mark of a column in which every mark has three digits after it, if anything settles it."""
    marked = bare.filter(doubtful)
    mark, *others = (mark for mark in _OTHER if marked.str.contains(mark, literal=True).any())
    if around.options.decimal or others:
        return around.options.decimal
    shown = {proven for column in around.frame if column.dtype == pl.String for proven in _marks_shown(column)}
    if shown == {_OTHER[mark]} or (not shown and mark in around.companion_groups):
        return _OTHER[mark]
    if doubtful.all() or not marked.str.ends_with("0").any():
        point_is_usual = not shown and around.separator in (",", " ")
        return mark if shown == {mark} or (point_is_usual and mark == ".") else None
    # No program writes 845 beside 12,500 when it means decimals, though someone typing a few values might.
    return "." if not shown and around.separator != ";" and mark == "," and len(marked) >= _MANY else None
