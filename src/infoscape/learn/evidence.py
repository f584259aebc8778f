"""Tests of whether columns tell anything about the target beyond the given ones."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from math import log, prod
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.gaps import with_missing_as_level
from infoscape.data.scores import row_scores
from infoscape.data.serial import memory_spans
from infoscape.estimators.binned import ROWS_PER_CELL, Binned
from infoscape.estimators.layouts import Variable
from infoscape.kernels.labelled import shuffled_deviance
from infoscape.learn.trends import Adjustment, indicators, orthonormal, squares

MOST_UNMERGED_LEVELS = 4
MOST_BATCH_CELLS = 2**16
TESTS_OF_ONE_COLUMN = 3
"""Its cells, its trend and its curvature."""


class Evidence(NamedTuple):
    subset: tuple[int, ...]
    bits: float
    """The information about the target, above its chance level."""
    p_value: float


class Tests:
    def __init__(self, dataset: Dataset, roles: Roles) -> None:
        self._dataset, self._roles = dataset, roles
        self._adjustment = Adjustment(dataset.select(roles.given).columns, len(dataset))
        self._binned: dict[int, Dataset] = {}

    def binned(self, order: int) -> Dataset:
        """The columns in as many bins as the rows support for subsets of this order."""
        if order not in self._binned:
            self._binned[order] = with_missing_as_level(Binned().prepare(self._adjusted, self._roles, order)[1])
        return self._binned[order]

    def of(self, subset: tuple[int, ...], given: tuple[int, ...] = ()) -> Evidence:
        """The evidence for a subset, with more `given` columns than those of the roles."""
        widening = self._widening(subset)
        if len(subset) + len(given) > 1:
            return self._of_cells(subset, given, widening)
        found = [self._of_cells(subset, (), widening), *self._of_trends(subset[0], widening)]
        p_value = TESTS_OF_ONE_COLUMN * min(evidence.p_value for evidence in found)
        bits = found[0].bits if self._counts_suffice(subset[0]) else max(evidence.bits for evidence in found)
        return Evidence(subset, bits, min(1.0, p_value))

    def strongest_trends(self, top: int) -> list[int]:
        members, batch = np.array(self._roles.members), max(1, MOST_BATCH_CELLS // len(self._dataset))
        parts = (
            self._explained(self._shapes(members[start : start + batch])) for start in range(0, len(members), batch)
        )
        explained = np.concatenate([part.reshape(2, -1).max(axis=0) for part in parts])
        return members[np.argsort(-explained, kind="stable")[:top]].tolist()

    def _widening(self, subset: tuple[int, ...]) -> float:
        """By how much a statistic grows by chance, if the target and a member are both series."""
        columns = subset + self._roles.target
        if (spans := memory_spans(self._dataset, columns))[-1] > 1 and self._roles.given:
            spans = np.minimum(spans, memory_spans(self._adjusted, columns))  # the given columns may explain the memory
        pair = np.array([spans[:-1].max(), spans[-1]])
        return float(np.sqrt(pair.prod())) if pair.min() > 1 else 1.0

    def _counts_suffice(self, member: int) -> bool:
        """Whether the cells are well filled without merging any levels, so that counts miss nothing."""
        cells = prod(len(self._dataset.columns[j].levels) for j in (member, *self._roles.fixed))
        return cells * ROWS_PER_CELL <= len(self._dataset)

    @cached_property
    def _adjusted(self) -> Dataset:
        """Bins hold the given columns only roughly still, so their effects are first taken out of continuous ones."""
        free = {*self._roles.members, *self._roles.target} if self._roles.given else set()

        def adjusted(position: int, column: Column) -> Column:
            if column.kind == "continuous" and position in free:
                return self._adjustment.column(column)
            is_coarse = column.kind == "discrete" and len(column.levels) <= MOST_UNMERGED_LEVELS
            return replace(column, kind="categorical") if is_coarse else column

        return self._dataset.with_columns(adjusted(*entry) for entry in enumerate(self._dataset.columns))

    def _of_cells(self, subset: tuple[int, ...], given: tuple[int, ...], widening: float) -> Evidence:
        """A G-test whose degrees of freedom are its exact mean under shuffling, which holds in thin cells too."""
        dataset, given = self.binned(len(subset) + len(given)), given + self._roles.given
        target, strata = dataset.columns[self._roles.target[0]], _cells(dataset, given)
        cells = _cells(dataset, subset + given)
        joint, margins = _counts(cells, target), _counts(strata, target)
        statistic = 2 * (_log_likelihood(joint) - _log_likelihood(margins))
        homes = np.zeros(len(joint), np.int64)
        homes[cells] = strata
        chance = shuffled_deviance(homes, joint.sum(axis=1), margins)
        p_value = float(chdtrc(max(chance, 1), max(statistic, 0) / widening))
        return Evidence(subset, self._bits(statistic - chance), p_value)

    def _of_trends(self, member: int, widening: float) -> Iterable[Evidence]:
        shapes, target = self._shapes([member]), self._target
        for shape, explained in zip(shapes.T, self._explained(shapes), strict=True):
            if explained > 0:
                # The usual statistic is fooled by uneven spread, and the robust one by rare values.
                products = shape[:, None] * target
                robust = np.sum(orthonormal(products, np.abs(products).max()).sum(axis=0) ** 2)
                statistic = min(self._adjustment.free_rows * explained, robust)
                deviance = -self._adjustment.free_rows * np.log(max(1 - explained, 1 / len(shape)))
                bits = self._bits(deviance - target.shape[1])
                yield Evidence((member,), bits, float(chdtrc(target.shape[1], statistic / widening)))

    @cached_property
    def _target(self) -> Array:
        column = self._dataset.columns[self._roles.target[0]]
        values = row_scores(column)[:, None] if column.is_ordered else indicators(column)
        return orthonormal(self._adjustment.residuals(values), np.sqrt(len(values)))

    def _shapes(self, members: Iterable[int]) -> Array:
        """The columns' trends and then their curvatures, less the effects of the given columns. Labels have zeros."""
        columns, flat = self._dataset.select(members).columns, np.zeros(len(self._dataset))
        trends = np.array(
            [row_scores(column) if column.is_ordered or len(column.levels) <= 2 else flat for column in columns]
        )
        return self._adjustment.residuals(np.vstack([trends, np.abs(trends)]).T)

    def _explained(self, shapes: Array) -> Array:
        """The squared multiple correlation of each shape with the target."""
        return squares(self._target.T @ shapes) / np.maximum(squares(shapes), 1e-300)

    def _bits(self, deviance: float) -> float:
        return float(deviance / (2 * len(self._dataset) * log(2)))


def _cells(dataset: Dataset, positions: tuple[int, ...]) -> Array:
    return Variable.of(dataset.select(positions).columns, len(dataset)).codes


def _counts(cells: Array, target: Column) -> Array:
    """Rows by cell and class."""
    shape = (int(cells.max()) + 1, len(target.levels))
    return np.bincount(cells.astype(np.int64) * shape[1] + target.codes, minlength=prod(shape)).reshape(shape)


def _log_likelihood(counts: Array) -> float:
    totals = counts.sum(axis=1)
    return float(xlogy(counts, counts).sum() - xlogy(totals, totals).sum())
