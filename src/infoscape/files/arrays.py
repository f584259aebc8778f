"""Files that hold named arrays: NumPy's and MATLAB's."""

from collections.abc import Hashable, Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError
from infoscape.files.choices import Choices
from infoscape.files.libraries import reading
from infoscape.files.workbooks import sheet_named

if TYPE_CHECKING:
    import pandas as pd

MATLAB_NUMBERS = (b"double", b"single", b"logical", b"int", b"uint")


def read_numpy(path: Path, choices: Choices) -> "pd.DataFrame":
    with reading("NumPy arrays of numbers or text", "numpy"), open(path, "rb") as file:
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
    header = arrays.pop(headers[0])[:, 0].astype(str).tolist() if headers else None
    if len(matrices) > 1 or any(len(array) != rows for array in arrays.values()):
        shapes = ", ".join(f"{name!r} ({len(array)} x {array.shape[1]})" for name, array in arrays.items())
        raise InfoscapeError(f"Its arrays do not make one table: {shapes}. Choose one with the sheet option.")
    named = [column for name, array in arrays.items() for column in _columns(name, array, header)]
    if len(columns := dict(named)) < len(named):
        raise InfoscapeError("Some columns share a name. Choose one array with the sheet option.")
    return pd.DataFrame({name: c.astype(str) if c.dtype.kind == "S" else c for name, c in columns.items()})


def _two_dimensional(name: str, array: Array, variables_in_rows: bool) -> Array:
    array = np.squeeze(array).astype(array.dtype.newbyteorder("="), copy=False)
    if array.ndim > 2:
        raise InfoscapeError(f"The array {name!r} has shape {array.shape}. Reshape it to rows by columns.")
    return array[:, None] if array.ndim == 1 else array.T if variables_in_rows else array


def _columns(name: str, array: Array, header: list[str] | None) -> Iterator[tuple[Hashable, Array]]:
    if array.dtype.names:
        return ((field, array[field][:, 0]) for field in array.dtype.names)
    return zip([name] if array.shape[1] == 1 else header or range(array.shape[1]), array.T, strict=True)
