"""Settings are declared once, as fields of a model, and serve Python, the command line and TOML."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self, TypeVar, get_args

from pydantic import BeforeValidator, ConfigDict, Field, PlainSerializer, PositiveInt, ValidationError
from pydantic.fields import FieldInfo

from stratune.core.errors import InputError, option, suggestion
from stratune.io import Format, ReadOptions, Source
from stratune.io.config import read_config
from stratune.io.options import Accepts
from stratune.io.writing import check_sheet_rows


def _as_list(value: Any) -> Any:
    if isinstance(value, str):
        return [part.strip() for part in value.split(",") if part.strip()]
    return value if isinstance(value, Iterable) else [value]


def as_pairs(value: Any) -> Any:
    """Read "a=1;b=2", or "a=1,b=2". Text without an equals sign stays as it is."""
    if not (isinstance(value, str) and "=" in value):
        return value
    parts = [one for part in value.split(";") for one in (part.split(",") if part.count("=") > 1 else [part])]
    pairs = [[side.strip() for side in part.rsplit("=", 1)] for part in parts if part.strip()]
    if any(len(pair) != 2 or "" in pair for pair in pairs) or len(dict(pairs)) < len(pairs):
        raise InputError(f"{value!r} should give each name once with its value, as in 'a=1;b=2'.")
    return dict(pairs)


def _describe_source(source: Source) -> Any:
    if isinstance(source, str | os.PathLike):
        return str(source)
    return None if source is None else "(in memory)"


Item = TypeVar("Item")
Several = Annotated[tuple[Item, ...], BeforeValidator(_as_list)]
"""A list, one value, or text with commas between the values."""
Pairs = Annotated[dict[str, Item], BeforeValidator(as_pairs)]
"""A dict, or text such as "a=1;b=2"."""
_AS_SOURCE = PlainSerializer(_describe_source)
Input = Annotated[Source, _AS_SOURCE, Accepts("Source | None")]
"""Something to read: a path, a table in memory or an earlier result."""
Period = Annotated[str, BeforeValidator(str), Accepts("str | int | date")]
"""A period in any spelling that the reader accepts, or a date."""


class Settings(ReadOptions):
    """What every command takes. A field with `kw_only=False` is positional."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        defer_build=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        arbitrary_types_allowed=True,
    )

    draws_sample: ClassVar[bool] = False
    """A real draw cannot be repeated honestly, so the command line insists on saving it."""

    config: Path | None = Field(default=None, description="TOML file of settings. Those given beside it override it.")
    out: Path | None = Field(default=None, description="Folder for the tables, summary.json and report.html.")
    format: Format = Field(default="csv", description="Format of the saved tables.")
    report: bool = Field(default=True, description="Write report.html.")
    overwrite: bool = Field(default=False, description="Replace the result that the folder holds.")
    jobs: PositiveInt | None = Field(default=None, le=1024, description="Cores to use; by default all that it may.")

    @classmethod
    def positional(cls) -> list[str]:
        """The names of the fields that can be given without a name."""
        return [name for name, field in cls.model_fields.items() if field.kw_only is False]

    @classmethod
    def keywords(cls) -> dict[str, FieldInfo]:
        """The settings in the order of help: positional, required, the command's own, and those of every command."""
        fields, positional = cls.model_fields, cls.positional()
        declared = [name for base in cls.__mro__ for name in vars(base).get("__annotations__", ()) if name in fields]

        def place(name: str) -> tuple[bool, ...]:
            return name not in positional, not fields[name].is_required(), name in Settings.model_fields

        return {name: fields[name] for name in sorted(declared, key=place)}

    @classmethod
    def path_names(cls) -> set[str]:
        """The settings that can name a file or folder."""
        fields = cls.model_fields.items()
        return {name for name, field in fields if _AS_SOURCE in field.metadata or Path in get_args(field.annotation)}

    @classmethod
    def parse(cls, given: Mapping[str, Any], *, must_save: bool = False) -> Self:
        """Check the settings, taking those that were not given, or are `None`, from the TOML file.

        That file is `config`, or a name ending in .toml in place of the first positional setting.
        """
        values = {name: value for name, value in given.items() if value is not None}
        for name in cls.positional()[:1]:
            path = values.get(name)
            if "config" not in values and isinstance(path, str | os.PathLike) and Path(path).suffix.lower() == ".toml":
                values["config"] = values.pop(name)
        if isinstance(config := values.get("config"), str | os.PathLike):
            values = read_config(Path(config), cls.path_names()) | values
        if must_save and "out" not in values:
            raise InputError("A real draw must be kept on record: name a folder for it with --out.")
        for name in values:
            if name not in cls.model_fields:
                raise InputError(f"There is no setting {name!r}. {suggestion(name, cls.model_fields)}")
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(" ".join(dict.fromkeys(map(cls._explain, error.errors())))) from None

    @classmethod
    def _explain(cls, problem: Mapping[str, Any]) -> str:
        if problem["type"] == "value_error":
            return str(problem["ctx"]["error"])
        field, *inner = problem["loc"]
        name = field if field in cls.positional() else option(field)
        if problem["type"] == "missing":
            if inner:
                return f"{name} needs {inner[-1]!r}."
            return f"{name} is required. {cls.model_fields[field].description}"
        if problem["type"] == "extra_forbidden":
            return f"{name} has no setting {inner[-1]!r}."
        if problem["type"] == "literal_error":
            choices = problem["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            return f"{name} cannot be {problem['input']!r}. {suggestion(str(problem['input']), choices)}"
        return f"{name} cannot be {problem['input']!r}: {problem['msg'].replace('Input', 'it', 1)}."

    def refuse_given(self, names: Iterable[str], reason: str) -> None:
        """Refuse settings that would have no effect, unless they have their default: "<option> <reason>"."""
        for name in names:
            if name in self.model_fields_set and getattr(self, name) != type(self).model_fields[name].default:
                raise InputError(f"{option(name)} {reason}")

    def expect_rows(self, table: str, rows: int) -> None:
        """Declare a long table before the work begins, so that a format that cannot hold it is refused at once."""
        if self.format == "xlsx":
            check_sheet_rows(f"{table}.xlsx", rows)

    def input_paths(self) -> tuple[Path, ...]:
        """The files and folders that the settings name, which saving must not replace."""
        values = [value for name, value in self if name in self.path_names() - {"out"}]
        return tuple(Path(value) for value in values if isinstance(value, str | os.PathLike))
