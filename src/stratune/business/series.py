"""Every series of a release, in the full sample and in each replicate.

A *stack* is a table by period and series for the full sample, followed by one for each replicate. Any figure is worked
out on the whole stack, so it has one standard error in whatever table it stands.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from stratune.business.layout import SeriesLayout
from stratune.business.replicates import ReplicateEstimates
from stratune.business.variables import Variables
from stratune.core.arrays import Floats
from stratune.core.periods import Calendar
from stratune.core.sums import ratio


class Replication(NamedTuple):
    """The number of Fay's replicates, and their degrees of freedom."""

    size: int
    freedom: int


@dataclass(frozen=True)
class SeriesLevels:
    """The cells' levels of each estimated variable, as stacks."""

    layout: SeriesLayout
    variables: Variables
    calendar: Calendar
    origin: int
    """The calendar's number of the first period."""
    stacks: Mapping[str, Floats]
    replication: Replication | None

    @property
    def periods(self) -> list[str]:
        """The periods as outputs write them."""
        count = next(iter(self.stacks.values())).shape[1]
        return [self.calendar.label(self.origin + period) for period in range(count)]

    @property
    def full_sample(self) -> "SeriesLevels":
        """The same series without their replicates."""
        return replace(self, stacks={name: stack[:1] for name, stack in self.stacks.items()}, replication=None)

    def level(self, variable: str, over_time: Callable[[Floats], Floats] = np.asarray) -> Floats:
        """The stack of the cells and totals. `over_time` may first turn the periods into means of several.

        A ratio is that of its terms' sums, over the cells that have both.
        """
        terms = [over_time(self.stacks[term]) for term in self.variables.terms(variable)]
        if len(terms) == 1:
            return self.layout.with_totals(terms[0])
        both = np.isfinite(terms[0] + terms[1])
        return quotient(*(self.layout.with_totals(np.where(both, term, np.nan)) for term in terms))

    def cells_behind(self, variable: str) -> Floats:
        """By period, the number of cells with a level in each series."""
        known = np.isfinite(sum(self.stacks[term][0] for term in self.variables.terms(variable)))
        return self.layout.with_totals(np.asarray(known, dtype=np.float64))

    def with_errors(self, name: str, stack: Floats, least: float = -np.inf) -> dict[str, Floats]:
        """A figure and, if there are replicates, its standard error and the bounds of its 95% interval."""
        full = stack[0]
        if self.replication is None:
            return {name: full}
        replicated = ReplicateEstimates(full, stack[1:], *self.replication)
        error = replicated.standard_error(full, stack[1:])
        lower, upper = np.maximum(full - replicated.t_value * error, least), full + replicated.t_value * error
        return {name: full, f"{name}_se": error, f"{name}_lower": lower, f"{name}_upper": upper}


def quotient(above: Floats, below: Floats) -> Floats:
    """The ratio of two stacks. A replicate whose denominator is not positive gets the first-order value."""
    full = ratio(above[0], below[0], np.nan)
    return ratio(above, below * (below[0] > 0), full + ratio(above - full * below, below[0], np.nan))


def rescaled(stack: Floats, above: Floats, below: Floats) -> Floats:
    """stack × above / below, or the stack itself where `below` is 0.

    Replicates get the first-order value, since a small denominator would throw them far off.
    """
    factor = ratio(above[0], below[0], 1.0)
    return np.asarray(factor * stack + ratio(stack[0], below[0], 0.0) * (above - factor * below))


def earlier(table: Floats, span: int) -> Floats:
    """A table or stack in which each period's row is the one from `span` periods before, or NaN."""
    shifted = np.full(table.shape, np.nan)
    shifted[..., span:, :] = table[..., : max(table.shape[-2] - span, 0), :]
    return shifted
