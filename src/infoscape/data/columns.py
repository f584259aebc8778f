"""One column: its distinct values, each row's code among them, and its kind."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from infoscape.errors import InfoscapeError

Array = NDArray[Any]
Kind = Literal["categorical", "discrete", "continuous", "identifier"]

MISSING = -1
MOST_DISCRETE_LEVELS = 20
IDENTIFIER_SHARE = 0.9


@dataclass(frozen=True, eq=False)
class Column:
    """`levels[codes]` gives the values back. Levels ascend, so codes are dense ranks."""

    name: Hashable
    kind: Kind
    codes: Array
    levels: Array
    is_label: bool = False
    edges: Array | None = None
    """For a binned column, the boundaries between its bins. A value on one goes to the bin above."""

    @property
    def is_ordered(self) -> bool:
        return self.kind in ("discrete", "continuous")

    @property
    def counts_rows(self) -> bool:
        """Whether it is an identifier only because its numbers count the rows, as ranks and years also do."""
        return self.kind == "identifier" and not self.is_label

    @property
    def is_mostly_untied(self) -> bool:
        """Only such columns have no joint density when one is a function of others."""
        return 2 * len(self.levels) > len(self.codes)

    @property
    def has_gap_level(self) -> bool:
        """Whether it is continuous, with its missing cells as one more level at the end."""
        return self.kind == "continuous" and len(self.levels) > 0 and bool(np.isnan(self.levels[-1]))

    @cached_property
    def n_missing(self) -> int:
        return int(np.count_nonzero(self.codes < 0))

    def counts(self, weights: Array | None = None) -> Array:
        """How many rows hold each level."""
        return np.bincount(self.codes + np.intp(1), weights, len(self.levels) + 1)[1:]

    def take(self, rows: Array) -> "Column":
        """Keep some rows, and only the levels that they hold."""
        kept = replace(self, codes=self.codes[rows])
        used = kept.counts() > 0
        if self.edges is not None or used.all():
            return kept
        return kept.recoded(np.cumsum(used) - 1, self.levels[used])

    def recoded(self, new_codes: Array, levels: Array) -> "Column":
        """Give level i the code `new_codes[i]`. Missing cells stay missing."""
        lookup = np.append(new_codes, MISSING).astype(code_type(len(levels)))
        return replace(self, codes=lookup[self.codes], levels=levels)

    def as_numbers(self) -> "Column":
        """For a column that the user asked for, which is then no mere row count."""
        return replace(self, kind="continuous") if self.counts_rows else self

    def blanked(self) -> "Column":
        """A stand-in that keeps the column's place, name and kind, but none of its values."""
        return replace(self, codes=np.zeros(len(self.codes), np.int8), levels=np.zeros(1), edges=None)

    def with_missing_as_level(self) -> "Column":
        if not self.n_missing:
            return self
        size = len(self.levels)
        codes = self.codes.astype(code_type(size + 1))
        codes[codes == MISSING] = size
        if self.kind == "continuous" and self.edges is None:
            return replace(self, codes=codes, levels=np.append(self.levels, np.nan))
        kind: Kind = "identifier" if self.kind == "identifier" else "categorical"
        return replace(self, kind=kind, codes=codes, levels=np.append(self.levels.astype(object), [None]))


def code_type(n_levels: int) -> type[np.signedinteger[Any]]:
    return np.int8 if n_levels < 2**7 else np.int16 if n_levels < 2**15 else np.int32


def make_column(name: Hashable, values: Array, categorical: bool, weights: Array | None) -> Column:
    """Encode raw values and decide their kind."""
    values, absent = _plain_values(name, values)
    levels, present_codes = _encode(values if absent is None else values[~absent])
    if absent is None:
        codes = present_codes.astype(code_type(len(levels)), copy=False)
    else:
        codes = np.full(len(values), MISSING, code_type(len(levels)))
        codes[~absent] = present_codes
    rows = len(present_codes) if weights is None else weights[codes != MISSING].sum()
    is_label = categorical or levels.dtype.kind not in "iuf"
    return Column(name, _kind(levels, rows, is_label), codes, levels, is_label)


def _kind(levels: Array, rows: float, is_label: bool) -> Kind:
    distinct, is_tiny = len(levels), rows <= MOST_DISCRETE_LEVELS
    if is_label:
        return "identifier" if not is_tiny and distinct >= IDENTIFIER_SHARE * rows else "categorical"
    if distinct <= max(2, min(MOST_DISCRETE_LEVELS, rows / 2)):
        return "discrete"
    counts_rows = distinct == rows and float(levels[-1]) - float(levels[0]) + 1 == rows
    if (is_tiny or counts_rows) and np.all(levels == np.round(levels)):
        return "discrete" if is_tiny else "identifier"
    return "continuous"


def _plain_values(name: Hashable, values: Array) -> tuple[Array, Array | None]:
    """Numbers, booleans or text, and where cells are missing."""
    absent = None
    if isinstance(values, np.ma.MaskedArray):
        values, absent = values.data, np.ma.getmaskarray(values)
    values = np.ascontiguousarray(values)
    match values.dtype.kind:
        case "f":
            gaps = np.isnan(values)
        case "m" | "M":
            values, gaps = values.astype(np.int64), np.isnat(values)
        case "O" | "T":
            values, gaps = _from_objects(name, values.astype(object, copy=False))
        case "c" | "V":
            raise InfoscapeError(f"Column {name!r} holds {values.dtype} values. Pass real numbers or labels.")
        case _:
            return values, absent
    absent = gaps if absent is None else absent | gaps
    return values, absent if absent.any() else None


def _from_objects(name: Hashable, values: Array) -> tuple[Array, Array]:
    import pandas as pd

    try:
        codes, distinct = pd.factorize(values)
    except TypeError:
        raise InfoscapeError(
            f"Column {name!r} holds lists or other containers. Pass one value in each cell, and rows of equal length."
        ) from None
    is_number = [isinstance(value, Real | Decimal) and not isinstance(value, bool) for value in distinct]
    if all(is_number):
        whole = all(isinstance(value, int | np.integer) and abs(int(value)) < 2**63 for value in distinct)
        return np.array([*distinct, 0], np.int64 if whole else float)[codes], codes < 0
    if sum(is_number) > MOST_DISCRETE_LEVELS and sum(is_number) > len(distinct) / 2:
        stray = is_number.index(False)
        raise InfoscapeError(
            f"Column {name!r} holds numbers, but row {np.argmax(codes == stray)} has {distinct[stray]!r}. "
            "Correct that cell or make it missing."
        )
    return np.array([*map(str, distinct), ""], object)[codes], codes < 0


def _encode(values: Array) -> tuple[Array, Array]:
    if values.dtype.kind in "iuf" and len(values) and float(values[0]).is_integer():
        low, high = values.min(), values.max()
        # Small whole numbers are counted, which is much faster than sorting them.
        if float(low) > -(2**52) and float(high) < min(float(low) + len(values), 2**52):
            whole = values.astype(np.intp)
            if values.dtype.kind != "f" or np.array_equal(whole, values):
                whole -= int(low)
                used = np.bincount(whole) > 0
                lookup = (np.cumsum(used) - 1).astype(code_type(len(used)))
                return np.flatnonzero(used) + int(low), lookup[whole]
    if values.dtype.kind == "O":
        import pandas as pd

        codes, levels = pd.factorize(values, sort=True)
        return levels, codes
    ascending = values.argsort()
    in_order = values[ascending]
    rises = in_order[1:] != in_order[:-1]
    is_untied = rises.all()
    levels = in_order if is_untied else in_order[np.append(True, rises)]
    codes = np.zeros(len(values), code_type(len(levels)))
    codes[ascending[1:]] = np.arange(1, len(values), dtype=codes.dtype) if is_untied else rises.cumsum()
    return levels, codes
