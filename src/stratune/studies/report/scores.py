"""Tables of the cells' scores, as far as they may be shown."""

from collections.abc import Iterator

import polars as pl

from stratune.charts.page import Listing, Section, Summary, Tables
from stratune.charts.wording import counted
from stratune.core.labels import unused_name
from stratune.studies.criteria import PAPER_STATISTICS
from stratune.studies.report.charts import in_units

CAPTIONS = {
    "revision": "Table 1. Benchmark revision: the estimate minus the census, in the last period ({value})",
    "relative_revision": "Table 2. Relative benchmark revision (%)",
    "change_error": "Table 3. Mean absolute error of the change from one period to the next ({value})",
}
EXTREMES = 8


def paper_tables(tables: pl.DataFrame, value: str, *, withheld: bool = False) -> Section:
    """The second paper's three tables."""
    several_years = "benchmark_period" in tables and tables["benchmark_period"].n_unique() > 1
    keys = ["benchmark_period", "method"] if several_years else ["method"]
    notes = ["A statistic is left empty if it would give the score of a cell that the disclosure rules withhold."]
    listings = [
        Listing(
            in_units(tables, criterion).select(*keys, *PAPER_STATISTICS),
            caption.format(value=value),
            decimals=1 + (criterion == "relative_revision"),
        )
        for criterion, caption in CAPTIONS.items()
    ]
    return Section("The paper's three tables, over the cells", [*notes * withheld, *listings])


def extreme_cells(tables: Tables, keys: list[str], summary: Summary) -> Iterator[Section]:
    """Where the best method gains most and loses most against the first one; or, with one method, its errors."""
    shown, withheld = tables["cells"], tables["withheld"].height
    medians = shown.group_by("method", maintain_order=True).agg(pl.col("change_error").median()).drop_nulls()
    if medians.is_empty():
        return
    first = medians["method"][0]
    best = medians.tail(max(1, medians.height - 1)).sort("change_error", maintain_order=True)["method"][0]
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
    note = f"Mean absolute errors of the change ({summary['settings']['value']})."
    note += f" The disclosure rules withhold {counted(withheld, 'cell')}." if withheld else ""
    count = min(EXTREMES, (table.height + 1) // 2)
    listings = [
        Listing(table.head(count), f"Best for {best}{against}"),
        Listing(table.reverse().head(count), f"Worst for {best}{against}"),
    ]
    yield Section("The best and worst cells", [note, *(listings if count else [])])
