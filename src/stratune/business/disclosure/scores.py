"""What the page of a study may show."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from stratune.core.labels import look_up

STATISTICS = ("min", "first_quartile", "median", "mean", "third_quartile", "max")
FEW_CELLS = 10
"""Among fewer cells, each one's score can be worked out from the statistics."""


def public_scores(tables: Mapping[str, pl.DataFrame], *, show_units: bool) -> dict[str, pl.DataFrame]:
    """A study's tables without the confidential cells and totals, whose keys are in `withheld`.

    Those count in the statistics over all cells, but a statistic that is the score of one of them alone is empty.
    """
    cells = tables["cells"]
    keys = [name for name in cells.select(pl.col(pl.String)).columns if name != "method"]
    withheld = cells.filter(pl.col("confidential") & (not show_units))[keys].unique(maintain_order=True)
    summaries = {name: tables[name] for name in ("methods", "by_size", "by_total", "tables") if name in tables}
    if not show_units:
        summaries["tables"] = _without_own_scores(tables)
    return summaries | {"cells": cells.filter(look_up(cells[keys], withheld) < 0), "withheld": withheld}


def _without_own_scores(tables: Mapping[str, pl.DataFrame]) -> pl.DataFrame:
    """A revision, divided by the relative revision, is a level. Among few cells, a mean would give one away."""
    statistics, rows = tables["tables"], []
    runs = [name for name in ("benchmark_period", "method") if name in statistics]
    for row in statistics.iter_rows(named=True):
        scope, criterion = row.get("scope", "cells"), row["criterion"]
        scored = tables["cells"] if scope == "cells" else tables["totals"].filter(total=scope)
        if criterion in scored and criterion != "coverage":
            scored = scored.filter(**{name: row[name] for name in runs}).drop_nulls(criterion)
            scores, confidential = scored[criterion].to_numpy(), scored["confidential"].to_numpy()
            is_traceable = "revision" in criterion and scored.height < FEW_CELLS and confidential.any()
            for name in (name for name in STATISTICS if row[name] is not None):
                holders = confidential[np.isclose(scores, row[name], rtol=1e-9, atol=0)]
                row[name] = None if holders.all() and (len(holders) or is_traceable) else row[name]
        rows.append(row)
    return pl.DataFrame(rows, statistics.schema)
