"""20,000 repeats of drawing US PSUs and then resizing the sample, or selecting households in it."""

from functools import partial

import numpy as np
import polars as pl
from scipy.stats import binom

import stratune
from benchmarks.measuring import markdown_table
from stratune.area.resizing.records import saved_ladder
from stratune.area.sampling import sampler_for
from stratune.area.saved import saved_frame
from stratune.area.segments import selection
from stratune.area.variance import trial_errors

SETTINGS = {
    "id": "fips",
    "size": "population",
    "variables": ["median_home_value", "median_household_income", "latitude", "longitude"],
    "other_variables": ["unemployment_rate", "poverty_rate", "pct_bachelors", "pct_black"],
    "psu": "cbsa_code",
    "by": "division",
    "self_representing": 2_500_000,
    "n_strata": 68,
    "missing": "group-mean",
    "search_work": 0.03,
    "seed": 1,
}
HEADER = [
    "First design",
    "PSUs",
    "Nested",
    "Largest bias of 8 totals, in standard errors",
    "Bonferroni p of PSUs' frequencies",
]
SHOWN = {"median_household_income": "CV of income (fitted)", "poverty_rate": "CV of poverty"}


def run(data, repeats=20_000):
    now, then = (data / "counties" / name for name in ("us_counties.csv", "us_counties_2010.csv"))
    common = SETTINGS | {"draws": repeats}
    first = stratune.design(frame=now, **common)
    pairs = stratune.design(frame=now, **common | {"n_strata": 34, "psus_per_stratum": 2})
    redesign = stratune.design(frame=now, **common, previous=stratune.design(frame=then, **SETTINGS))
    rows = [
        *chain("Balanced", first, [[73, 60, 66, 110], [109, 100]]),
        *chain("Two a stratum", pairs, [[73], [109]]),
        *chain("Redesign", redesign, [[73], [109]]),
    ]
    return "\n\n".join([markdown_table([*HEADER, *SHOWN.values()], rows), second_stage(first, repeats)])


def chain(name, design, paths):
    """Each trial draw of the design is a first sample, and goes through the resizes that a real one would."""
    frame, rng = saved_frame(design), np.random.default_rng(1)
    start = saved_ladder(design, frame, seed=2, jobs=None)
    yield [name, design.n_selected, "", *scores(frame, start.stages[0])]
    for path in paths:
        ladder, earlier = start, start.stages[0]
        for step, count in enumerate(path, 1):
            if count < ladder.stages[-1].n_psus:
                ladder = ladder.cut(count, ladder.first.self_representing, partial(sampler_for, frame), rng)
            ladder, stage = ladder.climb(count, 0, np.random.default_rng(3))
            inner, outer = sorted([earlier.samples, stage.samples], key=np.sum)
            nested = (outer >= inner).all(axis=1) & (stage.samples.sum(axis=1) == count)
            sizes = " → ".join(map(str, [design.n_selected, *path[:step]]))
            yield [name, sizes, f"{nested.mean():.3%}", *scores(frame, stage)]
            earlier = stage


def scores(frame, stage):
    design, samples = stage.design, stage.samples[1:]
    totals, n = frame.variables.totals, len(samples)
    errors = trial_errors(design, np.nonzero(samples)[1].reshape(n, -1))(totals)
    cvs = dict(zip(frame.variables.names, errors.std(axis=0) / totals.sum(axis=0), strict=True))
    counts, p = samples.sum(axis=0), design.probabilities
    least_p = 2 * np.minimum(binom.cdf(counts, n, p), binom.sf(counts - 1, n, p)).min()
    z = np.abs(errors.mean(axis=0)) / errors.std(axis=0) * np.sqrt(n)
    return [f"{z.max():.2f}", f"{min(1, least_p * (p < 1).sum()):.2f}", *(f"{cvs[name]:.3%}" for name in SHOWN)]


def second_stage(design, repeats, rate=0.001, take=8):
    """Each PSU gets a household for every 250 people, in very uneven blocks whose values grow with their size."""
    rng, psus = np.random.default_rng(4), design.psus.with_row_index()
    draws = design.draws.join(psus.select("psu", "index"), "psu").partition_by("index", as_dict=True)
    estimates, truth = np.zeros((repeats, 2)), np.zeros(2)
    for index, probability, households in psus.select("index", "probability", pl.col("population") // 250 + 1).rows():
        sizes = rng.multinomial(households, rng.dirichlet(np.full(households // 60 + 1, 0.5)))
        values = np.repeat(np.log1p(sizes), sizes) + rng.exponential(size=households)
        truth += households, values.sum()
        plan = selection.by_rate_and_take(sizes, rate / probability, take, 1)
        joined = np.bincount(plan.segment_of, sizes).astype(int)
        firsts, intervals = np.cumsum(joined) - joined, np.maximum(1, plan.probabilities / plan.rate)
        weights = intervals / plan.probabilities / probability
        for draw in draws[index,]["draw"] if (index,) in draws else ():
            for j in selection.systematic_hits(plan.probabilities, rng.random()):
                lines = selection.household_lines(joined[j], intervals[j], intervals[j] * (1 - rng.random()))
                estimates[draw - 1] += weights[j] * len(lines), weights[j] * values[firsts[j] + lines - 1].sum()
    errors = estimates / truth - 1
    rows = [
        [name, f"{error.mean():+.4%}", f"{error.std() / np.sqrt(repeats):.4%}"]
        for name, error in zip(["Households", "A value that grows with the block's size"], errors.T, strict=True)
    ]
    return markdown_table([f"Total from {repeats:,} second stages", "Bias", "Its standard error"], rows)
