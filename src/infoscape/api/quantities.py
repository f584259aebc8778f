"""One quantity on chosen columns."""

from typing import Any, TypedDict, Unpack

from infoscape.api.estimation import Estimation
from infoscape.data.columns import Array
from infoscape.engine.runner import ProgressOption
from infoscape.estimators.base import Estimator
from infoscape.results.quantities import Quantity


class Options(TypedDict, total=False):
    """The keywords that every quantity takes. `measure` describes them."""

    estimator: Estimator | str
    base: float
    categorical: Any
    weights: Any
    missing: str
    random_state: int
    n_jobs: int | None
    progress: ProgressOption


def measure(data: Any, measure: str, *, target: Any = None, given: Any = None, **options: Unpack[Options]) -> Quantity:
    """Any measure on all columns of `data`, with the estimator, kinds and rows behind it.

    Parameters
    ----------
    data
        A table, one column, or a `Covariance`.
    measure
        A name such as "entropy", "o_information" or "synergy".
    target, given
        The variable that the measure is about, and the condition: values, or columns of `data` by name or position.

    Other Parameters
    ----------------
    estimator : Estimator or str
        An estimator or its lower-case name. "auto" counts discrete columns, and uses `KNN` for any other mix.
    base : float
        Of the logarithm: 2, the default, gives bits, and `math.e` nats.
    categorical : columns or bool
        Columns of numbers that are labels, or True for all.
    weights : array or column
        How many times each row was seen: whole numbers, or the column that holds them.
    missing : str
        "drop", the default, uses complete rows. "category" counts a gap as a value, and "raise" refuses it.
    random_state : int
        Seeds permutations and `RBIG`. The default is 0.
    n_jobs : int
        The number of threads. By default, one for each core.
    progress : bool or str
        Whether to show a bar. "auto" shows one on a terminal, after a second.
    """
    return Estimation(data, measure, target, given, **options).quantity()


def local_values(
    data: Any, measure: str, *, target: Any = None, given: Any = None, **options: Unpack[Options]
) -> Array:
    """A measure for each row: the same form in that row's -log p. Their mean is what `measure` gives.

    Rows that were not used get NaN. The parameters are those of `measure`.
    """
    return Estimation(data, measure, target, given, **options).local_values()


def entropy(x: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """The joint entropy of one column or several: H(X | given).

    Other keywords are those of `measure`.
    """
    return measure(x, "entropy", given=given, **options).value


def mutual_information(x: Any, y: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """What `x` and `y`, each one column or several, tell about each other: I(X; Y | given).

    Other keywords are those of `measure`.
    """
    return measure(x, "mutual_information", target=y, given=given, **options).value


def information_correlation(x: Any, y: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """Mutual information on a scale from 0 to 1: the correlation of a normal pair that shares as much.

    Other keywords are those of `measure`.
    """
    return measure(x, "information_correlation", target=y, given=given, **options).value


def information_quality_ratio(x: Any, y: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """I(X; Y) / H(X, Y) on binned data: 0 for independence, 1 when each determines the other.

    Other keywords are those of `measure`.
    """
    return measure(x, "information_quality_ratio", target=y, given=given, **options).value


def total_correlation(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """All the dependence among the columns: the sum of their entropies minus their joint entropy.

    Other keywords are those of `measure`.
    """
    return measure(data, "total_correlation", given=given, **options).value


def dual_total_correlation(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """The part of the joint entropy that two or more columns share.

    Other keywords are those of `measure`.
    """
    return measure(data, "dual_total_correlation", given=given, **options).value


def co_information(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """The information common to all columns. It can be negative: XOR gives -1 bit.

    Other keywords are those of `measure`.
    """
    return measure(data, "co_information", given=given, **options).value


def o_information(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """Total minus dual total correlation: positive where redundancy dominates, negative where synergy does.

    Other keywords are those of `measure`.
    """
    return measure(data, "o_information", given=given, **options).value


def s_information(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """Total plus dual total correlation: the sum of what each column shares with the rest.

    Other keywords are those of `measure`.
    """
    return measure(data, "s_information", given=given, **options).value


def information_volume(data: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """Joint entropy minus co-information, on binned data. For two columns it is a distance.

    Other keywords are those of `measure`.
    """
    return measure(data, "information_volume", given=given, **options).value
