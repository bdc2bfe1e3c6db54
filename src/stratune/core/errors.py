"""The errors that users can act on, and help with wording them."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, table or setting cannot be used as given."""


class InfeasibleError(ValueError):
    """The constraints cannot be met, or no way to meet them was found."""


class RunError(RuntimeError):
    """The run failed for a known cause other than its input, such as a lost worker."""


def listing(items: Iterable[object], most: int = 5) -> str:
    """Name the first few items and count the rest: "a, b and 12 more"."""
    names = [str(item) for item in items]
    if len(names) > most:
        names[most:] = [f"{len(names) - most:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence with the known name nearest to a misspelt one, or else with the choices."""
    by_folded = {option.casefold(): option for option in known}
    close = get_close_matches(name.casefold(), by_folded, n=1)
    if close:
        return f"Did you mean {by_folded[close[0]]!r}?"
    return f"The choices are {listing(by_folded.values(), most=20)}."


def option(name: str) -> str:
    """A setting's name as the command line and messages spell it."""
    return "--" + name.replace("_", "-")
