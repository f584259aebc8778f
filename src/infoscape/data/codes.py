"""Raw values as their ascending distinct levels, and each row's code among those."""

from collections.abc import Hashable, Iterator, Sequence
from datetime import date
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from infoscape.errors import InfoscapeError

Array = NDArray[Any]

MISSING = -1
MOST_DISCRETE_LEVELS = 20
FEWEST_ROWS_PACKED = 4000
MOST_ROWS_BATCHED = 2000
BATCH_CELLS = 2**14


def code_type(n_levels: int) -> type[np.signedinteger[Any]]:
    return np.int8 if n_levels < 2**7 else np.int16 if n_levels < 2**15 else np.int32


def translated(codes: Array, new_codes: Array, n_levels: int) -> Array:
    """Code i becomes `new_codes[i]`. Missing cells stay missing."""
    lookup = np.empty(len(new_codes) + 1, code_type(n_levels))
    lookup[:-1], lookup[-1] = new_codes, MISSING
    return lookup.take(codes)


def encode(name: Hashable, values: Array) -> tuple[Array, Array]:
    """The levels, which are numbers, times, booleans or text, and the codes."""
    if isinstance(values, np.ma.MaskedArray):
        return _with_gaps(name, values.data, np.ma.getmaskarray(values))
    values = np.ascontiguousarray(values)
    match values.dtype.kind:
        case "f" if (gaps := np.isnan(values)).any():
            return _with_gaps(name, values, gaps)
        case "m" | "M":
            ticks, codes = _with_gaps(name, values.astype(np.int64), np.isnat(values))
            return ticks.astype(values.dtype), codes
        case "O" | "T":
            return _from_objects(name, values.astype(object, copy=False))
        case "c" | "V":
            raise InfoscapeError(f"Column {name!r} holds {values.dtype} values. Pass real numbers or labels.")
    return _counted(values) or _ranked(values)


def encode_untied(columns: Sequence[Array]) -> Iterator[tuple[Array, Array] | None]:
    """As `encode` for the short columns of floats that have no ties or gaps, and None for the others.

    They are ranked many at a time, since calls to NumPy would take longer than the work.
    """
    n_rows = len(columns[0])
    size = max(1, BATCH_CELLS // max(1, n_rows))
    for batch in (columns[start : start + size] for start in range(0, len(columns), size)):
        if len(batch) < 3 or not 1 < n_rows <= MOST_ROWS_BATCHED or not _seem_measured(batch):
            yield from [None] * len(batch)
            continue
        values = np.array(batch)
        places = _nearly_ascending(values) + n_rows * np.arange(len(batch))[:, None]
        levels, codes = values.take(places), np.empty(values.shape, code_type(n_rows))
        codes.ravel()[places] = np.arange(n_rows, dtype=codes.dtype)
        is_untied = np.all(levels[:, 1:] > levels[:, :-1], axis=1)
        yield from ((levels[j], codes[j]) if is_kept else None for j, is_kept in enumerate(is_untied))


def _seem_measured(batch: Sequence[Array]) -> bool:
    """Whether all hold floats of one type, and start with a fraction."""
    dtype = batch[0].dtype
    is_alike = dtype.kind == "f" and all(type(values) is np.ndarray and values.dtype == dtype for values in batch)
    return is_alike and not any(float(values[0]).is_integer() for values in batch)


def _with_gaps(name: Hashable, values: Array, gaps: Array) -> tuple[Array, Array]:
    present = ~gaps
    levels, present_codes = encode(name, values[present])
    codes = np.full(len(values), MISSING, present_codes.dtype)
    codes[present] = present_codes
    return levels, codes


def _from_objects(name: Hashable, values: Array) -> tuple[Array, Array]:
    import pandas as pd

    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        raise InfoscapeError(
            f"Column {name!r} holds lists or other containers. Pass one value in each cell, and rows of equal length."
        ) from None
    types = set(map(type, distinct))
    number_types = {kind for kind in types if issubclass(kind, Real | Decimal)} - {bool}
    is_number = [type(value) in number_types for value in distinct]
    if all(is_number):
        whole = all(isinstance(value, int | np.integer) and abs(int(value)) < 2**63 for value in distinct)
        levels, ranks = encode(name, distinct.astype(np.int64 if whole else float))
    elif all(issubclass(kind, date) for kind in types):
        levels, ranks = encode(name, pd.to_datetime(distinct, utc=True, errors="coerce").tz_localize(None).to_numpy())
    elif sum(is_number) > max(MOST_DISCRETE_LEVELS, len(distinct) / 2):
        stray = is_number.index(False)
        raise InfoscapeError(
            f"Column {name!r} holds numbers, but row {np.argmax(codes == stray)} has {distinct[stray]!r}. "
            "Correct that cell or make it missing."
        )
    else:
        levels, ranks = _labels(list(map(str, distinct)))
    return levels, translated(codes, ranks, len(levels))


def _labels(texts: list[str]) -> tuple[Array, Array]:
    # Python sorts text several times faster than NumPy sorts objects.
    ascending = np.array(sorted(range(len(texts)), key=texts.__getitem__))
    return _dense_ranks(np.array(texts, object)[ascending], ascending)


def _counted(values: Array) -> tuple[Array, Array] | None:
    """Whole numbers in a narrow range are counted, which is much faster than sorting them."""
    if values.dtype.kind not in "iuf" or not len(values) or not float(values[0]).is_integer():
        return None
    low, high = float(values.min()), float(values.max())
    if low <= -(2**52) or high >= min(low + len(values), 2**52):
        return None
    whole = values.astype(np.intp)
    if values.dtype.kind == "f" and (whole != values).any():
        return None
    whole -= int(low)
    used = np.bincount(whole) > 0
    levels = used.nonzero()[0] + int(low)
    return levels, (used.cumsum() - 1).astype(code_type(len(levels))).take(whole)


def _ranked(values: Array) -> tuple[Array, Array]:
    if values.dtype.kind not in "iuf" or len(values) < FEWEST_ROWS_PACKED:
        ascending = values.argsort()
        return _dense_ranks(values.take(ascending), ascending)
    ascending = _nearly_ascending(values)
    in_order = values.take(ascending)
    if (in_order[1:] < in_order[:-1]).any():
        mending = in_order.argsort(kind="stable")  # which takes one pass over nearly sorted values
        in_order, ascending = in_order.take(mending), ascending.take(mending)
    return _dense_ranks(in_order, ascending)


def _nearly_ascending(values: Array) -> Array:
    """The rows in order of their values' leading bits. With the row in the other bits, a plain sort does it fast."""
    n_rows = values.shape[-1]
    keys, row_bits = values.astype(float).view(np.int64), (1 << n_rows.bit_length()) - 1
    keys ^= (keys >> 63) & (2**63 - 1)  # negative floats ascend as their bits descend
    keys &= ~row_bits
    keys |= np.arange(n_rows)
    keys.sort()
    keys &= row_bits
    return keys


def _dense_ranks(in_order: Array, ascending: Array) -> tuple[Array, Array]:
    """From the sorted values, and the row that each came from."""
    is_new = np.empty(len(in_order), bool)
    is_new[:1], is_new[1:] = True, in_order[1:] != in_order[:-1]
    n_levels = int(np.count_nonzero(is_new))
    codes = np.empty(len(in_order), code_type(n_levels))
    if n_levels == len(codes):
        codes[ascending] = np.arange(n_levels, dtype=codes.dtype)
        return in_order, codes
    codes[ascending] = is_new.cumsum(dtype=codes.dtype) - 1
    return in_order[is_new], codes
