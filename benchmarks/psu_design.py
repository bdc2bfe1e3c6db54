"""Independent strata on the US counties: time, the paper's layout, overlap, and draws against the formulas."""

import numpy as np
import polars as pl
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import binom

import stratune
from benchmarks.measuring import markdown_table, timed
from stratune.area.overlap import Redesign, link
from stratune.area.redesign import PLANS
from stratune.area.selection import AreaDesign, draw

SETTINGS = {
    "id": "fips",
    "size": "population",
    "variables": ["median_home_value", "median_household_income", "latitude", "longitude"],
    "other_variables": ["unemployment_rate", "poverty_rate"],
    "psu": "cbsa_code",
    "self_representing": 2_500_000,
    "missing": "group-mean",
    "seed": 1,
}
INDEPENDENT = {"objective": "trace-w", "selection": "independent"}
DIVISIONS = {"by": "division", "n_strata": 68}
PAPER = {
    "by": "region,cbsa_type",
    "stratum_size": {"metro": 3e6, "micro": 2e6, "none": 1.2e6},
    "area": "land_area_sqmi",
}


def run(data, draws=20_000, time_limit=None):
    folder, common = data / "counties", SETTINGS | INDEPENDENT | {"time_limit": time_limit}
    frame, adjacency = folder / "us_counties.csv", folder / "us_county_adjacency.csv"
    layouts = {
        "2019, by division": timed(stratune.design, frame=frame, **common, **DIVISIONS),
        "2019, region by class": timed(stratune.design, frame=frame, adjacency=adjacency, **common, **PAPER),
        "2010, by division": timed(stratune.design, frame=folder / "us_counties_2010.csv", **common, **DIVISIONS),
    }
    new, paper, old = (result for result, _ in layouts.values())
    same_strata = dict(new.psus.filter(~pl.col("self_representing")).select("psu", "stratum").iter_rows())
    redesigns = {
        method: timed(
            stratune.design, frame=frame, previous=old, overlap=method, pin=same_strata, **common, **DIVISIONS
        )
        for method in PLANS
    }
    sections = [layout_table(layouts), merging_table(paper, adjacency), overlap_table(old, redesigns, draws)]
    return "\n\n".join([*sections, variance_table(new, draws)])


def layout_table(layouts):
    header = [
        "Design",
        "PSUs",
        "Self-representing",
        "Strata",
        "Largest deviation",
        "Selected",
        "Trace(W)",
        "Seconds",
    ]
    rows = [
        [
            name,
            f"{r.n_psus:,}",
            r.n_self_representing,
            r.n_strata,
            f"{r.largest_deviation:.2%}",
            r.n_selected,
            f"{r.trace_w:,.1f}",
            f"{seconds:.1f}",
        ]
        for name, (r, seconds) in layouts.items()
    ]
    return markdown_table(header, rows)


def merging_table(result, adjacency):
    counties = result.joined_frame.with_columns(psu=result.members["psu"]).filter(cbsa_type="none")
    place = {county: row for row, county in enumerate(counties["fips"])}
    pairs = pl.read_csv(adjacency, infer_schema=False).iter_rows()
    a, b = np.array([(place[x], place[y]) for x, y in pairs if x in place and y in place]).T
    inside = (counties["psu"].gather(a) == counties["psu"].gather(b)).to_numpy()
    _, pieces = connected_components(coo_array((np.ones(inside.sum()), (a[inside], b[inside])), (len(place),) * 2))
    rows = []
    for name, key in (("Counties alone", "fips"), ("Merged", "psu")):
        psus = (
            counties.with_columns(piece=pieces)
            .group_by(key)
            .agg(pl.len(), pl.sum("population", "land_area_sqmi"), pl.n_unique("piece", "state"))
        )
        faults = [pl.col("population") < 7500, (pl.col("len") > 1) & (pl.col("land_area_sqmi") > 3000)]
        faults += [pl.col("piece") > 1, pl.col("state") > 1]
        rows.append([name, f"{psus.height:,}", *(psus.filter(fault).height for fault in faults)])
    header = [
        "Rural PSUs",
        "Number",
        "Under 7,500 people",
        "Merged past 3,000 sq mi",
        "Not contiguous",
        "Across states",
    ]
    return markdown_table(header, rows)


def design_of(result):
    return AreaDesign(result.psus["stratum"].to_numpy() - 1, result.psus["probability"].to_numpy())


def psu_numbers(result):
    return result.members.join(result.psus.with_row_index("number"), on="psu").select("fips", "number")


def overlap_table(old, redesigns, draws):
    """Each draw redraws the old sample too. The p-value is the least of the PSUs' exact ones, times their number."""
    rows = []
    for method, (result, seconds) in redesigns.items():
        counties = result.joined_frame.join(psu_numbers(result), on="fips").join(
            psu_numbers(old), on="fips", how="left"
        )
        old_of, new_of = (counties[name].cast(int).fill_null(-1).to_numpy() for name in ("number_right", "number"))
        links = link(old_of, new_of, counties["population"].cast(float).to_numpy())
        redesign, drawn = (
            Redesign(design_of(old), design_of(result), links),
            ~result.psus["self_representing"].to_numpy(),
        )
        plan, rng, selected, kept = PLANS[method](redesign), np.random.default_rng(0), 0, []
        for _ in range(draws):
            old_sample = draw(redesign.old, rng)
            sample = plan.draw(old_sample, rng)
            selected += sample
            kept.append(redesign.covered(old_sample) @ (sample & drawn))
        counts, chances = selected[drawn], redesign.new.probabilities[drawn]
        tails = np.minimum(binom.cdf(counts, draws, chances), binom.sf(counts - 1, draws, chances))
        squares = (counts - draws * chances) ** 2 / (draws * chances * (1 - chances))
        rows.append(
            [
                method,
                f"{result.expected_overlap:.2f}",
                f"{result.expected_overlap / result.independent_overlap:.2f}",
                f"{np.mean(kept):.2f} ± {np.std(kept) / draws**0.5:.2f}",
                f"{squares.mean():.3f}",
                f"{min(1, 2 * tails.min() * len(tails)):.2f}",
                f"{seconds:.1f}",
            ]
        )
    header = ["Overlap, 2010 to 2019", "Expected PSUs kept", "Against independent", f"Mean of {draws:,} draws"]
    return markdown_table([*header, "Mean z² of PSUs' frequencies", "Bonferroni p", "Seconds, strata given"], rows)


def variance_table(result, draws):
    design, rng = design_of(result), np.random.default_rng(0)
    expanded = result.psus.select(
        pl.col(result.variance["variable"]) * pl.col("population") * pl.col("weight")
    ).to_numpy()
    estimates = np.array([expanded[draw(design, rng)].sum(axis=0) for _ in range(draws)])
    rows = [
        [
            row["variable"],
            *(f"{row[cv]:.3%}" for cv in ("cv", "size_sorted_cv", "unstratified_cv")),
            f"{observed / row['variance']:.3f}",
        ]
        for row, observed in zip(result.variance.iter_rows(named=True), estimates.var(axis=0, ddof=1), strict=True)
    ]
    header = ["Variable", "CV", "Size-sorted strata", "No strata", f"Variance of {draws:,} draws ÷ formula"]
    return markdown_table(header, rows)
