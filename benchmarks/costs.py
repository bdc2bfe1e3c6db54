"""The costs of the Bayes model and of a large study's checkpoint, beside release 0.1.0 on the same machine."""

import os
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import markdown_table

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "f2ebacf"

START = """
import sys, time, pathlib, numpy as np, polars as pl, stratune
data, scratch = map(pathlib.Path, sys.argv[1:])
random = np.random.default_rng(0)

def seconds(work, small, large):
    work(small)  # compiles or loads the kernels
    start = time.process_time()
    work(large)
    print(time.process_time() - start)
"""
WITH_ERRORS = """
sample, census = (pl.read_parquet(data / "employment" / f"{name}.parquet") for name in ("sample", "census"))

def work(count):
    chosen = pl.col("state").is_in(sample["state"].unique().sort().to_list()[:count])
    stratune.estimate(
        sample.filter(chosen & (pl.col("period") <= ("2016-12" if count > 1 else "2016-01"))),
        census=census.filter(chosen), id="unit", value="employment", cells="state,industry,area",
        fit_by="state,industry", stratum="state,industry,size_class", benchmark_period="2015-12", method="bayes",
        jobs=1,
    )

seconds(work, 1, 4)
"""
ONE_GROUP = """
def work(count):
    weights = {weights}
    stratune.smooth_weights(weights, residuals=random.standard_t(3, count) / weights, method="bayes")

seconds(work, 100, 100_000)
"""
CHECKPOINT = """
unit, month = np.divmod(np.arange(100_000 * 13), 13)
jobs = (random.lognormal(3, 1, 100_000)[unit] * random.uniform(0.9, 1.1, len(unit))).round() + 1
columns = {"unit": unit, "state": unit % 50, "area": unit // 50 % 1000, "period": month + 1, "jobs": jobs}
stratune.simulate(
    pl.DataFrame(columns), id="unit", value="jobs", cells="state,area", fit_by="state", benchmark_period=1,
    fraction=0.5, methods="design-weights,robust,loess-published", samples=3, coverage_samples=1, replicates=4,
    jobs=1, report=False, format="parquet", out=scratch / "study", overwrite=True,
)
print((scratch / "study" / "stratune-checkpoint.npz").stat().st_size / 1e6)
"""
CASES = {
    "`bayes` with the default standard errors, four states of the employment sample (CPU s)": WITH_ERRORS,
    "`bayes`, one group of 100,000 with four design weights (CPU s)": ONE_GROUP.format(
        weights="random.choice([1.0, 3.0, 12.0, 40.0], count)"
    ),
    "`bayes`, one group of 100,000 whose weights all differ (CPU s)": ONE_GROUP.format(
        weights="np.exp(random.uniform(0, np.log(40), count))"
    ),
    "The checkpoint of a study of 50,000 cells, three methods and 13 months (MB)": CHECKPOINT,
}


def unpacked_release(folder):
    """The source of release 0.1.0, from this repository's history."""
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True, check=True).stdout
    with tarfile.open(fileobj=BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
    return folder / "src"


def measure(code, source, data, scratch):
    """The figure that the code prints, in a new process that imports stratune from this source."""
    environment = os.environ | {"PYTHONPATH": str(source), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, "-c", START + code, data, scratch]
    return float(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def run(data):
    with TemporaryDirectory() as scratch:
        sources, rows = [unpacked_release(Path(scratch)), ROOT / "src"], []
        for name, code in CASES.items():
            then, now = (measure(code, source, data, scratch) for source in sources)
            rows.append([name, f"{then:.1f}", f"{now:.1f}", f"{now / then:.2f}"])
    return markdown_table(["Case", "0.1.0", "Now", "Ratio"], rows)
