"""Additive effects on normal scores. They stay measurable after the chosen columns have used up the rows' cells."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from infoscape.data.columns import Array, Column, make_column
from infoscape.data.scores import row_scores

MOST_INDICATORS = 32
ROWS_PER_KNOT = 100
MOST_KNOTS = 7
ROUND_OFF = 1e-6
"""Relative to a column's size before anything was removed from it."""


def indicators(column: Column) -> Array:
    """A column of flags for each of the commonest levels."""
    return (column.codes[:, None] == np.argsort(-column.counts(), kind="stable")[:MOST_INDICATORS]).astype(float)


def squares(columns: Array) -> Array:
    """The sum of squares of each column."""
    return np.einsum("rc,rc->c", columns, columns)


def orthonormal(columns: Array, scale: float) -> Array:
    """A basis of the columns, without the directions that are mere round-off beside `scale`."""
    variances, directions = np.linalg.eigh(columns.T @ columns)
    kept = variances > (ROUND_OFF * scale) ** 2
    return columns @ (directions[:, kept] / np.sqrt(variances[kept]))


class Adjustment:
    """Removes from any values a sum of one function of each given column."""

    def __init__(self, given: Sequence[Column], n_rows: int) -> None:
        self._basis = orthonormal(np.column_stack([np.ones(n_rows), *map(_functions, given)]), np.sqrt(n_rows))
        self.free_rows = n_rows - self._basis.shape[1]

    def residuals(self, values: Array) -> Array:
        """`values` has rows by columns. What is left of an exact function is exactly 0."""
        left = values - self._basis @ (self._basis.T @ values)
        left[:, squares(left) <= ROUND_OFF**2 * squares(values)] = 0
        return left

    def column(self, column: Column) -> Column:
        """What is left of a continuous column, with the same gaps. Round-off must not split tied rows."""
        left = np.round(self.residuals(row_scores(column)[:, None])[:, 0] / ROUND_OFF)
        return replace(
            make_column(column.name, np.where(column.codes < 0, np.nan, left), False, None), kind=column.kind
        )


def _functions(column: Column) -> Array:
    if not column.is_ordered or len(column.levels) <= MOST_KNOTS + 2:
        return indicators(column)
    own, n_knots = row_scores(column), min(MOST_KNOTS, 1 + len(column.codes) // ROWS_PER_KNOT)
    knots = np.quantile(own, np.arange(1, n_knots + 1) / (n_knots + 1))
    return np.column_stack([own, np.maximum(own[:, None], knots), column.codes < 0])
