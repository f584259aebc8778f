"""One column: its distinct values, each row's code among them, and its kind."""

import math
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from infoscape.data.codes import MISSING as MISSING
from infoscape.data.codes import MOST_DISCRETE_LEVELS as MOST_DISCRETE_LEVELS
from infoscape.data.codes import Array as Array
from infoscape.data.codes import code_type, encode, translated

Kind = Literal["categorical", "discrete", "continuous", "identifier"]

IDENTIFIER_SHARE = 0.9
LONGEST_REGULAR_STEP = 7
LEVELS_PER_SORTED_ROW = 10
"""Beyond this, a few rows are sorted sooner than all levels are counted, as for each subject of a large cohort."""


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
        return self.kind == "continuous" and len(self.levels) > 0 and math.isnan(self.levels[-1])

    @cached_property
    def n_missing(self) -> int:
        return int(np.count_nonzero(self.codes < 0))

    def counts(self, weights: Array | None = None) -> Array:
        """How many rows hold each level."""
        return np.bincount(self.codes + np.intp(1), weights, len(self.levels) + 1)[1:]

    def take(self, rows: Array) -> "Column":
        """Keep some rows, and only the levels that they hold."""
        kept = replace(self, codes=self.codes[rows])
        if self.edges is not None:
            return kept
        if LEVELS_PER_SORTED_ROW * len(kept.codes) < len(self.levels):
            used, codes = np.unique(np.append(kept.codes, MISSING), return_inverse=True)
            return replace(self, codes=(codes[:-1] - 1).astype(code_type(len(used) - 1)), levels=self.levels[used[1:]])
        used = kept.counts() > 0
        return kept if used.all() else kept.recoded(np.cumsum(used) - 1, self.levels[used])

    def recoded(self, new_codes: Array, levels: Array) -> "Column":
        """Give level i the code `new_codes[i]`. Missing cells stay missing."""
        return replace(self, codes=translated(self.codes, new_codes, len(levels)), levels=levels)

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


def make_column(
    name: Hashable, values: Array, categorical: bool, weights: Array | None, encoded: tuple[Array, Array] | None = None
) -> Column:
    """Encode raw values, unless that is done, and decide their kind."""
    levels, codes = encoded or encode(name, values)
    n_missing = 0 if len(levels) == len(codes) else int(np.count_nonzero(codes < 0))
    rows = len(codes) - n_missing if weights is None else int(weights[codes >= 0].sum())
    is_time = levels.dtype.kind in "mM"
    levels = levels.astype(np.int64) if is_time else levels
    is_label = categorical or levels.dtype.kind not in "iuf"
    kind = _kind(levels, rows, is_label)
    is_clock = is_time and kind == "continuous" and len(levels) == rows and _is_regular(levels)
    column = Column(name, "identifier" if is_clock else kind, codes, levels, is_label)
    vars(column)["n_missing"] = n_missing  # where the property keeps it
    return column


def _is_regular(times: Array) -> bool:
    """As days, months and working days are, which only count the rows."""
    steps = np.diff(times).astype(float)
    return bool(steps.max() <= LONGEST_REGULAR_STEP * steps.min())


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
