"""The settings of `design`."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Discriminator, Field, PositiveFloat, Tag, model_validator

from stratune.commands.result import Result
from stratune.commands.settings import Input, Pairs, Settings, Several, as_pairs
from stratune.core.errors import InputError, option
from stratune.core.seeds import SEED_LIMIT
from stratune.io import ReadOptions
from stratune.io.options import Accepts
from stratune.strata.problem import Objective
from stratune.strata.settings import Count, ExistingStrata, MapSettings

OverlapMethod = Literal["ohlsson", "ernst", "independent"]
Number = TypeVar("Number")
ByGroup = Annotated[
    Annotated[Number, Tag("all")] | Annotated[dict[str, Number], Tag("groups")],
    Discriminator(lambda value: "groups" if isinstance(value, Mapping) else "all"),
    BeforeValidator(as_pairs),
    Accepts("float | Mapping[Any, float] | str"),
]
"""One number, or one for each group."""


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


FrameFiles = Annotated[tuple[FrameFile, ...], BeforeValidator(_as_files), Accepts("Several[Source]")]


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
    frame: FrameFiles = Field(
        min_length=1, description="The table of counties, or a list of tables to join to the first."
    )
    id: str = Field(description="Column that identifies a county.")
    size: str = Field(description="Column of sizes, to which probabilities are proportional.")
    other_variables: Several[str] = Field(default=(), description="Further columns whose variance is reported.")
    summed: Several[str] = Field(default=(), description="Variables that are counts, to be summed and not averaged.")
    averaged: Several[str] = Field(default=(), description="Variables that are means or rates, but look like counts.")
    missing: Literal["error", "group-mean"] = Field(
        default="error", description="What to do when a PSU has no value of a variable."
    )
    psu: str | None = Field(
        default=None, description="Column whose shared values form PSUs. A county without a value is its own PSU."
    )
    no_psu: Several[str] | None = Field(
        default=None, description="Codes in that column which mean none, such as 99999. Usual ones are found unnamed."
    )
    name: Several[str] = Field(default=(), description="Columns that name a PSU. The first that has a value is used.")
    by: Several[str] = Field(default=(), description="Columns whose groups are stratified separately.")
    self_representing: PositiveFloat | None = Field(
        default=None, description="PSUs of at least this size are selected with certainty."
    )
    self_representing_psus: Several[str] = Field(
        default=(), description="Further PSUs to select with certainty: codes, names, or a column of yes and no."
    )
    total_psus: ByGroup[Count] | None = Field(
        default=None,
        description="In place of --n-strata, the PSUs in the sample, or each group's as 'West=9;East=12'. The largest "
        "become certain.",
    )
    psus_per_stratum: int = Field(default=1, ge=1, le=100, description="PSUs to draw from each stratum.")
    objective: Objective = Field(default="between-psu", description="What the strata minimise.")
    selection: Literal["balanced", "independent"] = Field(
        default="balanced", description="Draw the strata together, to hold the variables' totals, or each by itself."
    )
    balance: Several[str] = Field(
        default=(), description="Further columns to balance on: numbers, or categories whose counts are controlled."
    )
    domains: Several[str] = Field(
        default=(), description="Columns for whose categories the variance is reported too; those of --by by default."
    )
    draws: int | None = Field(
        default=None, ge=1, le=1_000_000, description="Trial samples to write, in the table draws; up to a million."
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
    sampling_rate: ByGroup[Annotated[float, Field(gt=0, le=1)]] | None = Field(
        default=None, description="Overall sampling rate, or each group's as 'West=0.001;East=0.002'. Workloads follow."
    )
    workload: str | None = Field(
        default=None, description="Column that counts the units to be sampled, such as households; the size by default."
    )
    previous: Input = Field(
        default=None, description="An earlier design's folder, or a table, whose sample is kept where possible."
    )
    overlap: OverlapMethod | None = Field(
        default=None, description="How to keep it: ernst by default, but ohlsson where all strata are independent."
    )
    keep_strata: float = Field(
        default=0,
        ge=0,
        le=100,
        description="How firmly to hold the strata near the earlier ones: 0 not at all, 1 firmly.",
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
            "psu": ["no_psu"],
            "previous": ["overlap", "keep_strata", "previous_columns", "previous_independent", "previous_ids"],
        }
        for name, others in dependants.items():
            if getattr(self, name) is None:
                self.refuse_given(others, f"applies only with {option(name)}.")
        if self.adjacency is not None and self.area is None:
            raise InputError("Merging counties needs --area, the column of land areas.")
        for names in (self.all_variables, self.by, self.balance, self.domains):
            if len(set(names)) < len(names):
                raise InputError(f"The column {max(names, key=names.count)!r} is named twice.")
        for setting in ("summed", "averaged"):
            self.refuse_unknown(setting, self.measured, "--variables, --other-variables or --balance")
        for name in filter(self.is_summed, self.averaged):
            raise InputError(f"{name} is a count, so it cannot be in --averaged.")
        self._check_numbers()
        self._check_draw()
        return self

    def _check_numbers(self) -> None:
        """The ways of saying how large the sample is."""
        if self.sampling_rate is None:
            self.refuse_given(["workload"], "applies only with --sampling-rate.")
        if not self.by:
            self.refuse_given(["stratum_size"], "applies only with --by.")
        if self.stratum_size is not None:
            self.refuse_given(["n_strata", "start"], "cannot be combined with --stratum-size. Choose one way.")
        if self.total_psus is not None:
            others = ["n_strata", "stratum_size", "strata_per_group", "start"]
            self.refuse_given(others, "cannot be combined with --total-psus, from which the strata follow.")
        if self.max_count is not None and self.max_count < self.psus_per_stratum:
            raise InputError(f"--max-count ({self.max_count}) is below --psus-per-stratum ({self.psus_per_stratum}).")

    def _check_draw(self) -> None:
        if self.overlap == "ohlsson" and self.psus_per_stratum > 1:
            raise InputError("Ohlsson's method draws one PSU from each stratum. Use --overlap ernst.")
        if (
            self.overlap == "ohlsson"
            and (self.balance or {"selection"} <= self.model_fields_set)
            and self.selection == "balanced"
        ):
            raise InputError(
                "Ohlsson's method draws each stratum by itself, so it cannot balance. Use --overlap ernst."
            )
        if not self.is_balanced:
            self.refuse_given(["balance"], "applies only with --selection balanced.")
        if self.keep_strata:
            self.refuse_given(["prove"], "cannot be combined with --keep-strata, which adds to the objective.")

    @property
    def is_balanced(self) -> bool:
        """Whether the strata are drawn together. Asking for Ohlsson's method asks that they should not be."""
        return self.selection == "balanced" and self.overlap != "ohlsson"

    @property
    def all_variables(self) -> tuple[str, ...]:
        """The design variables, and then the others."""
        return self.variables + self.other_variables

    @property
    def measured(self) -> tuple[str, ...]:
        """Those, and the further columns to balance on."""
        return tuple(dict.fromkeys(self.all_variables + self.balance))

    @property
    def previous_is_table(self) -> bool:
        """Whether the earlier design comes from other software, rather than as a result or its folder."""
        is_folder = isinstance(self.previous, str | os.PathLike) and Path(self.previous).is_dir()
        return not (self.previous is None or is_folder or isinstance(self.previous, Result))

    def is_summed(self, variable: str) -> bool:
        """Whether a PSU's value is the sum over its counties, as its size, area and workload are."""
        amounts = [name.casefold() for name in (self.size, self.area, self.workload) if name]
        return variable in self.summed or variable.casefold() in amounts

    def input_paths(self) -> tuple[Path, ...]:
        """The files and folders that the settings name, which saving must not replace."""
        files = (Path(part.file) for part in self.frame if isinstance(part.file, str | os.PathLike))
        return *super().input_paths(), *files
