"""One measure on one set of columns, from the user's arguments to a checked value."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from infoscape.api.arguments import Arguments
from infoscape.api.doubts import Checks, refuse_identifiers, serial_notes
from infoscape.api.preparation import Question, announce
from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.gaps import POLICIES
from infoscape.engine.runner import ProgressOption, Runner
from infoscape.engine.values import estimate_all_members, local_values_of_all_members
from infoscape.errors import InfoscapeError, check_choice, whole_number
from infoscape.estimators.base import Estimator
from infoscape.estimators.binned import Binned
from infoscape.estimators.choice import chosen, for_quantity
from infoscape.estimators.gaussian import Gaussian
from infoscape.lattice.measures import Measure, measure_named
from infoscape.results.details import Details, checked_base, details_of
from infoscape.results.quantities import Quantity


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
        sees_table = isinstance(estimator, Binned) and estimator.refers_to_table
        arguments = Arguments(data, target, given, columns, categorical, weights)
        dataset, roles, self.n_input_rows = arguments.gathered(sees_table, self.runner.share)
        _check_roles(self.measure, roles)
        explicit = chosen(estimator, dataset)
        self.question = question = Question(dataset, _simplest_roles(dataset, roles, name, explicit), missing)
        if is_tested:
            question.expand_rows()
        if self.measure.is_dependence and not isinstance(explicit, Binned):
            refuse_identifiers(dataset, roles)
        estimator = explicit or for_quantity(question.dataset, question.roles, self.measure)
        if self.measure.is_dependence and not (dataset.is_summary or is_tested):
            question.notes += serial_notes(question.dataset, question.roles)
        estimator.check(self.measure)
        dataset, self.details = question.prepared(estimator, len(question.roles.members), checked_base(base))
        self.model = self.details.estimator.model(dataset, question.roles)
        self.model.needs_offsets = not self.measure.is_dependence
        self._checks = Checks(self.details.estimator, self.model, self.measure, self.runner, explicit is None)

    def quantity(self) -> Quantity:
        with self.runner:
            bits, details = self.checked_bits()
        value = float(details._in_units(self.measure, np.array(bits)))
        return Quantity(**details_of(details), measure=self.measure.name, value=value)

    def checked_bits(self) -> tuple[float, Details]:
        estimates = estimate_all_members(self.model, self.measure, self.runner)
        bits = self._checks.linear_infinity() or float(estimates.values[0])
        notes = (*self.details.notes, *self._checks.doubts(bits, estimates.undersampled()[0]))
        announce(notes)
        return bits, replace(self.details, notes=(*notes, *self.model.remarks))

    def local_values(self) -> Array:
        dataset = self.model.dataset
        if dataset.is_summary or self.measure.name == "information_correlation":
            raise InfoscapeError("Local values need a table of rows, and a measure that is a mean over them.")
        with self.runner:
            bits = local_values_of_all_members(self.model, self.measure, self.runner)
            announce(
                [*self.details.notes, *self._checks.doubts(float(np.average(bits, weights=dataset.weights)), False)]
            )
        values = np.full(self.n_input_rows, np.nan)
        values[slice(None) if dataset.origin is None else dataset.origin] = bits
        return values if self.measure.unitless else values / math.log2(self.details.base)


def _check_roles(measure: Measure, roles: Roles) -> None:
    if not roles.members:
        raise InfoscapeError("No column is left to measure beside the target and the condition.")
    if len(roles.members) < 2 and measure.is_dependence and not roles.target:
        raise InfoscapeError(f"{measure.name} needs at least two columns, with one row for each observation.")
    measure.formula(len(roles.members), bool(roles.target))  # which refuses what the measure does not define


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
