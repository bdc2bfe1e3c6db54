"""Putting a set of files in a folder all at once, so that neither an error nor a kill leaves half of them.

A draft is a hidden folder. It holds the arriving files in `new`, the leaving ones in `old`, and a lock that its
process holds while it lives. The summary leaves first and arrives last, so a folder with a summary is always whole.
"""

import json
import secrets
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import locket

from stratune.core.errors import InputError, listing

SUMMARY = "summary.json"
PREFIX = ".stratune-draft-"
SECONDS_TO_LOCK = 60
"""A draft that is still empty after this long was abandoned, and is not just about to be locked."""


@contextmanager
def replacing(folder: Path, earlier: Collection[str]) -> Iterator[Path]:
    """Yield a place to write files, a summary among them. They then replace the `earlier` files of the folder."""
    draft = (folder if folder.exists() else folder.parent) / f"{PREFIX}{secrets.token_hex(4)}"
    draft.mkdir(parents=True)
    lock = locket.lock_file(draft / "lock")
    with suppress(OSError):  # some network drives have no locks, and there no draft is ever taken for abandoned
        lock.acquire()
    try:
        (draft / "old").mkdir()
        (draft / "new").mkdir()
        yield draft / "new"
        if draft.parent == folder:
            _exchange(draft, earlier)
        else:
            (draft / "new").rename(folder)
    finally:
        try:
            _undo(draft)
        finally:
            with suppress(locket.LockError):
                lock.release()
        shutil.rmtree(draft, ignore_errors=True)


def recover(folder: Path) -> None:
    """Restore what killed runs left half replaced in this folder, and remove their drafts from it and beside it."""
    for draft in (*folder.glob(f"{PREFIX}*"), *folder.parent.glob(f"{PREFIX}*")):
        with suppress(OSError, locket.LockError):  # its run is alive, or it is not ours to remove
            if (draft / "new").exists() or (draft / "old").exists() or _age(draft) > SECONDS_TO_LOCK:
                with locket.lock_file(draft / "lock", timeout=0):
                    _undo(draft)
                shutil.rmtree(draft)


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def _exchange(draft: Path, earlier: Collection[str]) -> None:
    folder, arriving = draft.parent, _summary_last(draft / "new")
    if in_the_way := [name for name in arriving if name not in earlier and (folder / name).exists()]:
        raise InputError(f"{folder} holds {listing(in_the_way)}, which no result wrote. Choose another folder.")
    for name in reversed(_summary_last(folder)):
        if name in earlier:
            (folder / name).rename(draft / "old" / name)
    (draft / "arriving").write_text(json.dumps(arriving), encoding="utf-8")
    for name in arriving:
        (draft / "new" / name).rename(folder / name)


def _undo(draft: Path) -> None:
    """Take back an exchange that did not finish. If this is cut short in turn, it can be done again."""
    folder = draft.parent
    if (folder / SUMMARY).exists() or not ((draft / "old").exists() and (draft / "new" / SUMMARY).exists()):
        return
    with suppress(FileNotFoundError, ValueError):  # without the whole list, nothing had begun to arrive
        for name in json.loads((draft / "arriving").read_bytes()):
            if not (draft / "new" / name).exists():
                (folder / name).rename(draft / "new" / name)
    (draft / "arriving").unlink(missing_ok=True)
    for name in _summary_last(draft / "old"):
        (draft / "old" / name).rename(folder / name)


def _summary_last(folder: Path) -> list[str]:
    return sorted((path.name for path in folder.iterdir()), key=lambda name: name == SUMMARY)
