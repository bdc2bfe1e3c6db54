"""Turning a function of settings into a public one, and its outcome into a result."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import polars as pl

from stratune.commands.keywords import describe, python_spelling, signature
from stratune.commands.result import Result
from stratune.commands.settings import Settings
from stratune.core.version import __version__
from stratune.io import Table
from stratune.io.folder import check_destination
from stratune.io.summary import FORMAT_VERSION

Chosen = TypeVar("Chosen", bound=Settings)
Outcome = TypeVar("Outcome", bound=Result)


class Provenance(NamedTuple):
    """What a result records of an input, for a command that lets go of a large table early."""

    name: str
    path: Path | None
    checksum: str
    notes: tuple[str, ...]


def command(model: type[Chosen]) -> Callable[[Callable[[Chosen], Outcome]], Callable[..., Outcome]]:
    """Give a function of settings their keywords, and save its result when `out` is given."""

    def decorate(work: Callable[[Chosen], Outcome]) -> Callable[..., Outcome]:
        def run(settings: Chosen) -> Outcome:
            if settings.out is None:
                settings.refuse_given(["format", "overwrite"], "applies only with --out.")
                return work(settings)
            check_destination(settings.out, overwrite=settings.overwrite, inputs=_protected(settings))
            result = work(settings)
            result.save(settings.out, format=settings.format, report=settings.report, overwrite=settings.overwrite)
            return result

        def call(*values: Any, **named: Any) -> Outcome:
            keywords.bind_partial(*values, **{name: named[name] for name in model.positional() if name in named})
            with python_spelling(model):
                return run(model.parse(dict(zip(model.positional(), values, strict=False)) | named))

        keywords = signature(model, work.__annotations__["return"])
        lines = "".join(f"    {name}: {describe(field)}\n" for name, field in model.keywords().items())
        call.__doc__ = (inspect.getdoc(work) or "").replace("Returns:", f"Args:\n{lines}\nReturns:", 1)
        call.__name__ = call.__qualname__ = work.__name__
        call.__module__ = "stratune"
        vars(call).update(__signature__=keywords, settings=model, run=run)
        return call

    return decorate


def _protected(settings: Settings) -> list[Path]:
    """The inputs that were given by their path, and the folders of those that were given as results."""
    results = [value for _, value in settings if isinstance(value, Result)]
    return [*settings.input_paths(), *(folder for result in results for folder in result.saved_in)]


def build_result(
    kind: type[Outcome],
    settings: Settings,
    *,
    tables: Mapping[str, pl.DataFrame],
    headline: Mapping[str, Any],
    inputs: Mapping[str, Table | Provenance],
    warnings: Iterable[str] = (),
) -> Outcome:
    """Add what every summary holds to a command's tables and headline figures. `inputs` is keyed by role."""
    assert kind.declared() >= {*tables, *headline}, "a result's class declares each table and headline figure"
    summary = {
        "format_version": FORMAT_VERSION,
        "version": __version__,
        "command": kind.command,
        **headline,
        "warnings": list(warnings),
        "settings": settings.model_dump(mode="json"),
        "inputs": {
            role: {"name": table.name, "sha256": table.checksum, "notes": table.notes} for role, table in inputs.items()
        },
    }
    paths = {*_protected(settings), *(table.path for table in inputs.values() if table.path)}
    return kind(tables, summary, tuple(sorted(path.resolve() for path in paths)))
