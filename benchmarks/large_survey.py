"""Estimates with standard errors: a panel of CES's size beside release 0.1.0, and design weights beside R's survey."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

import stratune
from benchmarks.costs import ROOT, unpacked_release
from benchmarks.employment import COLUMNS
from benchmarks.measuring import markdown_table, run_command, timed
from benchmarks.timings import survey

OPTIONS = (
    "--id unit --value jobs --cells state,industry,area --fit-by state,industry --benchmark-period 2015-12 "
    "--stratum state,industry,size_class"
)


def large_rows(folder):
    for count in (600, 650_000):
        for name, table in survey(count, min(count // 100, 600)).items():
            table.write_csv(folder / f"{name}{count}.csv")

    def cost(source, count, *more):
        files = folder / f"sample{count}.csv", "--census", folder / f"census{count}.csv"
        return run_command("estimate", *files, *OPTIONS.split(), *more, env=os.environ | {"PYTHONPATH": str(source)})

    runs = {
        "0.1.0, 16": (unpacked_release(folder), "16"),
        "Now, 16": (ROOT / "src", "16"),
        "Now, the default": (ROOT / "src", ""),
    }
    for name, (source, replicates) in runs.items():
        cost(source, 600)  # compiles the kernels
        found = cost(source, 650_000, *(["--replicates", replicates] if replicates else []))
        yield [name, f"{found.seconds:.1f}", f"{found.cpu_seconds:.1f}", f"{found.megabytes:,.0f}"]


def beside_r(data, folder):
    sample, census = (pl.read_parquet(data / "employment" / f"{name}.parquet") for name in ("sample", "census"))
    settings = {
        "method": "design-weights",
        "stratum": "state,industry,size_class",
        "benchmark_period": "2015-12",
        "replicates": 16,
    }
    result = stratune.estimate(sample, census=census, **COLUMNS, **settings, replicate_weights=True)
    ours = timed(stratune.estimate, sample, census=census, **COLUMNS, **settings)[1]
    wide = sample.pivot("period", values="employment").with_columns(pl.col("unit").cast(pl.String))
    wide.join(result.replicates.filter(period="2016-01").drop("period"), "unit").write_csv(folder / "wide.csv")
    script = Path(__file__).with_suffix(".R")
    theirs = 12 * float(
        subprocess.run(["Rscript", script, folder / "wide.csv"], stdout=subprocess.PIPE, check=True).stdout
    )
    return (
        f"On the employment sample, design-weighted links with their errors take {ours:.2f} s, all tables included. "
        f"R's `svyby` with `svyratio`, on the same 16 replicates, takes {theirs:.0f} s (one month, times 12): "
        f"{theirs / ours:.0f} times as long."
    )


def run(data):
    with TemporaryDirectory() as name:
        table = markdown_table(
            ["Release and replicates", "Seconds", "CPU seconds", "Memory (MB)"], large_rows(Path(name))
        )
        about = "650,000 units by 13 months, from CSV on the command line, with the default method and nothing saved:"
        return f"{about}\n\n{table}\n\n{beside_r(data, Path(name))}"
