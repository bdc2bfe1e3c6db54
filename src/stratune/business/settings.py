"""Settings of the commands that estimate from a panel."""

from collections.abc import Iterable, Sequence
from graphlib import CycleError
from typing import TYPE_CHECKING, Any, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    field_validator,
    model_validator,
)

from stratune.business.disclosure.rules import DisclosureRules
from stratune.business.estimators.protocol import Estimator, Tuning
from stratune.business.estimators.registry import ESTIMATORS, Method
from stratune.business.layout import OUR_COLUMNS
from stratune.business.variables import Variables
from stratune.commands.settings import Input, Pairs, Period, Settings, Several
from stratune.core.errors import InputError, listing, option, suggestion
from stratune.core.labels import output_names
from stratune.smoothers.options import Model
from stratune.smoothers.settings import SmootherSettings


class MethodSettings(SmootherSettings, Settings):
    """The smoothers' settings, of which only those of the chosen methods may be given."""

    def refuse_unused(self, chosen: Sequence[Estimator], names: Iterable[str]) -> None:
        """Refuse those of the named settings that no chosen method uses."""
        unused = [name for name in names if all(name not in estimator.uses for estimator in chosen)]
        self.refuse_given(unused, f"does not apply to {listing(estimator.name for estimator in chosen)}.")


class OneVariable(Settings):
    """The variable of a command that takes one."""

    value: str = Field(description="Column of the reported value, such as employment.")

    @property
    def variables(self) -> Variables:
        """The variable, as the readers of panels take it."""
        return Variables((self.value,), {}, {})


class SeveralVariables(Settings):
    """The variables of a release."""

    value: Several[str] = Field(min_length=1, description="Columns of the reported values, such as employment,hours.")
    sums: Pairs[str] = Field(default={}, description='Variables that must add up, as in "liquids=oil+water".')
    ratios: Pairs[str] = Field(default={}, description='Ratios of two variables, as in "hourly_pay=pay/hours".')

    @property
    def variables(self) -> Variables:
        """These settings, for the numerical code. A sum that is not in `value` is worked out from its parts."""
        estimated = tuple(dict.fromkeys([*self.value, *self.sums]))
        sums = {name: _terms("sums", name, text, "+", estimated) for name, text in self.sums.items()}
        ratios = {name: _terms("ratios", name, text, "/", estimated) for name, text in self.ratios.items()}
        return Variables(estimated, sums, ratios)

    @model_validator(mode="after")
    def _formulas_hold(self) -> Self:
        variables = self.variables
        for name, terms in variables.ratios.items():
            if name in variables.estimated or len(terms) != 2:
                raise ValueError(f"--ratios needs a new name and two variables, not '{name}={self.ratios[name]}'.")
        try:
            leaves = {name: variables.leaves(name) for name in variables.inner_first}
        except CycleError as error:
            raise ValueError(f"--sums makes {error.args[1][0]!r} a part of itself.") from None
        for name, parts in leaves.items():
            if twice := [part for part in parts if parts.count(part) > 1]:
                raise ValueError(f"--sums counts {twice[0]!r} twice in {name!r}.")
        return self


def _terms(setting: str, name: str, formula: str, sign: str, known: Sequence[str]) -> tuple[str, ...]:
    terms = tuple(term.strip() for term in formula.split(sign))
    if len(terms) < 2:
        raise ValueError(f"{option(setting)} needs variables with {sign!r} between them, not '{name}={formula}'.")
    if unknown := [term for term in terms if term not in known]:
        raise ValueError(
            f"{option(setting)} uses {unknown[0]!r}, which is not in --value. {suggestion(unknown[0], known)}"
        )
    return terms


class EstimatorSettings(MethodSettings):
    """The columns of a panel, and how to estimate from it."""

    id: str = Field(description="Column that names the unit.")
    period: str = Field(default="period", description="Column of months, quarters, years or whole numbers.")
    cells: Several[str] = Field(min_length=1, description="Columns that define a publication cell.")
    fit_by: Several[str] = Field(
        default=(), description="Columns that define the groups in which weights are modelled; smoothers need them."
    )
    benchmark_period: Period | None = Field(default=None, description="The period whose census level starts the chain.")
    smoother: Model = Field(default="loess", description="The smoother inside the composite.")
    reconcile: bool = Field(default=True, description="Remove the bias that shows in sums of guarded estimates.")
    keep_zeros: bool = Field(default=False, description="Keep units that fall to zero, or rise from it, in the link.")
    replicates: int = Field(default=32, ge=4, le=1024, description="Replicates for standard errors: a power of two.")

    if TYPE_CHECKING:

        @property
        def variables(self) -> Variables:
            """Comes from `OneVariable` or `SeveralVariables`."""

    @field_validator("replicates")
    @classmethod
    def _power_of_two(cls, count: int) -> int:
        if count.bit_count() != 1:
            raise ValueError(f"--replicates must be a power of two, such as {1 << count.bit_length()}, not {count}.")
        return count

    @field_validator("cells", "fit_by")
    @classmethod
    def _each_once(cls, columns: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(columns))

    @model_validator(mode="after")
    def _one_role_each(self) -> Self:
        others = {"id": (self.id,), "cells": self.cells}
        for name, column in (("period", self.period), *(("value", name) for name in self.variables.estimated)):
            if clash := [option(other) for other, columns in others.items() if column in columns]:
                raise ValueError(f"{column!r} is the {option(name)} column, so it cannot also be in {clash[0]}.")
        return self

    def estimators(self, methods: Sequence[Method]) -> list[Estimator]:
        """Each method under these settings. Settings that none of them would use are refused."""
        tuning = Tuning(self.smoother_options(), self.smoother, self.reconcile, self.jobs)
        chosen = [ESTIMATORS[method].tuned(tuning) for method in dict.fromkeys(methods)]
        if not self.fit_by and (smoothers := [each.name for each in chosen if "fit_by" in each.uses]):
            raise InputError(
                f"--fit-by is required for {listing(smoothers)}. Name the columns of groups that are wider than a "
                "cell, such as state,industry: fitted cell by cell, a smoother gains nothing."
            )
        self.refuse_unused(chosen, ["smoother", "reconcile", *SmootherSettings.model_fields])
        return chosen


class DisclosureSettings(Settings):
    """What a report may show."""

    min_units: NonNegativeInt = Field(default=3, description="Disclosure: the fewest firms behind a published figure.")
    p_percent: NonNegativeFloat = Field(default=10, description="Disclosure: the p of the p% rule.")
    show_units: bool = Field(default=False, description="Put units and withheld cells in the report, for internal use.")

    @property
    def rules(self) -> DisclosureRules:
        """These settings, for the numerical code."""
        return DisclosureRules(self.min_units, self.p_percent)


class SurveySettings(DisclosureSettings, EstimatorSettings):
    """A sample and its census."""

    sample: Input = Field(kw_only=False, description="The sample, with a row for each unit and period.")
    census: Input = Field(
        default=None, description="True levels, with the cell, period and value columns; by default the frame's sums."
    )
    frame: Input = Field(
        default=None, description="Every unit of the population, with the id, cell, period and value columns."
    )
    weight: str = Field(default="weight", description="Column of design weights.")
    stratum: Several[str] = Field(default=(), description="Columns of the design strata; turns standard errors on.")
    cluster: str | None = Field(default=None, description="Column that names the firm, where whole firms were drawn.")

    @model_validator(mode="after")
    def _design_fits(self) -> Self:
        if self.census is None and self.frame is None:
            raise ValueError("--census is required, with the true levels of the cells, unless --frame is given.")
        if self.weight in self.variables.estimated:
            raise ValueError(f"{self.weight!r} is the --value column, so it cannot also be the --weight.")
        if not self.stratum:
            self.refuse_given(["replicates"], "applies only with --stratum.")
        return self


class EstimateSettings(SeveralVariables, SurveySettings):
    """One production run."""

    method: Method = Field(default="loess", description="The estimator; with --frame, composite by default.")
    totals: Several[str] = Field(default=(), description="Further totals, as crossings of cell columns: state*area.")
    overrides: Input = Field(default=None, description="An analyst's decisions: id, period, action, link_weight.")
    births: Input = Field(default=None, description="Births, with the cell, period and value columns.")
    forecast_births: bool = Field(
        default=True, description="Without --births, forecast them from the frame or from earlier revisions."
    )
    previous: Input = Field(default=None, description="The folder of the previous run, or of its rebenchmark.")
    revise: NonNegativeInt = Field(default=2, description="How many of a run's last periods the next may change.")
    review_threshold: PositiveFloat = Field(default=0.01, description="The share of a level that is worth reviewing.")
    review_length: PositiveInt | None = Field(default=None, description="The most rows in the review list.")
    wide_series: bool = Field(default=False, description="Also write the table `series`, with a column for each.")
    replicate_weights: bool = Field(default=False, description="Also write the replicates' design weights.")

    @property
    def crossings(self) -> list[list[str]]:
        """The cell columns of each further total, as the tables name them."""
        names = output_names(self.cells, OUR_COLUMNS)
        return [[names[name.strip()] for name in crossing.split("*")] for crossing in self.totals]

    @model_validator(mode="before")
    @classmethod
    def _method_for_a_frame(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"method": "composite"} | given if "frame" in given else given

    @model_validator(mode="after")
    def _options_apply(self) -> Self:
        crossed = [name.strip() for crossing in self.totals for name in crossing.split("*")]
        for name in (name for name in crossed if name not in self.cells):
            raise ValueError(
                f"--totals crosses columns of --cells with '*', and {name!r} is not one. {suggestion(name, self.cells)}"
            )
        if not self.stratum:
            self.refuse_given(["replicate_weights"], "applies only with --stratum.")
        return self


class RebenchmarkSettings(Settings):
    """Saved estimates and a later census."""

    result: Input = Field(kw_only=False, description="The folder of a result of estimate or rebenchmark.")
    census: Input = Field(description="True levels, with the columns that the estimates were made with.")
    method: Literal["wedge", "replace"] = Field(
        description="wedge spreads the revision back to the old benchmark; replace takes every period from the census."
    )
    benchmark_period: Period | None = Field(default=None, description="The new benchmark; the latest by default.")
    show_units: bool = Field(default=False, description="Put withheld cells in the report, for internal use.")
