"""One measure on one set of columns, from the user's arguments to a checked value."""

import math
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from infoscape.api.notes import exactly_dependent, too_few_rows
from infoscape.api.preparation import Question, Table, announce
from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset, Names, Roles
from infoscape.data.gaps import POLICIES
from infoscape.data.serial import memory_spans
from infoscape.data.summaries import Covariance
from infoscape.data.tables import RawColumn, check_indexes, raw_columns
from infoscape.engine.runner import ProgressOption, Runner
from infoscape.engine.values import estimate_all_members, local_values_of_all_members
from infoscape.errors import InfoscapeError, check_choice, listing, whole_number
from infoscape.estimators.base import MOST_ALONE, Estimator
from infoscape.estimators.binned import Binned
from infoscape.estimators.choice import chosen, for_quantity
from infoscape.estimators.gaussian import Gaussian
from infoscape.estimators.knn import KNN
from infoscape.lattice.measures import measure_named
from infoscape.results.details import Details, checked_base, details_of
from infoscape.results.quantities import Quantity

NOTABLE_SPAN = 3
STRONG_BITS = 1.0
UNRESOLVED_BITS = 0.42
"""Four times the neighbours lower an exact function of up to four columns by more than this."""


class Estimation:
    def __init__(
        self,
        data: Any,
        name: str,
        target: Any = None,
        given: Any = None,
        columns: Any = None,
        is_tested: bool = False,
        *,
        estimator: Estimator | str = "auto",
        base: float = 2,
        categorical: Any = None,
        weights: Any = None,
        missing: str = "drop",
        random_state: int = 0,
        n_jobs: int | None = None,
        progress: ProgressOption = "auto",
    ) -> None:
        self.measure, self.runner = measure_named(name), Runner(n_jobs, progress)
        self.seed = whole_number("random_state", random_state, least=0)
        check_choice("missing", missing, POLICIES)
        dataset, roles, self.n_input_rows = _with_roles(data, target, given, categorical, weights)
        if columns is not None:
            roles = Roles.among(dataset, dataset.lookup.positions(columns), roles.target, roles.given)
        if not roles.members:
            raise InfoscapeError("No column is left to measure beside the target and the condition.")
        if len(roles.members) < 2 and self.measure.is_dependence and not roles.target:
            raise InfoscapeError(f"{name} needs at least two columns, with one row for each observation.")
        self.measure.formula(len(roles.members), bool(roles.target))
        explicit = chosen(estimator, dataset)
        self.question = question = Question(dataset, _simplest_roles(dataset, roles, name, explicit), missing)
        if is_tested:
            question.expand_rows()
        if self.measure.is_dependence and not isinstance(explicit, Binned):
            _refuse_identifiers(dataset, roles)
        estimator = explicit or for_quantity(question.dataset, question.roles, self.measure)
        if self.measure.is_dependence and not (dataset.is_summary or is_tested):
            question.notes += _serial_notes(question)
        estimator.check(self.measure)
        dataset, self.details = question.prepared(estimator, len(question.roles.members), checked_base(base))
        self.model = self.details.estimator.model(dataset, question.roles)

    def quantity(self) -> Quantity:
        with self.runner:
            bits, details = self.checked_bits()
        value = float(details._in_units(self.measure, np.array(bits)))
        return Quantity(**details_of(details), measure=self.measure.name, value=value)

    def checked_bits(self) -> tuple[float, Details]:
        estimates = estimate_all_members(self.model, self.measure, self.runner)
        bits = self._linear_infinity() or float(estimates.values[0])
        notes = (*self.details.notes, *self._doubts(bits, estimates.undersampled()[0]))
        announce(notes)
        return bits, replace(self.details, notes=(*notes, *self.model.remarks))

    def local_values(self) -> Array:
        dataset = self.model.dataset
        if dataset.is_summary or self.measure.name == "information_correlation":
            raise InfoscapeError("Local values need a table of rows, and a measure that is a mean over them.")
        with self.runner:
            bits = local_values_of_all_members(self.model, self.measure, self.runner)
            announce([*self.details.notes, *self._doubts(float(np.average(bits, weights=dataset.weights)), False)])
        values = np.full(self.n_input_rows, np.nan)
        values[slice(None) if dataset.origin is None else dataset.origin] = bits
        return values if self.measure.unitless else values / math.log2(self.details.base)

    def _doubts(self, bits: float, is_undersampled: bool) -> list[str]:
        """What the rows cannot settle about this value."""
        dataset, roles, estimator = self.model.dataset, self.model.roles, self.details.estimator
        names = dataset.names(roles.columns)
        if math.isnan(bits):
            raise InfoscapeError(too_few_rows(names))
        if math.isinf(bits):
            return [exactly_dependent(names)]
        if not isinstance(estimator, KNN):
            return []
        doubts = []
        if is_undersampled:
            labels = listing(column.name for column in dataset.select(roles.columns).columns if not column.is_ordered)
            doubts.append(
                f"The classes of {labels} are too small: over {MOST_ALONE:.0%} of the rows have no neighbour in "
                "theirs, and add nothing."
            )
        if not estimator.supports(dataset, roles, len(roles.members)):
            doubts.append(f"{dataset.n_rows} rows are too few for a reliable estimate on {listing(names)}.")
        elif self._grows_with_resolution(estimator, bits):
            doubts.append(
                f"The dependence among {listing(names)} is finer than {dataset.n_rows:,} rows resolve. The true "
                "value may lie further out, and is infinite if one column is an exact function of others."
            )
        return doubts

    def _grows_with_resolution(self, estimator: KNN, bits: float) -> bool:
        """A resolved estimate barely moves with the number of neighbours; that of an exact function does."""
        dataset, roles = self.model.dataset, self.model.roles
        n_continuous = sum(dataset.columns[j].kind == "continuous" for j in roles.columns)
        if (
            n_continuous < 2
            or dataset.n_rows <= 8 * estimator.k
            or (self.measure.is_dependence and abs(bits) < STRONG_BITS)
        ):
            return False
        fine = self._bits(KNN(estimator.k), dataset) if self.model.remarks else bits
        return abs(self._bits(KNN(4 * estimator.k), dataset) - fine) > UNRESOLVED_BITS

    def _linear_infinity(self) -> float | None:
        """Neighbours cannot see that a column is exactly a sum of many others, but a covariance can."""
        dataset = self.model.dataset
        columns = dataset.select(self.model.roles.columns).columns
        is_untied = all(c.kind == "continuous" and c.is_mostly_untied for c in columns)
        if not isinstance(self.details.estimator, KNN) or len(columns) < 3 or not is_untied:
            return None
        # One wild row could make any columns look exactly linear, so rows with an extreme value are set aside.
        is_tame = np.all([_is_tame(column)[column.codes] for column in columns], axis=0)
        bits = self._bits(Gaussian(), dataset.take(is_tame)) if is_tame.sum() > 2 * len(columns) else 0
        return bits if math.isinf(bits) else None

    def _bits(self, estimator: Estimator, dataset: Dataset) -> float:
        model = estimator.model(dataset, self.model.roles)
        return float(estimate_all_members(model, self.measure, self.runner).values[0])


def _is_tame(column: Column) -> Array:
    """Which levels lie within a thousand interquartile ranges of the quartiles."""
    low, high = (float(column.levels[len(column.levels) * quarter // 4]) for quarter in (1, 3))
    return (column.levels > low - 1000 * (high - low)) & (column.levels < high + 1000 * (high - low))


def _refuse_identifiers(dataset: Dataset, roles: Roles) -> None:
    for column in dataset.select(roles.columns).columns:
        if column.kind == "identifier":
            raise InfoscapeError(
                f"Column {column.name!r} is an identifier: its classes are too small, since nearly every row has "
                "its own. Leave it out, or group its labels."
            )


def _serial_notes(question: Question) -> list[str]:
    dataset, roles = question.dataset, question.roles
    continuous = tuple(j for j in roles.members + roles.target if dataset.columns[j].kind == "continuous")
    if len(continuous) < 2 or (spans := memory_spans(dataset, continuous)).max() < NOTABLE_SPAN:
        return []
    if np.sort(spans[spans > 1])[-2:].min() < NOTABLE_SPAN:  # it takes two long memories to fake a dependence
        return []
    return [
        f"The values of {listing(dataset.names(compress(continuous, spans > 1)))} are autocorrelated, so the rows are "
        "fewer observations than they seem, and even independent series can show dependence. Test it with significance."
    ]


def _with_roles(data: Any, target: Any, given: Any, categorical: Any, weights: Any) -> tuple[Dataset, Roles, int]:
    """Gather the arguments into one dataset. Also returns how many rows the user passed."""
    if isinstance(data, Covariance):
        dataset, counts = Table.of(data, categorical, weights)
        n_own, n_rows = len(dataset.columns), 0
        fixed = [dataset.lookup.positions(argument) for argument in (target, given)]
    else:
        check_indexes(data, target, given, weights)
        raw = raw_columns(data, "x")
        n_own, n_rows = len(raw), len(raw[0].values)
        fixed = [positions_in(raw, n_own, argument, label) for label, argument in (("y", target), ("given", given))]
        dataset, counts = Table.of_columns(raw, categorical, weights)
    roles = Roles.among(dataset, set(range(n_own)) - set(counts), *fixed)
    return dataset.with_columns(column.as_numbers() for column in dataset.columns), roles, n_rows


def positions_in(raw: list[RawColumn], n_own: int, argument: Any, label: str) -> tuple[int, ...]:
    """Find the columns that an argument names, or append those that it holds."""
    is_list = isinstance(argument, list | tuple) and all(isinstance(key, str | int | np.integer) for key in argument)
    is_short = is_list and (not argument or len(argument) < n_own) and len(argument) != len(raw[0].values)
    if argument is None or isinstance(argument, str | int | np.integer) or is_short:
        return Names(column.name for column in raw[:n_own]).positions(argument)
    start, taken = len(raw), {column.name for column in raw}
    raw += [c._replace(name=f"{c.name} ({label})") if c.name in taken else c for c in raw_columns(argument, label)]
    return tuple(range(start, len(raw)))


def _simplest_roles(dataset: Dataset, roles: Roles, name: str, estimator: Estimator | None) -> Roles:
    """Where the members act as one variable: drop copies among them, and let classes be the target."""
    if name == "entropy" and len(roles.members) > 1:
        columns = {j: dataset.columns[j] for j in reversed(roles.members)}
        firsts = {(c.codes.tobytes(), *c.levels[:3].tolist()): j for j, c in columns.items()}
        return roles._replace(members=tuple(sorted(firsts.values())))
    if name in ("mutual_information", "information_correlation") and roles.target and isinstance(estimator, Gaussian):
        members, target = ({dataset.columns[j].kind for j in role} for role in roles[:2])
        if "continuous" in target - members:
            return Roles(roles.target, roles.members, roles.given)
    return roles
