"""A covariance matrix in place of a table."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset
from infoscape.errors import InfoscapeError, whole_number

ROUNDING = 1e-6
"""How far a correlation matrix may be from symmetric, or an eigenvalue below zero: single precision passes."""


@dataclass(frozen=True, eq=False)
class Covariance:
    """A sample covariance or correlation matrix, as input for the `Gaussian` estimator.

    Parameters
    ----------
    matrix
        A square array or frame, with the divisor `rows - 1`, as `np.cov` gives.
    rows
        How many observations it came from.
    names
        The variables. By default a frame's columns, or positions.
    """

    matrix: Any
    rows: int
    names: Sequence[Hashable] | None = None

    def as_dataset(self) -> Dataset:
        """A few weighted rows that have exactly this covariance."""
        rows = whole_number("rows", self.rows, least=2)
        loadings = _loadings(_checked(self.matrix), rows)
        names = list(getattr(self.matrix, "columns", range(loadings.shape[1])) if self.names is None else self.names)
        if len(set(names)) != len(names) or len(names) != loadings.shape[1]:
            raise InfoscapeError(f"names must hold {loadings.shape[1]} different names, one for each variable.")
        return _with_loadings(loadings, rows, names)


def _checked(matrix: Any) -> Array:
    try:
        square = np.asarray(matrix, float)
    except (TypeError, ValueError):
        square = np.empty(0)
    if square.ndim != 2 or not 0 < len(square) == square.shape[1] or not np.isfinite(square).all():
        raise InfoscapeError("A covariance matrix must be square, with a finite number in every cell.")
    return square


def _loadings(covariance: Array, rows: int) -> Array:
    """Rows whose products sum to the covariance: no more of them than a sample of this size can have."""
    scales = np.sqrt(np.abs(np.diag(covariance)))
    divisors = np.where(scales > 0, scales, 1)
    correlation = covariance / divisors / divisors[:, None]
    variances, axes = np.linalg.eigh(correlation)
    if np.abs(correlation - correlation.T).max() > ROUNDING or variances[0] < -ROUNDING * variances[-1]:
        raise InfoscapeError(
            "This is not a covariance matrix: it must be symmetric, with no negative eigenvalue. Rounded entries, "
            "or pairs computed on different rows, can cause that. Pass the table itself if you have it."
        )
    if np.count_nonzero(variances > ROUNDING * variances[-1]) >= rows:
        raise InfoscapeError(f"{rows} rows cannot give a covariance matrix of this rank. Check the sample size.")
    return (np.sqrt(np.maximum(variances, 0)) * axes).T[::-1][: rows - 1] * scales


def _with_loadings(loadings: Array, rows: int, names: Sequence[Hashable]) -> Dataset:
    from scipy.linalg import helmert

    # Helmert's contrasts spread the loadings over rows that sum to zero. The other rows sit at the mean.
    values = np.vstack([helmert(len(loadings) + 1).T @ loadings * np.sqrt(rows - 1), np.zeros(len(names))])
    weights = np.append(np.ones(len(loadings) + 1, np.int64), rows - len(loadings) - 1)
    encoded = (np.unique(column, return_inverse=True) for column in values[weights > 0].T)
    columns = (Column(name, "continuous", codes, levels) for name, (levels, codes) in zip(names, encoded, strict=True))
    return Dataset(tuple(columns), weights[weights > 0], is_summary=True)


def independent_summary(dataset: Dataset, groups: Sequence[Sequence[int]], rng: np.random.Generator) -> Dataset:
    """The covariance of a new sample of the same size, in which the groups are independent."""
    assert dataset.weights is not None
    values = np.column_stack([column.levels[column.codes] for column in dataset.columns])
    covariance, within = values.T * dataset.weights @ values / (dataset.n_rows - 1), np.zeros((values.shape[1],) * 2)
    for group in groups:
        within[np.ix_(group, group)] = covariance[np.ix_(group, group)]
    # Bartlett's factor of a Wishart matrix, which needs no more rows than there are variables.
    freedom = dataset.n_rows - 1
    factor = np.triu(rng.normal(size=(min(freedom, len(within)), len(within))))
    np.fill_diagonal(factor, np.sqrt(rng.chisquare(freedom - np.arange(len(factor)))))
    loadings = factor @ _loadings(within, len(within) + 1) / np.sqrt(freedom)
    return _with_loadings(loadings, dataset.n_rows, [column.name for column in dataset.columns])
