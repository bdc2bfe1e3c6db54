"""Charts and report sections that compare estimators, for `evaluate` and `simulate`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.business.disclosure.public import public_scores, unsafe_extremes
from stratune.charts.chart import GREY, INK, ORANGE, WIDTH, Chart, Spec, amount, category, chart, keyed, layer
from stratune.charts.page import Listing, Section
from stratune.core.labels import unused_name
from stratune.studies.criteria import PAPER_STATISTICS

CAPTIONS = {
    "revision": "Table 1. Benchmark revision: the estimate minus the census, in the last period ({value})",
    "relative_revision": "Table 2. Relative benchmark revision (%)",
    "change_error": "Table 3. Mean absolute error of the change from one period to the next ({value})",
}
EXTREMES = 8


def error_chart(tables: pl.DataFrame, value: str) -> Chart:
    """The middle half of the cells' errors under each method. `tables` holds the paper's tables for the cells."""
    years = tables["benchmark_period"].n_unique() if "benchmark_period" in tables else 1
    label = pl.format("{}, from {}", "method", "benchmark_period") if years > 1 else pl.col("method")
    titles = {
        "change_error": f"Mean absolute error of the change ({value})",
        "relative_revision": "Relative revision (%)",
    }
    panels: list[Spec] = []
    for criterion, title in titles.items():
        table = _in_units(tables, criterion).select(*PAPER_STATISTICS, label=label)
        y = category("label", axis={"labels": not panels, "ticks": False})
        x = amount("first_quartile", title, zero=True)
        marks = table.unpivot(["median", "mean"], index="label")
        box = layer(table, "bar", {"color": "#b9d9ec", "size": 13}, x=x, x2={"field": "third_quartile"}, y=y)
        key = keyed("variable", ["median", "mean"], [INK, ORANGE])
        points = layer(
            marks, "point", {"filled": True, "opacity": 1, "size": 45}, x=amount("value", title, zero=True), y=y, **key
        )
        panels.append({"width": 310, "height": {"step": 22}, "layer": [box, points]})
    return chart("The spread of errors over the cells", "A bar covers the middle half of the cells.", hconcat=panels)


def coverage_chart(coverage: pl.DataFrame) -> Chart:
    """`coverage` has the columns method, scope and coverage."""
    table = coverage.with_columns(pl.col("coverage") * 100)
    x = amount("coverage", "Intervals of the change that hold the truth (%)")
    scopes = table["scope"].unique(maintain_order=True).to_list()
    points = layer(
        table,
        "point",
        {"filled": True, "opacity": 0.9, "size": 70},
        x=x,
        y=category("method", axis={"grid": True}),
        **keyed("scope", scopes),
    )
    nominal = layer(pl.DataFrame({"coverage": [95]}), "rule", {"color": GREY, "strokeDash": [4, 3]}, x=x)
    return chart(
        "Coverage of 95% intervals",
        "The dashed line is the nominal rate.",
        width=WIDTH,
        height={"step": 26},
        layer=[nominal, points],
    )


def _in_units(tables: pl.DataFrame, criterion: str) -> pl.DataFrame:
    return tables.filter(criterion=criterion).with_columns(
        pl.col(PAPER_STATISTICS) * (100 if criterion == "relative_revision" else 1)
    )


def paper_tables(tables: pl.DataFrame, value: str, *, protected: pl.DataFrame | None) -> Section:
    """The second paper's three tables, less each minimum and maximum that a confidential `protected` cell holds."""
    keys = [name for name in ("benchmark_period", "method") if name in tables]
    notes = []
    if protected is not None:
        tables = tables.join(unsafe_extremes(protected, keys, CAPTIONS), [*keys, "criterion"], maintain_order="left")
        if (tables["unsafe_min"] | tables["unsafe_max"]).any():
            notes.append("An empty minimum or maximum belongs to a cell that is withheld under the disclosure rules.")
        tables = tables.with_columns(pl.when(~pl.col(f"unsafe_{end}")).then(end).alias(end) for end in ("min", "max"))
    listings = [
        Listing(
            _in_units(tables, criterion).select(*keys, *PAPER_STATISTICS),
            caption.format(value=value),
            decimals=1 + (criterion == "relative_revision"),
        )
        for criterion, caption in CAPTIONS.items()
    ]
    return Section("The paper's three tables, over the cells", [*notes, *listings])


def extreme_cells(cells: pl.DataFrame, keys: list[str], summary: Mapping[str, Any]) -> Iterator[Section]:
    """Where the best method gains most and loses most against the first one; or, with one method, its errors."""
    medians = cells.group_by("method", maintain_order=True).agg(pl.col("change_error").median()).drop_nulls()
    if medians.is_empty():
        return
    first = medians["method"][0]
    best = medians.tail(max(1, medians.height - 1)).sort("change_error", maintain_order=True)["method"][0]
    shown, withheld = public_scores(cells, keys, show_units=summary["settings"]["show_units"])
    labels = [unused_name(key, [f"error, {best}", f"error, {first}"]) for key in keys]
    columns = [pl.col(key).alias(label) for key, label in zip(keys, labels, strict=True)]

    def errors(method: str) -> pl.DataFrame:
        return (
            shown.filter(method=method)
            .drop_nulls("change_error")
            .select(*columns, pl.col("change_error").alias(f"error, {method}"))
        )

    table, order, against = errors(best), pl.col(f"error, {best}"), ""
    if first != best:
        table = table.join(errors(first), labels, maintain_order="left")
        order, against = order - pl.col(f"error, {first}"), f", against {first}"
    table = table.sort(order, maintain_order=True)
    note = f"Mean absolute errors of the change. Cells withheld under the disclosure rules: {withheld:,}."
    count = min(EXTREMES, (table.height + 1) // 2)
    listings = [
        Listing(table.head(count), f"Best for {best}{against}"),
        Listing(table.reverse().head(count), f"Worst for {best}{against}"),
    ]
    yield Section("The best and worst cells", [note, *(listings if count else [])])
