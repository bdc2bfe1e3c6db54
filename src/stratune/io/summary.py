"""`summary.json`: what a result records of itself, and of the files that hold it."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, StringConstraints, ValidationError

from stratune.core.errors import InputError

FORMAT_VERSION = 2

_FileName = Annotated[str, StringConstraints(pattern=r"^[^/\\]+$")]


class _Part(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class _TableEntry(_Part):
    file: _FileName
    rows: int
    columns: dict[str, str]


class _InputEntry(_Part):
    name: str
    sha256: str
    notes: list[str]


class _Envelope(_Part):
    """What the summary of every command holds, in every format so far."""

    format_version: int
    version: str
    command: str
    warnings: list[str]
    settings: dict[str, Any]
    inputs: dict[str, _InputEntry]
    files: dict[str, _TableEntry]
    other_files: list[_FileName]


def summary_text(summary: Mapping[str, Any]) -> str:
    """The text of the file, with a checksum of all that it says."""
    entries = {**summary, "format_version": FORMAT_VERSION}
    return json.dumps(entries | {"sha256": _checksum(entries)}, indent=2) + "\n"


def read_summary(path: Path) -> dict[str, Any]:
    """The summary, if it has the shape of one."""
    try:
        summary = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path.parent} holds no saved result: cannot read {path.name} ({error.strerror}).") from error
    except (ValueError, RecursionError) as error:
        raise damaged(path, str(error)) from error
    if not (isinstance(summary, dict) and summary.keys() & {"format_version", "other_files"}):
        raise InputError(f"{path} was not written by stratune.")
    if isinstance(summary.get("format_version"), int) and summary["format_version"] > FORMAT_VERSION:
        raise too_new(path.parent, summary)
    try:
        _Envelope.model_validate(summary)
    except ValidationError as error:
        problem = error.errors()[0]
        entry = ".".join(map(str, problem["loc"]))
        raise damaged(path, f"{entry} is {'missing' if problem['type'] == 'missing' else 'not as saved'}") from None
    return summary


def check_summary(path: Path, summary: Mapping[str, Any]) -> None:
    """Refuse a summary that says anything other than it did when saved. Its layout may change."""
    if (summary["format_version"] != 1 or "sha256" in summary) and summary.get("sha256") != _checksum(summary):
        raise damaged(path, "its checksum shows that it has changed since it was saved")


def damaged(path: Path, reason: str) -> InputError:
    """The error for a summary that cannot be trusted."""
    return InputError(f"{path} is damaged: {reason}. Restore it from a copy, or make the result again in a new folder.")


def too_new(folder: Path, summary: Mapping[str, Any]) -> InputError:
    """The error for a result of a later release."""
    return InputError(f"{folder} was saved by stratune {summary.get('version')}. Upgrade stratune to open it.")


def _checksum(summary: Mapping[str, Any]) -> str:
    entries = {name: value for name, value in summary.items() if name != "sha256"}
    return hashlib.sha256(json.dumps(entries, sort_keys=True).encode()).hexdigest()
