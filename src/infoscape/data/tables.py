"""Take apart whatever the user passed as a table: an array, a mapping, a series or a frame."""

import sys
from collections.abc import Hashable, Mapping
from typing import Any, NamedTuple

import numpy as np

from infoscape.data.columns import Array
from infoscape.errors import InfoscapeError, listing

MOST_ROWS_COPIED = 10_000
"""Beyond this, a copy of a whole frame costs more than taking it apart column by column."""


class RawColumn(NamedTuple):
    name: Hashable
    values: Array
    categorical: bool = False


class RawTable(list[RawColumn]):
    """Columns that are already apart, to pass on as a table."""


def raw_columns(table: Any, label: str | None = None) -> list[RawColumn]:
    """The columns of a table. Those with no name get `label`, or else their position."""
    if isinstance(table, RawTable):
        columns = list(table)
    elif isinstance(table, Mapping):
        check_indexes(*table.values())
        columns = [_single(name, values) for name, values in table.items()]
    elif isinstance(table, np.ndarray | list | tuple | range):
        columns = _array_columns(table, label)
    elif _is_pandas(table):
        columns = _pandas_columns(table, label)
    else:
        columns = _frame_columns(table, label)
    if not columns or not len(columns[0].values):
        raise InfoscapeError(f"{label or 'The table'} is empty. Pass at least two rows and one column.")
    return columns


def check_indexes(*arguments: Any) -> None:
    """Rows are paired by position, so pandas objects must agree on them.

    To align them instead would undo a lag such as `x[1:], x[:-1]` without a word.
    """
    indexes = [argument.index for argument in arguments if _is_pandas(argument)]
    for index in indexes[1:]:
        if len(index) == len(indexes[0]) and not index.equals(indexes[0]):
            raise InfoscapeError(
                "The pandas arguments have different indexes, so it is unclear which rows belong together. "
                "Pair them by label with y.reindex(x.index), or by position with y.to_numpy()."
            )


def _is_pandas(table: Any) -> bool:
    pandas = sys.modules.get("pandas")
    return isinstance(table, (getattr(pandas, "Series", ()), getattr(pandas, "DataFrame", ())))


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
            + " For a cohort of subjects by rows by columns, pass list(array)."
            * (array.ndim == 3 and label is None)
        )
    return [RawColumn(f"{label}{j}" if label else j, array[:, j]) for j in range(array.shape[1])]


def _pandas_columns(table: Any, label: str | None) -> list[RawColumn]:
    """The usual types go straight from pandas, which saves most of a small call's time."""
    if table.ndim == 1:
        return [_pandas_column(label or 0 if table.name in (None, "") else table.name, table)]
    if not table.columns.is_unique:
        repeated = table.columns[table.columns.duplicated()].unique()
        raise InfoscapeError(f"Column names must differ, but {listing(repeated)} is repeated. Rename those columns.")
    if len(table) < MOST_ROWS_COPIED and len(types := set(table.dtypes)) == 1 and isinstance(types.pop(), np.dtype):
        named = zip(table.columns.tolist(), table.to_numpy().T, strict=True)
        return [RawColumn(_plain(name), values, values.dtype.kind == "b") for name, values in named]
    return [_pandas_column(name, series) for name, series in table.items()]


def _pandas_column(name: Hashable, series: Any) -> RawColumn:
    if isinstance(series.dtype, np.dtype):
        return RawColumn(_plain(name), series.to_numpy(), series.dtype.kind == "b")
    if series.dtype.type is str:
        codes, labels = series.array.factorize()  # so that equal cells share one Python string
        return RawColumn(_plain(name), np.append(labels.to_numpy(object), [None])[codes])
    return _frame_columns(series, None)[0]._replace(name=_plain(name))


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
