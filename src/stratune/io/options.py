"""Settings that settle what a file leaves ambiguous, and how they apply to one of a command's inputs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple, TypeAlias

from pydantic import BaseModel, BeforeValidator, Field, ValidationInfo

from stratune.core.errors import InputError, option, suggestion

Source: TypeAlias = Any
"""A path, or a polars, pandas or Arrow table."""

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
DECIMAL_MARKS = {"point": ".", "comma": ","}
PERIOD_FORMATS = (
    *("month", "quarter", "year", "dmy", "mdy", "ymd", "yymm", "yyyyq"),
    *("sas-date", "excel-date", "stata-month", "number", "financial-year", "utc-midnight"),
)


class Accepts(NamedTuple):
    """Marks a setting with the type that callers may give, where that does not follow from the type that it keeps."""

    type: str


def _entries(value: Any, info: ValidationInfo) -> list[str]:
    """A dict is keyed by input, as in {"census": "Sheet2"}, unless its option pairs names with values itself."""
    if isinstance(value, Mapping):
        pairs = info.field_name in ("recode", "drop_rows", "rename")
        return [
            f"{key}{'=' if pairs and not isinstance(inner, Mapping) else ':'}{entry}"
            for key, inner in value.items()
            for entry in _entries(inner, info) or [""]
        ]
    if isinstance(value, str) and value != ";":
        return [entry for entry in value.split(";") if entry]
    return [str(entry) for entry in (value if isinstance(value, Iterable) else [value])]


Entries = Annotated[tuple[str, ...], BeforeValidator(_entries), Accepts("Several[str | float] | Mapping[Any, Any]")]
"""A list, one value, or text with semicolons between the values, which may themselves hold commas."""


class ReadOptions(BaseModel):
    """Each of these holds for every input, or for one if written as in `census:value`."""

    sheet: Entries = Field(
        default=(),
        description="Sheet of a workbook, by name or by number from 1. This and the next options apply to every "
        "input, or to one if you name it first, as in census:Sheet2. Put semicolons between several entries.",
    )
    encoding: Entries = Field(default=(), description="Encoding of text, if not UTF-8, UTF-16 or Windows-1252.")
    separator: Entries = Field(default=(), description=f"Separator of fields: {', '.join(SEPARATORS)} or a character.")
    header_row: Entries = Field(default=(), description="Number of the row that holds the column names.")
    rename: Entries = Field(default=(), description="New names for columns, such as census:OBS_VALUE=turnover.")
    decimal: Entries = Field(default=(), description="Decimal mark: point or comma.")
    period_format: Entries = Field(default=(), description=f"How to read periods: {', '.join(PERIOD_FORMATS)}.")
    missing_values: Entries = Field(default=(), description="Values that stand for a missing one, such as (D);-999.")
    recode: Entries = Field(default=(), description="Numbers to put in place of text, such as 250,000+=250000.")
    drop_rows: Entries = Field(
        default=(), description="Rows to leave out, by number (2,7-9) or by value (income=(D), fips=*000, fips=72*)."
    )

    def input_names(self) -> list[str]:
        """The inputs that the command was given, by which an entry can name one."""
        fields = type(self).model_fields
        return [name for name, value in self if fields[name].annotation is Source and value is not None]


@dataclass(frozen=True)
class FileOptions:
    """The read options as they apply to one input."""

    settings: ReadOptions
    role: str

    @property
    def roles(self) -> list[str]:
        """The names of all the inputs that the command was given."""
        return list(dict.fromkeys([self.role, *self.settings.input_names()]))

    def every(self, name: str) -> list[str]:
        """An option's entries for this input: first its own, then those for all inputs."""
        entries: tuple[str, ...] = getattr(self.settings, name)
        own = [entry.removeprefix(f"{self.role}:") for entry in entries if entry.startswith(f"{self.role}:")]
        return own + [entry for entry in entries if not entry.startswith(tuple(f"{role}:" for role in self.roles))]

    def one(self, name: str) -> str | None:
        """The value of an option that has one for each input."""
        return next(iter(self.every(name)), None)

    def choice(self, name: str, choices: Iterable[str]) -> str | None:
        """The value of an option that has fixed choices."""
        value = self.one(name)
        if value is not None and value.lower() not in choices:
            raise InputError(f"{option(name)} cannot be {value!r}. {suggestion(value, choices)}")
        return value and value.lower()

    def aimed(self, name: str, entry: str) -> bool:
        """Whether an entry can only be meant for this input, so that it is an error if it has no effect here."""
        return len(self.roles) == 1 or f"{self.role}:{entry}" in getattr(self.settings, name)

    def refuse_aimed(self, names: Iterable[str], kind: str) -> None:
        """Refuse options that mean nothing for this kind of input."""
        for name in names:
            if any(self.aimed(name, entry) for entry in self.every(name)):
                raise InputError(f"{option(name)} does not apply: the {self.role} is {kind}.")

    def cure(self, name: str, *values: object, adding: bool = False) -> str:
        """The option as a user would type it to set these values for this input, keeping what else it holds."""
        scope = f"{self.role}:" if len(self.roles) > 1 else ""
        kept = [e for e in getattr(self.settings, name) if adding or (scope and not e.startswith(scope))]
        text = ";".join([*kept, *(f"{scope}{value}" for value in values)])
        quoted = text if re.fullmatch(r"[\w:.-]+", text) else f'"{text}"'
        return f"{option(name)}{'=' if text.startswith('-') else ' '}{quoted}"

    @property
    def decimal(self) -> str | None:
        """The decimal mark, if the user has given one."""
        given = self.one("decimal")
        if given is None or given in DECIMAL_MARKS.values():
            return given
        return DECIMAL_MARKS[str(self.choice("decimal", DECIMAL_MARKS))]

    @property
    def missing_values(self) -> list[str]:
        """Commas also separate these, unless they separate thousands."""
        entries = self.every("missing_values")
        for entry in entries:
            if re.fullmatch(r"-?\d{1,3}(,\d{3})+", entry):
                several, one = entry.replace(",", ";"), entry.replace(",", "")
                raise InputError(
                    f'--missing-values {entry} is unclear. Write "{several}" for several, or {one} for one.'
                )
        return [value.strip() for entry in entries for value in re.split(r"(?<!\d),|,(?!\d{3}(?!\d))", entry)]

    @property
    def recodes(self) -> dict[str, float]:
        """The number that stands in for each text."""
        recodes = {}
        for entry in reversed(self.every("recode")):
            if not (parts := re.fullmatch(r"(.+)=\s*(-?\d+(?:\.\d+)?)\s*", entry)):
                raise InputError(f"--recode needs TEXT=NUMBER, such as 250,000+=250000, but got {entry!r}.")
            recodes[parts[1].strip()] = float(parts[2])
        return recodes

    @property
    def renames(self) -> dict[str, str]:
        """The new name for each of the file's own."""
        renames = {}
        for entry in reversed(self.every("rename")):
            old, _, new = map(str.strip, entry.rpartition("="))
            if not old or not new:
                raise InputError(f"--rename needs OLD=NEW, such as OBS_VALUE=turnover, but got {entry!r}.")
            renames[old] = new
        return renames

    @property
    def named(self) -> list[str]:
        """Every text in the command's own settings, among which are the columns that it will use."""
        fields = type(self.settings).model_fields
        own = self.settings.model_fields_set - {*ReadOptions.model_fields, *self.roles}
        values = [getattr(self.settings, name) for name in fields if name in own]
        parts = [part for value in values for part in (value if isinstance(value, tuple) else [value])]
        return [part for part in parts if isinstance(part, str)]
