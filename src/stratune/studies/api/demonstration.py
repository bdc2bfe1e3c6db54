"""The `demo` command."""

from importlib.resources import as_file, files

import polars as pl

from stratune.area.example import DESIGNS, example_tables
from stratune.area.planning.example import PLAN, example_blocks
from stratune.business.sampling.api import sample
from stratune.commands.command import build_result, command
from stratune.commands.settings import Settings
from stratune.io import read_table
from stratune.strata.api import stratify
from stratune.studies.api.evaluation import evaluate
from stratune.studies.result.demonstration import DemoResult
from stratune.studies.synthetic import synthetic_population

VARIABLES = ("median_property_value", "median_income", "latitude", "longitude")
CELLS, GROUPS = ("state", "industry", "area"), ("state", "industry")
SURVEY = """\
sample = "sample.csv"
frame = "population.csv"         # every unit's past; or give census, with the totals of the cells
benchmark_period = "2015-12"

id = "unit"
value = "employment"
cells = ["state", "industry", "area"]
fit_by = ["state", "industry"]   # the groups within which weights are smoothed

stratum = "stratum"              # turns standard errors on
cluster = "account"
"""


@command(Settings)
def demo(settings: Settings) -> DemoResult:
    """Stratify the first paper's Northeast, and estimate from a synthetic employer survey.

    Saved, the result holds all these data and an example design, on which to try the other commands.

    Returns:
        The scores in `solvers` and `estimators`, and the data as further tables.

    Example:
        >>> stratune.demo().northeast.height
        41
    """
    with as_file(files("stratune") / "examples" / "northeast.csv") as path:
        northeast = read_table(path, "frame", settings).tidied(numbers=VARIABLES)
    solved = [
        stratify(
            northeast,
            id="id",
            size="population",
            variables=VARIABLES,
            n_strata=6,
            method=method,
            compare="published_stratum",
            jobs=settings.jobs,
        )
        for method in ("friedman-rubin", "pseudo-assignment", "search")
    ]
    scores = [
        ("as published", solved[0].summary["compared"]["trace_w"]),
        *((each.method, each.trace_w) for each in solved),
    ]

    population = synthetic_population(seed=1, units=12_000)
    drawn = sample(
        population,
        id="unit",
        value="employment",
        period="period",
        benchmark_period="2015-12",
        by=GROUPS,
        cells=CELLS,
        cluster="account",
        fraction=0.15,
        seed=1,
    )
    reports = drawn.sample.filter(pl.col("period") >= "2015-12")
    scored = evaluate(
        reports,
        census=drawn.census,
        frame=population,
        id="unit",
        value="employment",
        cells=CELLS,
        fit_by=GROUPS,
        jobs=settings.jobs,
        methods=("design-weights", "robust", "loess-published", "loess", "composite-without-frame", "composite"),
    )
    areas = example_tables()
    tables = {
        "solvers": pl.DataFrame(scores, ["method", "trace_w"], orient="row"),
        "assignment": solved[-1].assignment,
        "estimators": scored.tables["tables"].filter(scope="cells"),
        "northeast": northeast,
        "population": population,
        "sample": reports,
        "census": drawn.census,
        **areas,
        "blocks": example_blocks(areas["counties_2020"]),
    }
    return build_result(
        DemoResult,
        settings,
        tables=tables,
        headline={"designs": DESIGNS | {"plan.toml": PLAN, "survey.toml": SURVEY}},
        inputs={},
    )
