"""Take apart whatever the user passed as a table: an array, a mapping, a series or a frame."""

from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError


class RawColumn(NamedTuple):
    name: Hashable
    values: Array
    categorical: bool = False


def raw_columns(table: Any, label: str | None = None) -> list[RawColumn]:
    """The columns of a table. Those with no name get `label`, or else their position."""
    if isinstance(table, Mapping):
        columns = [_single(name, values) for name, values in table.items()]
    elif isinstance(table, np.ndarray | list | tuple | range):
        columns = _array_columns(table, label)
    else:
        columns = _frame_columns(table, label)
    if not columns or not len(columns[0].values):
        raise InfoscapeError(f"{label or 'The table'} is empty. Pass at least two rows and one column.")
    return columns


def _single(name: Hashable, values: Any) -> RawColumn:
    first, *others = raw_columns(values, str(name))
    if others:
        raise InfoscapeError(f"Column {name!r} has two dimensions. Pass one value in each cell.")
    return first._replace(name=name)


def _array_columns(table: Any, label: str | None) -> list[RawColumn]:
    try:
        array = np.asanyarray(table)
    except ValueError:
        raise InfoscapeError(f"The rows of {label or 'the table'} differ in length. Make them equal.") from None
    if isinstance(array, np.matrix):
        array = np.asarray(array)
    if array.dtype.kind == "U" and not isinstance(table, np.ndarray):
        array = np.array(table, object)  # NumPy would turn the numbers beside the text into text
    if array.dtype.names:
        return [_single(name, array[name]) for name in array.dtype.names]
    if array.ndim == 1:
        return [RawColumn(label or 0, array)]
    if array.ndim != 2:
        raise InfoscapeError(
            f"{label or 'The table'} must be an array or frame of rows by columns, "
            f"but this {type(table).__name__} has shape {array.shape}."
        )
    return [RawColumn(f"{label}{j}" if label else j, array[:, j]) for j in range(array.shape[1])]


def _frame_columns(table: Any, label: str | None) -> list[RawColumn]:
    import narwhals as nw

    if hasattr(table, "toarray"):  # a sparse matrix
        return _array_columns(table.toarray(), label)
    if hasattr(table, "categories") and hasattr(table, "codes"):  # a bare pandas Categorical
        return [RawColumn(label or 0, np.asarray(table), categorical=True)]
    try:
        frame = nw.from_native(table, allow_series=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InfoscapeError(f"Column names must differ. {' '.join(str(error).split())}.") from None
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, nw.Series):
        named = [(label or 0 if frame.name in (None, "") else frame.name, frame)]
    elif isinstance(frame, nw.DataFrame):
        named = [(series.name, series) for series in frame.iter_columns()]
    else:
        return _array_columns(table, label)
    return [
        RawColumn(_plain(name), series.to_numpy(), series.dtype in (nw.Categorical, nw.Enum, nw.Boolean))
        for name, series in named
    ]


def _plain(name: Hashable) -> Hashable:
    return name.item() if isinstance(name, np.integer | np.floating) else name
