"""The settings of `tradeoff`: those of `stratify` or of a design, with several values where they are to be tried."""

from itertools import product
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, model_validator

from stratune.area.settings import DesignSettings, FrameFiles
from stratune.commands.settings import Several
from stratune.core.errors import InputError
from stratune.strata.problem import Objective
from stratune.strata.settings import Count, StratifySettings, Tolerance


class TradeoffSettings(DesignSettings):
    """Any setting that only `design` has makes each case a whole design."""

    draws_sample: ClassVar[bool] = False
    keeps_best: ClassVar[bool] = True

    frame: FrameFiles = Field(
        kw_only=False, min_length=1, description="The table of PSUs, one a row, or the TOML file of a design."
    )
    config: Path | None = Field(default=None, description="TOML file of settings. Those given beside it override it.")
    id: str = Field(description="Column that identifies a row.")
    size: str = Field(default="", description="Column of sizes to balance; every PSU counts 1 without it.")
    objective: Objective | None = Field(  # type: ignore[assignment]
        default=None, description="What to minimise: trace-w by default, or between-psu for a design."
    )
    n_strata: Several[Count] = Field(default=(), description="The numbers of strata to try.")  # type: ignore[assignment]
    tolerance: Several[Tolerance] = Field(default=(0.1,), min_length=1, description="The tolerances to try.")  # type: ignore[assignment]
    keep_strata: Several[Annotated[float, Field(ge=0, le=100)]] = Field(  # type: ignore[assignment]
        default=(), description="With --previous, how firmly to hold the strata near the earlier ones, as 0,0.1,1."
    )

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if len(self.cases) < 2:
            raise InputError(
                "A trade-off needs several values of --tolerance, --n-strata or --keep-strata, such as 0.02,0.05,0.1."
            )
        if self.is_design and not self.size:
            raise InputError("--size is required for a design. Probabilities are proportional to it.")
        return self

    @property
    def is_design(self) -> bool:
        """Whether the cases are whole designs, and not strata alone."""
        own = DesignSettings.model_fields.keys() - StratifySettings.model_fields.keys()
        fields = type(self).model_fields
        return len(self.frame) > 1 or any(getattr(self, name) != fields[name].default for name in own)

    @property
    def cases(self) -> list[dict[str, Any]]:
        """The values to try together, each in ascending order."""
        ranges: dict[str, list[Any]] = {
            "keep_strata": sorted(set(self.keep_strata)) or [0.0],
            "n_strata": [*sorted(set(self.n_strata))] or [None],
            "tolerance": sorted(set(self.tolerance)),
        }
        return [dict(zip(ranges, case, strict=True)) for case in product(*ranges.values())]

    def single(self, **changes: Any) -> Self:
        """The settings of one case."""
        objective = self.objective or ("between-psu" if self.is_design else "trace-w")
        return self.model_copy(update={"objective": objective, **changes})
