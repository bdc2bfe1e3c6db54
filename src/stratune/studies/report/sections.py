"""The pages of `evaluate`, `simulate` and `demo`."""

from collections.abc import Iterator

import polars as pl

from stratune.charts import maps
from stratune.charts.page import Listing, Section, Summary, Tables, Topic, percentages
from stratune.charts.places import locate
from stratune.charts.wording import counted, enumerated
from stratune.studies.report.charts import error_chart, evaluation_coverage, evaluation_errors, simulation_coverage
from stratune.studies.report.scores import extreme_cells, paper_tables

HEADINGS = {
    "rmse": "RMSE",
    "rmse_mc_error": "its Monte Carlo error",
    "bias_mc_error": "its Monte Carlo error",
    "rmse_ratio": "RMSE ratio",
    "rmse_of_total": "RMSE of the total",
    "median_abs_revision_%": "median absolute revision (%)",
}
CRITERIA = [
    Topic("Change error", "The mean, over the periods, of the absolute error of the change from one to the next."),
    Topic("Revision", "The estimate less the truth in the last period. The relative revision is that over the truth."),
    Topic("Coverage", "The share of the 95% intervals that hold the truth. It should be near 95%."),
]
OVER_SAMPLES = [
    Topic("Bias and RMSE", "The mean error of a change, and the root of its mean squared error, over the samples."),
    Topic("Monte Carlo error", "The standard error that a score has because only so many samples were drawn."),
]


def _scores(table: pl.DataFrame, caption: str) -> Listing:
    return Listing(percentages(table, "coverage", "level_coverage"), caption, headings=HEADINGS)


def evaluation_sections(tables: Tables, summary: Summary, overview: pl.DataFrame) -> Iterator[Section]:
    """The page of `evaluate`."""
    scores, value = tables["tables"], summary["settings"]["value"]
    overall = _scores(overview, f"Each method's scores. Errors are in {value}.")
    yield Section("Errors in the cells", [overall, evaluation_errors(tables, summary)])
    totals = scores.filter(criterion="change_error").pivot("scope", index=["benchmark_period", "method"], values="mean")
    note = "A method that is better in the cells can be worse in their sums, where its bias adds up and noise does not."
    yield Section("Errors in totals", [note, Listing(totals, f"Mean absolute error of the change ({value})")])
    if "coverage" in tables["cells"]:
        yield Section("Standard errors", [evaluation_coverage(tables)])
    keys = [*summary["cell_columns"], "benchmark_period"]
    yield from extreme_cells(tables, keys, summary)
    yield paper_tables(scores.filter(scope="cells"), value, withheld=tables["withheld"].height > 0)
    years = enumerated([f"{first} to {last}" for first, last in summary["benchmark_years"].items()])
    scope = f"Each method started from the census and ran on the sample's reports: {years}. The census is the truth."
    yield Section("How the methods were scored", [Topic("Scope", scope), *CRITERIA])


def simulation_sections(tables: Tables, summary: Summary, overview: pl.DataFrame) -> Iterator[Section]:
    """The page of `simulate`."""
    value = summary["settings"]["value"]
    yield Section(
        "Errors in the cells",
        [_scores(overview, f"Each method's errors of the change ({value})"), error_chart(tables["tables"], value)],
    )
    figures = ["method", "bias", "bias_mc_error", "rmse", "rmse_mc_error", "rmse_ratio"]
    by_size = tables["by_size"].sort("quarter", maintain_order=True).select("quarter", *figures)
    by_total = tables["by_total"].sort("total", maintain_order=True).select("total", *figures)
    yield Section(
        "By size of sample, and in totals",
        [
            f"Errors of the change ({value}), each with its Monte Carlo error. The ratio is to the first method.",
            _scores(by_size, "Cells, from the quarter with the smallest samples to that with the largest"),
            _scores(by_total, "Totals"),
        ],
    )
    yield paper_tables(tables["tables"], value, withheld=tables["withheld"].height > 0)
    if summary["coverage_samples"]:
        yield Section("Standard errors", [simulation_coverage(tables)])
    yield from extreme_cells(tables, summary["cell_columns"], summary)
    truth = (
        "the population's own totals" if summary["settings"]["truth"] == "total" else "the links of all matched units"
    )
    scope = (
        f"Every method ran on the same {counted(summary['samples'], 'sample')}, from {summary['benchmark_period']} to "
        f"{summary['last_period']}. The truth is {truth}."
    )
    yield Section("How the methods were scored", [Topic("Scope", scope), *OVER_SAMPLES, *CRITERIA])


def demo_sections(tables: Tables) -> Iterator[Section]:
    """The page of `demo`."""
    assignment = tables["assignment"]
    psus = assignment.select("stratum", "id", psu="id", selected=False)
    strata = [maps.MapPanel("", assignment["stratum"].unique().sort().to_list())]
    yield Section(
        "Design",
        [
            Listing(tables["solvers"], "The sum of squares within strata", headings={"trace_w": "Trace(W)"}),
            maps.overview_map(locate(psus, psus, assignment, {}, []), strata),
        ],
    )
    yield Section("Estimation", [error_chart(tables["estimators"], "employment")])
    yield paper_tables(tables["estimators"], "employment")
