"""Every command and public function, on synthetic inputs: small, usual, ten times larger, and lopsided."""

import os
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import stratune
from benchmarks.measuring import markdown_table, run_command, timed
from stratune.core.errors import option

PANEL = {"id": "unit", "value": "jobs", "cells": "state,industry,area", "benchmark_period": "2015-12"}
FITTED = PANEL | {"fit_by": "state,industry"}
PARTS = {"value": "jobs,women,men", "sums": "jobs=women+men", "ratios": "share=women/jobs"}


def frame(count, variables=4, groups=1):
    random = np.random.default_rng(count)
    values = random.normal(size=(count, variables)) + random.normal(size=(12, variables))[random.integers(0, 12, count)]
    sizes = random.lognormal(10, 0.6 if groups == 1 else 0.05, count).round()
    table = pl.DataFrame({"id": [f"p{row}" for row in range(count)], "size": sizes, "group": np.arange(count) % groups})
    return {
        "frame": table.hstack(pl.DataFrame(values, [f"v{column}" for column in range(variables)])),
        "id": "id",
        "size": "size",
        "variables": ",".join(f"v{column}" for column in range(variables)),
    }


def survey(count, groups, months=12):
    """A sample with CES's shares of the size classes, in groups of four areas, and its weighted totals."""
    random = np.random.default_rng(count)
    group = np.arange(count) % groups
    size_class = random.choice(8, count, p=[0.339, 0.117, 0.153, 0.099, 0.111, 0.066, 0.053, 0.062])
    weight = np.array([60, 25, 14, 8, 4, 2.5, 1.5, 1])[size_class]
    units = pl.DataFrame({"unit": np.arange(count), "state": group // 10, "industry": group % 10, "weight": weight})
    units = units.with_columns(area=random.integers(0, 4, count), size_class=size_class)
    jobs, parts = (
        np.ceil(np.array([4, 14, 32, 70, 160, 350, 700, 2000])[size_class] * random.uniform(0.6, 1.4, count)),
        [],
    )
    for month in range(11, months + 12):
        parts.append(
            units.with_columns(period=pl.lit(f"{2015 + month // 12}-{month % 12 + 1:02d}"), jobs=jobs.astype(int))
        )
        jobs = np.maximum(1, np.round(jobs + 0.1 * jobs**0.75 * random.standard_t(3, count)))
    sample = pl.concat(parts)
    census = sample.group_by("state", "industry", "area", "period").agg(
        (pl.col("jobs") * pl.col("weight")).sum().round()
    )
    return {"sample": sample, "census": census}


def cases():
    """The command, a description, and a function that makes its settings."""
    for count, strata in ((50, 5), (1000, 30), (10_000, 100)):
        text = f"{count:,} PSUs, {strata} strata"
        yield "stratify", text, lambda n=count, k=strata: frame(n) | {"n_strata": k}
        yield "design", text, lambda n=count, k=strata: frame(n) | {"n_strata": k, "seed": 1}
        yield "plan", f"{count:,} PSUs, 2 targets", lambda n=count: planning(n)
        yield "resize", text, lambda n=count, k=strata: {"design": drawn(n, k), "psus": 4 * k // 5, "seed": 1}
        yield "segments", f"{50 * count:,} blocks", lambda n=count, k=strata: blocks(n, k)
    yield "stratify", "1,000 PSUs, 50 variables", lambda: frame(1000, 50) | {"n_strata": 30}
    yield (
        "stratify",
        "20,000 groups of 4 PSUs",
        lambda: frame(80_000, 4, 20_000) | {"n_strata": 40_000, "by": "group", "allocation": "even"},
    )
    for count, strata in ((20, 3), (100, 10), (1000, 30)):
        yield (
            "tradeoff",
            f"{count:,} PSUs, 2 tolerances",
            lambda n=count, k=strata: frame(n) | {"n_strata": k, "tolerance": "0.05,0.1"},
        )
    for count, groups in ((500, 5), (30_000, 300), (300_000, 600)):
        text, made = f"{count:,} units, {groups} groups", lambda n=count, g=groups: survey(n, g)
        yield "estimate", text, lambda made=made: made() | FITTED
        yield "estimate", f"{text}, 3 variables and a ratio", lambda made=made: with_parts(made()) | FITTED | PARTS
        yield "estimate", f"{count // 5:,} units, from a frame of {count:,}", lambda n=count, g=groups: framed(n, g)
        yield "publish", text, lambda made=made: {"result": stratune.estimate(**made(), **FITTED, stratum="size_class")}
        yield "evaluate", f"{text}, 2 methods", lambda made=made: made() | FITTED | {"methods": "robust,loess"}
        yield "rebenchmark", text, lambda made=made: rebenchmarking(made())
        drawing = {"by": "state,industry", "fraction": 0.2, "seed": 1, "period": "period"} | PANEL
        yield "sample", text, lambda made=made, drawing=drawing: {"frame": made()["sample"]} | drawing
        study = {"samples": 10, "coverage_samples": 0}
        yield "simulate", f"{count:,} units, 10 samples", lambda n=count, study=study: {"units": n} | study
    yield (
        "estimate",
        "30,000 units, standard errors",
        lambda: survey(30_000, 300) | FITTED | {"stratum": "state,industry,size_class"},
    )
    for method in ("spline", "composite"):
        yield (
            "estimate",
            f"30,000 units, {method}",
            lambda method=method: survey(30_000, 300) | FITTED | {"method": method},
        )
    yield "estimate", "3,000 units, bayes", lambda: survey(3000, 30) | FITTED | {"method": "bayes"}
    yield "estimate", "300,000 units in one group", lambda: survey(300_000, 1) | FITTED
    yield "estimate", "100,000 units, 20,000 groups", lambda: survey(100_000, 20_000) | FITTED
    yield "estimate", "30,000 units, 120 months", lambda: survey(30_000, 300, 120) | FITTED
    yield "demo", "", dict


def planning(count):
    settings = frame(count)
    settings["frame"] = settings["frame"].with_columns(pl.col("v0", "v1") + 10)
    costs = {"psu_cost": 20_000, "interview_cost": 100}
    return settings | costs | {"targets": "v0=0.02;v1=0.02", "within_cv": "v0=1;v1=1"}


def drawn(count, strata):
    return stratune.design(**frame(count), n_strata=strata, sampling_rate=0.001, search_work=0.03, seed=1)


def blocks(count, strata):
    sizes = frame(count)["frame"].select("id", pl.col("size") // 50)
    table = sizes[np.repeat(np.arange(count), 50)].with_row_index("block")
    return {"design": drawn(count, strata), "frame": table, "id": "block", "size": "size", "take": 8, "seed": 1}


def with_parts(tables):
    women = (pl.col("jobs") * 0.4).round()
    return {name: table.with_columns(women=women, men=pl.col("jobs") - women) for name, table in tables.items()}


def framed(count, groups):
    """Every fifth unit of each group, with a year of the whole population's history."""
    population = survey(count, groups, 24)["sample"]
    sample = population.filter(pl.col("unit") // groups % 5 == 0, pl.col("period") >= "2016-12").with_columns(weight=5)
    return FITTED | {
        "sample": sample,
        "frame": population.filter(pl.col("period") <= "2016-12"),
        "benchmark_period": "2016-12",
    }


def rebenchmarking(tables):
    result = stratune.estimate(**tables, **PANEL, method="design-weights")
    return {"result": result, "census": tables["census"], "method": "wedge"}


def as_arguments(command, settings, folder):
    """The settings as a command line, with its tables saved as CSV."""
    positional = getattr(stratune, command).settings.positional()
    for name, value in settings.items():
        if isinstance(value, pl.DataFrame):
            table, value = value, folder / f"{name}.csv"
            table.write_csv(value)
        elif isinstance(value, stratune.Result):
            value = value.save(folder / name, report=False)
        yield from [value] if name in positional else [option(name), value]


def time_command(command, settings):
    with TemporaryDirectory() as name:
        folder = Path(name)
        cost = run_command(command, *as_arguments(command, settings, folder), "--out", folder / "out")
        loading = timed(stratune.load, folder / "out")[1]
    calling = timed(getattr(stratune, command), **settings)[1]
    return [f"{cost.seconds:.1f}", f"{cost.megabytes:,.0f}", f"{calling:.2f}", f"{loading:.2f}"]


def array_rows():
    functions = {
        "loess": stratune.loess,
        "spline": stratune.spline,
        **{
            f"smooth_weights, {method}": lambda x, y, method=method: stratune.smooth_weights(
                y, residuals=x, method=method
            )
            for method in ("loess", "spline", "bayes")
        },
    }
    random = np.random.default_rng(0)
    for name, function in functions.items():
        times = []
        for count in (100, 100, 10_000, 100_000):
            weights = random.choice([1.0, 3.0, 12.0, 40.0], count)
            times.append(timed(function, random.standard_t(3, count) / weights, weights)[1])
        yield [name, *(f"{1000 * seconds:,.1f}" for seconds in times[1:])]


def run(data, only=""):
    with TemporaryDirectory() as cache:
        first = run_command("demo", env=os.environ | {"NUMBA_CACHE_DIR": cache}).seconds
    arrays = list(array_rows())
    stratune.demo()
    rows = [[name, text, *time_command(name, make())] for name, text, make in cases() if only in f"{name} {text}"]
    rows.sort(key=lambda row: row[0])
    return "\n\n".join(
        [
            f"`stratune --help` takes {run_command('--help').seconds:.2f} s, and the very first `demo`, compiling "
            f"included, {first:.0f} s. Below, the command line reads CSV and writes the tables and the report; Python "
            "takes tables in memory and saves nothing. Panels have 13 months unless stated. Memory is the main "
            "process's.",
            markdown_table(["Command", "Input", "Command line (s)", "Memory (MB)", "Python (s)", "`load` (s)"], rows),
            markdown_table(["Function (ms)", "100 points", "10,000", "100,000"], arrays),
        ]
    )
