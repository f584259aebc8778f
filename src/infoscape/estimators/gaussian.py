"""Estimators that see a table through its covariance."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.scores import centred, normal_scores
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import Estimator, Model
from infoscape.estimators.gaussian_model import GaussianModel
from infoscape.estimators.layouts import Variable
from infoscape.estimators.moments import UNIT_NORMAL_BITS
from infoscape.estimators.spacings import level_surprises
from infoscape.kernels.complete_rows import Scales

ROWS_PER_DIMENSION = 10


@dataclass(frozen=True)
class Gaussian(Estimator):
    """Treat numeric columns as jointly normal, within each class of any labels. It sees linear dependence only.

    Parameters
    ----------
    bias_correction
        Remove the bias that a finite sample gives a log-determinant.
    """

    bias_correction: bool = True

    def prepare(self, dataset: Dataset, roles: Roles, order: int) -> tuple[Estimator, Dataset]:
        """Beside continuous members, a target or condition with a few well-filled values is a set of classes."""
        discrete = [j for j in roles.fixed if dataset.columns[j].kind == "discrete"]
        if not discrete or all(dataset.columns[j].kind != "continuous" for j in roles.members):
            return self, dataset
        classes = [dataset.columns[j] for j in roles.fixed if dataset.columns[j].kind != "continuous"]
        sizes = np.bincount(Variable.of(classes, len(dataset)).codes + 1, dataset.weights)
        if sizes[sizes > 0].min() < 2 * (order + len(roles.fixed)):
            return self, dataset
        columns = (replace(c, kind="categorical") if j in discrete else c for j, c in enumerate(dataset.columns))
        return self, dataset.with_columns(columns)

    def model(self, dataset: Dataset, roles: Roles) -> Model:
        for column in dataset.select(roles.columns).columns:
            if column.has_gap_level:
                raise InfoscapeError(
                    f"{self!r} cannot count the gaps in the continuous column {column.name!r} as a category. "
                    "Use missing='drop', or Binned or KNN."
                )
        return GaussianModel(dataset, roles, self)

    def remodel(self, model: Model, shuffled: Dataset) -> Model:
        """Moving rows changes no column's own entropy."""
        copy = GaussianModel(shuffled, model.roles, self)
        copy.needs_offsets = model.needs_offsets
        if isinstance(model, GaussianModel) and not shuffled.is_summary:
            copy.unshuffled = model
        return copy

    def supports(self, dataset: Dataset, roles: Roles, order: int) -> bool:
        return dataset.n_rows >= ROWS_PER_DIMENSION * order

    def _scaled(self, column: Column, counts: Array) -> Array:
        """The value that stands for each level."""
        if np.isinf(column.levels[[0, -1]]).any():
            raise InfoscapeError(f"Column {column.name!r} holds an infinite value. Use Copula, or empty that cell.")
        return centred(column.levels)[0]

    def _offset(self, column: Column, counts: Array) -> float:
        """The bits from the Gaussian entropy of those values to the column's own."""
        return centred(column.levels)[1]

    def _scales(self, columns: Sequence[Column], rows: Array) -> Scales:
        """For subsets of these columns, which have these numbers of complete rows."""
        sizes = np.array([len(column.levels) for column in columns])
        values = np.concatenate([self._scaled(column, sizes) for column in columns])
        return Scales(values, np.cumsum(sizes) - sizes, False, sizes)


@dataclass(frozen=True)
class Copula(Gaussian):
    """`Gaussian` on the normal scores of each column's ranks. It sees pairwise monotone dependence only.

    Outliers and monotone transforms change no dependence. An entropy is the sum of the columns' own, estimated
    from their spacings, less the total correlation of the scores.
    """

    def _scaled(self, column: Column, counts: Array) -> Array:
        return normal_scores(counts)

    def _scales(self, columns: Sequence[Column], rows: Array) -> Scales:
        # The half ranks of n rows have the scores of the whole ranks of 2n + 1.
        sizes, which = np.unique(2 * rows + 1, return_inverse=True)
        values = np.concatenate([normal_scores(np.ones(size)) for size in sizes])
        return Scales(values, (np.cumsum(sizes) - sizes)[which], True, np.array([len(c.levels) for c in columns]))

    def _offset(self, column: Column, counts: Array) -> float:
        present = replace(column, levels=column.levels[counts > 0])
        counts = counts[counts > 0]
        own = np.average(level_surprises(present, counts), weights=counts) / math.log(2)
        variance = np.cov(normal_scores(counts), fweights=counts)
        return float(own - UNIT_NORMAL_BITS - np.log2(variance) / 2) if variance else 0.0
