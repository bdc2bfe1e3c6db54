"""A release on real data: the coverage of what it quotes, variables together and alone, and a year of late reports."""

import numpy as np
import polars as pl

import stratune
from benchmarks import release_samples
from benchmarks.measuring import markdown_table

WELL_VARIABLES = {"value": "oil,water,liquids,gas", "sums": "liquids=oil+water", "ratios": "water_cut=water/liquids"}
JOB_VARIABLES = {"value": "employment,year_before", "ratios": "growth=employment/year_before"}
YEARS = (2016, 2017, 2018, 2019)


def run(data, samples=4):
    every_well = [release_samples.wells(data, year) for year in YEARS]
    wells = [each._replace(rows=each.rows.filter((pl.col("size").first() > 0).over("unit"))) for each in every_well]
    frame = release_samples.well_records(data)
    coverage = [
        *coverage_rows("wells that produce at the benchmark", wells, WELL_VARIABLES, samples),
        *coverage_rows("the same, oil not in the census", wells, {"value": "liquids,oil"}, samples, lacking="oil"),
        *coverage_rows("all wells, new ones too", every_well, WELL_VARIABLES, samples),
        *coverage_rows("the same, with a frame", every_well, WELL_VARIABLES, samples, frame=frame),
        *coverage_rows("employment", [release_samples.employment(data)], JOB_VARIABLES, samples // 2),
    ]
    return "\n\n".join(
        [
            f"Coverage of 95% intervals under the default, over {samples} samples of each of {len(YEARS)} years of the "
            f"wells and {samples // 2} of employment, against the true sums:",
            markdown_table(["Data", "Figure", "Cells", "Totals"], coverage),
            "RMSE when oil, water and liquids are made to add up, over the RMSE of each alone:",
            markdown_table(
                ["Variable", "Cells' levels", "Cells' changes", "Total level"], together_rows(wells, samples)
            ),
            replay(release_samples.receipts(data)),
        ]
    )


def quoted(result):
    """Each kind of figure with its keys, as a value and the bounds of its interval."""
    is_ratio = pl.col("variable").is_in(list(result.ratios))
    levels = pl.concat([result.totals, result.estimates.with_columns(total=pl.lit("cell"))], how="diagonal")
    kinds = {
        "ratios": (levels.filter(is_ratio), "level"),
        "levels": (levels.filter(~is_ratio), "level"),
        **{f"percent changes over {n}": (result.changes.filter(span=n), "percent_change") for n in (1, 3, 12)},
        "averages": (result.averages, "level"),
    }
    keys = ["total", *result.cell_columns, "variable", "period"]
    return pl.concat(
        table.select(
            pl.concat_str(keys, separator="|", ignore_nulls=True).alias("key"),
            "total",
            "variable",
            kind=pl.lit(kind),
            value=name,
            lower=f"{name}_lower" if f"{name}_lower" in table else pl.lit(None),
            upper=f"{name}_upper" if f"{name}_upper" in table else pl.lit(None),
        )
        for kind, (table, name) in kinds.items()
    )


def true_figures(population, options):
    """The census put through the same arithmetic, with each cell as one unit that counts for itself."""
    census = population.census(options["value"].split(","))
    enumerated = census.with_columns(unit=pl.concat_str(population.cells, separator="|"), weight=1)
    estimated = population.estimate(enumerated, census, method="design-weights", **options)
    return quoted(stratune.rebenchmark(estimated, census=census, method="replace"))


def drawn(population, seed, frame):
    """With a frame, only the units that it has at the benchmark can be drawn."""
    sample = population.sample(seed)
    return sample if frame is None else sample.join(frame.filter(period=sample["period"].min()), "unit", "semi")


def coverage_rows(name, populations, options, samples, lacking=None, frame=None):
    found = []
    for population in populations:
        truth = true_figures(population, options).select("key", "kind", truth="value")
        census = population.census([each for each in options["value"].split(",") if each != lacking])
        for seed in range(samples):
            result = population.estimate(
                drawn(population, seed, frame), census, frame=frame, stratum="stratum", **options
            )
            rows = quoted(result).join(truth, ["key", "kind"]).drop_nulls(["truth", "lower"])
            found.append(rows.filter(variable=lacking) if lacking else rows)
    slack = 1e-9 * pl.col("truth").abs()
    covered = pl.col("truth").is_between(pl.col("lower") - slack, pl.col("upper") + slack)
    is_cell = pl.col("total") == "cell"
    shares = (
        pl.concat(found)
        .group_by("kind")
        .agg(cells=covered.filter(is_cell).mean(), totals=covered.filter(~is_cell).mean())
    )
    return [[name, kind, f"{cells:.1%}", f"{totals:.1%}"] for kind, cells, totals in shares.sort("kind").iter_rows()]


def together_rows(populations, samples):
    names, squares = ["oil", "water", "liquids"], []
    for population in populations:
        census = population.census(names).sort(*population.cells, "period")
        for seed in range(samples):
            sample = population.sample(seed)
            joint = population.estimate(sample, census, value=names, sums=WELL_VARIABLES["sums"]).estimates
            alone = [population.estimate(sample, census, value=name).estimates for name in names]
            squares.append(
                [
                    [squared_errors(table, census[name]) for table in (joint.filter(variable=name), own)]
                    for name, own in zip(names, alone, strict=True)
                ]
            )
    together, alone = np.sum(squares, axis=0).swapaxes(0, 1)
    return [
        [name, *(f"{each:.3f}" for each in row)] for name, row in zip(names, np.sqrt(together / alone), strict=True)
    ]


def squared_errors(estimates, truth):
    errors = (estimates["level"] - truth).fill_null(0).to_numpy().reshape(-1, 13)
    return [(errors**2).sum(), (np.diff(errors) ** 2).sum(), (errors.sum(axis=0) ** 2).sum()]


def replay(population):
    """Each month's run has the reports that had arrived by then. An amendment comes a month after its report."""
    sample, census = population.sample(0), population.census(["receipts"])
    periods, options = sorted(sample["period"].unique()), {"value": "receipts", "stratum": "stratum"}
    index = pl.col("period").replace_strict(periods, range(len(periods)))
    arrives = index + pl.col("lag").fill_null(1) - 1
    result, gaps, reviewed = None, [], []
    for month in [*range(1, len(periods)), np.inf]:
        figure = pl.when(arrives < month).then("receipts").when(arrives <= month).then("first_receipts")
        known = sample.filter(index <= month).with_columns(receipts=figure)
        result = population.estimate(known, census, previous=result, **options)
        afresh = population.estimate(known, census, **options)
        is_open = pl.col("period").is_in(result.open_periods)
        ours, theirs = (
            each.estimates.filter(is_open).select("level", "change", "level_se") for each in (result, afresh)
        )
        gaps.append(np.nanmax(np.abs(ours.to_numpy() - theirs.to_numpy())))
        reviewed.append(result.review.head(5)["period"].is_in(result.open_periods).mean())
    closed = result.unrevised.filter(total="all")
    most = (closed["difference"] / closed["level"]).abs().max() or 0
    return (
        f"Replaying the receipts in {len(gaps)} runs, the last on the final data, the open periods' levels, changes "
        f"and errors differ from those of a single run on the same reports by at most {max(gaps):g}. Reports that "
        f"came after a period was closed would have moved its total by at most {most:.2%}. Of the first five rows "
        f"of the review lists, {np.mean(reviewed):.0%} are about open periods."
    )
