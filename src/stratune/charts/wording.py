"""Figures inside sentences."""

import polars as pl

from stratune.charts.text import formatted


def worded(*figures: float) -> list[str]:
    """Figures in the same units, with as many decimals as the largest needs."""
    return [text for (text,) in formatted(pl.DataFrame({"figure": figures}, schema={"figure": pl.Float64}))]


def signed(text: str) -> str:
    """A worded change, with its sign."""
    return text if text.startswith("-") else f"+{text}"
