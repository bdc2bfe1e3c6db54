"""The charts of a design."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from stratune.charts.chart import BLUE, GREY, ORANGE, WIDTH, Chart, amount, category, chart, keyed, layer


def variance_chart(variance: pl.DataFrame) -> Chart:
    """Each variable's between-PSU CV under this design and two simpler ones."""
    designs = {"cv": "this design", "size_sorted_cv": "strata by size alone", "unstratified_cv": "no strata"}
    table = pl.concat(
        variance.select("variable", cv=100 * pl.col(column), design=pl.lit(name)) for column, name in designs.items()
    )
    marks = layer(
        table,
        "point",
        {"filled": True, "size": 80, "opacity": 1},
        x=amount("cv", "Coefficient of variation of the estimated total (%)", zero=True),
        y=category("variable", axis={"grid": True}),
        **keyed("design", list(designs.values()), [BLUE, ORANGE, GREY]),
    )
    return chart(
        "Between-PSU error",
        "Exact, under independent selection. Lower is better.",
        width=WIDTH,
        height={"step": 24},
        **marks,
    )


def overlap_chart(summary: Mapping[str, Any]) -> Chart:
    """How much of the earlier sample is kept."""
    kinds = {
        "independent_overlap": "expected, if independent",
        "expected_overlap": "expected",
        "achieved_overlap": "achieved",
    }
    table = pl.DataFrame({"kind": kinds.values(), "kept": [float(summary[name]) for name in kinds]})
    x = amount("kept", f"PSUs kept, of the {summary['n_strata']:,} drawn", scale={"domain": [0, summary["n_strata"]]})
    bars = layer(table, "bar", {"color": BLUE}, x=x, y=category("kind"))
    values = layer(
        table, "text", {"align": "left", "dx": 4}, x=x, y=category("kind"), text=amount("kept", None, format=".1f")
    )
    return chart("Overlap with the earlier sample", "", width=WIDTH, height={"step": 24}, layer=[bars, values])
