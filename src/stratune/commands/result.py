"""What every command returns."""

import inspect
import json
from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, ClassVar, Self

import polars as pl

from stratune.charts.page import Section, render
from stratune.commands.display import notebook_html, paragraphs, plain_text
from stratune.commands.keywords import python_spelling
from stratune.commands.settings import Settings
from stratune.core.errors import InputError, suggestion
from stratune.core.progress import progress
from stratune.io import Format
from stratune.io.folder import read_folder, write_folder


class Result:
    """Tables and a summary. Each table, and each entry of the summary, is also an attribute."""

    command: ClassVar[str]
    title: ClassVar[str]
    public: ClassVar[bool] = False
    """The whole folder is for the public, so it records no settings, inputs or warnings."""

    tables: Mapping[str, pl.DataFrame]
    summary: Mapping[str, Any]
    input_paths: tuple[Path, ...]
    saved_in: set[Path]
    """The folders that it was opened from or saved in. A run that takes it as an input may not replace them."""
    settings: Mapping[str, Any]
    inputs: Mapping[str, Any]
    warnings: list[str]
    version: str
    format_version: int

    def __init__(
        self, tables: Mapping[str, pl.DataFrame], summary: Mapping[str, Any], input_paths: tuple[Path, ...] = ()
    ) -> None:
        # Passing through JSON makes a fresh result equal to a loaded one, and refuses NaN.
        plain = json.loads(json.dumps(dict(summary), allow_nan=False, default=lambda scalar: scalar.tolist()))
        vars(self).update(tables=MappingProxyType(dict(tables)), summary=MappingProxyType(plain))
        vars(self).update(input_paths=input_paths, saved_in=set())

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"A result is frozen, so {name!r} cannot be set.")

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (dict(self.tables), dict(self.summary), self.input_paths), {"saved_in": self.saved_in}

    if not TYPE_CHECKING:  # type checkers then know only the tables and figures that a class declares

        def __getattr__(self, name: str) -> Any:
            if name in self.tables:
                return self.tables[name]
            if name in self.summary:
                return self.summary[name]
            raise AttributeError(f"This result has no {name!r}. {suggestion(name, [*self.tables, *self.summary])}")

    @classmethod
    def declared(cls) -> set[str]:
        """The names of the tables and figures that such a result can have."""
        return {name for base in cls.__mro__ for name in inspect.get_annotations(base)}

    @classmethod
    def load(cls, source: "str | PathLike[str] | Result") -> Self:
        """Open a saved result of this kind."""
        kinds = {kind.command: kind for kind in (cls, *cls.__subclasses__())}
        if isinstance(source, cls):
            return source
        if isinstance(source, str | PathLike):
            tables, summary = read_folder(Path(source))
            if summary["command"] in kinds:
                return kinds[summary["command"]].from_saved(Path(source), tables, summary)
        given = source if isinstance(source, str | PathLike) else f"A {type(source).__name__}"
        raise InputError(f"{given} is not a result of {' or '.join(kinds)}, or the folder in which one was saved.")

    @classmethod
    def from_saved(cls, folder: Path, tables: dict[str, pl.DataFrame], summary: dict[str, Any]) -> Self:
        """The result that a folder holds, in today's form."""
        if summary["format_version"] == 1:
            tables, summary = cls.migrated(tables, summary)
        result = cls(tables, summary)
        result.saved_in.add(folder.resolve())
        return result

    @classmethod
    def migrated(
        cls, tables: dict[str, pl.DataFrame], summary: dict[str, Any]
    ) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
        """The tables and summary of a folder in format 1, as this release would hold them."""
        return tables, summary

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.tables, *self.summary})

    def conclusion(self) -> list[str]:
        """The result in a few plain sentences, which open the terminal output and the report."""
        raise NotImplementedError

    def overview(self) -> pl.DataFrame:
        """The one short table that the terminal and a notebook show."""
        raise NotImplementedError

    def save(self, folder: str | Path, *, format: Format = "csv", report: bool = True, overwrite: bool = False) -> Path:
        """Write the tables, `summary.json` and `report.html`: all of them, or nothing."""
        with python_spelling(Settings):
            write_folder(
                Path(folder),
                self.tables,
                self.saved_summary(),
                attachments=self.attachments(format),
                report=self.report_html if report else None,
                format=format,
                overwrite=overwrite,
                inputs=self.input_paths,
            )
        self.saved_in.add(Path(folder).resolve())
        return Path(folder)

    def saved_summary(self) -> Mapping[str, Any]:
        """The summary, as far as the folder may hold it."""
        return {**self.summary, "settings": {}, "inputs": {}, "warnings": []} if self.public else self.summary

    def attachments(self, format: Format) -> Mapping[str, str | bytes]:
        """The names and contents of any files to save beside the tables."""
        return {}

    def report_conclusion(self) -> list[str]:
        """The conclusion, as far as a report may give it."""
        return self.conclusion()

    def report_warnings(self) -> list[str]:
        """The warnings, as far as a report may give them."""
        return list(self.saved_summary()["warnings"])

    def sections(self) -> Iterator[Section]:
        """The body of the report."""
        raise NotImplementedError

    def report_html(self) -> str:
        """The report, as one self-contained page."""
        with progress("Drawing the report"):
            summary = {**self.saved_summary(), "warnings": self.report_warnings()}
            return render(self.title, self.report_conclusion(), list(self.sections()), summary)

    def remarks(self) -> list[str]:
        """What the reader set aside in each input, and the run's warnings."""
        notes = [f"Note: {read['name']}: {note}" for read in self.inputs.values() for note in read["notes"]]
        return [*dict.fromkeys(notes), *(f"Warning: {warning}" for warning in self.warnings)]

    def __repr__(self) -> str:
        return f"{plain_text(self.conclusion(), self.overview())}\n\n{paragraphs(self.remarks())}".rstrip()

    def _repr_html_(self) -> str:
        return notebook_html(self.conclusion(), self.overview(), self.remarks())
