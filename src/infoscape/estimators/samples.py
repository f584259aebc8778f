"""Columns as the numbers that a randomised fit takes, in a form that order, units and offsets do not change.

Arrays here have a row for each column of the table.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.data.scores import centred, normal_scores, row_scores, tame_rows
from infoscape.kernels.schur import SINGULAR_SHARE

LEAST_BULK = 1e-100
"""A value this far out is as good as infinite: the squares of the others would vanish."""


class Arrangement(NamedTuple):
    """An order of columns and rows, and a direction for each column, that depend on the ranks alone."""

    columns: Array
    signs: Array
    rows: Array

    @classmethod
    def of(cls, columns: Sequence[Column]) -> "Arrangement":
        scores = np.array([row_scores(column) for column in columns])
        emphasis = np.abs(scores).sum(axis=0) ** 2
        order, signs = np.argsort(np.abs(scores) @ emphasis, kind="stable"), np.where(scores @ emphasis < 0, -1, 1)
        keys = [columns[j].codes * np.int8(signs[j]) for j in order]
        is_untied = len(columns[order[-1]].levels) == len(emphasis)
        return cls(order, signs[:, None], np.argsort(keys[-1]) if is_untied else np.lexsort(keys))

    def apply(self, values: Array) -> Array:
        return np.ascontiguousarray((values * self.signs)[self.columns][:, self.rows])


def standardised(column: Column) -> Array:
    """Median 0 and variance 1. A column with an infinite value or a level for gaps gives its normal scores."""
    levels = centred(column.levels)[0] if np.isfinite(column.levels[[0, -1]]).all() else None
    if levels is None or 0 < np.median(np.abs(levels)) < LEAST_BULK:
        levels = normal_scores(column.counts())
    values = levels[column.codes]
    return (values - np.median(values)) / (values.std() or 1)


def rounded(values: Array) -> Array:
    """To single precision, which hides the round-off of a change of units from fits that would amplify it."""
    fractions, exponents = np.frexp(values)
    return np.ldexp(fractions.astype(np.float32).astype(float), exponents)


def untied(values: Array, rng: np.random.Generator) -> Array:
    """Spread tied values over their rounding step. They keep their order, so no dependence is gained or lost."""
    spread = values.copy()
    for line in spread:
        if 1 < len(levels := np.unique(line)) < len(line):
            gaps = np.diff(levels)
            steps = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))
            line += steps[np.searchsorted(levels, line)] * rng.uniform(-0.5, 0.5, len(line))
    return spread


def is_determined(values: Array) -> Array:
    """Which standardised columns are exact linear functions of earlier ones."""
    if len(values) < 2:
        return np.zeros(len(values), bool)
    tame = values[:, tame_rows(values)]
    if tame.shape[1] <= len(values) + 1:
        return np.zeros(len(values), bool)
    residual = np.corrcoef(tame)
    for place in range(len(values)):
        if residual[place, place] > SINGULAR_SHARE:
            later = slice(place + 1, None)
            residual[later, later] -= np.outer(residual[later, place], residual[place, later] / residual[place, place])
    return np.diag(residual) <= SINGULAR_SHARE
