"""The settings of every command that forms strata."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

import polars as pl
from pydantic import (
    BeforeValidator,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    TypeAdapter,
    model_validator,
)

from stratune.commands.settings import Input, Pairs, Settings, Several, as_pairs
from stratune.core.errors import InputError, listing, option, suggestion
from stratune.io.geojson import read_outlines
from stratune.io.options import Accepts
from stratune.strata.partitioning import Method
from stratune.strata.problem import Objective
from stratune.strata.solvers.solving import StopRule


def as_share(value: Any) -> float:
    """Read 0.1 or 10%. Anything else is NaN."""
    text = str(value).strip()
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan


def _as_tolerance(value: Any) -> float:
    share = as_share(value)
    if not 0 <= share <= 1:
        raise InputError(f"A tolerance is a share from 0 to 1, such as 0.1 or 10%, and cannot be {value!r}.")
    return share


def _as_sets(value: Any) -> Any:
    """Read "a+b;c+d", or a list of ids as one set. Text without a plus sign stays as it is, and names a column."""
    if isinstance(value, str) and "+" in value:
        return [[name.strip() for name in part.split("+")] for part in value.split(";") if part.strip()]
    is_one_set = isinstance(value, list | tuple) and value and all(isinstance(name, str | int) for name in value)
    return [value] if is_one_set else value


def _as_weights(value: Any) -> Any:
    weights = as_pairs(value)
    kind = dict[str, NonNegativeFloat] if isinstance(weights, Mapping) else Several[NonNegativeFloat]
    return TypeAdapter(kind).validate_python(weights)


Count = Annotated[int, Field(gt=0, le=10_000_000)]
Tolerance = Annotated[float, BeforeValidator(_as_tolerance), Accepts("float | str")]
Sets = Annotated[tuple[tuple[str, ...], ...] | str, BeforeValidator(_as_sets), Accepts("Several[Several[str | int]]")]
VariableWeights = Annotated[
    tuple[float, ...] | dict[str, float],
    BeforeValidator(_as_weights),
    Accepts("Several[float] | Mapping[str, float] | str"),
]


class StrataSettings(Settings):
    """How many strata to form, under which constraints, and by which method."""

    keeps_best: ClassVar[bool] = False
    """Whether Ctrl-C keeps the best strata so far, and does not cancel."""
    is_trial: ClassVar[bool] = False
    """A trial that finds no strata quickly gives up, with no slow search for any or for a cure."""

    variables: Several[str] = Field(
        min_length=1, description="Columns in which each stratum should be alike: numbers, or words for categories."
    )
    categorical: Several[str] = Field(default=(), description="Columns whose numbers are codes of categories.")
    logged: Several[str] = Field(default=(), description="Skewed variables, to be stratified on their logarithm.")
    n_strata: Count | None = Field(default=None, description="The number of strata, over all groups.")
    allocation: Literal["proportional", "even"] = Field(
        default="proportional",
        description="How groups share the strata: in proportion to size, or so but with an even number each.",
    )
    strata_per_group: Pairs[Count] | None = Field(
        default=None, description="Numbers of strata set by hand, as 'West=10;South=19'. Other groups share the rest."
    )
    tolerance: Tolerance = Field(
        default=0.1, description="How far a stratum's size may lie from its group's mean, as a share."
    )
    min_size: NonNegativeFloat | None = Field(default=None, description="Least stratum size, in place of a tolerance.")
    max_size: PositiveFloat | None = Field(default=None, description="Greatest stratum size, in place of a tolerance.")
    min_count: Count = Field(default=1, description="Fewest PSUs in a stratum.")
    max_count: Count | None = Field(default=None, description="Most PSUs in a stratum.")
    together: Sets = Field(
        default=(), description="PSUs that must share a stratum: ids, as 'a+b;c+d', or a column with a value per set."
    )
    apart: Sets = Field(
        default=(),
        description="PSUs that may not share a stratum: ids, as 'a+b;c+d', or a column with a value per set.",
    )
    pin: Annotated[dict[str, int] | str, BeforeValidator(as_pairs), Accepts("Mapping[Any, int] | str")] | None = Field(
        default=None, description="PSUs fixed in numbered strata: ids, as 'a=1;b=2', or a column of stratum numbers."
    )
    objective: Objective = Field(default="trace-w", description="What to minimise.")
    variable_weights: VariableWeights | None = Field(
        default=None,
        description="A weight for each variable's sum of squares, in order or as 'income=2'; 1 by default.",
    )
    method: Method = Field(default="search", description="The solver.")
    restarts: PositiveInt = Field(
        default=10, le=10_000, description="Fresh starts of pseudo-assignment or friedman-rubin, up to 10,000."
    )
    stop_rule: StopRule = Field(
        default="trace-w", description="The figure whose repetition ends a run of pseudo-assignment."
    )
    time_limit: PositiveFloat | None = Field(
        default=None, description="Seconds to spend over all groups, in place of a fixed amount of work."
    )
    search_work: float = Field(
        default=1, gt=0, le=100, description="The search's fixed amount of work, as a multiple of the usual."
    )
    prove: bool = Field(default=False, description="Compute a lower bound, and prove optimality where possible.")
    search_seed: NonNegativeInt = Field(default=0, description="Seed of the solver.")

    @model_validator(mode="after")
    def _check_solver(self) -> Self:
        if self.min_size is not None or self.max_size is not None:
            self.refuse_given(["tolerance"], "cannot be combined with --min-size or --max-size. Choose one way.")
        if self.max_size is not None and (self.min_size or 0) > self.max_size:
            raise InputError(f"--min-size ({self.min_size:,.12g}) is above --max-size ({self.max_size:,.12g}).")
        if self.max_count is not None and self.min_count > self.max_count:
            raise InputError(f"--min-count ({self.min_count:,}) is above --max-count ({self.max_count:,}).")
        self.refuse_unknown("logged", self.variables, "--variables")
        self.refuse_unknown("categorical", self.measured, "the variables")
        if isinstance(self.variable_weights, dict):
            self.refuse_unknown("variable_weights", self.variables, "--variables")
        if len(self.weights) != len(self.variables):
            names = listing(self.variables)
            raise InputError(f"--variable-weights needs one weight for each of {names}, and has {len(self.weights)}.")
        if not any(self.weights):
            raise InputError("--variable-weights needs a weight above 0.")
        if self.method == "search":
            self.refuse_given(["restarts"], "applies only to pseudo-assignment and friedman-rubin.")
        if self.method != "pseudo-assignment":
            self.refuse_given(["stop_rule"], "applies only to pseudo-assignment.")
        return self

    def refuse_unknown(self, setting: str, known: Sequence[str], where: str) -> None:
        """Refuse a setting that names a column which has no such role."""
        for name in getattr(self, setting):
            if name not in known:
                raise InputError(
                    f"{option(setting)} names {name!r}, which is not in {where}. {suggestion(name, known)}"
                )

    @property
    def measured(self) -> tuple[str, ...]:
        """The columns that may hold numbers or categories."""
        return self.variables

    @property
    def weights(self) -> tuple[float, ...]:
        """Each variable's weight."""
        if isinstance(given := self.variable_weights, tuple):
            return given
        return tuple((given or {}).get(name, 1.0) for name in self.variables)

    @property
    def marking_columns(self) -> list[str]:
        """The columns that settings name in place of a list of PSUs."""
        named = (getattr(self, name, None) for name in ("together", "apart", "pin", "start", "compare"))
        return list(dict.fromkeys(column for column in named if isinstance(column, str)))

    @property
    def has_tolerance(self) -> bool:
        """Whether the size bounds come from the tolerance."""
        return self.min_size is None and self.max_size is None

    def size_bounds(self, total: float, n_strata: int) -> tuple[float, float]:
        """The least and greatest size of a stratum, in a group of this total size."""
        if self.has_tolerance:
            return total / n_strata * (1 - self.tolerance), total / n_strata * (1 + self.tolerance)
        return self.min_size or 0.0, total if self.max_size is None else self.max_size


class ExistingStrata(StrataSettings):
    """Adds the uses of strata that exist already."""

    start: str | None = Field(default=None, description="Column of existing strata to begin from.")
    compare: str | None = Field(default=None, description="Column of existing strata to score beside the new ones.")

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        if self.start is not None:
            self.refuse_given(["restarts"], "cannot be combined with --start, which makes one run from that start.")
        return self


class FrameSettings(StrataSettings):
    """A frame, and the roles of its columns."""

    frame: Input = Field(kw_only=False, description="The table of PSUs, one a row.")
    id: str = Field(description="Column that identifies a PSU.")
    size: str | None = Field(default=None, description="Column of sizes to balance; every PSU counts 1 without it.")
    by: Several[str] = Field(default=(), description="Columns whose groups are stratified separately.")


class MapSettings(Settings):
    """Outlines are saved with the result, so that it can be drawn without the file."""

    geojson: Input = Field(
        default=None, description="Outlines of the frame's rows, for the map: a GeoJSON file or a GeoDataFrame."
    )

    def outlines(self, ids: pl.Series) -> dict[str, pl.DataFrame]:
        """The table of outlines, if there are any."""
        source = Path(self.geojson) if isinstance(self.geojson, str) else self.geojson
        return {} if source is None else {"outlines": read_outlines(source, ids)}


class StratifySettings(MapSettings, ExistingStrata, FrameSettings):
    """The settings of `stratify`."""

    keeps_best: ClassVar[bool] = True
