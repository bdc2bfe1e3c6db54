"""Sums and ratios within sets."""

import numpy as np

from stratune.core.arrays import Floats, Ints


def ratio(numerator: Floats | Ints, denominator: Floats | Ints, otherwise: float | Floats) -> Floats:
    """The quotient where the denominator is positive."""
    usable = denominator > 0
    return np.where(usable, numerator / np.where(usable, denominator, 1.0), otherwise)


def add_up(table: Floats, codes: Ints) -> Floats:
    """Sum the columns that share a code. NaN counts as 0."""
    width = int(codes.max(initial=-1)) + 1
    places = (np.arange(len(table))[:, None] * width + codes).ravel()
    sums = np.bincount(places, np.where(np.isnan(table), 0.0, table).ravel(), len(table) * width)
    return sums.astype(np.float64, copy=False).reshape(len(table), width)


def lagged(table: Floats) -> Floats:
    """Each period's row is that of the period before. The first is NaN."""
    return np.vstack([np.full(table.shape[1], np.nan), table[:-1]])


def members_of(labels: Ints) -> list[Ints]:
    """The positions that hold each label, for the labels that occur, in their order."""
    order = np.argsort(labels, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(labels[order])) + 1) if len(order) else []
