"""How soon the search reaches the final quality of one run of each other method, all timed in this process."""

import math
import time
from functools import partial

import numpy as np
import polars as pl

from benchmarks.measuring import markdown_table, timed
from benchmarks.paper_table import instance
from stratune.strata.problem import objective_value, plain_problem, standardise, violations
from stratune.strata.solvers import friedman_rubin, pseudo_assignment
from stratune.strata.solvers.search.rounds import improvements
from stratune.strata.solvers.solving import Effort

CASES = (
    ("south", "pseudo-assignment", 3),
    ("south", "friedman-rubin", 3),
    ("cbsas", "pseudo-assignment", 1),
    ("cbsas", "friedman-rubin", 1),
    ("cbsas", "k-means-constrained", 1),
    ("counties", "k-means-constrained", 1),
)
HEADER = ["Instance", "Peer", "Seed", "Its Trace(W)", "Its seconds", "Search's seconds to match", "Times sooner"]


def run(data, cases=CASES, limit=120):
    peers = {
        "pseudo-assignment": partial(one_run, pseudo_assignment, limit),
        "friedman-rubin": partial(one_run, friedman_rubin, limit),
        "k-means-constrained": k_means_constrained,
    }
    rows = []
    for name, peer, n_seeds in cases:
        equal_counts = peer == "k-means-constrained"
        small, problem = (problem_of(data, each, equal_counts) for each in ("northeast", name))
        peers[peer](small, 0), progress(small, 0)  # loads the libraries and kernels
        for seed in range(n_seeds):
            labels, seconds = timed(peers[peer], problem, seed)
            is_feasible = labels is not None and not violations(problem, labels)
            target = objective_value(problem, labels) if is_feasible else math.inf
            steps = progress(problem, seed)
            matched = next((at for at, cost in steps if cost <= target), math.inf)
            label = f"`{name}`" + ", equal counts" * equal_counts
            figures = f"{target:.2f}" if is_feasible else "none", f"{seconds:.2f}", f"{matched:.3f}"
            rows.append([label, peer, seed, *figures, f"{seconds / matched:,.1f}", f"{steps[-1][1]:.2f}"])
    return markdown_table([*HEADER, "Search's final Trace(W)"], rows)


def problem_of(data, name, equal_counts):
    settings = instance(data, name)
    frame, k, tolerance = pl.read_csv(settings["frame"]), settings["n_strata"], settings["tolerance"]
    points = standardise(frame.select(settings["variables"]).to_numpy().astype(float))
    if equal_counts:
        return plain_problem(points, np.ones(len(frame)), k, (len(frame) // k, math.ceil(len(frame) / k)))
    sizes = frame[settings["size"]].to_numpy()
    return plain_problem(points, sizes, k, sizes.sum() / k * np.array([1 - tolerance, 1 + tolerance]))


def progress(problem, seed):
    """The seconds at which a default search found each new best, with its cost."""
    start = time.perf_counter()
    return [(time.perf_counter() - start, found.cost) for found in improvements(problem, Effort(seed=seed))]


def one_run(method, limit, problem, seed):
    return method.solve(problem, Effort(seed=seed, restarts=1, time_limit=limit)).labels


def k_means_constrained(problem, seed):
    from k_means_constrained import KMeansConstrained

    bounds = {"size_min": int(problem.min_size), "size_max": int(problem.max_size)}
    return KMeansConstrained(problem.n_strata, **bounds, random_state=seed).fit_predict(problem.points).astype(np.int64)
