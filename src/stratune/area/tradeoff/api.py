"""The `tradeoff` command."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl

from stratune.area.frame import read_frame
from stratune.area.inputs.previous import read_previous
from stratune.area.redesign import PsuCrosswalk
from stratune.area.sampling import sampler_for, trial_draws
from stratune.area.selection import Sampler
from stratune.area.stratifying import form_strata
from stratune.area.tradeoff.settings import TradeoffSettings
from stratune.area.variance import independent_variance, trial_variance
from stratune.commands.command import Provenance, build_result, command
from stratune.core.errors import InfeasibleError
from stratune.core.progress import progress
from stratune.core.sums import ratio
from stratune.io import Table
from stratune.strata.inputs import read_units
from stratune.strata.knee import find_knee
from stratune.strata.result import TradeoffResult
from stratune.strata.settings import FrameSettings
from stratune.strata.solvers.solving import Effort
from stratune.strata.stratification import Stratification, stratify_groups

COLUMNS = {
    "n_strata": pl.Int64,
    "tolerance": pl.Float64,
    **dict.fromkeys(["objective_value", "trace_w", "largest_deviation", "objective_bound", "gap"], pl.Float64),
    "optimal": pl.Boolean,
    "stop_reason": pl.String,
    "note": pl.String,
}
Figures = dict[str, Any]


class StrataCases:
    """Cases that are strata alone."""

    def __init__(self, settings: TradeoffSettings) -> None:
        given = {name: getattr(settings, name) for name in FrameSettings.model_fields}
        own = {"frame": settings.frame[0].file, "size": settings.size or None}
        self.units, table = read_units(FrameSettings.model_construct(**given | own))
        self.inputs: Mapping[str, Table | Provenance] = {"frame": table}
        self.warnings: list[str] = []

    def solve(self, case: TradeoffSettings, tighter: Stratification | None) -> tuple[Stratification, Figures]:
        return stratify_groups(self.units, case, fallback=tighter), {}


class DesignCases:
    """Cases that are whole designs. None sees the earlier sample, so choosing among them biases nothing."""

    def __init__(self, settings: TradeoffSettings) -> None:
        self.frame = read_frame(settings)
        inputs: dict[str, Table | Provenance] = dict(self.frame.inputs)
        self.inputs: Mapping[str, Table | Provenance] = inputs
        self.warnings, self.crosswalk = self.frame.warnings, None
        if settings.previous is not None:
            self.crosswalk = PsuCrosswalk(read_previous(settings, self.frame.inputs.get("previous")), self.frame.psus)
            inputs["previous"] = self.crosswalk.previous.source
            self.warnings = [*self.warnings, *self.crosswalk.warnings]

    def solve(self, case: TradeoffSettings, tighter: Stratification | None) -> tuple[Stratification, Figures]:
        frame, crosswalk = self.frame.under(case), self.crosswalk
        keep_strata: Any = case.keep_strata
        strata = form_strata(frame, None if crosswalk is None else crosswalk.ties(keep_strata), tighter)
        drawn, design = ~frame.psus.self_representing, strata.design
        figures: Figures = {"n_drawn": round(design.probabilities[drawn].sum())}
        sampler: Sampler = (fresh := sampler_for(frame, design))
        independent = not case.is_balanced
        if crosswalk is not None:
            sampler, independent = (redraw := crosswalk.sampler(fresh)), crosswalk.leaves_strata_independent
            figures |= {"keep_strata": keep_strata, "expected_overlap": redraw.plan.expected_overlap()[drawn].sum()}
        if independent:
            variance = independent_variance(design)
        else:
            variance = trial_variance(design, trial_draws(sampler, case.draws, 0, case.jobs))
        totals = frame.variables.totals
        cvs = ratio(np.sqrt(variance(totals)), np.abs(totals.sum(axis=0)), np.nan)
        return strata.found, figures | {f"cv_{name}": cv for name, cv in zip(frame.variables.names, cvs, strict=True)}

    def variance_ratio(self, table: pl.DataFrame) -> pl.Series:
        """Against the first case with an answer: the mean over the other variables, or else the design's own."""
        settings, measured = self.frame.settings, self.frame.variables.measured
        unfitted = [name for name in settings.other_variables if name not in settings.balance] or settings.variables
        cvs = table.select(f"cv_{label}" for name in unfitted for label in measured[name].means.labels)
        first = pl.all().drop_nulls().first()
        ratios = cvs.select(pl.when(first > 1e-12).then((pl.all() / first) ** 2))
        return ratios.mean_horizontal().alias("variance_ratio")


@command(TradeoffSettings)
def tradeoff(settings: TradeoffSettings) -> TradeoffResult:
    """Try several numbers of strata, tolerances or holds on earlier strata, and list what each achieves.

    Returns:
        The table `tradeoff`, with a row for each case. Given a design, it has each variable's CV and the PSUs kept.

    Example:
        >>> columns = {"id": "id", "size": "population", "variables": ["median_income", "latitude", "longitude"]}
        >>> stratune.tradeoff("demo/northeast.csv", n_strata=[4, 6], **columns).tradeoff.height
        2
    """
    solver = DesignCases(settings) if settings.is_design else StrataCases(settings)
    cases, clock = settings.cases, Effort(time_limit=settings.time_limit)
    rows: list[Figures] = []
    further: list[Figures] = []
    warnings = dict.fromkeys(solver.warnings)
    tighter: dict[tuple[float, int], Stratification] = {}
    with progress("Stratifying", total=len(cases)) as advance:
        for number, case in enumerate(cases):
            options = settings.single(**case, time_limit=clock.part(1 / (len(cases) - number)).time_limit)
            key, shown = (case["keep_strata"], case["n_strata"]), case["tolerance"] if settings.has_tolerance else None
            try:
                tighter[key], figures = solver.solve(options, tighter.get(key))
            except InfeasibleError as error:
                rows.append({**case, "tolerance": shown, "stop_reason": "no-answer", "note": str(error)})
                further.append({"keep_strata": case["keep_strata"]} if settings.previous is not None else {})
            else:
                rows.append({**tighter[key].headline, "tolerance": shown})
                further.append(figures)
                warnings |= dict.fromkeys(tighter[key].warnings)
            advance(1)
            if rows[-1]["stop_reason"] == "interrupted":
                warnings[f"The run was interrupted after {len(rows)} of its {len(cases)} cases."] = None
                break
    if not tighter:
        raise InfeasibleError(f"No case has an answer. {rows[-1]['note']}")
    table = pl.from_dicts(rows, COLUMNS)
    if isinstance(solver, DesignCases):
        table = table.hstack(pl.from_dicts(further, infer_schema_length=None).fill_nan(None))
        table = table.with_columns(solver.variance_ratio(table))
    headline = {name: next(iter(tighter.values())).headline[name] for name in ("method", "objective", "n_units")}
    return build_result(
        TradeoffResult,
        settings,
        tables={"tradeoff": table},
        headline=headline | {"knee": knee.n_strata if (knee := find_knee(table)) else None},
        inputs=solver.inputs,
        warnings=warnings,
    )
