"""One quantity on chosen columns."""

from typing import Any, TypedDict, Unpack

from infoscape.api.preparation import Question, Table, announce
from infoscape.data.dataset import Names, Roles
from infoscape.data.gaps import POLICIES
from infoscape.data.tables import RawColumn, raw_columns
from infoscape.engine.runner import ProgressOption, Runner
from infoscape.engine.values import estimate_all_members
from infoscape.errors import InfoscapeError, check_choice, whole_number
from infoscape.estimators.base import Estimator
from infoscape.estimators.binned import Binned
from infoscape.estimators.choice import chosen, for_counts
from infoscape.lattice.measures import measure_named
from infoscape.results.details import checked_base, details_of
from infoscape.results.quantities import Quantity


class Options(TypedDict, total=False):
    """The keywords of `measure` that every named quantity also takes."""

    estimator: Estimator | str
    base: float
    categorical: Any
    weights: Any
    missing: str
    random_state: int
    n_jobs: int | None
    progress: ProgressOption


def measure(
    data: Any,
    name: str,
    *,
    target: Any = None,
    given: Any = None,
    estimator: Estimator | str = "auto",
    base: float = 2,
    categorical: Any = None,
    weights: Any = None,
    missing: str = "drop",
    random_state: int = 0,
    n_jobs: int | None = None,
    progress: ProgressOption = "auto",
) -> Quantity:
    """Any measure on all columns of `data`, with the estimator, kinds and rows behind it.

    `target` and `given` are values, or columns of `data` by name or position. The other keywords are those of
    `landscape`; here "auto" counts discrete columns and uses nearest neighbours for any other mix.
    """
    definition, explicit, base = measure_named(name), chosen(estimator), checked_base(base)
    check_choice("missing", missing, POLICIES)
    whole_number("random_state", random_state, least=0)
    question = _question(data, target, given, categorical, weights, missing)
    order = len(question.roles.members)
    if order < 2 and definition.is_dependence and not question.roles.target:
        raise InfoscapeError(f"{name} needs at least two columns, with one row for each observation.")
    definition.formula(order, bool(question.roles.target))
    if explicit is None and all(question.dataset.columns[j].kind != "continuous" for j in question.roles.columns):
        explicit = for_counts(question.dataset, question.roles)
    estimator = explicit or Binned()
    estimator.check(definition)
    dataset, details = question.prepared(estimator, order, base)
    announce(details.notes)
    with Runner(n_jobs, progress) as runner:
        bits = estimate_all_members(details.estimator.model(dataset, question.roles), definition, runner).values
    return Quantity(**details_of(details), measure=name, value=float(details._in_units(definition, bits)[0]))


def _question(data: Any, target: Any, given: Any, categorical: Any, weights: Any, missing: str) -> Question:
    raw = raw_columns(data, "x")
    n_own, names = len(raw), Names(column.name for column in raw)
    fixed = []
    for label, argument in (("y", target), ("given", given)):
        if argument is None or _names_columns(argument, raw[:n_own]):
            fixed.append(names.positions(argument))
        else:
            start = len(raw)
            raw += _renamed_apart(raw_columns(argument, label), raw, label)
            fixed.append(tuple(range(start, len(raw))))
    dataset, counts = Table.of(raw, categorical, weights)
    dataset = type(dataset)(tuple(column.as_numbers() for column in dataset.columns), dataset.weights)
    roles = Roles.among(dataset, set(range(n_own)) - set(counts), *fixed)
    if not roles.members:
        raise InfoscapeError("No column is left to measure beside the target and the condition.")
    return Question(dataset, roles, missing)


def _names_columns(argument: Any, raw: list[RawColumn]) -> bool:
    """Whether an argument names columns of the data, rather than holding a value for each row."""
    if isinstance(argument, list | tuple):
        could_be_values = len(argument) == len(raw[0].values)
        return (
            len(argument) < len(raw) and (not could_be_values or all(key in [c.name for c in raw] for key in argument))
        ) or not argument
    return isinstance(argument, str | int)


def _renamed_apart(columns: list[RawColumn], others: list[RawColumn], label: str) -> list[RawColumn]:
    taken = {column.name for column in others}
    return [c._replace(name=f"{c.name} ({label})") if c.name in taken else c for c in columns]


def entropy(x: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """The joint entropy of one column or several: H(X | given)."""
    return measure(x, "entropy", given=given, **options).value


def mutual_information(x: Any, y: Any, given: Any = None, **options: Unpack[Options]) -> float:
    """What `x` and `y`, each one column or several, tell about each other: I(X; Y | given)."""
    return measure(x, "mutual_information", target=y, given=given, **options).value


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
