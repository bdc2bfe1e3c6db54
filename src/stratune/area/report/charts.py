"""The charts of a design's precision, and of its overlap with an earlier one."""

import polars as pl

from stratune.charts.chart import BLUE, GREY, ORANGE, WIDTH, Chart, amount, chart, keyed, layer, named_rows, whole_axis
from stratune.charts.page import Summary

DESIGNS = {
    "cv": "this design",
    "systematic_cv": "systematic PPS",
    "size_sorted_cv": "strata by size alone",
    "unstratified_cv": "no strata",
}


def variance_chart(variance: pl.DataFrame) -> Chart:
    """Each variable's between-PSU CV under this design and simpler ones."""
    designs = {column: name for column, name in DESIGNS.items() if column in variance}
    table = pl.concat(
        variance.select("variable", cv=100 * pl.col(column), design=pl.lit(name)) for column, name in designs.items()
    )
    y, height = named_rows(table["variable"], grid=True)
    x, key = (
        amount("cv", "CV of the estimated total (%)", zero=True),
        keyed("design", [*designs.values()], [BLUE, ORANGE, GREY, "#c0c0c0"]),
    )
    marks = layer(
        table.sort(pl.col("design") == DESIGNS["cv"], maintain_order=True),
        "point",
        {"filled": True, "size": 80, "opacity": 1},
        x=x,
        y=y,
        **key,
    )
    note = "Lower is better." + " Systematic PPS on a sorted frame is the usual alternative." * (
        "systematic_cv" in variance
    )
    return chart("Between-PSU error", note, width=WIDTH, height=height, **marks)


def overlap_chart(summary: Summary) -> Chart:
    """How much of the earlier sample is kept, beside what was to be expected."""
    kinds = {
        "independent_overlap": "expected, if independent",
        "expected_overlap": "expected",
        "achieved_overlap": "achieved",
    }
    table = pl.DataFrame({"kind": kinds.values(), "kept": [float(summary[name]) for name in kinds]})
    drawn = summary["n_selected"] - summary["n_self_representing"]
    ticks = whole_axis(pl.int_range(drawn + 1, eager=True))
    x = amount("kept", f"Overlap, of the {drawn:,} PSUs drawn", scale={"domain": [0, drawn]}, axis=ticks)
    y, height = named_rows(table["kind"])
    bars = layer(table, "bar", {"color": BLUE}, x=x, y=y)
    values = layer(table, "text", {"align": "left", "dx": 4}, x=x, y=y, text=amount("kept", None, format=".1f"))
    note = (
        "Here a PSU counts by the share of its size that was in the earlier sample, and self-representing ones do not."
    )
    return chart("What the method achieved", note, width=WIDTH, height=height, layer=[bars, values])
