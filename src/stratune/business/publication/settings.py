"""Settings of `publish`."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, ValidationError, ValidatorFunctionWrapHandler, field_validator

from stratune.commands.settings import Input, Settings, as_pairs

Decimals = Annotated[int, Field(ge=-15, le=15)]


class PublishSettings(Settings):
    """Saved estimates, and the release before."""

    result: Input = Field(kw_only=False, description="The folder of a result of estimate or rebenchmark.")
    previous: Input = Field(default=None, description="The folder of the last release of this series, made by publish.")
    decimals: Annotated[Decimals | dict[str, Decimals] | None, BeforeValidator(as_pairs)] = Field(
        default=None,
        description="Decimals of the levels, or of each variable, as in oil=0;gas=-3, which rounds gas to thousands. "
        "By default those of the last release, or enough for three digits in a typical figure.",
    )
    title: str | None = Field(default=None, max_length=200, description="The heading of the workbook and the page.")

    @field_validator("decimals", mode="wrap")
    @classmethod
    def _whole_numbers(cls, given: Any, check: ValidatorFunctionWrapHandler) -> Any:
        try:
            return check(given)
        except ValidationError:
            raise ValueError(
                f"--decimals cannot be {given!r}. Give a whole number from -15 to 15, or one for each variable, as in "
                "'oil=0;gas=-3'."
            ) from None
