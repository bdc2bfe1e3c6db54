"""Which figures of a result are withheld, and what is left of its tables without them."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from stratune.business.disclosure.figures import Figures, keys_of, read_figures
from stratune.business.disclosure.rules import RULES
from stratune.business.disclosure.suppression import suppress
from stratune.business.outputs.rows import cells_and_totals
from stratune.core.arrays import Bools, Ints
from stratune.core.labels import look_up

REASONS = [*RULES.values(), "cover for another figure", "ratio of a withheld figure"]
SHOWN = len(REASONS)


class Withholding(NamedTuple):
    """The decision on every figure."""

    summary: Mapping[str, Any]
    families: list[Figures]
    labels: pl.DataFrame
    """The cell columns and `variable` of each series: those of the families in turn, and then the ratios."""
    reason: Ints
    """A row for each period and a column for each label, with a place in `REASONS`, or `SHOWN`."""
    proven: bool

    def places(self, table: pl.DataFrame) -> tuple[Ints, Ints]:
        """The period and label of each row. An average stands at its last period."""
        keys = keys_of(table, self.summary)
        dated = table["last_period"] if "last_period" in table and "sum" in table else keys["period"]
        periods = pl.DataFrame({"period": self.summary["periods"]})
        return look_up(dated.to_frame(), periods), look_up(keys.drop("period"), self.labels)

    def hides(self, table: pl.DataFrame, back: int | Ints = 0, length: int | Ints = 1) -> Bools:
        """Whether any level is withheld in the `length` periods that end `back` periods before each row's."""
        period, label = self.places(table)
        counts = np.cumsum(np.pad(self.reason != SHOWN, ((1, 0), (0, 0))), axis=0)
        last, first = (np.maximum(period + 1 - back - steps, 0) for steps in (0, length))
        return np.asarray((counts[last, label] > counts[first, label]) | (label < 0) | (period < 0))

    def for_whole_series(self) -> "Withholding":
        """The same, with a series that is withheld in the latest period withheld in all."""
        return self._replace(reason=np.where(self.reason == SHOWN, self.reason[-1], self.reason))


def withhold(
    tables: Mapping[str, pl.DataFrame], summary: Mapping[str, Any], earlier: pl.DataFrame | None
) -> Withholding:
    """Apply the rules and choose the covers. A ratio goes with either of its terms."""
    families = read_figures(tables, summary, earlier)
    reasons, proven = dict[str, Ints](), True
    for figures in families:
        pattern = suppress(figures)
        causes = [*(figures.verdicts.flags[name] & pattern.withheld for name in RULES), pattern.withheld]
        reason = np.select(causes, range(len(causes)), SHOWN)
        reasons |= zip(figures.variables, np.hsplit(reason, len(figures.variables)), strict=True)
        proven = proven and pattern.proven
    for name, (numerator, denominator) in summary["ratios"].items():
        reasons[name] = np.where((reasons[numerator] == SHOWN) & (reasons[denominator] == SHOWN), SHOWN, SHOWN - 1)
    labels = pl.concat(families[0].series.with_columns(variable=pl.lit(name)) for name in reasons)
    return Withholding(summary, families, labels, np.hstack([*reasons.values()]), proven)


def shown_so_far(tables: Mapping[str, pl.DataFrame], summary: Mapping[str, Any]) -> pl.DataFrame:
    """What the default reports of this result, and of those that it continues, have shown and withheld."""
    earlier, levels = tables.get("shown_before"), cells_and_totals(tables).drop_nulls("level")
    hidden, keys = withhold(tables, summary, earlier).hides(levels), keys_of(levels, summary)
    before = np.full(levels.height, np.nan)
    if earlier is not None:
        before = np.append(earlier["shown_level"].to_numpy(), np.nan)[look_up(keys, earlier[keys.columns])]
    shown = pl.Series(np.where(hidden, before, levels["level"].to_numpy()), nan_to_null=True)
    return keys.with_columns(withheld=hidden, shown_level=shown, shown_within=0.0)


def without_withheld(name: str, table: pl.DataFrame, decision: Withholding) -> pl.DataFrame:
    """One of a result's tables, with null for every figure that rests on a withheld level, and `withheld` beside it.

    In a row that is shown, a change is null if the level from which it starts is withheld.
    """
    span = table["span"].to_numpy() if name in ("changes", "averages") else 1
    length = span if name == "averages" else 1
    hidden, start_hidden = decision.hides(table, length=length), decision.hides(table, span, length)
    if name == "changes":
        hidden = hidden | start_hidden
    return table.with_columns(
        *(
            column.set(pl.Series(hidden | (start_hidden & ("change" in column.name))), None)
            for column in table.select(pl.col(pl.Float64))
        ),
        withheld=hidden,
    )
