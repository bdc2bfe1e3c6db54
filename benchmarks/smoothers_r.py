"""Every fit of the employment sample, beside R's loess with an AICC search, mgcv and JAGS."""

import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measuring import markdown_table
from stratune.smoothers.groups import smooth_groups
from stratune.smoothers.options import SmootherOptions

SCRIPT = Path(__file__).with_suffix(".R")
JAGS_MODEL = Path(__file__).parents[1] / "tests" / "oracles" / "smoothers.jags"
PEERS = {"loess": "`loess`, AICC search", "spline": "`mgcv::gam`", "bayes": "JAGS, 1,000 + 4,000 iterations"}


def residuals(data):
    """Each matched unit's residual `r` and weight `w`, sorted by `group`: a state, industry and month."""
    keys, weight, now, before = (
        ["state", "industry", "period"],
        pl.col("weight"),
        pl.col("employment"),
        pl.col("before"),
    )
    link = ((weight * now).sum() / (weight * before).sum()).over(keys)
    return (
        pl.read_parquet(data / "employment" / "sample.parquet")
        .sort("unit", "period")
        .with_columns(before=now.shift().over("unit"))
        .filter(now > 0, before > 0)
        .sort(*keys, "unit")
        .select(group=pl.struct(keys).rle_id(), r=now - link * before, w=weight)
    )


def our_seconds(model, rows):
    """CPU seconds on one thread with warm kernels, and the number of fits that failed their diagnostic."""
    r, w = rows["r"].to_numpy(), rows["w"].to_numpy()
    starts = np.r_[0, rows["group"].unique_counts().cum_sum()]
    smooth_groups(model, r[: starts[1]], w[: starts[1]], starts[:2], SmootherOptions(), 1)
    start = time.process_time()
    fits = smooth_groups(model, r, w, starts, SmootherOptions(), 1)
    return time.process_time() - start, (~fits.accurate).sum()


def r_seconds(model, rows, count):
    """R's CPU seconds for all groups, scaled up from a systematic random sample of them in order of size."""
    by_size = rows.group_by("group").len().sort("len", "group")["group"]
    places = (np.arange(count) + np.random.default_rng(0).random()) * len(by_size) / count
    chosen = rows.filter(pl.col("group").is_in(by_size.gather(places.astype(int)).implode()))
    with tempfile.TemporaryDirectory() as folder:
        chosen.write_csv(path := Path(folder) / "groups.csv")
        answer = subprocess.run(["Rscript", SCRIPT, model, path, JAGS_MODEL], stdout=subprocess.PIPE, check=True)
    return float(answer.stdout) * len(by_size) / count


def run(data: Path, fits_in_r=(4152, 600, 40), every=1) -> str:
    rows = residuals(data).filter(pl.col("group") % every == 0)
    table = []
    for (model, peer), count in zip(PEERS.items(), fits_in_r, strict=True):
        (ours, flagged), theirs = our_seconds(model, rows), r_seconds(model, rows, count)
        table.append([model, f"{ours:.2f}", flagged, peer, f"{count:,}", f"{theirs:,.0f}", f"{theirs / ours:,.0f}"])
    header = ["Model", "stratune (s)", "Flagged", "Peer in R", "Fits run in R", "Peer (s)", "Peer ÷ stratune"]
    return (
        markdown_table(header, table)
        + f"\n\nCPU seconds on one core for {rows['group'].n_unique():,} fits of {len(rows):,} rows. "
        "Where R ran fewer, they are a systematic random sample by size, and its time is scaled up."
    )
