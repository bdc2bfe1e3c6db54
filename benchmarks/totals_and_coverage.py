"""Errors in totals and the coverage of intervals, over many samples from the real populations, without a frame."""

import stratune
from benchmarks.measuring import markdown_table
from benchmarks.ragged import PANELS

METHODS = ["design-weights", "robust", "loess", "composite-without-frame"]
STUDIES = {
    "Employment": ("employment", {}, ["by state", "by industry", "all"]),
    "Employment, 30% nonresponse": ("employment", {"nonresponse": 0.3}, ["by state", "by industry", "all"]),
    "Receipts, against the matched truth": ("receipts", {"truth": "matched"}, ["by region", None, "all"]),
}
PLACES = ["Cells", "States or regions", "Industries", "All"]


def run(data, samples=16):
    errors, coverage = [], []
    for label, (name, options, totals) in STUDIES.items():
        columns, design = PANELS[name]
        settings = columns | design | options | {"benchmark_period": "2015-12", "coverage_samples": samples}
        study = stratune.simulate(data / name / "population.parquet", methods=METHODS, samples=samples, **settings)
        for method in METHODS:
            parts = [study.methods.filter(method=method).row(0, named=True)]
            parts += [
                total and study.by_total.filter(method=method, total=total).row(0, named=True) for total in totals
            ]
            head = [label * (method == METHODS[0]), method]
            errors.append(
                [
                    *head,
                    *(
                        f"{part['rmse_ratio']:.2f} ± {part['rmse_ratio_mc_error']:.2f}" if part else ""
                        for part in parts
                    ),
                ]
            )
            coverage.append(
                [*head, *(f"{part['coverage']:.1%}, {part['level_coverage']:.1%}" if part else "" for part in parts)]
            )
    return "\n\n".join(
        [
            f"RMSE of the monthly change against design weights', ± Monte Carlo error, over {samples} samples:",
            markdown_table(["Data", "Method", *PLACES], errors),
            "Coverage of the 95% intervals of the monthly change, and of the level after 12 months:",
            markdown_table(["Data", "Method", *PLACES], coverage),
        ]
    )
