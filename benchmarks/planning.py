"""`plan` on the US counties: its time, its promises against 2,000 samples of households, and a frame that has aged."""

import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from scipy.special import ndtri

import stratune
from benchmarks.measuring import markdown_table, timed
from stratune.area.planning.naming import target_names

AMOUNTS = {"median_household_income": 0.8, "median_home_value": 0.7}
"""The CV among a county's synthetic households."""
RATES = ["poverty_rate", "unemployment_rate", "pct_bachelors", "pct_age_65_plus"]
RESPONSE = 0.7
SETTINGS = {
    "id": "fips",
    "size": "population",
    "workload": "households",
    "variables": [*AMOUNTS, "latitude", "longitude"],
    "psu": "cbsa_code",
    "by": "region",
    "psu_cost": 60_000,
    "interview_cost": 150,
    "response_rate": RESPONSE,
    "within_sd": {name: f"{name}_sd" for name in AMOUNTS},
    "percentages": RATES,
    "targets": {
        "median_household_income": 0.007,
        "median_home_value:region": 0.025,
        "poverty_rate:region": 0.04,
        "unemployment_rate": 0.03,
        "pct_bachelors:region": 0.03,
        "pct_age_65_plus": 0.02,
    },
}


def run(data, samples=2000):
    now, then = (read(data / "counties" / name) for name in ("us_counties.csv", "us_counties_2010.csv"))
    plan, seconds = timed(stratune.plan, frame=now, **SETTINGS)
    opening = (
        f"Four regions and six targets ({plan.targets.height} estimates) took {seconds:.0f} s to plan: "
        f"{plan.n_psus} PSUs and {plan.n_interviews:,} interviews."
    )
    return "\n\n".join([opening, promise_table(plan, now, samples), ageing_table(then, now, samples)])


def read(path):
    counties = pl.read_csv(path, schema_overrides=dict.fromkeys(["fips", "fips_2019", "cbsa_code"], pl.String))
    counties = counties.with_columns(pl.col(*AMOUNTS, *RATES).fill_null(strategy="mean")).sort("fips")
    return counties.with_columns((pl.col(name) * cv).alias(f"{name}_sd") for name, cv in AMOUNTS.items())


def drawn(plan, samples):
    """The design that the plan's own file gives, with trial draws."""
    with tempfile.TemporaryDirectory() as folder:
        saved = plan.save(Path(folder) / "plan", report=False)
        return stratune.design(saved / "design.toml", draws=samples, seed=1)


def household_values(means, name, ranks):
    """A county's households stand at even quantiles of a lognormal, or of a yes or no, with the county's mean."""
    if name in RATES:
        return 100.0 * (ranks < means / 100)
    spread = np.sqrt(np.log1p(AMOUNTS[name] ** 2))
    return means * np.exp(spread * ndtri(ranks) - spread**2 / 2)


def promise_table(plan, counties, samples):
    design, rng = drawn(plan, samples), np.random.default_rng(1)
    counties = counties.join(design.members.select("fips", "psu"), "fips").sort("psu", "fips")
    sizes, regions = counties["households"].to_numpy(), counties["region"].to_numpy()
    ends = np.cumsum(sizes)
    spans = counties.with_columns(first=ends - sizes).group_by("psu").agg(pl.min("first"), n=pl.sum("households"))
    spans = spans.join(design.psus.select("psu", "weight", "within_rate"), "psu")
    targets = plan.targets.select("variable", "domain").rows()
    inside = {domain: (regions == domain) | (domain is None) for _, domain in targets}
    estimates = []
    for sample in design.draws.join(spans, "psu").sort("draw", "psu").partition_by("draw"):
        first, n, weight, rate = (sample[name].to_numpy() for name in ("first", "n", "weight", "within_rate"))
        counts = np.maximum(1, (n * np.minimum(rate, 1) * RESPONSE + rng.random(len(n))).astype(int))
        homes = np.concatenate([a + rng.choice(b, m, replace=False) for a, b, m in zip(first, n, counts, strict=True)])
        county, weights = np.searchsorted(ends, homes, side="right"), np.repeat(weight * n / counts, counts)
        ranks = (ends[county] - homes - 0.5) / sizes[county]
        values = {name: household_values(counties[name].to_numpy()[county], name, ranks) for name in [*AMOUNTS, *RATES]}
        estimates.append(
            [np.average(values[name], weights=weights * inside[domain][county]) for name, domain in targets]
        )
    found = np.std(estimates, axis=0, ddof=1) / plan.targets["value"].to_numpy()
    figures = plan.targets.select("target_cv", "cv", "frame_cv", "fitted").rows()
    rows = [
        [
            name + " (fitted)" * fitted,
            *(f"{cv:.3%}" for cv in (*cvs, got)),
            f"{got / cvs[2]:.3f}",
            f"{got / cvs[0]:.3f}",
        ]
        for name, (*cvs, fitted), got in zip(target_names(plan.targets), figures, found, strict=True)
    ]
    header = ["Mean of", "Target", "Promised", "Promised if the frame does not age", f"CV of {samples:,} samples"]
    return markdown_table([*header, "÷ the last promise", "÷ target"], rows)


def ageing_table(then, now, samples):
    """A plan from the 2010 frame, and the between-PSU CV that its design has for the values of 2019."""
    plan = stratune.plan(frame=then, **SETTINGS)
    design = drawn(plan, samples)
    later = (
        then.select("fips", "fips_2019").join(design.members, "fips").join(now, left_on="fips_2019", right_on="fips")
    )
    draws = design.draws.join(design.psus.select("psu", "weight"), "psu")
    rows = []
    for name, target in zip(target_names(plan.targets), plan.targets.iter_rows(named=True), strict=True):
        if target["fitted"]:
            domain = later.filter(region=target["domain"]) if target["domain"] else later
            totals = domain.group_by("psu").agg(y=pl.col(target["variable"]).dot("households"), x=pl.sum("households"))
            means = (
                draws.join(totals, "psu").group_by("draw").agg(pl.col("weight").dot("y") / pl.col("weight").dot("x"))
            )
            on_frame = np.sqrt(target["frame_cv"] ** 2 - target["within_cv"] ** 2)
            cvs = on_frame, target["between_cv"], means["weight"].std() / means["weight"].mean()
            rows.append([name, *(f"{cv:.3%}" for cv in cvs)])
    return markdown_table(
        ["Between-PSU CV, planned in 2010", "On the 2010 frame", "Promised", "For the 2019 values"], rows
    )
