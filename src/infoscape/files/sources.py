"""Open a file with the reader that its kind calls for."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from infoscape.errors import InfoscapeError
from infoscape.files.arrays import read_matlab, read_numpy
from infoscape.files.choices import Choices
from infoscape.files.delimited import read_delimited
from infoscape.files.examples import read_example
from infoscape.files.folders import PathLike
from infoscape.files.memory import ADVICE, require_memory
from infoscape.files.typed import read_anndata, read_parquet, read_plink, transposed
from infoscape.files.workbooks import SIGNATURES, ZIP_SIGNATURE, read_workbook

if TYPE_CHECKING:
    import pandas as pd

STANDARD_INPUT = "-"
BY_SUFFIX = {
    ".npy": read_numpy,
    ".npz": read_numpy,
    ".mat": read_matlab,
    ".parquet": read_parquet,
    ".pq": read_parquet,
    ".bed": read_plink,
    ".h5ad": read_anndata,
}
_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}
CHUNK_BYTES = 2**26


def read_table(path: PathLike, choices: Choices) -> "pd.DataFrame":
    table = _opened(path, choices)
    if table.empty:
        raise InfoscapeError(f"{path}: Its table is empty.")
    table.columns = table.columns.astype(object)  # so that numbers among the names are Python's, which JSON takes
    return table


def _opened(path: PathLike, choices: Choices) -> "pd.DataFrame":
    if str(path).startswith("example:"):
        table = read_example(str(path).removeprefix("example:"))
        return transposed(table) if choices.variables_in_rows else table
    name, file = "standard input" if path == STANDARD_INPUT else path, Path(os.path.expanduser(path))
    try:
        if reader := BY_SUFFIX.get(file.suffix.lower()):
            file.stat()  # some readers word a missing file poorly
            return reader(file, choices)
        if path != STANDARD_INPUT:
            require_memory(2 * file.stat().st_size)
        raw = _unpacked(sys.stdin.buffer.read() if path == STANDARD_INPUT else file.read_bytes())
        return read_workbook(raw, choices) if raw.startswith(SIGNATURES) else read_delimited(raw, choices)
    except OSError as error:
        raise InfoscapeError(f"Cannot read {name}: {error.strerror or error}.") from None
    except MemoryError:
        raise InfoscapeError(f"{name}: Its table does not fit in memory. {ADVICE}") from None
    except InfoscapeError as error:
        raise InfoscapeError(f"{name}: {error}") from None


def _unpacked(raw: bytes) -> bytes:
    try:
        if (stream := _packed_stream(raw)) is None:
            return raw
        unpacked = io.BytesIO()
        with stream:
            while unpacked.write(stream.read(CHUNK_BYTES)):
                require_memory(2 * unpacked.tell())
        return unpacked.getvalue()
    except (EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise InfoscapeError(f"The compressed file is damaged, locked or cut short: {error}.") from None


def _packed_stream(raw: bytes) -> IO[bytes] | None:
    """A zip archive of several files may be a workbook."""
    if raw.startswith(ZIP_SIGNATURE):
        archive = zipfile.ZipFile(io.BytesIO(raw))
        names = [name for name in archive.namelist() if not name.endswith("/") and not name.startswith("__MACOSX")]
        return archive.open(names[0]) if len(names) == 1 else None
    return next((unpack(io.BytesIO(raw)) for mark, unpack in _UNPACKERS.items() if re.match(mark, raw)), None)
