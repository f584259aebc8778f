"""A store: a folder that holds a job's ledger while it runs, and its saved result once it has finished."""

import io
import json
import math
import mmap
import os
import shutil
import sys
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from infoscape import __version__
from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError
from infoscape.files.folders import (
    MANIFEST,
    UNFINISHED,
    read_manifest,
    write_array,
    write_manifest,
    write_whole,
)
from infoscape.files.maps import Shape, create_npy, free_bytes, map_npy, writing_to

LOCK = "lock"
JOB = "job.json"


class Store:
    def __init__(self, path: object) -> None:
        if not isinstance(path, str | os.PathLike) or not os.fspath(path):
            raise InfoscapeError(f"store must be the path of a folder, not {path!r}.")
        self.folder = Path(path).absolute()
        self._ledger = self.folder / UNFINISHED
        self._settings: dict[str, Any] = {}
        self._maps: dict[str, tuple[Path, mmap.mmap]] = {}

    @property
    def is_finished(self) -> bool:
        return os.path.exists(self.folder / MANIFEST)

    def room(self) -> float:
        """The bytes that the job can have: those that are free, and those that it already holds."""
        if self.is_finished:
            return math.inf
        held = [*self.folder.glob("*.npy"), *self._ledger.glob("*.npy")]
        return free_bytes(self.folder) + sum(map(os.path.getsize, filter(os.path.exists, held)))

    @contextmanager
    def claimed(self, settings: Mapping[str, Any]) -> Iterator[None]:
        """Hold the store for the one job that has these settings."""
        self._settings = json.loads(json.dumps(settings))
        if self.is_finished:
            self._check_result()
            yield
            return
        with self._locked():
            if self.is_finished:  # by the process that held the lock a moment ago
                self._check_result()
            else:
                self._open_ledger()
            yield

    def finish(self, content: Mapping[str, Any], arrays: Mapping[str, Array]) -> None:
        """The manifest comes last, so that the store reads as a result only once it is one."""
        files = {name: self.folder / f"{name}.npy" for name in arrays}
        with writing_to(self.folder):
            for name in arrays.keys() - self._maps.keys():
                write_array(files[name], arrays[name])
            write_manifest(self.folder / MANIFEST, {**content, "job": self._settings}, files)
        with suppress(OSError):  # not every system can sync a folder
            descriptor = os.open(self.folder, os.O_RDONLY)
            os.fsync(descriptor)
            os.close(descriptor)
        shutil.rmtree(self._ledger, ignore_errors=True)

    def record(self, name: str, arrays: Sequence[Array]) -> None:
        """Replace an entry of the ledger. Any table of that name reaches the disk first."""
        buffer = io.BytesIO()
        for array in arrays:
            np.save(buffer, array, allow_pickle=False)
        with writing_to(self.folder):
            if name in self._maps:
                self._maps[name][1].flush()
            write_whole(self._entry(name), _checksum(name, buffer.getvalue()) + buffer.getvalue())

    def recall(self, name: str) -> list[Array] | None:
        if not self._entry(name).exists():
            return None
        with writing_to(self.folder):
            data = self._entry(name).read_bytes()
        if data[:4] != _checksum(name, data[4:]):
            raise _damaged(self._entry(name))
        buffer, arrays = io.BytesIO(data[4:]), []
        while buffer.tell() < len(data) - 4:
            arrays.append(np.load(buffer, allow_pickle=False))
        return arrays

    def table(self, name: str, shape: Shape, is_result: bool) -> Array:
        """A mapped array. The entry of the same name says how much of it is filled."""
        path = (self.folder if is_result else self._ledger) / f"{name}.npy"
        with writing_to(self.folder):
            if not (path.exists() and self._entry(name).exists()):
                self._entry(name).unlink(missing_ok=True)
                create_npy(path, shape)
            if (mapped := map_npy(path, shape)) is None:
                raise _damaged(path)
        self._maps[name] = (path, mapped[1])
        return mapped[0]

    def damaged_table(self, name: str) -> InfoscapeError:
        return _damaged(self._maps[name][0])

    def keep_tables(self, names: Collection[str]) -> None:
        """Give back the space of every other table that is not part of the result."""
        for path in self._ledger.glob("*.npy"):
            if path.stem not in names:
                self._maps.pop(path.stem, None)
                with suppress(OSError):
                    path.unlink()
                    self._entry(path.stem).unlink()

    def _entry(self, name: str) -> Path:
        return self._ledger / f"{name}.done"

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The system drops the lock when its process ends, however that happens."""
        with writing_to(self.folder):
            is_foreign = self.folder.is_file() or any(path.name != LOCK for path in self.folder.glob("*"))
            if is_foreign and not ((self.folder / LOCK).exists() and self._ledger.is_dir()):
                raise InfoscapeError(f"{self.folder} exists and is not a store. Choose a new or empty folder.")
            self.folder.mkdir(parents=True, exist_ok=True)
            file = open(self.folder / LOCK, "ab")  # noqa: SIM115 (errors of the job itself are not those of writing)
        with file:
            try:
                _lock(file)
            except (BlockingIOError, PermissionError):
                raise InfoscapeError(
                    f"{self.folder} is in use by another job. Wait for it to end, or choose another store."
                ) from None
            except OSError as error:
                raise InfoscapeError(f"Cannot lock {self.folder}: {error.strerror}. Choose another disk.") from error
            yield

    def _open_ledger(self) -> None:
        job, settings = self._ledger / JOB, self._settings | {"version of infoscape": __version__}
        if not any(self._ledger.glob("*.done")):  # a job that did no work has no claim
            with writing_to(self.folder):
                self._ledger.mkdir(exist_ok=True)
                write_manifest(job, settings, {})
        elif job.exists():
            self._compare(read_manifest(job)[0], settings)
        else:
            raise InfoscapeError(f"The store is damaged: {job} is missing. Restore it, or choose another store.")

    def _check_result(self) -> None:
        content, _ = read_manifest(self.folder / MANIFEST)
        if "job" not in content:
            raise InfoscapeError(f"{self.folder} holds a result that was saved, not stored. Choose another store.")
        self._compare(content["job"], self._settings)
        shutil.rmtree(self._ledger, ignore_errors=True)

    def _compare(self, stored: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
        for name, value in asked.items():
            if stored.get(name) != value:
                is_digest = name in ("data", "subsets", "subjects", "columns")
                cause = f"other {name}" if is_digest else f"other settings: {name} was {stored.get(name)}, not {value}"
                raise InfoscapeError(
                    f"{self.folder} was made with {cause}. Repeat the original call, or choose another store."
                )


def _lock(file: IO[bytes]) -> None:
    if sys.platform == "win32":
        import msvcrt

        msvcrt.locking(file.fileno(), msvcrt.LK_NBLCK, 1)
    else:
        import fcntl

        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _checksum(name: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(4, "little")


def _damaged(path: Path) -> InfoscapeError:
    return InfoscapeError(
        f"The store is damaged: {path} is cut short or altered. Delete that file and repeat the call: only its "
        "part is computed again."
    )
