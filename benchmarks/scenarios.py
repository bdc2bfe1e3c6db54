"""The synthetic scenarios that are meant to break smoothing."""

import stratune
from benchmarks.measuring import markdown_table
from stratune.studies.scenarios import SCENARIOS

METHODS = ["robust", "design-weights", "loess-published", "loess", "composite-without-frame"]


def run(data, samples=30):
    rows = []
    for scenario in SCENARIOS:
        study = stratune.simulate(scenario=scenario, methods=METHODS, samples=samples, coverage_samples=0)
        totals = study.by_total.filter(total="by industry")
        design = totals.filter(method="design-weights")["rmse"].item()
        for row, total in zip(study.methods.to_dicts(), totals["rmse"], strict=True):
            rows.append(
                [
                    scenario if row["method"] == METHODS[0] else "",
                    row["method"],
                    f"{row['bias']:+.1f} ± {row['bias_mc_error']:.1f}",
                    f"{row['rms_bias']:.1f}",
                    f"{row['rmse']:.1f}",
                    f"{row['rmse_ratio']:.2f}",
                    f"{total / design:.2f}",
                ]
            )
    header = [
        "Scenario",
        "Method",
        "Bias",
        "RMS bias",
        "RMSE",
        "Against robust",
        "Industry totals, against design weights",
    ]
    return f"The monthly change in cells, over {samples} samples of each scenario:\n\n{markdown_table(header, rows)}"
