"""Open a file with the reader that its kind calls for."""

import bz2
import gzip
import lzma
import re
import sys
import zlib
from pathlib import Path
from typing import TYPE_CHECKING

from infoscape.errors import InfoscapeError
from infoscape.files.arrays import read_matlab, read_numpy
from infoscape.files.choices import Choices
from infoscape.files.delimited import read_delimited
from infoscape.files.examples import read_example
from infoscape.files.folders import PathLike
from infoscape.files.typed import read_anndata, read_parquet, read_plink, transposed
from infoscape.files.workbooks import SIGNATURES, read_workbook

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
_UNPACKERS = {rb"\x1f\x8b": gzip.decompress, rb"BZh\d1AY": bz2.decompress, rb"\xfd7zXZ": lzma.decompress}


def read_table(path: PathLike, choices: Choices) -> "pd.DataFrame":
    table = _opened(path, choices)
    table.columns = table.columns.astype(object)  # so that numbers among the names are Python's, which JSON takes
    return table


def _opened(path: PathLike, choices: Choices) -> "pd.DataFrame":
    if str(path).startswith("example:"):
        table = read_example(str(path).removeprefix("example:"))
        return transposed(table) if choices.variables_in_rows else table
    name, file = "standard input" if path == STANDARD_INPUT else path, Path(path).expanduser()
    try:
        if reader := BY_SUFFIX.get(file.suffix.lower()):
            file.stat()  # some readers word a missing file poorly
            return reader(file, choices)
        raw = _unpacked(sys.stdin.buffer.read() if path == STANDARD_INPUT else file.read_bytes())
        return read_workbook(raw, choices) if raw.startswith(SIGNATURES) else read_delimited(raw, choices)
    except OSError as error:
        raise InfoscapeError(f"Cannot read {name}: {error.strerror or error}.") from None
    except InfoscapeError as error:
        raise InfoscapeError(f"{name}: {error}") from None


def _unpacked(raw: bytes) -> bytes:
    for signature, unpack in _UNPACKERS.items():
        if re.match(signature, raw):
            try:
                return unpack(raw)
            except (EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
                raise InfoscapeError(f"The compressed file is damaged or cut short: {error}.") from None
    return raw
