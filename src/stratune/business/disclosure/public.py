"""What a page may show. Reports get forwarded, so by default they tell nothing of any one unit."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from stratune.business.disclosure.contributions import Contributions
from stratune.business.disclosure.figures import keys_of, rules_of
from stratune.business.disclosure.rules import change_told
from stratune.business.disclosure.withholding import REASONS, SHOWN, Withholding, withhold, without_withheld
from stratune.business.estimators.guarded import SMALLEST_MODELLED
from stratune.business.outputs.rows import cells_and_totals
from stratune.core.errors import InputError
from stratune.core.labels import look_up


def with_margins(*figures: str) -> list[str]:
    """The columns of these figures, and of their standard errors and intervals."""
    return [figure + suffix for figure in figures for suffix in ("", "_se", "_lower", "_upper")]


PUBLIC_COLUMNS = {
    "estimates": with_margins("level", "change"),
    "totals": with_margins("level", "change"),
    "changes": ["span", *with_margins("change", "percent_change")],
    "averages": ["span", "last_period", *with_margins("level", "sum", "change", "percent_change")],
    "response": ["sampled_units", "reporting_units", "response_rate", "weighted_response_rate"],
    "revisions": [
        *("previous_level", "level", "revision", "late_reports", "benchmark", "new_sample"),
        *("previous_change", "change", "change_revision"),
    ],
}
"""Nothing else reaches a page. The share of the value that responded would give a missing firm's figure."""


class PublicView(NamedTuple):
    """All that a page of estimates receives."""

    tables: dict[str, pl.DataFrame]
    """The public columns of the rows that may be shown."""
    total: pl.DataFrame | None
    """The overall total of the first variable, unless it is withheld."""
    withheld: pl.DataFrame
    """The keys of the series with any figure withheld. The `rule` would help an attacker, so by default it is null."""
    rules: list[str]
    entries: int
    """The length of the review list, which is not public."""
    warnings: list[str]


def public_view(tables: Mapping[str, pl.DataFrame], summary: Mapping[str, Any], *, show_units: bool) -> PublicView:
    """Apply the disclosure rules to a result's tables. With `show_units`, nothing is withheld."""
    decision = withhold(tables, summary, tables.get("shown_before")).for_whole_series()
    keys = ["total", *summary["cell_columns"], "variable"]
    levels, shown = cells_and_totals(tables), dict(tables)
    reason = decision.reason.min(axis=0)[decision.places(levels)[1]]
    rule = pl.Series(REASONS).gather(reason % SHOWN) if show_units else pl.lit(None, pl.String)
    withheld = levels[[key for key in keys if key in levels]].with_columns(rule=rule).filter(reason != SHOWN)
    if not show_units:
        shown = {}
        for name in (name for name in PUBLIC_COLUMNS if name in tables):
            rows = without_withheld(name, tables[name], decision).filter(~pl.col("withheld"))
            shown[name] = rows[
                [column for column in rows.columns if column in (*keys, "period", *PUBLIC_COLUMNS[name])]
            ]
        if "explanation" in tables:
            shown["explanation"] = _explanation(tables, decision)
    whole = shown["totals"].filter(total="all")
    whole = whole.filter(keys_of(whole, summary)["variable"] == summary["variables"][0])
    return PublicView(
        tables=shown,
        total=whole if whole.height else None,
        withheld=withheld.unique(maintain_order=True),
        rules=rules_of(summary).sentences(),
        entries=len(tables.get("review", ())),
        warnings=public_warnings(summary["warnings"], show_units=show_units),
    )


def _explanation(tables: Mapping[str, pl.DataFrame], decision: Withholding) -> pl.DataFrame:
    """The parts of the overall change, unless the part that respondents reported is nearly that of one firm."""
    rows, summary = tables["explanation"].filter(total="all"), decision.summary
    sensitivity = tables["sensitivity"][look_up(keys_of(rows, summary), keys_of(tables["sensitivity"], summary))]
    behind = Contributions(*np.nan_to_num(sensitivity[list(Contributions._fields)].to_numpy().T))
    told = change_told(behind, rows["observed"].to_numpy(), rules_of(summary).p_percent / 100)
    return rows.filter((told == 0) & ~decision.hides(rows, length=2))


def public_warnings(warnings: Sequence[str], *, show_units: bool) -> list[str]:
    """Warnings name units and quote their reports, so a page only counts them."""
    if show_units or not warnings:
        return list(warnings)
    return [
        f"Warnings can name units, so they are left off this page. This run has {len(warnings):,}: see summary.json."
    ]


def rounded_curve(group: pl.DataFrame) -> pl.DataFrame:
    """The fitted weights at residuals of 0, ±1, ±2, ±5, ±10 and so on, stopping short of the outermost three units."""
    if group.height < SMALLEST_MODELLED:
        raise InputError(f"The curve of {group.height} units would tell too much of each. Use show_units=True.")
    residuals, weights = group.sort("residual").select("residual", "smoothed_weight").to_numpy().T
    low, high = residuals[3], residuals[-4]
    top = int(np.log10(max(abs(low), abs(high), 1e-9)))
    steps = np.outer(10.0 ** np.arange(top - 3, top + 1), [1, 2, 5]).ravel()
    grid = np.concatenate([-steps[::-1], [0], steps])
    grid = grid[(grid >= low) & (grid <= high)]
    return pl.DataFrame({"residual": grid, "smoothed_weight": np.interp(grid, residuals, weights).round(1)})
