"""The `simulate` command."""

from contextlib import closing

from stratune.business.sampling.description import plan_headline
from stratune.commands.command import build_result, command
from stratune.core.progress import progress
from stratune.io import read_panel
from stratune.studies.checkpoint import Checkpoint
from stratune.studies.inputs import prepare
from stratune.studies.outputs import study_tables
from stratune.studies.result.simulation import SimulateResult
from stratune.studies.settings import SimulateSettings
from stratune.studies.simulation import Study
from stratune.studies.synthetic import synthetic_population
from stratune.studies.tally import Tally
from stratune.studies.workers import answers


@command(SimulateSettings)
def simulate(settings: SimulateSettings) -> SimulateResult:
    """Draw many samples from a population, and measure each estimator's bias, error and coverage.

    With `out`, the study saves as it goes, and the same call resumes it.

    Returns:
        A row for each method in `methods`, and the same statistics `by_size` of sample and `by_total`.

    Example:
        >>> stratune.simulate(units=2000, samples=3, coverage_samples=0, jobs=1).methods.height
        3
    """
    estimators = settings.estimators(settings.methods)
    source = settings.population
    if source is None:
        source = synthetic_population(settings.scenario, seed=settings.seed, units=settings.units)
    table = read_panel(source, "population", settings, period=settings.period, value=settings.value)
    prepared = prepare(table, settings, estimators)
    settings.expect_rows("cells", prepared.cells.height * len(estimators))
    tally, resumed = _run(prepared.study, settings)
    tables = study_tables(prepared, tally)
    headline = {
        "samples": tally.count,
        "coverage_samples": min(tally.count, settings.coverage_samples),
        "resumed_samples": resumed,
        "benchmark_period": prepared.periods[0],
        "last_period": prepared.periods[-1],
        "cell_columns": tables["cells"].columns[1 : 1 + prepared.cells.width],
        "rmse": dict(tables["methods"].select("method", "rmse").iter_rows()),
        "enumeration_rmse": prepared.enumeration.rmse,
        **plan_headline(prepared.study.plan),
    }
    inputs = {"population": table}
    return build_result(
        SimulateResult, settings, tables=tables, headline=headline, inputs=inputs, warnings=prepared.warnings
    )


def _run(study: Study, settings: SimulateSettings) -> tuple[Tally, int]:
    """The tally of all the samples, and how many of them an earlier run had done."""
    checkpoint = Checkpoint(settings.out, study) if settings.out else None
    tally = checkpoint.resume(settings.samples, overwrite=settings.overwrite) if checkpoint else Tally()
    resumed = tally.count
    remaining = answers(study, range(resumed, settings.samples), jobs=settings.jobs, scheduler=settings.scheduler)
    with (
        progress(f"Samples {resumed + 1} to {settings.samples}", settings.samples - resumed) as advance,
        closing(remaining),
    ):
        for figures in remaining:
            tally.add(figures)
            advance(1)
            if checkpoint:
                checkpoint.save(tally, last=tally.count == settings.samples)
    return tally, resumed
