"""Charts and report sections that compare estimators, for `evaluate` and `simulate`."""

from collections.abc import Iterator, Mapping
from typing import Any

import polars as pl

from stratune.business.disclosure.public import public_scores, unsafe_extremes
from stratune.charts import maps
from stratune.charts.chart import GREY, INK, ORANGE, WIDTH, Chart, Spec, amount, category, chart, keyed, layer
from stratune.charts.page import Listing, Section, Tables
from stratune.charts.places import locate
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


def evaluation_errors(tables: Tables, summary: Mapping[str, Any]) -> Chart:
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


def evaluation_sections(tables: Tables, summary: Mapping[str, Any], overview: pl.DataFrame) -> Iterator[Section]:
    """The page of `evaluate`."""
    scores, value = tables["tables"], summary["settings"]["value"]
    yield Section("Errors in the cells", [Listing(overview), evaluation_errors(tables, summary)])
    protected = None if summary["settings"]["show_units"] else tables["cells"]
    yield paper_tables(scores.filter(scope="cells"), value, protected=protected)
    totals = scores.filter(criterion="change_error").pivot("scope", index=["benchmark_period", "method"], values="mean")
    yield Section("Errors in totals", [Listing(totals, f"Mean absolute error of the change ({value})")])
    if "coverage" in tables["cells"]:
        yield Section("Standard errors", [evaluation_coverage(tables)])
    keys = [*summary["cell_columns"], "benchmark_period"]
    yield from extreme_cells(tables["cells"], keys, summary)


def simulation_sections(tables: Tables, summary: Mapping[str, Any], overview: pl.DataFrame) -> Iterator[Section]:
    """The page of `simulate`."""
    value = summary["settings"]["value"]
    yield Section("Errors in the cells", [Listing(overview), error_chart(tables["tables"], value)])
    figures = ["method", "bias", "bias_mc_error", "rmse", "rmse_mc_error", "rmse_ratio"]
    by_size = tables["by_size"].sort("quarter", maintain_order=True).select("quarter", *figures)
    by_total = tables["by_total"].sort("total", maintain_order=True).select("total", *figures)
    yield Section(
        "By size of sample, and in totals",
        [
            f"Errors of the change ({value}), each with its Monte Carlo error. The ratio is to the first method.",
            Listing(by_size, "Cells, from the quarter with the smallest samples to that with the largest"),
            Listing(by_total, "Totals"),
        ],
    )
    protected = None if summary["settings"]["show_units"] else tables["cells"]
    yield paper_tables(tables["tables"], value, protected=protected)
    if summary["coverage_samples"]:
        yield Section("Standard errors", [simulation_coverage(tables)])
    yield from extreme_cells(tables["cells"], summary["cell_columns"], summary)


def demo_sections(tables: Tables) -> Iterator[Section]:
    """The page of `demo`."""
    assignment = tables["assignment"]
    psus = assignment.select("stratum", "id", psu="id", selected=False)
    strata = [maps.MapPanel("", assignment["stratum"].unique().sort().to_list())]
    yield Section(
        "Design", [Listing(tables["solvers"]), maps.overview_map(locate(psus, psus, assignment, {}, []), strata)]
    )
    yield Section("Estimation", [error_chart(tables["estimators"], "employment")])
    yield paper_tables(tables["estimators"], "employment", protected=None)
