"""The balanced draw on the US counties: its CVs, its speed beside R, near strata, and its standard errors in R."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

import stratune
from benchmarks.measuring import markdown_table, timed
from benchmarks.psu_design import DIVISIONS, INDEPENDENT, SETTINGS
from stratune.area.saved import saved_sampler

UNFITTED = ["unemployment_rate", "poverty_rate", "per_capita_income", "pct_bachelors", "pct_age_65_plus"]
UNFITTED += ["pct_black", "pct_hispanic", "households", "land_area_sqmi"]
COUNTS = ["households", "land_area_sqmi"]
COMMON = SETTINGS | DIVISIONS | {"other_variables": UNFITTED, "summed": COUNTS}


def design(data, name="us_counties.csv", **changes):
    return stratune.design(frame=data / "counties" / name, **COMMON | changes)


def same_strata(result):
    """Settings that repeat a design's strata without a search."""
    return {"pin": dict(result.psus.filter(~pl.col("self_representing")).select("psu", "stratum").iter_rows())}


def run(data, draws=3000, draws_in_r=40):
    paper, paper_seconds = timed(design, data, **INDEPENDENT)
    default, seconds = timed(design, data)
    designs = {
        "Trace(W), independent": paper,
        "Independent": design(data, selection="independent", **same_strata(default)),
        "Balanced (default)": design(data, draws=draws, **same_strata(default)),
        "Controlled by state": design(data, draws=draws, balance="state", **same_strata(default)),
    }
    columns = {name: result.variance["cv"] for name, result in designs.items()}
    columns["Systematic PPS"] = default.variance["systematic_cv"]
    times = f"`design` took {seconds:.1f} s by default, and {paper_seconds:.1f} s with Trace(W) and independent strata."
    parts = [percent_table(default.variance["variable"], columns), times]
    parts += [*beside_r(designs["Balanced (default)"], draws_in_r), near_strata(data, default, draws)]
    return "\n\n".join(parts)


def percent_table(variables, columns):
    rows = [[name, *(f"{cv:.3%}" for cv in cvs)] for name, *cvs in zip(variables, *columns.values(), strict=True)]
    return markdown_table(["CV of the total", *columns], rows)


def beside_r(result, draws):
    fitted, variance = SETTINGS["variables"], result.variance.filter(~pl.col("variable").is_in(COUNTS))
    psus = result.psus.filter(~pl.col("self_representing"))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        psus.select("stratum", "probability", pl.col(fitted) * pl.col("population")).write_csv(folder / "frame.csv")
        (folder / "variables.txt").write_text("\n".join(variance["variable"]) + "\n", encoding="utf-8")
        result.save(folder / "design", report=False)
        command = ["Rscript", Path(__file__).with_suffix(".R"), folder, str(draws)]
        theirs = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    sampler, start = saved_sampler(result), time.process_time()
    sampler.draws(1000, np.random.default_rng(0))
    ours, totals = (time.process_time() - start) / 1000, variance["total"].abs().to_numpy()
    rows = [
        [name, f"{1000 * seconds:,.2f}", *(f"{cv:.3%}" for cv in cvs)]
        for name, seconds, cvs in [
            ("stratune", ours, variance["cv"][: len(fitted)]),
            (
                f"R's `balancedstratification`, {draws} draws",
                theirs["seconds"][0],
                theirs["errors"] / totals[: len(fitted)],
            ),
        ]
    ]
    plain, closer = (np.array(errors) / totals for errors in theirs["se"].values())
    columns = {"True": variance["cv"], "`replicates`, in R": plain, "On average": variance["replicate_cv"]}
    columns |= {"`closer_replicates`, in R": closer, "On average ": variance["closer_cv"]}
    return markdown_table(["Draw", "CPU ms", *fitted], rows), percent_table(variance["variable"], columns)


def near_strata(data, free, draws):
    old, rows, first = design(data, "us_counties_2010.csv"), [], None
    for hold in (0, 0.1, 1):
        result = design(data, previous=old, keep_strata=hold, draws=draws, **({} if hold else same_strata(free)))
        variances = result.variance.filter(~pl.col("design_variable"))["variance"]
        ratios = variances / (first := variances if first is None else first)
        figures = [f"{result.expected_overlap:.1f}", f"{result.largest_deviation:.2%}", f"{ratios.mean():.2f}"]
        rows.append([hold, *figures, f"{ratios.max():.2f}", *(f"{cv:.3%}" for cv in result.variance["cv"][:2])])
    header = ["`keep_strata`, 2010 to 2019", "Of 68 PSUs, kept", "Largest deviation", "Unfitted variance, mean ratio"]
    return markdown_table([*header, "Worst ratio", "CV, home value", "CV, income"], rows)
