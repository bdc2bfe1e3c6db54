"""What the frame's history gains on real populations: in cells, in totals, and against births."""

import polars as pl

import stratune
from benchmarks.employment import COLUMNS, DESIGN
from benchmarks.measuring import markdown_table
from benchmarks.ragged import PANELS

METHODS = ["composite-without-frame", "composite"]
TOTALS = ["by state", "by industry", "all"]


def shared_sample(data):
    folder = data / "employment"
    scores = stratune.evaluate(folder / "sample.parquet", frame=folder / "population.parquet", **COLUMNS).overview()
    rows = [[method, f"{median:.1f}", f"{mean:.1f}"] for method, median, mean, _ in scores.rows()]
    return markdown_table(["Employment, one sample", "Median change error", "Mean"], rows)


def other_samples(data, samples, coverage_samples, jobs):
    study = stratune.simulate(
        data / "employment" / "population.parquet",
        methods=["design-weights", *METHODS],
        samples=samples,
        coverage_samples=coverage_samples,
        jobs=jobs,
        **COLUMNS,
        **DESIGN,
    )

    def figures(method):
        parts = [study.methods, *(study.by_total.filter(total=total) for total in TOTALS)]
        return [part.filter(method=method).row(0, named=True) for part in parts]

    rows = [
        [f"RMSE against design weights: {method}", *(f"{row['rmse_ratio']:.2f}" for row in figures(method))]
        for method in METHODS
    ]
    for column, name in (("coverage", "changes"), ("level_coverage", "12-month levels")):
        shares = (f"{row[column]:.1%}" for row in figures("composite"))
        rows.append([f"Coverage of {name}, in {coverage_samples} samples: composite", *shares])
    return markdown_table([f"Employment, {samples} samples", "Cells", "States", "Industries", "Nation"], rows)


def receipts(data, samples, coverage_samples, jobs):
    columns, design = PANELS["receipts"]
    methods = ["robust", *METHODS]
    study = stratune.simulate(
        data / "receipts" / "population.parquet",
        methods=methods,
        samples=samples,
        coverage_samples=coverage_samples,
        jobs=jobs,
        **columns,
        **design,
    )
    cells, whole = study.methods, study.by_total.filter(total="all")
    truth = pl.col("revision") / pl.col("relative_revision")
    levels = study.cells.group_by("method", maintain_order=True).agg(((pl.col("level_rmse") / truth) ** 2).mean())
    figures = {
        "Bias of the total after 12 months": (whole["relative_revision"], "+.1%"),
        "RMSE of cells' levels after 12 months": (levels["level_rmse"].sqrt(), ".1%"),
        "Median change error against robust": (cells["median_change_error"] / cells["median_change_error"][0], ".2f"),
        "Coverage of cells' changes": (cells["coverage"], ".1%"),
        "Coverage of cells' 12-month levels": (cells["level_coverage"], ".1%"),
        "Coverage of the total's changes": (whole["coverage"], ".1%"),
        "Coverage of the total's 12-month level": (whole["level_coverage"], ".1%"),
    }
    rows = [[name, *(format(value, style) for value in values)] for name, (values, style) in figures.items()]
    return markdown_table([f"Receipts, {samples} samples, {coverage_samples} with intervals", *methods], rows)


def run(data, samples=30, jobs=None):
    return "\n\n".join(
        [
            shared_sample(data),
            other_samples(data, samples, samples // 10, jobs),
            receipts(data, samples, samples // 3, jobs),
        ]
    )
