"""Where history may mislead: the composite with a frame against the one without, on wells and in the scenarios."""

import stratune
from benchmarks.measuring import markdown_table
from benchmarks.ragged import PANELS
from stratune.studies.scenarios import SCENARIOS

FIGURES = ["median_change_error", "change_error", "rmse", "level_rmse"]


def ratios(label, study):
    whole = study.by_total.filter(total="all")
    pairs = [*study.methods.select(FIGURES), whole["rmse"]]
    return [label, *(f"{framed / plain:.2f}" for plain, framed in pairs), f"{whole['relative_revision'][1]:+.1%}"]


def run(data, samples=10, jobs=None):
    options = {"methods": "composite-without-frame,composite", "samples": samples, "coverage_samples": 0, "jobs": jobs}
    (columns, design), rows = PANELS["wells"], []
    for value in ("liquids_bbl", "oil_bbl", "gas_mcf"):
        for year in range(2016, 2020):
            roles = columns | {"value": value, "benchmark_period": f"{year - 1}-12"}
            study = stratune.simulate(data / "wells" / "population.parquet", **roles, **design, **options)
            rows.append(ratios(f"Wells, {value.partition('_')[0]}, {year}", study))
    rows += [ratios(scenario, stratune.simulate(scenario=scenario, **options)) for scenario in SCENARIOS]
    header = ["", "Median change error", "Mean", "RMSE", "RMSE of 12-month levels", "RMSE of the total's change"]
    return (
        f"The composite's errors with a frame, as multiples of those without, over {samples} samples. The last column "
        f"is the error of the total with a frame.\n\n{markdown_table([*header, 'Bias after 12 months'], rows)}"
    )
