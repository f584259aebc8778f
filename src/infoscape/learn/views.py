"""A view is one column at one resolution: a rule that codes its values, whether seen in the fit or not."""

from collections.abc import Hashable
from numbers import Real
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.errors import InfoscapeError

UNSEEN = -1


class View(NamedTuple):
    position: int
    size: int
    has_gap_level: bool
    edges: Array | None = None
    labels: dict[Hashable, int] | None = None

    @classmethod
    def of(cls, position: int, column: Column, binned: Column) -> "View":
        """`binned` is the column as it was counted, with any gaps as its last level."""
        shared = (position, len(binned.levels), bool(column.n_missing))
        if not column.is_ordered:
            return cls(*shared, labels={_key(label): code for code, label in enumerate(column.levels.tolist())})
        middles = column.levels[:-1] / 2 + column.levels[1:] / 2 if len(column.levels) > 1 else np.empty(0)
        return cls(*shared, edges=middles if binned.edges is None else binned.edges)

    def codes(self, column: Column) -> Array:
        if self.labels is not None:
            of_levels = np.array([self.labels.get(_key(label), UNSEEN) for label in column.levels.tolist()], np.int64)
        else:
            assert self.edges is not None
            of_levels = np.searchsorted(self.edges, _numbers(column), "right")
        return np.append(of_levels, self.size - 1 if self.has_gap_level else UNSEEN)[column.codes]


def _key(label: object) -> str:
    """A label is the same whether a batch stores it as 1, 1.0 or "1"."""
    return str(label).removesuffix(".0") if isinstance(label, Real) else str(label)


def _numbers(column: Column) -> Array:
    try:
        return column.levels if column.levels.dtype.kind in "iuf" else column.levels.astype(float)
    except ValueError:
        raise InfoscapeError(
            f"Column {column.name!r} held numbers in the fit, but now holds text. Correct it or make it missing."
        ) from None
