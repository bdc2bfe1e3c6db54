"""The settings of the design that carries out a plan."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from stratune.area.planning.measuring import PlanModel
from stratune.area.planning.optimising import FieldPlan
from stratune.area.planning.settings import NOT_CARRIED, READING, PlanSettings
from stratune.area.settings import DesignSettings


def planned_design(model: PlanModel, plan: FieldPlan, tables: Mapping[str, pl.DataFrame]) -> dict[str, Any]:
    """The settings that were given, with the plan's numbers. Inputs among the tables have been read already."""
    settings, codes, groups = model.settings, model.frame.psus.codes, tables["groups"]
    left_out = NOT_CARRIED | ({"frame", "adjacency", *READING} if "frame" in tables else set())
    carried = (settings.model_fields_set & DesignSettings.model_fields.keys()) - left_out
    given = _located(settings.model_dump(mode="json", include=carried, exclude_unset=True), settings)
    certain = [
        group.members[group.layouts[count].certain]
        for group, count in zip(model.groups, plan.psus.tolist(), strict=True)
    ]
    numbers: dict[str, Any] = {"n_strata": groups["n_strata"].sum(), "sampling_rate": groups["sampling_rate"][0]}
    if settings.by:
        numbers["strata_per_group"] = dict(
            groups.filter(pl.col("n_strata") > 0).select("group", "n_strata").iter_rows()
        )
        numbers["sampling_rate"] = dict(groups.select("group", "sampling_rate").iter_rows())
    return {
        **given,
        "search_work": settings.search_work,
        "other_variables": list(settings.all_variables[len(settings.variables) :]),
        "self_representing_psus": codes.gather(np.sort(np.concatenate(certain))).to_list(),
        **numbers,
    }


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
