"""An analyst's overrides: a table of unit, period, action and, for the action "weight", a link weight."""

import numpy as np
import polars as pl

from stratune.business.inputs.census import read_periods, refuse_repeats
from stratune.business.panel import BusinessPanel, Overrides
from stratune.business.settings import SurveySettings
from stratune.core.labels import look_up
from stratune.core.matching import respelt
from stratune.io import Table

ACTIONS = ("exclude", "atypical", "keep", "weight")


def read_overrides(table: Table, sample: Table, panel: BusinessPanel, settings: SurveySettings) -> Overrides | None:
    """Each override must meet a pair of reports, so that none is lost to a slip of the pen."""
    if table.frame.is_empty() and table.has("action"):  # a month in which the analyst had nothing to say
        return None
    units = panel.names.units
    unit = look_up(respelt(table.codes(settings.id), units.to_series(), table.name, sample.name).to_frame(), units)
    table.refuse(unit < 0, settings.id, f"is not in {sample.name}")
    period = read_periods(table, settings.period, panel.names.calendar)
    refuse_repeats(table, np.lexsort((period, unit)), unit, period, settings.id, "Give a report one override.")
    rows = look_up(pl.DataFrame([unit, period]), pl.DataFrame([panel.unit, panel.period]))
    cure = "An override acts on the link into its period."
    paired = (rows >= 0) & panel.follows()[rows] & ~np.isnan(panel.value[rows] + panel.value[rows - 1])
    table.refuse(~paired, settings.period, "and the one before are not both reported", cure)

    action = table.codes("action").str.to_lowercase().to_numpy()
    table.refuse(~np.isin(action, ACTIONS), "action", "is unknown", f"The actions are {', '.join(ACTIONS)}.")
    weight = np.full(len(rows), np.nan)
    if (action == "weight").any() or table.has("link_weight"):
        weight = table.numbers("link_weight", allow_missing=True)
        table.refuse((action == "weight") & ~(weight >= 1), "link_weight", "is empty or below 1")
        table.refuse((action != "weight") & ~np.isnan(weight), "link_weight", 'is given without the action "weight"')

    count = len(panel.unit)
    overrides = Overrides.none(count)
    overrides.excluded[rows] = action == "exclude"
    overrides.atypical[rows] = action == "atypical"
    overrides.weight[rows] = np.where(action == "keep", panel.weight[rows], weight)
    return overrides
