"""Stratifying PSUs group by group: the step that `stratify`, `tradeoff` and `design` share."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from stratune.core.arrays import Floats, Ints
from stratune.core.errors import listing
from stratune.strata.description import Description
from stratune.strata.partitioning import MOST_UNITS_TO_PROVE, Outcome
from stratune.strata.planning import GroupProblem, plan_groups, unit_labels
from stratune.strata.refusals import refuse_the_evident
from stratune.strata.running import solve_groups
from stratune.strata.settings import ExistingStrata, StrataSettings
from stratune.strata.units import Existing, GroupedPsus, Units

STOP_REASONS = ("optimal", "completed", "time-limit", "interrupted")
"""A run reports the last of these that any group reports."""


@dataclass(frozen=True, eq=False)
class Stratification:
    """The strata of all groups. The arrays follow the order in which the PSUs were given."""

    stratum: Ints
    """Numbered from 1 over all groups."""
    probability: Floats
    tables: dict[str, pl.DataFrame]
    """`strata`, `groups`, `profiles`, `components`, `progress`, and with `compare` also `compared_strata`."""
    headline: dict[str, Any]
    warnings: list[str]


def stratify_groups(units: Units, options: StrataSettings, fallback: Stratification | None = None) -> Stratification:
    """Form the strata of every group, or raise an `InfeasibleError` that says what would work.

    `fallback` holds strata that meet these options too. A group keeps them unless the solver finds better.
    """
    layout = GroupedPsus(units)
    compared = layout.existing(options.compare) if isinstance(options, ExistingStrata) else None
    plans = plan_groups(layout, options)
    if fallback:
        known = fallback.stratum[layout.order]
        plans = [replace(plan, fallback=unit_labels(known[plan.rows], plan.unit_of)) for plan in plans]
    refuse_the_evident(layout, plans, options)
    outcomes = solve_groups(layout, plans, options)
    n_strata = np.array([plan.problem.n_strata for plan in plans])
    labels = np.concatenate([np.asarray(outcome.labels) for outcome in outcomes])
    labels += (np.cumsum(n_strata) - n_strata)[layout.group]
    if units.ties is not None:  # what the solver proved holds for its own objective, which has the ties in it
        outcomes = [replace(one, stop_reason="completed") if one.stop_reason == "optimal" else one for one in outcomes]
    found = _described(Description(layout, options, labels), outcomes, compared)
    return replace(found, warnings=_data_warnings(layout) + _solver_warnings(plans, outcomes, options))


def given_stratification(units: Units, options: StrataSettings, labels: Ints) -> Stratification:
    """Describe strata that no solver formed. They are numbered from 0, and each lies in one group."""
    layout = GroupedPsus(units)
    outcomes = [Outcome(None, "completed")] * len(layout.names)
    return _described(Description(layout, options, labels[layout.order]), outcomes, None)


def _described(described: Description, outcomes: list[Outcome], compared: Existing | None) -> Stratification:
    layout, options, labels = described.layout, described.options, described.labels
    groups = _groups_table(described, outcomes)
    tables = {
        "strata": described.strata(pl.Series(np.arange(1, labels.max() + 2))),
        "groups": groups,
        "profiles": described.profiles(),
        "components": described.components(),
        "progress": _progress_table(layout.names, outcomes),
    }
    figures = described.headline()
    del figures["strata_out_of_bounds"]
    headline = {"method": options.method, "objective": options.objective, "n_units": len(labels), **figures}
    headline |= _proof(groups, figures["objective_value"])
    headline["stop_reason"] = max((outcome.stop_reason for outcome in outcomes), key=STOP_REASONS.index)
    headline["compared"] = None
    if compared:
        old = Description(layout, options, compared.labels)
        tables["compared_strata"], headline["compared"] = old.strata(compared.names), old.headline()
    given_order = np.argsort(layout.order)
    return Stratification(labels[given_order] + 1, described.probabilities()[given_order], tables, headline, [])


def _groups_table(described: Description, outcomes: list[Outcome]) -> pl.DataFrame:
    value, bound = pl.col("objective_value"), pl.col("objective_bound")
    return (
        pl.DataFrame(
            {
                "group": pl.Series(described.layout.names, dtype=pl.String),
                "count": np.bincount(described.layout.group),
                "size": described.by_group("size"),
                "n_strata": np.bincount(described.group),
                "objective_value": described.by_group("objective_value"),
                "trace_w": described.by_group("trace_w"),
                "objective_bound": pl.Series([outcome.bound for outcome in outcomes], dtype=pl.Float64),
                "optimal": [outcome.stop_reason == "optimal" for outcome in outcomes],
                "stop_reason": [outcome.stop_reason for outcome in outcomes],
            }
        )
        .with_columns(objective_bound=pl.when("optimal").then(value).otherwise(bound))
        .with_columns(gap=pl.when("optimal").then(0.0).otherwise(1 - bound / value))
    )


def _proof(groups: pl.DataFrame, value: float) -> dict[str, Any]:
    """The bound over all groups, if each has one."""
    if groups["optimal"].all():
        return {"objective_bound": value, "gap": 0.0, "optimal": True}
    if groups["objective_bound"].has_nulls():
        return {"objective_bound": None, "gap": None, "optimal": False}
    bound = float(groups["objective_bound"].to_numpy().sum())
    return {"objective_bound": bound, "gap": 1 - bound / value, "optimal": False}


def _progress_table(names: list[str | None], outcomes: list[Outcome]) -> pl.DataFrame:
    rows = [(name, *step) for name, outcome in zip(names, outcomes, strict=True) for step in outcome.history]
    return pl.DataFrame(rows, {"group": pl.String, "iteration": pl.Int64, "objective_value": pl.Float64}, orient="row")


def _data_warnings(layout: GroupedPsus) -> list[str]:
    warnings = []
    if len(empty := layout.ids.filter(layout.sizes == 0)):
        warnings.append(f"PSUs of size 0 cannot be drawn with probability proportional to size: {listing(empty)}.")
    constant = [name for name, score in zip(layout.units.labels, layout.scores.T, strict=True) if not score.any()]
    if constant:
        warnings.append(f"Variables that do not vary within any group have no effect: {listing(constant)}.")
    return warnings


def _solver_warnings(plans: list[GroupProblem], outcomes: list[Outcome], options: StrataSettings) -> list[str]:
    rescued, unproven = [], []
    for plan, outcome in zip(plans, outcomes, strict=True):
        if outcome.is_rescued:
            rescued.append(plan.title)
        if options.prove and outcome.bound is None and outcome.stop_reason != "optimal":
            unproven.append(plan.title)
    warnings = []
    if rescued:
        warnings.append(
            f"In {listing(rescued)}, {options.method} did not meet the constraints by itself. It went on from strata "
            "that were built only to meet them, so the result may be far from the best."
        )
    if unproven:
        warnings.append(
            f"No lower bound was proven for {listing(unproven)}. --prove takes groups of up to {MOST_UNITS_TO_PROVE:,} "
            "PSUs, and may need a longer --time-limit for those with many PSUs per stratum or many variables."
        )
    return warnings
