"""The settings of the design that carries out a plan."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from stratune.area.planning.settings import NOT_CARRIED, READING, PlanSettings
from stratune.area.settings import DesignSettings


def planned_design(settings: PlanSettings, tables: Mapping[str, pl.DataFrame]) -> dict[str, Any]:
    """The settings that were given, with the plan's numbers. Inputs among the tables have been read already."""
    groups = tables["groups"]
    left_out = NOT_CARRIED | ({"frame", "adjacency", *READING} if "frame" in tables else set())
    carried = (settings.model_fields_set & DesignSettings.model_fields.keys()) - left_out
    given = _located(settings.model_dump(mode="json", include=carried, exclude_unset=True), settings)
    numbers = {
        setting: dict(groups.select("group", column).iter_rows()) if settings.by else groups[column].item()
        for setting, column in (("total_psus", "n_psus"), ("sampling_rate", "sampling_rate"))
    }
    others = list(settings.all_variables[len(settings.variables) :])
    return {**given, "other_variables": others, "search_work": settings.search_work, **numbers}


def _located(given: Mapping[str, Any], settings: PlanSettings) -> dict[str, Any]:
    """Paths become absolute, so that the design runs from wherever the plan is saved."""
    located = dict(given)
    for name in {"adjacency", "geojson"} & given.keys():
        if isinstance(path := getattr(settings, name), str | os.PathLike):
            located[name] = _absolute(path)
        else:
            del located[name]
    if files := [part | {"file": _absolute(part["file"])} for part in given.get("frame", ())]:
        located["frame"] = files[0]["file"] if [list(file) for file in files] == [["file"]] else files
    return located


def _absolute(path: "str | os.PathLike[str]") -> str:
    return Path(path).expanduser().resolve().as_posix()
