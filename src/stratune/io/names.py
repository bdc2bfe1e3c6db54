"""Column names: matching them whatever their case and spacing, and keeping them apart."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence


def folded(name: str) -> str:
    """What "Median Income", "median_income" and "MEDIAN.INCOME" have in common."""
    return re.sub(r"[\s_.-]+", "", unicodedata.normalize("NFKC", name).casefold())


def find_name(name: str, columns: Iterable[str]) -> str | None:
    """The column with exactly this name, or else the only one with a name like it."""
    known, key = list(columns), folded(name)
    alike = [name] if name in known else [column for column in known if folded(column) == key]
    return alike[0] if len(alike) == 1 else None


def distinct_names(header: Sequence[str | None]) -> list[str]:
    """Name each column that has no name, or shares one, after its position: "column 7", "income (column 3)"."""
    names = [" ".join((name or "").split()) for name in header]
    counts = Counter(names)
    counts.update(name for name in names if re.fullmatch(r"\*|\^.*\$", name))  # polars takes these for patterns
    return [
        f"column {position}" if not name else f"{name} (column {position})" if counts[name] > 1 else name
        for position, name in enumerate(names, start=1)
    ]


def shared_name(column: str) -> str:
    """The name that a column had before `distinct_names` told it from its namesakes."""
    return re.sub(r" \(column \d+\)$", "", column)
