"""The settings of `design`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, PositiveFloat, model_validator

from stratune.commands.result import Result
from stratune.commands.settings import Input, Pairs, Settings, Several, as_pairs
from stratune.core.errors import InputError, option
from stratune.core.seeds import SEED_LIMIT
from stratune.io import ReadOptions
from stratune.io.options import Accepts
from stratune.strata.settings import ExistingStrata, MapSettings

OverlapMethod = Literal["ohlsson", "ernst", "independent"]


class FrameFile(ReadOptions):
    """One of the files that make up the frame. It may have reading options of its own."""

    model_config = Settings.model_config

    file: Input
    code: str | None = None
    """The column that holds this file's codes. By default it is named as `on`."""
    on: str | None = None
    """The column of the earlier files that has the same codes. By default it is the id."""
    otherwise: dict[str, str] = Field(default_factory=dict)
    """The label that a column takes where this file gives none."""


def _as_files(value: Any) -> Any:
    parts = value if isinstance(value, list | tuple) else [value]
    return [part if isinstance(part, Mapping) and "file" in part else {"file": part} for part in parts]


class PreviousColumns(BaseModel):
    """The columns of an old design that comes as a plain table."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    id: str | None = None
    psu: str = "psu"
    stratum: str = "stratum"
    probability: str = "probability"
    selected: str = "selected"


class DesignSettings(MapSettings, ExistingStrata):
    """The settings of `design`."""

    draws_sample: ClassVar[bool] = True

    config: Path | None = Field(
        default=None, kw_only=False, description="TOML file of settings. Those given beside it override it."
    )
    frame: Annotated[tuple[FrameFile, ...], BeforeValidator(_as_files), Accepts("Several[Source]")] = Field(
        min_length=1, description="The table of counties, or a list of tables to join to the first."
    )
    id: str = Field(description="Column that identifies a county.")
    size: str = Field(description="Column of sizes, to which probabilities are proportional.")
    variables: Several[str] = Field(min_length=1, description="Columns in which each stratum should be alike.")
    other_variables: Several[str] = Field(default=(), description="Further columns whose variance is reported.")
    summed: Several[str] = Field(default=(), description="Variables that are counts, to be summed and not averaged.")
    missing: Literal["error", "group-mean"] = Field(
        default="error", description="What to do when a PSU has no value of a variable."
    )
    psu: str | None = Field(
        default=None, description="Column whose shared values form PSUs. A county without a value is its own PSU."
    )
    name: Several[str] = Field(default=(), description="Columns that name a PSU. The first that has a value is used.")
    by: Several[str] = Field(default=(), description="Columns whose groups are stratified separately.")
    self_representing: PositiveFloat | None = Field(
        default=None, description="PSUs of at least this size are selected with certainty."
    )
    self_representing_psus: Several[str] = Field(
        default=(), description="Codes or names of further PSUs to select with certainty."
    )
    stratum_size: Pairs[PositiveFloat] | None = Field(
        default=None, description="In place of --n-strata, each class's stratum size, as 'metro=3e6;micro=1e6'."
    )
    adjacency: Input = Field(
        default=None, description="Table of neighbouring counties. With it, small counties without a PSU are merged."
    )
    adjacency_columns: Several[str] | None = Field(
        default=None, min_length=2, max_length=2, description="Its two columns of ids, if it has others too."
    )
    area: str | None = Field(default=None, description="Column of land areas, for merging.")
    min_psu_size: PositiveFloat = Field(default=7500, description="The size that merged PSUs should reach.")
    max_psu_area: PositiveFloat = Field(default=3000, description="The area that merged PSUs may not exceed.")
    merge_within: Several[str] = Field(default=("state",), description="Columns in which merged counties must agree.")
    sampling_rate: float | None = Field(
        default=None, gt=0, le=1, description="Overall sampling rate, from which each PSU's rate and workload follow."
    )
    workload: str | None = Field(
        default=None, description="Column that counts the units to be sampled, such as households; the size by default."
    )
    previous: Input = Field(
        default=None, description="An earlier design's folder, or a table, whose sample is kept where possible."
    )
    overlap: OverlapMethod | None = Field(
        default=None, description="How to keep it: ohlsson where that is valid and otherwise ernst, by default."
    )
    previous_columns: (
        Annotated[PreviousColumns, BeforeValidator(as_pairs), Accepts("Mapping[str, str] | str")] | None
    ) = Field(
        default=None, description="That table's names for id, psu, stratum, probability and selected, as 'psu=CODE'."
    )
    previous_independent: bool = Field(
        default=False, description="State that the strata of that table were drawn independently of each other."
    )
    previous_ids: Pairs[str] | None = Field(
        default=None, description="Counties whose id has changed since the earlier design, as 'old=new;old=new'."
    )
    seed: int | None = Field(
        default=None, ge=0, lt=SEED_LIMIT, description="Seed of the draw. Without it a fresh one is taken and recorded."
    )

    @classmethod
    def path_names(cls) -> set[str]:
        """Also the frame, whose files may stand in tables of their own."""
        return super().path_names() | {"frame", "file"}

    @model_validator(mode="after")
    def _check_design(self) -> Self:
        dependants = {
            "adjacency": ["adjacency_columns", "area", "min_psu_size", "max_psu_area", "merge_within"],
            "sampling_rate": ["workload"],
            "previous": ["overlap", "previous_columns", "previous_independent", "previous_ids"],
        }
        for name, others in dependants.items():
            if getattr(self, name) is None:
                self.refuse_given(others, f"applies only with {option(name)}.")
        if self.adjacency is not None and self.area is None:
            raise InputError("Merging counties needs --area, the column of land areas.")
        if not self.by:
            self.refuse_given(["stratum_size"], "applies only with --by.")
        if self.stratum_size is not None:
            self.refuse_given(["n_strata", "start"], "cannot be combined with --stratum-size. Choose one way.")
        for names in (self.all_variables, self.by):
            if len(set(names)) < len(names):
                raise InputError(f"The column {max(names, key=names.count)!r} is named twice.")
        for name in sorted(set(self.summed) - set(self.all_variables)):
            raise InputError(f"--summed names {name!r}, which is not in --variables or --other-variables.")
        return self

    @property
    def all_variables(self) -> tuple[str, ...]:
        """The design variables, and then the others."""
        return self.variables + self.other_variables

    @property
    def previous_is_table(self) -> bool:
        """Whether the earlier design comes from other software, rather than as a result or its folder."""
        is_folder = isinstance(self.previous, str | os.PathLike) and Path(self.previous).is_dir()
        return not (self.previous is None or is_folder or isinstance(self.previous, Result))

    def is_summed(self, variable: str) -> bool:
        """Whether a PSU's value is the sum over its counties, as its size is."""
        return variable in self.summed or variable.casefold() == self.size.casefold()

    def input_paths(self) -> tuple[Path, ...]:
        """The files and folders that the settings name, which saving must not replace."""
        files = (Path(part.file) for part in self.frame if isinstance(part.file, str | os.PathLike))
        return *super().input_paths(), *files
