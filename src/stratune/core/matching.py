"""Joining codes that two sources spell differently, such as 01001 and 1001."""

from collections.abc import Iterable

import polars as pl

from stratune.core.arrays import Ints
from stratune.core.errors import InputError, listing, suggestion
from stratune.core.labels import composed

ABSENT = -1


def respelt(codes: pl.Series, known: pl.Series, source: str, known_source: str) -> pl.Series:
    """Replace each code that is not known by the one known code that differs only in zeros, case or spaces."""
    spellings, distinct = known.drop_nulls().unique(), codes.drop_nulls().unique()
    strays = distinct.filter(~distinct.is_in(spellings.implode()))
    if strays.is_empty():
        return codes
    pairs = pl.DataFrame({"code": strays, "key": spelling_key(strays)}).join(
        pl.DataFrame({"known": spellings, "key": spelling_key(spellings)}), on="key"
    )
    if (unclear := pairs.filter(pl.col("code").is_duplicated()).sort("code", "known")).height:
        code, first, second = unclear["code"][0], unclear["known"][0], unclear["known"][1]
        raise InputError(
            f"{code!r} in {source} could be {first!r} or {second!r}, which {known_source} holds as different codes. "
            "Spell the codes alike in both, with the same leading zeros."
        )
    return codes.replace(pairs["code"], pairs["known"]) if pairs.height else codes


def spelling_key(codes: pl.Series) -> pl.Series:
    """What codes have in common that differ only in leading zeros, a trailing .0, case or spaces."""
    plain = codes.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+|\.$", "")
    return plain.str.replace(r"^0*(\d+?)(\.0+)?$", "${1}")


def find_codes(typed: Iterable[object], codes: pl.Series, source: str, setting: str) -> list[str]:
    """The spelling among `codes`, which come from `source`, of each code that a setting names."""
    known = codes.drop_nulls().unique().sort()
    given = composed(pl.Series([str(code).strip() for code in typed], dtype=pl.String))
    found = respelt(given, known, setting, source)
    for code in found.filter(~found.is_in(known.implode())):
        raise InputError(f"{setting} names {code!r}, which is no {codes.name} in {source}. {suggestion(code, known)}")
    return found.to_list()


def positions(codes: pl.Series, source: str, among: pl.Series, target: str) -> Ints:
    """The place of each code among distinct others, or `ABSENT`. It is an error that none should be found."""
    distinct = codes.drop_nulls().unique().sort()
    places = {}
    if len(distinct):
        sought = respelt(distinct, among, source, target)
        place = {key: row for row, key in enumerate(among)}
        places = {code: place[spelt] for code, spelt in zip(distinct, sought, strict=True) if spelt in place}
    if not places:
        raise InputError(
            f"No {codes.name} of {source} ({listing(distinct, 2) or 'it has none'}) is among the codes of {target} "
            f"({listing(among, 2)}). Check that both columns hold the same kind of code."
        )
    return codes.replace_strict(places, default=ABSENT, return_dtype=pl.Int64).to_numpy()
