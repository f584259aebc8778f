"""A feature selector that looks for the target's Markov blanket."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from infoscape.data.columns import Array
from infoscape.engine.runner import Runner
from infoscape.errors import InfoscapeError, share, whole_number
from infoscape.learn.blanket import BlanketSearch
from infoscape.learn.inputs import feature_columns, labelled, taking_any_table, target_column


class InformationSelector(SelectorMixin, BaseEstimator):  # type: ignore[misc]
    """Keep the columns that tell something about the target that the others do not, alone or only together.

    The target is classes or a continuous value. Columns may hold text and gaps. On noise, nothing is kept.

    Parameters
    ----------
    level
        The significance level of each addition, corrected for all the candidates.
    max_order
        The most columns that are tried together when no single one adds anything.
    max_features
        Stop at this many columns.
    categorical
        Columns whose numbers are labels, or True for all.
    n_jobs
        Threads to use; all cores by default. They never change a result.

    Attributes
    ----------
    subsets_
        A frame of the subsets in the order that they were added: `subset`, `order`, the bits that each added as
        `weight`, and its corrected `p_value`.
    support_
        Which columns are kept.
    """

    def __init__(
        self,
        level: float = 0.05,
        *,
        max_order: int = 3,
        max_features: int | None = None,
        categorical: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.level = level
        self.max_order = max_order
        self.max_features = max_features
        self.categorical = categorical
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any) -> Self:  # noqa: N803 (scikit-learn's name)
        """Find the columns of `X` that `transform` will keep. `y` holds labels or numbers."""
        level, max_order = share("level", self.level), whole_number("max_order", self.max_order)
        features = feature_columns(self, X, is_fitting=True)
        most = len(features) if self.max_features is None else whole_number("max_features", self.max_features)
        dataset, roles = labelled(features, target_column(self, y), self.categorical)
        *columns, target = dataset.columns
        if target.kind == "identifier":
            raise InfoscapeError("y is an identifier: nearly every row has its own label. Group its labels first.")
        dataset = dataset.with_columns(
            [*columns, replace(target, kind="categorical") if target.kind == "discrete" else target]
        )
        with Runner(self.n_jobs, progress=False) as runner:
            groups = BlanketSearch(dataset, roles, level, max_order, most, runner).run()
        self.support_ = np.isin(np.arange(len(features)), [j for group in groups for j in group.subset])
        self.subsets_ = pd.DataFrame(
            [(dataset.names(group.subset), len(group.subset), group.bits, group.p_value) for group in groups],
            columns=["subset", "order", "weight", "p_value"],
        )
        return self

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = taking_any_table(super().__sklearn_tags__())
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
