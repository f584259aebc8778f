"""A validated table, and the parts that its columns play in a question."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from infoscape.data.codes import encode_untied
from infoscape.data.columns import MISSING, Array, Column, make_column
from infoscape.data.tables import RawColumn
from infoscape.errors import InfoscapeError, listing, unknown

MOST_TOTAL_WEIGHT = 2**52


class Roles(NamedTuple):
    """Column positions: subsets are drawn from `members`; `target` and `given` each act as one variable."""

    members: tuple[int, ...]
    target: tuple[int, ...] = ()
    given: tuple[int, ...] = ()

    @classmethod
    def among(
        cls, dataset: "Dataset", candidates: Iterable[int], target: tuple[int, ...], given: tuple[int, ...]
    ) -> "Roles":
        """The candidates that are neither target nor condition become the members."""
        if both := set(target) & set(given):
            raise InfoscapeError(f"{listing(dataset.names(both))} cannot be both the target and given.")
        return cls(tuple(sorted(set(candidates) - {*target, *given})), target, given)

    @property
    def fixed(self) -> tuple[int, ...]:
        return self.target + self.given

    @property
    def columns(self) -> tuple[int, ...]:
        return self.members + self.fixed

    def columns_of(self, subsets: Array) -> Array:
        """Subsets of members as rows of column positions: (members..., target..., given...)."""
        fixed = np.broadcast_to(np.array(self.fixed, np.int64), (len(subsets), len(self.fixed)))
        return np.hstack([np.array(self.members)[subsets], fixed])

    def column_masks(self, masks: Array) -> Array:
        """Spell masks over (members..., target) out over (members..., target..., given...).

        The condition joins every mask, and stands alone in one more at the end.
        """
        order = masks.shape[1] - 1
        spelled = np.zeros((len(masks) + 1, order + len(self.fixed)), bool)
        spelled[:-1, :order] = masks[:, :-1]
        spelled[:-1, order:] = masks[:, -1:]
        spelled[:, order + len(self.target) :] = True
        return spelled


class Names:
    """Finds columns by name, or else by zero-based position."""

    def __init__(self, names: Iterable[Hashable]) -> None:
        self._names = list(names)
        self._positions = {name: position for position, name in enumerate(self._names)}

    def __contains__(self, name: Hashable) -> bool:
        return name in self._positions

    def position(self, key: Any) -> int:
        if isinstance(key, Hashable) and not isinstance(key, bool | np.bool_):
            if key in self._positions:
                return self._positions[key]
            if isinstance(key, Integral) and 0 <= int(key) < len(self._names):
                return int(key)
        raise unknown("column", key, self._names, most=8)

    def positions(self, keys: Any) -> tuple[int, ...]:
        """The positions of no column, one column or several."""
        if keys is None:
            return ()
        is_one = isinstance(keys, str) or not isinstance(keys, Iterable)
        found = tuple(self.position(key) for key in ([keys] if is_one else keys))
        if len(set(found)) < len(found):
            raise InfoscapeError(f"A column is named twice in {listing(self._names[j] for j in found)}.")
        return found

    def of_option(self, keys: Any) -> tuple[int, ...]:
        """As `positions`, for an option that also takes True for all columns and False for none."""
        return (
            tuple(range(len(self._names) if keys else 0)) if isinstance(keys, bool | np.bool_) else self.positions(keys)
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    columns: tuple[Column, ...]
    weights: Array | None = None
    """How many times each row counts."""
    origin: Array | None = None
    """Each row's position in the user's table, if rows were dropped or repeated."""
    is_summary: bool = False
    """Whether the rows only stand in for a covariance matrix."""

    @classmethod
    def from_raw(
        cls, raw: Sequence[RawColumn], weights: Any = None, each: Callable[..., Iterable[Column]] = map
    ) -> "Dataset":
        """`each` maps a function over a list, perhaps on several threads."""
        for column in raw:
            if len(column.values) != len(raw[0].values):
                raise InfoscapeError(
                    f"Column {column.name!r} has {len(column.values):,} rows, but {raw[0].name!r} has "
                    f"{len(raw[0].values):,}. Pass columns of equal length."
                )
        counts = None if weights is None else _row_counts(weights, len(raw[0].values))
        kept = None if counts is None else np.flatnonzero(counts)
        counts = None if counts is None else counts[kept]
        arrays = [column.values if kept is None else column.values[kept] for column in raw]
        encoded = list(encode_untied(arrays))
        columns = each(
            lambda j: make_column(raw[j].name, arrays[j], raw[j].categorical, counts, encoded[j]), range(len(raw))
        )
        dataset = cls(tuple(columns), counts, kept)
        if dataset.n_rows < 2:
            raise InfoscapeError("The table has fewer than two rows. Pass one row for each observation.")
        return dataset

    def __len__(self) -> int:
        """Stored rows, whatever their weights."""
        return len(self.columns[0].codes)

    @cached_property
    def n_rows(self) -> int:
        """Observations: each row times its weight."""
        return len(self) if self.weights is None else int(self.weights.sum())

    @cached_property
    def lookup(self) -> Names:
        return Names(column.name for column in self.columns)

    def names(self, positions: Iterable[int]) -> tuple[Hashable, ...]:
        return tuple(self.columns[position].name for position in positions)

    def with_columns(self, columns: Iterable[Column]) -> "Dataset":
        return replace(self, columns=tuple(columns))

    def select(self, positions: Iterable[int]) -> "Dataset":
        return self.with_columns(self.columns[position] for position in positions)

    def narrowed(self, roles: Roles) -> tuple["Dataset", Roles]:
        """Only the columns that have a role, and the roles' new positions."""
        bounds = np.cumsum([0, *map(len, roles)]).tolist()
        return self.select(roles.columns), Roles(*map(tuple, map(range, bounds, bounds[1:])))

    def take(self, rows: Array) -> "Dataset":
        weights = None if self.weights is None else self.weights[rows]
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows
        origin = rows if self.origin is None else self.origin[rows]
        return Dataset(tuple(column.take(rows) for column in self.columns), weights, origin)

    def expanded(self) -> "Dataset":
        """One stored row for each observation."""
        if self.weights is None:
            return self
        return replace(self, weights=None).take(np.repeat(np.arange(len(self)), self.weights))

    def is_complete(self, positions: Iterable[int]) -> Array:
        """Which rows have a value in all of these columns."""
        complete = np.ones(len(self), bool)
        for position in positions:
            if self.columns[position].n_missing:
                complete &= self.columns[position].codes != MISSING
        return complete

    def has_gaps(self, positions: Iterable[int]) -> bool:
        return any(self.columns[position].n_missing for position in positions)


def _row_counts(weights: Any, n_rows: int) -> Array:
    try:
        counts = np.asarray(weights, float)
    except (TypeError, ValueError):
        raise InfoscapeError("weights must be numbers: how many times each row was seen.") from None
    if counts.shape != (n_rows,):
        raise InfoscapeError(f"weights must hold one count for each of {n_rows:,} rows, not {counts.shape}.")
    wrong = ~np.isfinite(counts) | (counts < 0) | (counts != np.round(counts))
    if wrong.any():
        row = int(np.argmax(wrong))
        raise InfoscapeError(
            f"weights are counts of rows, but row {row} has {counts[row]}. Pass whole numbers of at least 0; "
            "for probabilities, multiply by the sample size."
        )
    if counts.sum() > MOST_TOTAL_WEIGHT:
        raise InfoscapeError(f"weights sum to {counts.sum():.3g}, past the limit of {MOST_TOTAL_WEIGHT:.3g}.")
    return counts.astype(np.int64)
