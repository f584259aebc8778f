"""What Gaussianization measures beside the usual quantities."""

import math
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from infoscape.api.estimation import Estimation
from infoscape.api.numbers import numeric_question, numeric_rows
from infoscape.api.preparation import announce
from infoscape.api.quantities import Options
from infoscape.data.columns import Array, make_column
from infoscape.data.dataset import Roles
from infoscape.data.tables import RawColumn, raw_columns
from infoscape.engine.runner import Runner
from infoscape.engine.values import estimate_all_members
from infoscape.errors import InfoscapeError, listing, notify, whole_number
from infoscape.estimators.densities import divergence
from infoscape.estimators.flows import fewest_rows
from infoscape.estimators.gaussian import Gaussian
from infoscape.estimators.rbig import RBIG
from infoscape.estimators.samples import untied
from infoscape.estimators.spacings import level_surprises
from infoscape.results.details import checked_base, details_of
from infoscape.results.splits import DependenceSplit

SPARSE_SHARE = 0.75
"""A continuous column is mostly one value when that fills more than this share of the rows."""


def dependence_split(data: Any, **options: Unpack[Options]) -> DependenceSplit:
    """Split the total correlation into the part that the covariance implies, and the rest.

    The keywords are those of `total_correlation`. Here "auto" is `RBIG`, or `KNN` if the columns are mostly one value.
    """
    estimation = _total_correlation(data, options)
    total, model = estimation.quantity(), estimation.model
    dataset, roles = model.dataset.narrowed(model.roles)
    if labels := [column.name for column in dataset.columns if column.is_label and len(column.levels) > 2]:
        raise InfoscapeError(f"Labels have no covariance. Leave out {listing(labels)}.")
    if any(column.edges is not None for column in dataset.columns):
        raise InfoscapeError("Bins lose the covariance that the split needs. Use RBIG or KNN.")
    numbers = dataset.with_columns(
        replace(c, kind="discrete", levels=np.arange(len(c.levels))) if c.is_label else c for c in dataset.columns
    )
    with Runner(1, False) as runner:
        bits = estimate_all_members(Gaussian().model(numbers, Roles(roles.members)), estimation.measure, runner).values
    if not np.isfinite([total.value, bits[0]]).all():
        raise InfoscapeError("The dependence is infinite and cannot be split. Leave out copies and derived columns.")
    return DependenceSplit(**details_of(total), total=total.value, second_order=float(bits[0]) / math.log2(total.base))


def total_correlation_change(
    before: Any, after: Any = None, *, matrix: Any = None, **options: Unpack[Options]
) -> float:
    """The dependence that a change of representation removes: TC(before) - TC(after).

    For a linear map, pass its square `matrix` instead of `after`, which is then `before @ matrix.T`. That needs only
    the entropies of single columns, so it is faster and more exact. The keywords are those of `total_correlation`.
    """
    if (after is None) == (matrix is None):
        raise InfoscapeError("Pass either the second representation, or the matrix of a linear map.")
    if matrix is not None:
        return _linear_change(before, matrix, options) / math.log(checked_base(options.get("base", 2)))
    first, second = (_total_correlation(table, options).quantity().value for table in (before, after))
    if math.isnan(change := first - second):
        raise InfoscapeError("Both total correlations are infinite. Leave out copies and derived columns.")
    return change


def _total_correlation(data: Any, options: Options) -> Estimation:
    estimation = Estimation(data, "total_correlation", **_with_rbig(options))
    dataset = estimation.model.dataset.select(estimation.model.roles.members)
    # Rotations barely see dependence that lies in the few rows off a point mass. Neighbours do.
    sparse = [c.counts().max() > SPARSE_SHARE * len(dataset) for c in dataset.columns if c.kind == "continuous"]
    if options.get("estimator", "auto") == "auto" and any(sparse) and 2 * sum(sparse) >= len(sparse):
        with_neighbours: Options = {**options, "estimator": "knn"}
        return Estimation(data, "total_correlation", **with_neighbours)
    return estimation


def _linear_change(before: Any, matrix: Any, options: Options) -> float:
    raw = raw_columns(before)
    names = [column.name for column in raw]
    question = numeric_question(raw, options.get("missing", "drop"), weights=options.get("weights"), needed=names)
    columns = numeric_rows(question, fewest_rows(1)).columns
    if counted := [column.name for column in columns if column.kind != "continuous"]:
        raise InfoscapeError(f"The shortcut needs continuous columns, unlike {listing(counted)}. Pass after= instead.")
    matrix = _invertible(matrix, len(columns))
    announce(question.notes)
    values = np.array([column.levels[column.codes] for column in columns], float)
    # Entropy follows the determinant only for a density, which ties and point masses lack until they are spread.
    values = untied(
        values, np.random.default_rng(whole_number("random_state", options.get("random_state", 0), least=0))
    )
    return _own_entropies(values) - _own_entropies(matrix @ values) + float(np.linalg.slogdet(matrix)[1])


def _invertible(matrix: Any, size: int) -> Array:
    try:
        square = np.asarray(matrix, float)
    except (TypeError, ValueError):
        square = np.empty(0)
    if square.shape != (size, size) or not np.isfinite(square).all():
        raise InfoscapeError(f"matrix must hold {size} by {size} finite numbers. For any other map, pass after=.")
    # Rows and columns are scaled first, since units alone must not make a matrix look singular.
    balanced = square / np.maximum(np.abs(square).max(axis=0), np.finfo(float).tiny)
    balanced /= np.maximum(np.abs(balanced).max(axis=1, keepdims=True), np.finfo(float).tiny)
    if np.linalg.matrix_rank(balanced) < size:
        raise InfoscapeError("matrix is singular, so its output has no joint density. Pass an invertible one.")
    return square


def _own_entropies(values: Array) -> float:
    columns = (make_column(None, line, False, None).as_numbers() for line in values)
    return float(sum(level_surprises(column, column.counts())[column.codes].mean() for column in columns))


def kl_divergence(
    p: Any, q: Any, *, estimator: RBIG | str = "auto", base: float = 2, missing: str = "drop", random_state: int = 0
) -> float:
    """The Kullback-Leibler divergence KL(P || Q), from a sample of each with the same numeric columns.

    Rows of `p` where `q` has none make the true value large or infinite, and the estimate only a sign of that.

    Parameters
    ----------
    p, q
        Tables, whose columns are matched by name. Their numbers of rows may differ.
    estimator
        An `RBIG`, to choose its parameters.
    base, missing, random_state
        As in `measure`, but gaps cannot be a category.
    """
    recipe = _with_rbig({"estimator": estimator, "random_state": random_state})["estimator"]
    if not isinstance(recipe, RBIG):
        raise InfoscapeError(f"kl_divergence works by Gaussianization, so it takes an RBIG, not {estimator!r}.")
    nats_per_unit = math.log(checked_base(base))
    pooled, n_first = _pooled(raw_columns(p), raw_columns(q))
    question = numeric_question(pooled, missing, needed=[column.name for column in pooled])
    dataset, least = numeric_rows(question, 2), fewest_rows(len(pooled))
    is_first = (np.arange(len(dataset)) if dataset.origin is None else dataset.origin) < n_first
    if is_first.sum() < least or (~is_first).sum() < 2 * least:
        raise InfoscapeError(
            f"Too few complete rows for {len(pooled)} columns: p needs {least} and has {is_first.sum()}, "
            f"q needs {2 * least} and has {(~is_first).sum()}."
        )
    announce(question.notes)
    varying = [column for column in dataset.columns if len(column.levels) > 1]
    nats = divergence(varying, is_first, recipe) if varying else 0.0
    if math.isinf(nats):
        notify("A column is constant, or an exact function of others, in one sample only. The divergence is infinite.")
    return nats / nats_per_unit


def _pooled(first: list[RawColumn], second: list[RawColumn]) -> tuple[list[RawColumn], int]:
    """The rows of both samples, matched by column name, and how many are the first's."""
    others = {column.name: column for column in second}
    if len(first) == len(second) == 1:
        others = {first[0].name: second[0]}
    if unmatched := sorted({column.name for column in first} ^ set(others), key=str):
        raise InfoscapeError(f"p and q must have the same columns, but only one has {listing(unmatched)}.")
    join: Any = np.ma.concatenate  # it keeps the masks that mark missing cells
    pairs = [(column, others[column.name]) for column in first]
    return [a._replace(values=join([a.values, b.values])) for a, b in pairs], len(first[0].values)


def _with_rbig(options: Options) -> Options:
    if options.get("estimator", "auto") not in ("auto", "rbig"):
        return options
    return {**options, "estimator": RBIG(random_state=options.get("random_state", 0))}
