"""Codes such as 99999 or Rural, which files give to the counties that are in no metro area."""

import polars as pl

from stratune.core.errors import InputError, listing
from stratune.core.matching import find_codes

PLACEHOLDER = (
    r"(?i)^(0+|9{2,}|-+\d*|[.?*x]+|n\.?/?a\.?|none|null|missing|unknown|other|rural( areas?)?|non-?core|rest|remainder"
    r"|balance|(no|non|not|outside)\b\D*|non(metro|cbsa|msa)\D*)$"
)
MANY = 10
"""With fewer counties than this, a code's count says nothing about it."""


def without_placeholders(codes: pl.Series, named: tuple[str, ...] | None) -> tuple[pl.Series, list[str]]:
    """The codes that join counties into PSUs, with null for those that mean none, and any warning."""
    if named is not None:
        return codes.set(codes.is_in(find_codes(named, codes, "the frame", "--no-psu")).fill_null(False), None), []
    counts = dict(codes.drop_nulls().alias("code").value_counts().sort("code").iter_rows())
    worded = pl.Series(list(counts), dtype=pl.String)
    worded = worded.filter(worded.str.contains(PLACEHOLDER))
    others = sorted((count, code) for code, count in counts.items() if code not in worded)
    largest = others[-1][0] if others else 0
    suspects = [code for code in worded if counts[code] > 1 and not _in_series(code, counts, largest)]
    unclear = [code for code in suspects if counts[code] < MANY and counts[code] <= largest]
    if len(others) > 1 and not suspects and not codes.has_nulls() and largest >= max(MANY, 3 * others[-2][0]):
        unclear.append(others[-1][1])
    for code in unclear[:1]:
        raise InputError(
            f"{counts[code]:,} counties have the {codes.name} {code!r}, which may stand for none. If each is a PSU of "
            f'its own, give --no-psu "{code}". If they do form one PSU, give --no-psu "".'
        )
    if not suspects:
        return codes, []
    uncoded = codes.is_in(suspects).fill_null(False)
    warning = (
        f"The {uncoded.sum():,} counties whose {codes.name} is {listing(suspects)} were taken to have none, so each is "
        'a PSU of its own. If they do form one PSU, give --no-psu "".'
    )
    return codes.set(uncoded, None), [warning]


def _in_series(code: str, counts: dict[str, int], largest: int) -> bool:
    """Whether the code is just one of a run, as 99 is after 98, and NA among other pairs of letters."""
    if counts[code] > 2 * largest:
        return False
    if code.isdecimal():
        return any(other.isdecimal() and abs(int(other) - int(code)) == 1 for other in counts)
    return code.isalpha() and code.isupper() and all(len(other) <= 4 and other.isalpha() for other in counts)
