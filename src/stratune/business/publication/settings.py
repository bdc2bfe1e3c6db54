"""Settings of `publish`."""

from typing import Annotated

from pydantic import BeforeValidator, Field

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
