"""Figures inside sentences."""

from collections.abc import Sequence

import polars as pl

from stratune.charts.text import formatted


def worded(*figures: float) -> list[str]:
    """Figures in the same units, with as many decimals as the largest needs."""
    return [text for (text,) in formatted(pl.DataFrame({"figure": figures}, schema={"figure": pl.Float64}))]


def signed(text: str) -> str:
    """A worded change, with its sign."""
    return text if text.startswith("-") else f"+{text}"


def counted(count: int, one: str, several: str = "") -> str:
    """A count with its noun: "1 stratum", "2 strata"."""
    return f"{count:,} {one if count == 1 else several or f'{one}s'}"


def enumerated(names: Sequence[str]) -> str:
    """All the names, as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
