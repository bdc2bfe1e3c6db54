"""The settings of a sample of employers."""

from itertools import pairwise
from typing import Any, ClassVar, Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    PositiveInt,
    ValidationError,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from stratune.business.sampling.employers import SampleRules
from stratune.commands.settings import Input, Period, Settings, Several
from stratune.core.errors import InputError
from stratune.core.seeds import SEED_LIMIT

MOST_UNITS = 10**9


class SampleDesignSettings(Settings):
    """The design that `sample` draws from once, and `simulate` many times."""

    by: Several[str] = Field(default=(), description="Columns whose groups are each split into size classes.")
    cluster: str | None = Field(default=None, description="Column of firms, to draw them whole.")
    classes: Several[NonNegativeFloat] | Literal["auto"] = Field(
        default=(10, 20, 50, 100, 250, 500, 1000),
        description="The sizes at which a new size class begins, or auto to find them from the frame.",
    )
    certainty: bool = Field(default=True, description="Take the whole top size class, unless --no-certainty.")
    n: PositiveInt | None = Field(default=None, description="Sampling units to draw in all, certain ones included.")
    fraction: float | None = Field(default=None, gt=0, le=1, description="Share of each group to draw.")
    min_per_group: int = Field(
        default=0, ge=0, le=MOST_UNITS, description="Fewest sampling units to draw from a group."
    )
    min_per_stratum: int = Field(
        default=2, ge=1, le=MOST_UNITS, description="Fewest sampling units to draw from a stratum."
    )
    max_per_stratum: int | None = Field(
        default=None,
        ge=1,
        le=MOST_UNITS,
        description="Most sampling units to draw from a stratum, unless certainty or a weight needs more.",
    )
    max_weight: float | None = Field(default=None, ge=1, description="Largest weight allowed.")

    @field_validator("classes", mode="wrap")
    @classmethod
    def _after_the_first(cls, given: Any, parse: ValidatorFunctionWrapHandler) -> Any:
        """The first class begins at 0 whether or not that is said."""
        try:
            starts = parse(given)
        except ValidationError:
            raise ValueError(f"--classes must be auto, or sizes such as 10,20,50, not {given!r}.") from None
        return starts[1:] if starts[:1] == (0,) else starts

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        if (self.n is None) == (self.fraction is None):
            raise InputError("Give the sample's size either as --n, in all, or as --fraction, of each group.")
        if self.classes != "auto" and any(low >= high for low, high in pairwise(self.classes)):
            raise InputError(f"--classes must rise, as in 10,20,50, not {','.join(f'{c:g}' for c in self.classes)}.")
        if self.max_per_stratum and self.max_per_stratum < self.min_per_stratum:
            raise InputError(
                f"--max-per-stratum is {self.max_per_stratum}, below --min-per-stratum, {self.min_per_stratum}."
            )
        return self

    @property
    def design(self) -> SampleRules:
        """The design, without the names of columns."""
        return SampleRules._make(getattr(self, name) for name in SampleRules._fields)


class SampleSettings(SampleDesignSettings):
    """A frame, and one draw from it."""

    draws_sample: ClassVar[bool] = True

    frame: Input = Field(kw_only=False, description="The frame, with a row for each unit, or each unit and period.")
    id: str = Field(description="Column that names the unit.")
    value: str = Field(description="Column of the unit's size, such as employment.")
    period: str | None = Field(default=None, description="Column of periods, if the frame is a panel.")
    benchmark_period: Period | None = Field(default=None, description="The period of a panel that serves as the frame.")
    cells: Several[str] = Field(default=(), description="Columns of cells, to write the frame's totals as a census.")
    prn: str | None = Field(default=None, description="Column of permanent random numbers, if the frame has its own.")
    seed: int | None = Field(
        default=None, ge=0, lt=SEED_LIMIT, description="Seed of the permanent random numbers; fresh by default."
    )

    @model_validator(mode="before")
    @classmethod
    def _usual_period(cls, given: dict[str, Any]) -> dict[str, Any]:
        return {"period": "period"} | given if "benchmark_period" in given else given

    @model_validator(mode="after")
    def _check_draw(self) -> Self:
        if not self.period:
            self.refuse_given(["cells"], "applies only with --period.")
        if self.prn:
            self.refuse_given(["seed"], "does not apply with --prn, whose numbers decide the draw.")
        return self
