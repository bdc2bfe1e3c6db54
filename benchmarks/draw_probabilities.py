"""Each way of drawing, 100,000 times on the US counties: the PSUs' frequencies, and the counts in every draw."""

import numpy as np
import polars as pl
from scipy.stats import binom

from benchmarks.balanced_draw import design, same_strata
from benchmarks.measuring import markdown_table

HEADER = [
    "Way of drawing",
    "Draws",
    "Mean z² of PSUs' frequencies",
    "Bonferroni p",
    "Wrong counts in strata",
    "In states",
]


def ways(data):
    """Each way's settings. The strata need not be good ones, so the search is short."""
    quick, pairs = {"search_work": 0.05}, {"n_strata": 34, "psus_per_stratum": 2}
    one, two = same_strata(design(data, **quick)), pairs | same_strata(design(data, **quick, **pairs))

    def earlier(**changes):
        return {"previous": design(data, "us_counties_2010.csv", **quick, **changes)}

    independent = {"selection": "independent"}
    yield "Controlled by state", one | {"balance": "state"}
    yield "Redesign, balanced", one | earlier()
    yield "Balanced", one
    yield "Two a stratum, independent", two | independent
    yield "Independent", one | independent
    yield "Redesign, Ohlsson's method", one | independent | earlier(**independent)
    yield "Two a stratum, controlled by state", two | {"balance": "state"}
    yield "Redesign, two a stratum", two | earlier(**pairs)


def figures(result):
    """The p-value is the least of the PSUs' exact ones, times their number."""
    psus, draws = result.psus, result.draws["draw"].max()
    samples = result.draws["psu"].cast(pl.Enum(psus["psu"])).to_physical().to_numpy().reshape(draws, -1)
    chances = psus["probability"].to_numpy()
    counts, random = np.bincount(samples.ravel(), minlength=len(chances)), chances[chances < 1]
    counts = counts[chances < 1]
    tails = np.minimum(binom.cdf(counts, draws, random), binom.sf(counts - 1, draws, random))
    squares = (counts - draws * random) ** 2 / (draws * random * (1 - random))

    def wrong(column):
        labels = psus[column].rank("dense").to_numpy()
        expected = np.bincount(labels, chances)
        found = (np.bincount(labels[sample], minlength=len(expected)) for sample in samples)
        return sum((np.abs(numbers - expected) > 1 - 1e-9).any() for numbers in found)

    states = wrong("state") if "control" in result.tables else ""
    return [
        f"{draws:,}",
        f"{squares.mean():.3f}",
        f"{min(1, 2 * tails.min() * len(tails)):.2f}",
        wrong("stratum"),
        states,
    ]


def run(data, draws=100_000):
    return markdown_table(HEADER, [[name, *figures(design(data, draws=draws, **way))] for name, way in ways(data)])
