"""The saved form of a result: a folder of tables, `summary.json` and `report.html`."""

import hashlib
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import polars as pl

from stratune.core.errors import InputError, listing, suggestion
from stratune.core.progress import progress
from stratune.io.drafts import SUMMARY, recover, replacing
from stratune.io.format_one import check_consistency
from stratune.io.summary import check_summary, read_summary, summary_text
from stratune.io.writing import RESTORE, Format, read_written, write_table

REPORT = "report.html"


def check_destination(folder: Path, *, overwrite: bool, inputs: Iterable[Path]) -> set[str]:
    """Refuse a folder in which writing would fail or lose something. Return the names of the earlier result's files."""
    try:
        nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    except (OSError, StopIteration):
        raise InputError(f"Cannot reach {folder}. Check the path, and your permission to write there.") from None
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. The result needs a folder.")
    if not os.access(nearest, os.W_OK | os.X_OK):
        raise InputError(f"You have no permission to write in {nearest}. Choose another folder.")
    recover(folder)
    if not (folder / SUMMARY).exists():
        return set()
    summary = read_summary(folder / SUMMARY)
    earlier = {SUMMARY, *summary["other_files"], *(entry["file"] for entry in summary["files"].values())}
    at_risk = [path for path in (folder, *(folder / name for name in earlier)) if path.exists()]
    for path in inputs:
        if path.exists() and any(map(path.samefile, at_risk)):
            raise InputError(f"{path} is an input, and replacing the result in {folder} would lose it. Choose another.")
    if not overwrite:
        raise InputError(f"{folder} already holds a result. Choose another folder, or replace it with --overwrite.")
    return earlier


def write_folder(
    folder: Path,
    tables: Mapping[str, pl.DataFrame],
    summary: Mapping[str, Any],
    *,
    attachments: Mapping[str, str | bytes],
    report: Callable[[], str] | None,
    format: Format,
    overwrite: bool,
    inputs: Iterable[Path],
) -> None:
    """Write everything or nothing. Files that no result wrote are never touched."""
    if format not in get_args(Format):
        raise InputError(f"There is no format {format!r}. {suggestion(format, get_args(Format))}")
    earlier = check_destination(folder, overwrite=overwrite, inputs=inputs)
    others = {**attachments, **({REPORT: report()} if report else {})}
    try:
        with replacing(folder, earlier) as draft:
            files = {name: _write_entry(table, draft / f"{name}.{format}") for name, table in tables.items()}
            others[SUMMARY] = summary_text({**summary, "files": files, "other_files": list(others)})
            for name, content in others.items():
                (draft / name).write_bytes(content.encode() if isinstance(content, str) else content)
    except OSError as error:
        cure = "Close any of its files that are open" if isinstance(error, PermissionError) else "Make room on the disk"
        reason = error.strerror or error
        raise InputError(f"Cannot write to {folder}: {reason}. {cure}, or choose another folder.") from error


def read_folder(folder: Path) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
    """The tables and summary of a saved result, if they are as they were saved."""
    if not os.access(folder / SUMMARY, os.F_OK):
        recover(folder)
    summary = read_summary(folder / SUMMARY)
    check_summary(folder / SUMMARY, summary)
    files = summary["files"]
    if lost := [entry["file"] for entry in files.values() if not (folder / entry["file"]).is_file()]:
        raise InputError(f"The result in {folder} is not whole: it lacks {listing(lost)}.")
    checked = {entry["file"]: entry["sha256"] for entry in files.values() if "sha256" in entry}
    if changed := [file for file, checksum in checked.items() if _checksum(folder / file) != checksum]:
        verb = "has changed since it was" if len(changed) == 1 else "have changed since they were"
        raise InputError(f"In {folder}, {listing(changed)} {verb} saved. {RESTORE}")
    with progress(f"Opening {folder}"):
        tables = {name: read_written(folder / entry["file"], entry["columns"]) for name, entry in files.items()}
    if summary["format_version"] == 1:
        check_consistency(folder, tables, summary)
    return tables, {name: value for name, value in summary.items() if name not in ("files", "other_files", "sha256")}


def _write_entry(table: pl.DataFrame, path: Path) -> dict[str, Any]:
    columns = write_table(table, path)
    return {"file": path.name, "rows": table.height, "columns": columns, "sha256": _checksum(path)}


def _checksum(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Close it, if another program has it open.") from error
