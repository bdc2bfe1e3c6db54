"""The settings of `resize`."""

from typing import ClassVar, Self

from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from stratune.commands.settings import Input, Settings
from stratune.core.seeds import SEED_LIMIT
from stratune.io import ReadOptions


class ResizeSettings(Settings):
    """The settings of `resize`."""

    draws_sample: ClassVar[bool] = True

    design: Input = Field(kw_only=False, description="The folder that `design` or an earlier `resize` wrote.")
    psus: PositiveInt = Field(description="The new number of PSUs in the sample, self-representing ones included.")
    self_representing: PositiveFloat | None = Field(
        default=None, description="For a deep cut, a higher cut-off. Certain PSUs under this size may be dropped too."
    )
    rate_factor: PositiveFloat = Field(
        default=1, description="Multiplies the overall sampling rate, as 0.8 for a fifth fewer interviews."
    )
    reserves: int = Field(default=5, ge=0, le=1000, description="How many further PSUs to list in order, up to 1,000.")
    seed: int | None = Field(
        default=None, ge=0, lt=SEED_LIMIT, description="Seed of the draw. Without it a fresh one is taken and recorded."
    )

    @model_validator(mode="after")
    def _check_resize(self) -> Self:
        self.refuse_given(ReadOptions.model_fields, "does not apply, since a design's folder is read as it was saved.")
        return self
