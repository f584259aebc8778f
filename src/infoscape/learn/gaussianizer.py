"""Rotation-based iterative Gaussianization as a scikit-learn transformer."""

import math
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from infoscape.data.columns import Array, make_column
from infoscape.errors import InfoscapeError, notify, whole_number
from infoscape.estimators.densities import Density
from infoscape.estimators.flows import CUT_SHORT, Recipe
from infoscape.estimators.steps import Marginal
from infoscape.learn.inputs import as_bad_input


class Gaussianizer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """An invertible map from numeric columns to independent standard normals, which is also a density.

    Each constant column, and each exact linear function of others, becomes a column of zeros at the end.

    Parameters
    ----------
    rotation, radial, max_layers, random_state
        As for `RBIG`.

    Attributes
    ----------
    n_layers_
        The layers that removed more than noise.
    total_correlation_
        The dependence that they removed, in bits.
    """

    def __init__(self, rotation: str = "ica", radial: bool = False, max_layers: int = 200, random_state: int = 0):
        self.rotation = rotation
        self.radial = radial
        self.max_layers = max_layers
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:  # noqa: N803 (scikit-learn's name)
        """Fit the map to the rows of `X`. `y` is ignored."""
        recipe = Recipe(**self.get_params())
        values = self._checked(X, reset=True, ensure_min_samples=2)
        if values.shape[1] <= len(values):
            raise InfoscapeError(
                f"{values.shape[1]} rows are too few to Gaussianize {len(values)} columns. "
                "Pass more rows than columns, and at least five times as many for a useful fit."
            )
        self.density_ = Density.fit([make_column(None, line, False, None) for line in values], recipe)
        if self.density_.is_cut_short:
            notify(CUT_SHORT)
        self.n_layers_ = max(1, sum(isinstance(step, Marginal) for step in self.density_.steps[1:]))
        self.total_correlation_ = self.density_.total_correlation / math.log(2)
        self._n_features_out = len(values)
        return self

    def transform(self, X: Any) -> Array:  # noqa: N803
        """The rows as independent standard normals."""
        check_is_fitted(self)
        return self.density_.forward(self._checked(X, reset=False)).T

    def inverse_transform(self, X: Any) -> Array:  # noqa: N803
        """The rows that `transform` maps to these."""
        check_is_fitted(self)
        with as_bad_input(ValueError):
            normals = check_array(X, dtype=float).T
        if len(normals) != self.n_features_in_:
            raise InfoscapeError(f"Pass the {self.n_features_in_} columns that transform gives, not {len(normals)}.")
        return self.density_.backward(normals).T

    def score_samples(self, X: Any) -> Array:  # noqa: N803
        """The natural log of the density at each row, as elsewhere in scikit-learn."""
        check_is_fitted(self)
        return self.density_.log_density(self._checked(X, reset=False))

    def score(self, X: Any, y: Any = None) -> float:  # noqa: N803
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1, random_state: int | None = None) -> Array:
        """New rows from the fitted density. Without `random_state`, the transformer's own seeds them."""
        check_is_fitted(self)
        seed = self.random_state if random_state is None else whole_number("random_state", random_state, least=0)
        normals = np.zeros((self.n_features_in_, whole_number("n_samples", n_samples)))
        n_free = len(self.density_.free)
        normals[:n_free] = np.random.default_rng(seed).normal(size=(n_free, n_samples))
        return self.density_.backward(normals).T

    def _checked(self, table: Any, **options: Any) -> Array:
        try:
            return validate_data(self, table, dtype=float, **options).T
        except ValueError as error:
            raise InfoscapeError(f"Gaussianizer takes a table of finite numbers. {error}") from None
