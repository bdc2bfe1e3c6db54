"""Reading `--frame`: every unit of the population, by period."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stratune.business.history.frame import YEARS, seasons
from stratune.business.inputs.census import CellValues, read_periods
from stratune.business.inputs.survey import census_amounts, read_census
from stratune.business.layout import cell_names
from stratune.business.panel import BusinessPanel
from stratune.business.settings import SurveySettings
from stratune.commands.command import Provenance
from stratune.core.arrays import Floats, Ints
from stratune.core.errors import InputError, listing
from stratune.core.labels import encode, look_up
from stratune.core.matching import respelt
from stratune.io import Table, parse_period, read_panel_parts

Codes = NDArray[np.int32]


@dataclass(frozen=True)
class PopulationFrame:
    """Tables by period and unit, with the units in the order of their ids."""

    source: Provenance
    periods: list[int]
    """Those that have any row."""
    cells: pl.DataFrame
    cell: Codes
    """It is −1 where the unit has no row."""
    values: Mapping[str, Floats]
    place: Ints
    """Each sampled unit's column, or −1."""

    def census(self) -> dict[str, CellValues]:
        """The sums. A cell counts from its first row onwards, as 0 where it has none."""
        count = self.cells.height + 1
        period, cell = np.nonzero(np.cumsum([np.bincount(row + 1, None, count)[1:] for row in self.cell], axis=0))
        census = {}
        for name, values in self.values.items():
            sums = np.array([np.bincount(row + 1, own, count)[1:] for row, own in zip(self.cell, values, strict=True)])
            census[name] = CellValues(self.cells[cell], np.array(self.periods)[period], sums[period, cell] * 1.0)
        return census


class _FrameRows(NamedTuple):
    """Some rows of the file, in as few bytes as will hold them."""

    unit: pl.Series
    period: Ints
    """Each run of rows with the same period has one entry."""
    starts: Ints
    cell: Codes
    cells: pl.DataFrame
    values: dict[str, Floats]


def read_truth(
    tables: Mapping[str, Table], panel: BusinessPanel, settings: SurveySettings, benchmark: str | None = None
) -> tuple[dict[str, CellValues], PopulationFrame | None]:
    """The census, from its own table or else from the frame, and the frame, up to the `benchmark` if that is known."""
    sample, calendar, frame = tables["sample"], panel.names.calendar, None
    if settings.frame is not None:
        first, last = int(panel.period.min()), int(panel.period.max())
        if benchmark:
            first = last = parse_period(benchmark, calendar, "--benchmark-period")
        frame = _read_frame(sample, panel, settings, first - YEARS * seasons(calendar), last)
        if "census" not in tables:
            return frame.census(), frame
    return read_census(tables["census"], panel, sample.name, settings), frame


def _read_frame(
    sample: Table, panel: BusinessPanel, settings: SurveySettings, first: int, last: int
) -> PopulationFrame:
    """The rows from period `first` to `last`. Nothing but the period is read of the others."""
    calendar, ids = panel.names.calendar, pl.Categorical(pl.Categories.random())
    parts, notes, held = [], dict[str, None](), set()
    for table in read_panel_parts(
        settings.frame, "frame", settings, period=settings.period, value=settings.variables.estimated, companion=sample
    ):
        period = read_periods(table, settings.period, calendar)
        held |= {period.min(), period.max()}
        wanted = (period >= first) & (period <= last)
        if wanted.any():
            parts.append(
                _part(table if wanted.all() else table.keeping(pl.Series(wanted)), period[wanted], ids, settings)
            )
        notes |= dict.fromkeys(table.notes)
    source = Provenance(table.name, table.path, table.checksum, tuple(notes))
    if not parts:
        raise InputError(
            f"{source.name} covers {calendar.span(min(held), max(held))}, and has nothing from "
            f"{calendar.span(first, last)}. It must hold the benchmark period, and should hold the year before it."
        )
    return _assembled(parts, source, panel, sample.name, settings)


def _part(table: Table, period: Ints, ids: pl.Categorical, settings: SurveySettings) -> _FrameRows:
    cell, cells = encode(pl.DataFrame([table.codes(name) for name in settings.cells]))
    order, values = np.argsort(period, kind="stable"), {}
    for name, column in census_amounts(table, settings.variables).items():
        if np.isnan(column).any():
            table.note(f"An empty {name} counts as 0, as a unit without a row does.")
        values[name] = np.nan_to_num(column[order], copy=False)
    starts = np.flatnonzero(np.diff(period[order], prepend=period.min() - 1))
    unit = table.codes(settings.id).cast(ids).gather(order)
    return _FrameRows(unit, period[order[starts]], starts, cell[order].astype(np.int32), cells, values)


def _assembled(
    parts: list[_FrameRows], source: Provenance, panel: BusinessPanel, sample: str, settings: SurveySettings
) -> PopulationFrame:
    """Each part is let go as soon as it has been placed."""
    names, kind = panel.names, parts[0].unit.dtype
    assert isinstance(kind, pl.Categorical)
    ids = kind.categories.to_series()
    order = ids.arg_sort()
    ids, column = ids.gather(order), np.argsort(order.to_numpy())

    def spelt(cells: pl.DataFrame) -> pl.DataFrame:
        both = zip(cells, names.cells, strict=True)
        return pl.DataFrame({ours.name: respelt(theirs, ours, source.name, sample) for theirs, ours in both})

    cells = encode(spelt(pl.concat(part.cells for part in parts)))[1]
    if (look_up(names.cells, cells) < 0).all():
        raise InputError(
            f"No cell of {sample} is in {source.name}. The sample has {cell_names(names.cells)}; "
            f"the frame has {cell_names(cells)}."
        )
    periods = np.unique(np.concatenate([part.period for part in parts])).tolist()
    cell = np.full((len(periods), len(ids)), -1, dtype=np.int32)
    values = {name: np.zeros(cell.shape) for name in dict.fromkeys(name for part in parts for name in part.values)}
    last_row = np.zeros(len(ids), dtype=np.int64)
    while parts:
        part = parts.pop()
        unit, own = column[part.unit.to_physical().to_numpy()], look_up(spelt(part.cells), cells)[part.cell]
        for period, rows in _runs(part):
            row, units = periods.index(period), unit[rows]
            last_row[units] = numbers = np.arange(len(units))
            if len(twice := np.unique(units[(cell[row, units] >= 0) | (last_row[units] != numbers)])):
                raise InputError(
                    f"{source.name}: {settings.id} is duplicated in {names.calendar.label(period)}, for "
                    f"{listing(ids.gather(twice[:1000]))}. Keep one row for each unit and period."
                )
            cell[row, units] = own[rows]
            for name, amounts in part.values.items():
                values[name][row, units] = amounts[rows]
    sampled = respelt(names.units.to_series(), ids, sample, source.name)
    return PopulationFrame(source, periods, cells, cell, values, look_up(sampled.to_frame(), ids.to_frame()))


def _runs(part: _FrameRows) -> Iterator[tuple[int, slice]]:
    for period, start, end in zip(part.period, part.starts, [*part.starts[1:], len(part.cell)], strict=True):
        yield int(period), slice(start, end)
