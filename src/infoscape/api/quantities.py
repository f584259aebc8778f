"""One quantity on chosen columns."""

from typing import Any, TypedDict, Unpack

from infoscape.api.estimation import Estimation
from infoscape.data.columns import Array
from infoscape.engine.runner import ProgressOption
from infoscape.estimators.base import Estimator
from infoscape.results.quantities import Quantity


class Options(TypedDict, total=False):
    """The keywords that every quantity takes, as in `landscape`."""

    estimator: Estimator | str
    base: float
    categorical: Any
    weights: Any
    missing: str
    random_state: int
    n_jobs: int | None
    progress: ProgressOption


def measure(data: Any, name: str, *, target: Any = None, given: Any = None, **options: Unpack[Options]) -> Quantity:
    """Any measure on all columns of `data`, with the estimator, kinds and rows behind it.

    `target` and `given` are values, or columns of `data` by name or position. The other keywords are those of
    `landscape`; here "auto" counts discrete columns and uses nearest neighbours for any other mix.
    """
    return Estimation(data, name, target, given, **options).quantity()


def local_values(data: Any, name: str, *, target: Any = None, given: Any = None, **options: Unpack[Options]) -> Array:
    """A measure for each row: the same form in that row's -log p. Their mean is what `measure` gives.

    Rows that were not used get NaN.
    """
    return Estimation(data, name, target, given, **options).local_values()


def entropy(x: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """The joint entropy of one column or several: H(X | given)."""
    return measure(x, "entropy", given=given, **options).value


def mutual_information(x: Any, y: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """What `x` and `y`, each one column or several, tell about each other: I(X; Y | given)."""
    return measure(x, "mutual_information", target=y, given=given, **options).value


def information_correlation(x: Any, y: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """Mutual information on a scale from 0 to 1: the correlation of a normal pair that shares as much."""
    return measure(x, "information_correlation", target=y, given=given, **options).value


def information_quality_ratio(x: Any, y: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """I(X; Y) / H(X, Y) on binned data: 0 for independence, 1 when each determines the other."""
    return measure(x, "information_quality_ratio", target=y, given=given, **options).value


def total_correlation(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """All the dependence among the columns: the sum of their entropies minus their joint entropy."""
    return measure(data, "total_correlation", given=given, **options).value


def dual_total_correlation(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """The part of the joint entropy that two or more columns share."""
    return measure(data, "dual_total_correlation", given=given, **options).value


def co_information(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """The information common to all columns. It can be negative: XOR gives -1 bit."""
    return measure(data, "co_information", given=given, **options).value


def o_information(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """Total minus dual total correlation: positive where redundancy dominates, negative where synergy does."""
    return measure(data, "o_information", given=given, **options).value


def s_information(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """Total plus dual total correlation: the sum of what each column shares with the rest."""
    return measure(data, "s_information", given=given, **options).value


def information_volume(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """Joint entropy minus co-information, on binned data. For two columns it is a distance."""
    return measure(data, "information_volume", given=given, **options).value
