"""Gather the table, the target and the condition of one quantity into one dataset."""

from typing import Any, NamedTuple

import numpy as np

from infoscape.api.preparation import Table
from infoscape.data.dataset import Dataset, Names, Roles
from infoscape.data.summaries import Covariance
from infoscape.data.tables import RawColumn, RawTable, check_indexes, raw_columns
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import Share


class Arguments(NamedTuple):
    """As the user gave them. `target` and `given` are values, or columns of `data`."""

    data: Any
    target: Any
    given: Any
    columns: Any
    categorical: Any
    weights: Any

    def gathered(self, keeps_unused: bool, share: Share) -> tuple[Dataset, Roles, int]:
        """The dataset, its roles, and how many rows the user passed."""
        data, target, given, columns, categorical, weights = self
        if isinstance(data, Covariance):
            dataset = Table.of(data, categorical, weights).dataset
            own = range(len(dataset.columns)) if columns is None else dataset.lookup.positions(columns)
            return dataset, Roles.among(dataset, own, *map(dataset.lookup.positions, (target, given))), 0
        check_indexes(data, target, given, weights)
        raw = raw_columns(data, "x")
        n_own = len(raw)
        fixed = [positions_in(raw, n_own, argument, label) for label, argument in (("y", target), ("given", given))]
        members = tuple(range(n_own)) if columns is None else Names(c.name for c in raw).positions(columns)
        if not members:
            raise InfoscapeError("columns is empty. Name the columns to measure, or leave it out.")
        used = range(len(raw)) if keeps_unused or columns is None else sorted(set(members).union(*fixed))
        dataset, counts = Table.of_columns(raw, categorical, weights, used, share)
        members, *fixed = (tuple(map(used.index, role)) for role in (members, *fixed))
        roles = Roles.among(dataset, set(members) - set(counts), *fixed)
        return dataset.with_columns(column.as_numbers() for column in dataset.columns), roles, len(raw[0].values)


def with_roles_as_columns(data: Any, target: Any, given: Any) -> tuple[Any, Any, Any]:
    """The same three, once a target or a condition that holds a value for each row has joined the table."""
    if isinstance(data, Covariance) or not any(map(_may_be_values, (target, given))):
        return data, target, given
    check_indexes(data, target, given)
    raw = RawTable(raw_columns(data))
    n_own, roles = len(raw), []
    for label, argument in (("y", target), ("given", given)):
        if _may_be_values(argument) and len(argument) == len(raw[0].values):
            argument = [raw[j].name for j in positions_in(raw, n_own, argument, label)]
        roles.append(argument)
    return raw, roles[0], roles[1]


def _may_be_values(argument: Any) -> bool:
    """A list may as well name columns, but an array, a series or a frame is taken for its cells."""
    return bool(getattr(argument, "shape", ()))


def positions_in(raw: list[RawColumn], n_own: int, argument: Any, label: str) -> tuple[int, ...]:
    """Find the columns that an argument names, or append those that it holds."""
    is_list = isinstance(argument, list | tuple) and all(isinstance(key, str | int | np.integer) for key in argument)
    is_short = is_list and (not argument or len(argument) < n_own) and len(argument) != len(raw[0].values)
    if argument is None or isinstance(argument, str | int | np.integer) or is_short:
        return Names(column.name for column in raw[:n_own]).positions(argument)
    start, taken = len(raw), {column.name for column in raw}
    raw += [c._replace(name=f"{c.name} ({label})") if c.name in taken else c for c in raw_columns(argument, label)]
    return tuple(range(start, len(raw)))
