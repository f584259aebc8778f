"""Estimators by name, and the rules behind "auto"."""

from dataclasses import replace
from math import prod

import numpy as np

from infoscape.data.columns import Column
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.gaps import with_missing_as_level
from infoscape.errors import InfoscapeError, check_choice, listing, notify
from infoscape.estimators.base import Estimator
from infoscape.estimators.binned import Binned, supported_bins
from infoscape.estimators.gaussian import Copula, Gaussian
from infoscape.estimators.knn import KNN
from infoscape.estimators.layouts import Variable
from infoscape.estimators.rbig import RBIG
from infoscape.lattice.measures import Measure

ESTIMATORS: dict[str, type[Estimator]] = {
    "binned": Binned,
    "gaussian": Gaussian,
    "copula": Copula,
    "knn": KNN,
    "rbig": RBIG,
}

CORRECTION = "schurmann"
TINY_ROWS = 20
MOST_ALONE_CORRECTED = 0.25
MOST_ALONE_FOR_DEPENDENCE = 0.5


def chosen(estimator: Estimator | str, dataset: Dataset) -> Estimator | None:
    """The estimator that the user or the input dictates, or None for "auto"."""
    if not isinstance(estimator, Estimator):
        check_choice("estimator", estimator, ["auto", *ESTIMATORS])
        if estimator == "auto":
            return Gaussian() if dataset.is_summary else None
        estimator = ESTIMATORS[estimator]()
    if dataset.is_summary and type(estimator) is not Gaussian:
        raise InfoscapeError(f"{estimator!r} needs the rows. A covariance matrix serves only Gaussian.")
    return estimator


def for_scan(dataset: Dataset, roles: Roles, order: int, measure: Measure) -> Estimator:
    """Corrected counts, unless the order is beyond even two bins and the columns are continuous."""
    members = dataset.select(roles.members).columns
    is_continuous = all(column.kind == "continuous" or len(column.levels) == 1 for column in members)
    if is_continuous and not measure.needs_counts and supported_bins(dataset, roles, order) < 2:
        return Copula()
    return Binned(correction=CORRECTION)


def for_quantity(dataset: Dataset, roles: Roles, measure: Measure) -> Estimator:
    columns = dataset.select(roles.columns).columns
    if all(column.kind != "continuous" for column in columns):
        return _for_counts(dataset, roles, measure)
    return Binned(correction=CORRECTION) if measure.needs_counts else KNN(lower_bounds=True)


def _for_counts(dataset: Dataset, roles: Roles, measure: Measure) -> Binned:
    """Count discrete columns as they are, and correct the bias if many rows are alone in their cell."""
    dataset = with_missing_as_level(dataset)
    columns = [dataset.columns[j] for j in roles.columns]
    exact = Binned(bins=max(2, *(len(column.levels) for column in columns)))
    counts = np.bincount(Variable.of(columns, len(dataset)).codes, dataset.weights)
    alone, rows = int(np.count_nonzero(counts == 1)), dataset.n_rows
    if alone <= rows / 100 and (alone < 5 or alone < len(counts) / 100):
        return exact
    if rows <= TINY_ROWS or (alone == rows and _is_truth_table(dataset, roles)):
        notify(f"The {rows} rows were counted exactly, as a whole population. As a sample they are too few.")
        return exact
    cause = f"Too few rows for {listing(dataset.names(roles.columns))}: {alone / rows:.0%} are alone in their cell"
    if measure.is_dependence and alone > MOST_ALONE_FOR_DEPENDENCE * rows:
        raise InfoscapeError(
            f"{cause}, so chance would look like dependence. Use fewer columns or merge rare levels. "
            "For ordered numbers use estimator='knn'; to count the rows as they are, estimator='binned'."
        )
    if alone > MOST_ALONE_CORRECTED * rows:
        notify(f"{cause}, so the estimate is biased even after correction. Use fewer columns or merge rare levels.")
    return replace(exact, correction=CORRECTION)


def _is_truth_table(dataset: Dataset, roles: Roles) -> bool:
    """Whether several columns run through every combination of their levels exactly once."""
    inputs: list[Column] = []
    for column in (dataset.columns[j] for j in roles.columns if len(dataset.columns[j].levels) < len(dataset)):
        if Variable.of([*inputs, column], len(dataset)).levels == prod(len(c.levels) for c in (*inputs, column)):
            inputs.append(column)
    return prod(len(column.levels) for column in inputs) == len(dataset)
