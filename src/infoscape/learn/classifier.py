"""A classifier that weighs what subsets of columns tell about the label."""

from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted

from infoscape.data.columns import Array
from infoscape.data.tables import RawColumn
from infoscape.engine.runner import Runner
from infoscape.errors import whole_number
from infoscape.learn.candidates import PADDING, RESOLUTIONS, candidates
from infoscape.learn.inputs import (
    as_bad_input,
    feature_columns,
    labelled,
    plain_column,
    taking_any_table,
    target_column,
)
from infoscape.learn.stagewise import Stagewise, softmax
from infoscape.learn.views import UNSEEN, View


class _Term(NamedTuple):
    views: list[int]
    weight: float
    log_ratios: Array
    """By class and cell."""


class PoincareShannonClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Predict a class from the cells that a row falls into, in a weighted choice of subsets of columns.

    Each subset gives the log-ratio of the class frequencies in the row's cell to those of the whole table. The
    prediction is the softmax of the log-priors plus a weighted sum of these. Columns may hold text and gaps.

    Parameters
    ----------
    max_order
        The most columns in a subset.
    bins
        The most bins of equal frequency for a numeric column. "auto" offers each subset at several resolutions.
    categorical
        Columns whose numbers are labels, or True for all.
    n_jobs
        Threads to use; all cores by default. They never change a result.

    Attributes
    ----------
    subsets_
        A frame of the chosen subsets, most important first: `subset`, `order`, `weight`, and `importance`, which
        is its share of the variation in the scores.
    feature_importances_
        Those shares, split evenly among each subset's columns.
    classes_, class_prior_
        The classes, and their frequencies in the fit.
    """

    def __init__(
        self, max_order: int = 3, *, bins: int | str = "auto", categorical: Any = None, n_jobs: int | None = None
    ) -> None:
        self.max_order = max_order
        self.bins = bins
        self.categorical = categorical
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803 (scikit-learn's name)
        """Choose and weigh the subsets of the columns of `X` that predict the labels `y`."""
        max_order = whole_number("max_order", self.max_order)
        resolutions = RESOLUTIONS if self.bins == "auto" else [whole_number("bins", self.bins, 2)]
        features, target = feature_columns(self, X, is_fitting=True), target_column(self, y)
        with as_bad_input(TypeError, ValueError):
            check_classification_targets(target.values)
        self.classes_, classes = np.unique(target.values, return_inverse=True)
        dataset, roles = labelled(features, RawColumn("y", classes, categorical=True), self.categorical)
        with Runner(self.n_jobs, progress=False) as runner:
            pool = candidates(dataset, roles, resolutions, max_order, runner)
            fitting = Stagewise(pool, classes, runner)
            weights = fitting.weights()
        self.class_prior_ = fitting.priors
        self._terms = [
            _Term([v for v in pool.subsets[index].tolist() if v != PADDING], weights[index], fitting.log_ratios(index))
            for index in np.flatnonzero(weights).tolist()
        ]
        self._views: dict[int, View] = {index: pool.views[index] for term in self._terms for index in term.views}
        self._explain(features)
        return self

    def predict_proba(self, X: Any) -> Array:  # noqa: N803
        """The probability of each of `classes_`. A subset abstains on a row with a label or gap new to it."""
        check_is_fitted(self)
        features = feature_columns(self, X, is_fitting=False)
        scores, codes = np.tile(np.log(self.class_prior_)[:, None], len(features[0].values)), self._codes(features)
        for term in self._terms:
            scores += self._scores(term, codes)
        return softmax(scores).T

    def predict(self, X: Any) -> Array:  # noqa: N803
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def _codes(self, features: list[RawColumn]) -> dict[int, Array]:
        columns = {j: plain_column(features[j]) for j in {view.position for view in self._views.values()}}
        return {index: view.codes(columns[view.position]) for index, view in self._views.items()}

    def _scores(self, term: _Term, codes: dict[int, Array]) -> Array:
        own = np.array([codes[index] for index in term.views])
        cells = np.ravel_multi_index(own, [self._views[index].size for index in term.views], mode="clip")
        return (term.weight * term.log_ratios).take(cells, axis=1) * (own != UNSEEN).all(axis=0)

    def _explain(self, features: list[RawColumn]) -> None:
        """Merge the resolutions of each subset."""
        codes, merged = self._codes(features), dict[tuple[int, ...], Array]()
        for term in self._terms:
            positions = tuple(self._views[index].position for index in term.views)
            spread = np.sqrt(self._scores(term, codes).var(axis=1) @ self.class_prior_)
            merged[positions] = merged.get(positions, 0) + np.array([term.weight, spread])
        weights, spreads = np.array(list(merged.values())).reshape(-1, 2).T
        shares = spreads / (spreads.sum() or 1)
        self.feature_importances_ = np.zeros(len(features))
        for positions, share in zip(merged, shares, strict=True):
            self.feature_importances_[list(positions)] += share / len(positions)
        subsets = [tuple(features[j].name for j in positions) for positions in merged]
        table = pd.DataFrame({"subset": subsets, "order": list(map(len, subsets)), "weight": weights})
        self.subsets_ = table.assign(importance=shares).sort_values("importance", ascending=False, ignore_index=True)

    def __sklearn_tags__(self) -> Tags:
        return taking_any_table(super().__sklearn_tags__())
