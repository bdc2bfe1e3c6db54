"""Reading all the files of one run of `estimate`."""

from dataclasses import replace

import numpy as np

from stratune.business.inputs.benchmark import from_benchmark
from stratune.business.inputs.census import read_cell_values
from stratune.business.inputs.overrides import read_overrides
from stratune.business.inputs.survey import benchmark_period, read_companion, read_survey, read_tables, shared_periods
from stratune.business.pairs import MatchedPairs
from stratune.business.settings import EstimateSettings
from stratune.commands.command import Provenance
from stratune.core.errors import InputError, listing
from stratune.core.labels import look_up
from stratune.io import read_table


def read_run(settings: EstimateSettings) -> tuple[MatchedPairs, list[str], dict[str, Provenance]]:
    """The matched reports, any warnings, and what the result records of each input."""
    inputs = read_tables(settings)
    panel, census = read_survey(inputs["sample"], inputs["census"], settings)
    shared, calendar = shared_periods(panel, census), panel.names.calendar
    if settings.benchmark_period is None and len(shared) > 1:
        raise InputError(
            f"The census covers several of the sample's periods ({listing(map(calendar.label, shared))}). "
            "Say which one starts the chain with --benchmark-period."
        )
    births = None
    if settings.overrides is not None:
        inputs["overrides"] = read_table(settings.overrides, "overrides", settings)
        panel = replace(panel, overrides=read_overrides(inputs["overrides"], inputs["sample"], panel, settings))
    if settings.births is not None:
        table = inputs["births"] = read_companion(settings.births, "births", inputs["sample"], settings)
        births = read_cell_values(
            table,
            table.numbers(settings.value),
            known=panel.names.cells,
            source=inputs["sample"].name,
            cells=settings.cells,
            period=settings.period,
            calendar=calendar,
        )
        unknown = look_up(births.cells, census.cells.unique()) < 0
        table.refuse(unknown, settings.cells[-1], "belongs to a cell that is not in the census")
    first = benchmark_period(settings.benchmark_period, shared, calendar)
    read = {role: Provenance(table.name, table.path, table.checksum, table.notes) for role, table in inputs.items()}
    inputs.clear()  # the text of a large sample is most of a run's memory
    return *from_benchmark(
        panel, census, first, int(panel.period[~np.isnan(panel.value)].max()), settings, births
    ), read
