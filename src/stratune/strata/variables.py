"""The columns on which strata are formed: numbers, their logarithms, and a share for each category."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from stratune.core.arrays import Floats
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode

MOST_CATEGORIES = 60
NUMBER_LIKE = r"^[^\p{L}]*\d[^\p{L}]*$"


class Variable(NamedTuple):
    """One of the user's variables: a column of numbers, or one for each of its categories."""

    name: str
    labels: tuple[str, ...]
    """What tables call each column: `income`, `log(income)` or `kind=rural`."""
    values: Floats
    """Row × column."""
    is_categorical: bool = False


def numeric(name: str, values: Floats) -> Variable:
    """A variable as it was measured."""
    return Variable(name, (name,), values[:, None])


def indicators(name: str, codes: pl.Series) -> Variable:
    """A column for each category, which is 1 in its rows, 0 in others, and NaN where there is no code."""
    known = codes.is_not_null().to_numpy()
    numbers, distinct = encode(codes.drop_nulls().to_frame())
    if distinct.height > MOST_CATEGORIES:
        raise InputError(
            f"{name} has {distinct.height:,} categories, and a variable may have {MOST_CATEGORIES}. Join some of them, "
            "or stratify them separately with --by."
        )
    values = np.full((len(codes), distinct.height), np.nan)
    values[known] = np.eye(distinct.height)[numbers]
    return Variable(name, tuple(f"{name}={code}" for code in distinct.to_series()), values, is_categorical=True)


def logarithm(variable: Variable, ids: pl.Series) -> Variable:
    """The natural logarithm of a variable that `--logged` names."""
    name = variable.name
    if variable.is_categorical:
        raise InputError(f"--logged names {name}, which holds categories. Only numbers have a logarithm.")
    if len(bad := ids.filter(variable.values[:, 0] <= 0)):
        raise InputError(
            f"{name} has no logarithm for PSU {listing(bad.sort())}, where it is 0 or less. Take it out of --logged, "
            "or give those PSUs a positive value."
        )
    return Variable(name, (f"log({name})",), np.log(variable.values))


def holds_words(read_numbers: Callable[[], Floats], read_codes: Callable[[], pl.Series]) -> bool:
    """Whether a column is plainly categories. One with any number in it is numbers, so that a typing error shows."""
    try:
        read_numbers()
    except InputError:
        codes = read_codes().drop_nulls()
        has_units = codes.str.contains(r"\d").any() and codes.n_unique() > len(codes) / 2
        if codes.is_empty() or has_units or codes.str.contains(NUMBER_LIKE).any():
            raise
        return True
    return False
