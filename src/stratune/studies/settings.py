"""The settings of `evaluate` and `simulate`."""

from typing import Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from stratune.business.estimators.registry import Method
from stratune.business.sampling.settings import SampleDesignSettings
from stratune.business.settings import DisclosureSettings, EstimatorSettings, OneVariable, SurveySettings
from stratune.commands.settings import Input, Period, Several
from stratune.core.seeds import SEED_LIMIT
from stratune.studies.scenarios import Scenario

SYNTHETIC_DESIGN = {"by": ("state", "industry"), "fit_by": ("state", "industry"), "cluster": "account"}
SYNTHETIC_FRACTION = 0.15
FRAME_METHODS = ("robust", "loess", "composite-without-frame", "composite")


class SimulateSettings(OneVariable, DisclosureSettings, SampleDesignSettings, EstimatorSettings):
    """A population, a design and the estimators to compare."""

    population: Input = Field(
        default=None, kw_only=False, description="A row for each unit and period; by default a synthetic population."
    )
    id: str = Field(default="unit", description="Column that names the unit.")
    value: str = Field(default="employment", description="Column of the value to estimate.")
    cells: Several[str] = Field(
        default=("state", "industry", "area"), min_length=1, description="Columns that define a publication cell."
    )
    benchmark_period: Period | None = Field(
        default=None, description="The period of the frame and the first level; by default a year before the last."
    )
    horizon: PositiveInt | None = Field(default=None, description="Periods to estimate; by default up to a year.")
    methods: Several[Method] = Field(
        default=("design-weights", "robust", "loess"), min_length=1, description="The estimators to compare."
    )
    samples: int = Field(default=100, ge=3, le=1_000_000, description="Samples to draw, up to a million.")
    coverage_samples: NonNegativeInt = Field(
        default=20, description="How many of the samples also get standard errors, which cost a refit per replicate."
    )
    stratum: Several[str] = Field(
        default=(), description="Strata that standard errors assume, among --by and size_class; by default all of them."
    )
    weight: Literal["weight"] = Field(
        default="weight", description="As in evaluate. The design gives every sample its weights, under this name."
    )
    nonresponse: float = Field(default=0, ge=0, lt=1, description="Chance that a sampling unit misses a period.")
    truth: Literal["total", "matched"] = Field(
        default="total",
        description="Score against the population's totals, or its own chain of matched links, and then use no frame.",
    )
    seed: int = Field(default=0, ge=0, lt=SEED_LIMIT, description="Seed of the samples and the synthetic population.")
    scenario: Scenario = Field(default="baseline", description="What happens to the synthetic population.")
    units: int = Field(default=30_000, ge=100, le=2_000_000, description="Units in the synthetic population.")
    scheduler: str | None = Field(default=None, description="Address of a Dask scheduler, to run on its workers.")

    @model_validator(mode="before")
    @classmethod
    def _design_for_synthetic(cls, given: dict[str, Any]) -> dict[str, Any]:
        if "population" in given:
            return given
        return (
            SYNTHETIC_DESIGN
            | ({} if "n" in given else {"fraction": SYNTHETIC_FRACTION})
            | {name: value for name, value in given.items() if name != "fit_by" or value}
        )

    @model_validator(mode="after")
    def _check_study(self) -> Self:
        if self.population is not None:
            self.refuse_given(["scenario", "units"], "applies only to the synthetic population, not to a file.")
        if self.scheduler:
            self.refuse_given(["jobs"], "does not apply with --scheduler, whose workers set the number of cores.")
        if not self.coverage_samples:
            self.refuse_given(["replicates", "stratum"], "does not apply with --coverage-samples 0.")
        return self


class EvaluateSettings(OneVariable, SurveySettings):
    """A comparison of estimators on one sample."""

    methods: Several[Method] = Field(
        default=("robust", "loess", "spline", "bayes"),
        min_length=1,
        description="The estimators to compare; with --frame, robust, loess and both composites by default.",
    )
    restart_every: PositiveInt | None = Field(
        default=None, description="Periods between benchmarks: a year by default, or never for numbered periods."
    )

    @model_validator(mode="before")
    @classmethod
    def _methods_for_a_frame(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"methods": FRAME_METHODS} | given if "frame" in given else given
