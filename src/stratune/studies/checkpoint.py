"""The file in which a study saves its tally as it goes."""

import os
import time
import zipfile
from contextlib import suppress
from importlib.resources import files
from pathlib import Path

import joblib
import numpy as np

from stratune.core.errors import InputError
from stratune.studies.simulation import Study
from stratune.studies.tally import Tally

FILE = "stratune-checkpoint.npz"
LEAST_SECONDS = 1.0
WORK_PER_SAVING = 30
"""Between two savings, a study works at least this many times as long as the last one took."""


class Checkpoint:
    """One study's place in a folder. It is tied to the data, the settings that affect a sample, and the code."""

    def __init__(self, folder: Path, study: Study) -> None:
        code = sorted(path.read_bytes() for path in Path(str(files("stratune"))).rglob("*.py"))
        self._fingerprint: str = joblib.hash((study, code), hash_name="sha1")
        self._path = folder / FILE
        self._due = 0.0

    def resume(self, samples: int, *, overwrite: bool) -> Tally:
        """The saved tally, if this study of so many samples can go on from it, or else an empty one."""
        if not self._path.exists():
            return Tally()
        try:
            with self._path.open("rb") as file, np.load(file) as saved:
                fingerprint, count = str(saved["fingerprint"]), int(saved["count"])
                if fingerprint == self._fingerprint and count <= samples:
                    return Tally.restored(saved)
        except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
            problem = "cannot be read"
        else:
            problem = f"holds {count:,} samples, more than the {samples:,} asked for"
            if fingerprint != self._fingerprint:
                problem = "is from a study with other data, other settings or another version of stratune"
        if overwrite:
            return Tally()
        raise InputError(f"{self._path} {problem}. Choose another folder, or start afresh with --overwrite.")

    def save(self, tally: Tally, *, last: bool) -> None:
        """Replace the file in one step, unless that was done only a moment ago and more samples will follow."""
        start = time.monotonic()
        if start < self._due and not last:
            return
        draft = self._path.with_name(f".{FILE}.draft")
        try:
            draft.parent.mkdir(parents=True, exist_ok=True)
            with draft.open("wb") as file:
                np.savez(file, allow_pickle=False, fingerprint=self._fingerprint, **tally.arrays())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(self._path)
        except OSError as error:
            raise InputError(
                f"Cannot write {self._path}: {error.strerror or error}. Make room on the disk and run the same command "
                "again, or choose another folder."
            ) from error
        finally:
            with suppress(OSError):
                draft.unlink()
        end = time.monotonic()
        self._due = end + max(LEAST_SECONDS, WORK_PER_SAVING * (end - start))
