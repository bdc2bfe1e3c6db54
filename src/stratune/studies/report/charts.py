"""Charts of the estimators' errors and coverage."""

import polars as pl

from stratune.charts.chart import GREY, INK, ORANGE, WIDTH, Chart, Spec, amount, chart, keyed, layer, named_rows
from stratune.charts.page import Summary, Tables
from stratune.studies.criteria import PAPER_STATISTICS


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
        table = in_units(tables, criterion).select(*PAPER_STATISTICS, label=label)
        y, height = named_rows(table["label"], ticks=False)
        x = amount("first_quartile", title, zero=True)
        marks = table.unpivot(["median", "mean"], index="label")
        box = layer(table, "bar", {"color": "#b9d9ec", "size": 13}, x=x, x2={"field": "third_quartile"}, y=y)
        key = keyed("variable", ["median", "mean"], [INK, ORANGE])
        points = layer(
            marks, "point", {"filled": True, "opacity": 1, "size": 45}, x=amount("value", title, zero=True), y=y, **key
        )
        panels.append({"width": 290, "height": height, "layer": [box, points]})
    return chart("The spread of errors over the cells", "A bar covers the middle half of the cells.", hconcat=panels)


def coverage_chart(coverage: pl.DataFrame) -> Chart:
    """`coverage` has the columns method, scope and coverage."""
    table = coverage.with_columns(pl.col("coverage") * 100)
    x = amount("coverage", "Intervals of the change that hold the truth (%)")
    y, height = named_rows(table["method"], grid=True)
    scopes = table["scope"].unique(maintain_order=True).to_list()
    points = layer(
        table,
        "point",
        {"filled": True, "opacity": 0.9, "size": 70},
        x=x,
        y=y,
        **keyed("scope", scopes),
    )
    nominal = layer(pl.DataFrame({"coverage": [95]}), "rule", {"color": GREY, "strokeDash": [4, 3]}, x=x)
    return chart(
        "Coverage of 95% intervals",
        "The dashed line is the nominal rate.",
        width=WIDTH,
        height=height,
        layer=[nominal, points],
    )


def in_units(tables: pl.DataFrame, criterion: str) -> pl.DataFrame:
    """The statistics of one criterion, in per cent if it is relative."""
    return tables.filter(criterion=criterion).with_columns(
        pl.col(PAPER_STATISTICS) * (100 if criterion == "relative_revision" else 1)
    )


def evaluation_errors(tables: Tables, summary: Summary) -> Chart:
    """The spread of each method's errors over the cells."""
    return error_chart(tables["tables"].filter(scope="cells"), summary["settings"]["value"])


def evaluation_coverage(tables: Tables) -> Chart:
    """Coverage in the cells and in each kind of total."""
    coverage = tables["tables"].filter(criterion="coverage")
    return coverage_chart(coverage.group_by("method", "scope", maintain_order=True).agg(coverage=pl.col("mean").mean()))


def simulation_coverage(tables: Tables) -> Chart:
    """Coverage in each quarter of the cells by sample size."""
    scope = pl.format(
        "{} to {} units", *(pl.col(f"{end}_sample_units").round().cast(pl.Int64) for end in ("min", "max"))
    )
    return coverage_chart(tables["by_size"].select("method", "coverage", scope=scope))
