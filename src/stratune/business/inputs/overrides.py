"""An analyst's overrides: a table of unit, period, action and, as they apply, variable and link weight.

Rows of the review list serve as they are.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from stratune.business.estimators.protocol import Estimator
from stratune.business.inputs.census import read_periods
from stratune.business.panel import BusinessPanel, Overrides
from stratune.business.settings import EstimateSettings
from stratune.business.survey import Survey
from stratune.core.arrays import Bools, Floats, Ints
from stratune.core.errors import listing
from stratune.core.labels import encode, look_up
from stratune.core.matching import respelt
from stratune.io import Table

ACTIONS = ("exclude", "atypical", "keep", "weight", "confirm", "move")
OF_SCREENING = ("confirm", "move")
Words = NDArray[np.str_]


def read_overrides(
    table: Table, sample: str, survey: Survey, estimator: Estimator, settings: EstimateSettings
) -> dict[str, Overrides]:
    """The decisions about each variable. Each must meet a report, so that none is lost to a slip of the pen."""
    panel, units = survey.panel, survey.panel.names.units
    id_column = units.columns[0] if table.has(units.columns[0]) else settings.id
    period_column = "period" if table.has("period") and not table.has(settings.period) else settings.period
    if table.has("what_to_do") and not table.frame.is_empty():  # an entry of the review list may decide nothing
        table = table.keeping(table.codes("action", allow_missing=True).is_not_null())
    if table.frame.is_empty() and table.has("action"):  # a month in which the analyst had nothing to say
        return {}
    action = table.codes("action").str.to_lowercase().to_numpy()
    table.refuse(~np.isin(action, ACTIONS), "action", "is unknown", f"The actions are {', '.join(ACTIONS)}.")
    screens = "reconcile" in estimator.uses
    cure = f"{estimator.name} takes every report as it stands. Remove these rows, or use a method such as loess."
    table.refuse(np.isin(action, OF_SCREENING) & (not screens), "action", "does not apply", cure)

    period = read_periods(table, period_column, panel.names.calendar) - panel.names.origin
    unit = look_up(respelt(table.codes(id_column), units.to_series(), table.name, sample).to_frame(), units)
    rows = _rows(panel, unit, period)
    at_benchmark = (period == 0) & (action != "confirm")
    outdated = (at_benchmark | (rows < 0)) & (settings.previous is not None)  # it was for the sample before this one
    live = (period > 0) | ((period == 0) & ~outdated)
    table.refuse(live & (unit < 0), id_column, f"is not in {sample}")
    cure = "An override acts on the link into its period, and the benchmark has none."
    table.refuse(live & at_benchmark, period_column, "and the one before are not both reported", cure)
    cure = "Give the unit its new cell in the sample, from that period on."
    table.refuse(live & (action == "move") & ~_changes_cell(panel, unit), id_column, "never changes cell", cure)

    weight = _link_weights(table, action)
    concerned = _variables_concerned(table, action, survey)
    met, decisions = np.zeros(len(rows), dtype=bool), {}
    for name, chosen in concerned.items():
        reported = ~np.isnan(panel.values[name])
        paired = reported[rows] & (screens or (panel.follows()[rows] & reported[rows - 1]))
        chosen &= live & (rows >= 0) & paired
        _refuse_conflicts(table, id_column, rows, action, weight, chosen)
        met |= chosen
        if chosen.any():
            decisions[name] = _decisions(panel, rows[chosen], action[chosen], weight[chosen])
    if screens:
        table.refuse(live & ~met, period_column, "has no report of that unit", "An override acts on one report.")
    cure = "An override acts on the link into its period."
    table.refuse(live & ~met, period_column, "and the one before are not both reported", cure)
    return decisions


def _rows(panel: BusinessPanel, unit: Ints, period: Ints) -> Ints:
    """The panel's row for each unit and period, or −1."""
    candidates = np.flatnonzero(np.isin(panel.unit, unit))
    found = look_up(pl.DataFrame([unit, period]), pl.DataFrame([panel.unit[candidates], panel.period[candidates]]))
    return np.append(candidates, -1)[found]


def _changes_cell(panel: BusinessPanel, unit: Ints) -> Bools:
    return np.isin(unit, panel.unit[1:][(np.diff(panel.unit) == 0) & (np.diff(panel.cell) != 0)])


def _link_weights(table: Table, action: Words) -> Floats:
    if not ((action == "weight").any() or table.has("link_weight")):
        return np.full(len(action), np.nan)
    weight = table.numbers("link_weight", allow_missing=True)
    table.refuse((action == "weight") & ~(weight >= 1), "link_weight", "is empty or below 1")
    table.refuse((action != "weight") & ~np.isnan(weight), "link_weight", 'is given without the action "weight"')
    return weight


def _variables_concerned(table: Table, action: Words, survey: Survey) -> dict[str, Bools]:
    """A row acts on its variable and on those tied to it by a sum. Without one, or to move a unit, it acts on all."""
    variables = survey.variables
    named = (
        table.codes("variable", allow_missing=True)
        if table.has("variable")
        else pl.Series([None] * len(action), dtype=pl.String)
    )
    unknown = ~named.is_in(variables.estimated).fill_null(True).to_numpy()
    table.refuse(unknown, "variable", "is unknown", f"Name one of {listing(variables.estimated)}, or leave it empty.")
    return {
        name: named.is_in(sorted(variables.tied_to(name))).fill_null(True).to_numpy() | (action == "move")
        for name in variables.estimated
    }


def _refuse_conflicts(table: Table, column: str, rows: Ints, action: Words, weight: Floats, chosen: Bools) -> None:
    """A report may be confirmed or moved, and get one other action. A row that repeats another does no harm."""
    chosen = chosen & ~np.isin(action, OF_SCREENING)
    decided = pl.DataFrame({"row": rows, "action": action.astype(str), "weight": np.nan_to_num(weight)})
    distinct = encode(decided.filter(chosen))[1]["row"]
    clashing = chosen & np.isin(rows, distinct.filter(distinct.is_duplicated()))
    table.refuse(clashing, column, "is duplicated", "Give a report one override.")


def _decisions(panel: BusinessPanel, rows: Ints, action: Words, weight: Floats) -> Overrides:
    overrides = Overrides.none(len(panel.unit))
    overrides.excluded[rows[action == "exclude"]] = True
    overrides.atypical[rows[action == "atypical"]] = True
    overrides.confirmed[rows[action == "confirm"]] = True
    overrides.moved[rows[action == "move"]] = True
    overrides.weight[rows[action == "keep"]] = panel.weight[rows[action == "keep"]]
    overrides.weight[rows[action == "weight"]] = weight[action == "weight"]
    return overrides
