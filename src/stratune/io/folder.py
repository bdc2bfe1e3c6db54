"""The saved form of a result: a folder of tables, `summary.json` and `report.html`."""

import json
import secrets
import shutil
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, get_args

import polars as pl

from stratune.core.errors import InputError, listing, suggestion
from stratune.io import Format, read_written, write_table

FORMAT_VERSION = 2
SUMMARY = "summary.json"
REPORT = "report.html"


def check_destination(folder: Path, *, overwrite: bool, inputs: Iterable[Path]) -> set[str]:
    """Refuse a folder in which writing would lose something. Return the names of the earlier result's files."""
    if not folder.exists():
        return set()
    if not folder.is_dir():
        raise InputError(f"{folder} is a file. The result needs a folder.")
    if not (folder / SUMMARY).exists():
        return set()
    summary = _read_summary(folder)
    earlier = {SUMMARY, *summary["other_files"], *(entry["file"] for entry in summary["files"].values())}
    if not overwrite:
        raise InputError(f"{folder} already holds a result. Choose another folder, or replace it with --overwrite.")
    for path in inputs:
        if path.resolve() in {folder.resolve(), *(folder.resolve() / name for name in earlier)}:
            raise InputError(f"{path} is an input, and replacing the result in {folder} would lose it. Choose another.")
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
) -> Path:
    """Write everything to a hidden draft, then move it into place. Files that no result wrote are never touched."""
    if format not in get_args(Format):
        raise InputError(f"There is no format {format!r}. {suggestion(format, get_args(Format))}")
    earlier = check_destination(folder, overwrite=overwrite, inputs=inputs)
    home = folder if folder.exists() else folder.parent
    draft = home / f".stratune-draft-{secrets.token_hex(4)}"
    try:
        draft.mkdir(parents=True)
        files = {}
        for name, table in tables.items():
            file = f"{name}.{format}"
            files[name] = {"file": file, "rows": table.height, "columns": write_table(table, draft / file)}
        others = {**attachments, **({REPORT: report()} if report else {})}
        contents = {"format_version": FORMAT_VERSION, "files": files, "other_files": list(others)}
        others[SUMMARY] = json.dumps({**summary, **contents}, indent=2) + "\n"
        for name, content in others.items():
            (draft / name).write_bytes(content.encode() if isinstance(content, str) else content)
        if folder.exists():
            _swap_contents(folder, draft, earlier)
        else:
            draft.rename(folder)
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror or error}. Close any of its files that are open, or choose "
            "another folder."
        ) from error
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder


def _swap_contents(folder: Path, draft: Path, earlier: set[str]) -> None:
    """Move the earlier result aside and the draft in, undoing every move if one fails.

    The summary leaves first and arrives last, so a folder with a summary always holds one whole result.
    """
    arriving = sorted((path.name for path in draft.iterdir()), key=lambda name: name == SUMMARY)
    if in_the_way := [name for name in arriving if name not in earlier and (folder / name).exists()]:
        raise InputError(f"{folder} holds {listing(in_the_way)}, which no result wrote. Choose another folder.")
    leaving = sorted((path.name for path in folder.iterdir() if path.name in earlier), key=lambda name: name != SUMMARY)
    aside = folder / draft.name.replace("draft", "replaced")
    aside.mkdir()
    moves = [(folder / name, aside / name) for name in leaving] + [(draft / name, folder / name) for name in arriving]
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        aside.rmdir()
        raise
    shutil.rmtree(aside, ignore_errors=True)


def read_folder(folder: Path) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
    """The tables and summary of a saved result."""
    summary = _read_summary(folder)
    if summary["format_version"] > FORMAT_VERSION:
        raise InputError(f"{folder} was saved by stratune {summary['version']}. Upgrade stratune to open it.")
    files, _ = summary.pop("files"), summary.pop("other_files")
    if lost := [entry["file"] for entry in files.values() if not (folder / entry["file"]).is_file()]:
        raise InputError(f"The result in {folder} is not whole: it lacks {listing(lost)}.")
    tables = {name: read_written(folder / entry["file"], entry["columns"]) for name, entry in files.items()}
    if edited := [entry["file"] for name, entry in files.items() if tables[name].height != entry["rows"]]:
        raise InputError(f"The result in {folder} is not whole: rows were added to or taken from {listing(edited)}.")
    return tables, summary


def _read_summary(folder: Path) -> dict[str, Any]:
    path = folder / SUMMARY
    try:
        summary = json.loads(path.read_bytes())
    except OSError as error:
        raise InputError(f"{folder} holds no saved result: cannot read {SUMMARY} ({error.strerror}).") from error
    except ValueError as error:
        raise InputError(f"{path} is damaged: {error}.") from error
    if not (isinstance(summary, dict) and {"format_version", "command", "files", "other_files"} <= summary.keys()):
        raise InputError(f"{path} was not written by stratune.")
    return summary
