"""Arrays of floats that live in files, for tables that may outgrow memory."""

import io
import math
import mmap
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError

Shape = tuple[int, ...]


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        fix = "Finished work is kept: mend that, and repeat the call."
        raise InfoscapeError(f"Cannot write to {folder}: {error.strerror or error}. {fix}") from error


def free_bytes(folder: Path) -> int:
    """On the disk where the folder is, or will be."""
    return shutil.disk_usage(next(place for place in (folder, *folder.parents) if os.path.exists(place))).free


def scratch_array(folder: Path, shape: Shape) -> Array:
    """Its file has no name, so it goes with the array or the process. A read-only folder yields to the system's."""
    place = folder if os.access(folder, os.W_OK) else Path(tempfile.gettempdir())
    with writing_to(place), tempfile.TemporaryFile(dir=place) as file:
        _reserve(file, 8 * math.prod(shape))
        return np.ndarray(shape, float, mmap.mmap(file.fileno(), 0))


def create_npy(path: Path, shape: Shape) -> None:
    header = _header(shape)
    try:
        with open(path, "wb") as file:
            file.write(header)
            _reserve(file, len(header) + 8 * math.prod(shape))
            os.fsync(file.fileno())
    except OSError:
        path.unlink(missing_ok=True)  # it may have taken all the space there was
        raise


def map_npy(path: Path, shape: Shape) -> tuple[Array, mmap.mmap] | None:
    """A writable array and its map, or None if the file is not what `create_npy` made."""
    header = _header(shape)
    with open(path, "r+b") as file:
        if file.read(len(header)) != header or path.stat().st_size != len(header) + 8 * math.prod(shape):
            return None
        memory = mmap.mmap(file.fileno(), 0)
    return np.ndarray(shape, float, memory, len(header)), memory


def _header(shape: Shape) -> bytes:
    buffer = io.BytesIO()
    description = {"descr": np.dtype(float).str, "fortran_order": False, "shape": shape}
    np.lib.format.write_array_header_1_0(buffer, description)
    return buffer.getvalue()


def _reserve(file: IO[bytes], size: int) -> None:
    """Take the disk space now. A write through a map to a sparse file on a full disk kills the process."""
    file.flush()
    if hasattr(os, "posix_fallocate"):
        os.posix_fallocate(file.fileno(), 0, size)
        return
    while (left := size - file.tell()) > 0:
        file.write(bytes(min(left, 2**22)))
    file.flush()
