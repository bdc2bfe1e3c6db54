"""The settings of `plan`: those of a design, with targets and costs in place of its numbers."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator

from stratune.area.settings import ByGroup, DesignSettings
from stratune.commands.settings import Pairs, Settings, Several, as_pairs
from stratune.core.errors import InputError, listing, option
from stratune.io import ReadOptions
from stratune.io.options import Accepts
from stratune.strata.settings import as_share

PLANNED = ("n_strata", "strata_per_group", "stratum_size", "total_psus", "sampling_rate")
"""The settings of a design that a plan replaces."""
TIED_TO_STRATA = ("pin", "start", "compare", "min_size", "max_size", "previous", "prove")
"""Those that suit only one number of strata or one earlier sample, or that would change the strata afterwards."""
READING = frozenset(ReadOptions.model_fields)
NOT_CARRIED = {*PLANNED, *Settings.model_fields.keys() - READING, "seed", "allocation", "time_limit"}
"""Those that the planned design does not take over."""
VARIATIONS = ("within_sd", "within_cv", "proportions", "percentages")


def _as_cv(value: Any) -> float:
    if not 0 < (share := as_share(value)) < 1:
        raise InputError(f"A target CV is a share between 0 and 1, such as 0.03 or 3%, and cannot be {value!r}.")
    return share


class Target(BaseModel):
    """The CV that an estimate may have: nationally, in each domain of the column `by`, or in one `domain` of it."""

    model_config = Settings.model_config

    variable: str
    cv: Annotated[float, BeforeValidator(_as_cv)]
    by: str | None = None
    domain: str | None = None
    estimate: Literal["mean", "total"] | None = None
    """By default it is the total of a summed variable, and the mean of any other."""

    @model_validator(mode="after")
    def _check_domain(self) -> Self:
        if self.domain is not None and self.by is None:
            raise InputError(f"The target for {self.variable} in {self.domain} needs 'by', the column of that domain.")
        return self


def _as_targets(value: Any) -> Any:
    """Read "income=1%;income:region=3%;income:region:West=2%", or a dict with such keys."""
    value = as_pairs(value)
    if isinstance(value, str):
        raise InputError(f"--targets needs each variable with its CV, as 'income=1%;income:region=3%', not {value!r}.")
    if not isinstance(value, Mapping):
        return value
    if "variable" in value:
        return [value]
    parts = ("variable", "by", "domain")
    return [dict(zip(parts, map(str.strip, key.split(":", 2)), strict=False), cv=cv) for key, cv in value.items()]


class PlanSettings(DesignSettings):
    """The settings of `plan`."""

    draws_sample: ClassVar[bool] = False
    is_trial: ClassVar[bool] = True

    targets: Annotated[
        tuple[Target, ...],
        BeforeValidator(_as_targets),
        Accepts("Several[Mapping[str, Any]] | Mapping[str, Any] | str"),
    ] = Field(min_length=1, description="CVs to reach, nationally or by domain, as 'income=1%;income:region=3%'.")
    psu_cost: ByGroup[PositiveFloat] = Field(
        description="Cost of having a PSU in the sample: one number, or by group as 'East=900;West=1200'."
    )
    interview_cost: ByGroup[PositiveFloat] = Field(
        description="Cost of a completed interview, with its share of the failed attempts; one number or by group."
    )
    response_rate: ByGroup[Annotated[float, Field(gt=0, le=1)]] = Field(
        default=1.0, description="Share of the selected units that give an interview; one number or by group."
    )
    budget: PositiveFloat | None = Field(
        default=None, description="Find the best precision for this cost, in place of the least cost for the targets."
    )
    max_psus: PositiveInt | None = Field(default=None, description="Most PSUs in the sample.")
    within_sd: Pairs[Annotated[NonNegativeFloat | str, Field(union_mode="left_to_right")]] | None = Field(
        default=None,
        description="Variables' standard deviations among the units of a PSU, as 'income=45000', or their columns.",
    )
    within_cv: Pairs[NonNegativeFloat] | None = Field(
        default=None, description="In place of that, the standard deviation ÷ the PSU's mean, as 'income=0.8'."
    )
    proportions: Several[str] = Field(
        default=(), description="Variables that are shares, from 0 to 1, of a yes or no. Their variation follows."
    )
    percentages: Several[str] = Field(default=(), description="The same for shares from 0 to 100.")
    within_deff: ByGroup[PositiveFloat] = Field(
        default=1.0, description="Design effect within a PSU, as from segments: one number, or by variable."
    )
    frame_correlation: float = Field(
        default=0.9,
        ge=0,
        le=1,
        description="Correlation between the frame's values and those at the time of the survey. At 1 the plan "
        "counts on the whole gain from fitting the strata.",
    )
    search_work: float = Field(
        default=0.03,
        gt=0,
        le=100,
        description="The search's work for each design, the planned one included, as a multiple of the usual.",
    )

    def _check_numbers(self) -> None:
        """A plan finds the numbers itself, and checks its targets in their place."""
        self.refuse_given(TIED_TO_STRATA, "cannot be planned for. Add it to the design.toml that the plan writes.")
        for name in ("together", "apart"):
            if not isinstance(getattr(self, name), str):
                self.refuse_given([name], "must name a column here, since the plan may make any PSU certain.")
        stated = {name: list(getattr(self, name) or ()) for name in VARIATIONS}
        for variable in self.target_variables:
            ways = [option(name) for name, variables in stated.items() if variable in variables]
            if len(ways) > 1:
                raise InputError(f"{listing(ways)} each give the variation of {variable}. Choose one.")
            if not ways and variable != self.units:
                raise InputError(
                    f"The frame cannot show how {variable} varies within a PSU. Give --within-sd {variable}=NUMBER or "
                    f"--within-cv {variable}=NUMBER from an earlier survey or, if it is the share of units that have "
                    "some trait, name it in --proportions or --percentages."
                )
        for name in self.within_deff if isinstance(self.within_deff, dict) else ():
            if not any(name in variables for variables in stated.values()):
                raise InputError(f"--within-deff names {name!r}, which is not the variable of any target.")

    @property
    def units(self) -> str:
        """The column that counts the units to be interviewed."""
        return self.workload or self.size

    @property
    def target_variables(self) -> tuple[str, ...]:
        """The variables that have a target."""
        return tuple(dict.fromkeys(target.variable for target in self.targets))

    @property
    def all_variables(self) -> tuple[str, ...]:
        """The design's variables, and then any others that have a target."""
        named = super().all_variables
        return *named, *(name for name in self.target_variables if name not in named)
