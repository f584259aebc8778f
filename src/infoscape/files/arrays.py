"""Files that hold named arrays: NumPy's and MATLAB's."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError
from infoscape.files.choices import Choices
from infoscape.files.libraries import reading
from infoscape.files.memory import require_memory
from infoscape.files.workbooks import sheet_named

if TYPE_CHECKING:
    import pandas as pd

MATLAB_NUMBERS = (b"double", b"single", b"logical", b"int", b"uint")


def read_numpy(path: Path, choices: Choices) -> "pd.DataFrame":
    with reading("NumPy arrays of numbers or text", "numpy"), open(path, "rb") as file:
        if not file.peek().startswith((np.lib.format.MAGIC_PREFIX, b"PK")):
            raise InfoscapeError("It is not a NumPy file. Save it with np.save, or give it the suffix of its format.")
        require_memory(path.stat().st_size)
        content = np.load(file, allow_pickle=False)
        arrays = {path.stem: content} if isinstance(content, np.ndarray) else dict(content)
    return _table(arrays, choices)


def read_matlab(path: Path, choices: Choices) -> "pd.DataFrame":
    from scipy.io import loadmat, matlab

    with reading("a MATLAB file", "h5py"):
        is_hdf5 = matlab.matfile_version(path)[0] == 2
        arrays = _hdf5_arrays(path) if is_hdf5 else dict(_flattened(loadmat(path, simplify_cells=True)))
    return _table(arrays, choices)


def _flattened(struct: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Array]]:
    """The arrays of numbers or text. Fields of structs get dotted names."""
    for name, value in struct.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif type(value) is np.ndarray and not name.startswith("__"):
            if value.dtype.kind in "biuf":
                yield prefix + name, value
            elif all(isinstance(cell, str) for cell in value.flat):
                yield prefix + name, np.char.rstrip(value.astype(str))


def _hdf5_arrays(path: Path) -> dict[str, Array]:
    """Version 7.3 stores each array with its axes reversed."""
    import h5py

    arrays = {}

    def collect(name: str, item: Any) -> None:
        holds_numbers = item.attrs.get("MATLAB_class", b"").startswith(MATLAB_NUMBERS)
        if isinstance(item, h5py.Dataset) and holds_numbers and name[0] != "#" and "MATLAB_empty" not in item.attrs:
            arrays[name.replace("/", ".")] = np.squeeze(item[()].T)

    with h5py.File(path, "r") as file:
        file.visititems(collect)
    return arrays


def _table(arrays: Mapping[str, Array], choices: Choices) -> "pd.DataFrame":
    """At most one matrix, with any vectors that have one entry for each of its rows, or that name its columns."""
    import pandas as pd

    arrays = {name: array for name, array in arrays.items() if array.size > 1}
    if not arrays:
        raise InfoscapeError("It holds no array of numbers. Save a matrix, or write a MATLAB table with writetable.")
    if choices.sheet is not None:
        name = sheet_named(choices.sheet, list(arrays))
        arrays = {name: arrays[name]}
    arrays = {name: _two_dimensional(name, array, choices.variables_in_rows) for name, array in arrays.items()}
    matrices = [name for name, array in arrays.items() if array.shape[1] > 1]
    rows, width = arrays[matrices[0]].shape if matrices else next(iter(arrays.values())).shape
    headers = [name for name, array in arrays.items() if array.dtype.kind in "US" and len(array) == width != rows]
    header = _decoded(arrays.pop(headers[0])[:, 0]).tolist() if headers else None
    if len(matrices) > 1 or any(len(array) != rows for array in arrays.values()):
        shapes = ", ".join(f"{name!r} ({len(array)} x {array.shape[1]})" for name, array in arrays.items())
        raise InfoscapeError(f"Its arrays do not make one table: {shapes}. Choose one with the sheet option.")
    parts = [_frame(name, array, header) for name, array in arrays.items()]
    table = pd.concat(parts, axis=1) if len(parts) > 1 else parts[0]
    if not table.columns.is_unique:
        raise InfoscapeError("Some columns share a name. Choose one array with the sheet option.")
    return table


def _two_dimensional(name: str, array: Array, variables_in_rows: bool) -> Array:
    array = np.squeeze(array).astype(array.dtype.newbyteorder("="), copy=False)
    if array.ndim > 2:
        raise InfoscapeError(f"The array {name!r} has shape {array.shape}. Reshape it to rows by columns.")
    return array[:, None] if array.ndim == 1 else array.T if variables_in_rows else array


def _frame(name: str, array: Array, header: list[str] | None) -> "pd.DataFrame":
    import pandas as pd

    if not array.dtype.names:
        return pd.DataFrame(_decoded(array), columns=[name] if array.shape[1] == 1 else header, copy=False)
    if array.shape[1] > 1 or any(array.dtype[field].kind == "V" for field in array.dtype.names):
        raise InfoscapeError(f"The records of {name!r} are nested. Save one list of records, with one value a field.")
    return pd.DataFrame({field: _decoded(array[field][:, 0]) for field in array.dtype.names})


def _decoded(array: Array) -> Array:
    return np.strings.decode(array, "utf-8", "backslashreplace") if array.dtype.kind == "S" else array
