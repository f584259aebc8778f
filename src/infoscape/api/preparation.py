"""From the user's table and keywords to a dataset that an estimator can take."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from infoscape.data.columns import Column
from infoscape.data.dataset import Dataset, Names, Roles
from infoscape.data.gaps import with_missing_as_level, without_incomplete_rows
from infoscape.data.shuffling import expanded_for_shuffling
from infoscape.data.summaries import Covariance
from infoscape.data.tables import RawColumn, check_indexes, raw_columns
from infoscape.errors import InfoscapeError, listing, notify
from infoscape.estimators.base import Estimator, Share, all_at_once
from infoscape.estimators.sharing import shared_map
from infoscape.results.details import Details


@dataclass
class Question:
    """A dataset on its way to an estimator, with a record of what was done to it."""

    dataset: Dataset
    roles: Roles
    missing: str
    left_out: dict[Hashable, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.dataset, notes = without_incomplete_rows(self.dataset, self.roles, self.missing)
        self.notes += notes

    def expand_rows(self) -> None:
        """Give each observation its own row, so that it can be moved."""
        if not self.dataset.is_summary:
            self.dataset = expanded_for_shuffling(self.dataset)

    def rows_of(self, prepared: Dataset) -> Dataset:
        """The values behind a prepared dataset, whose estimator may have dropped repeated rows."""
        if len(prepared) == len(self.dataset):
            return self.dataset
        origin = np.arange(len(self.dataset)) if self.dataset.origin is None else self.dataset.origin
        return self.dataset.take(np.searchsorted(origin, np.asarray(prepared.origin)))

    def prepared(self, estimator: Estimator, order: int, base: float) -> tuple[Dataset, Details]:
        estimator, dataset = estimator.prepare(self.dataset, self.roles, order)
        if self.missing == "category":
            dataset = with_missing_as_level(dataset)
        kinds = {column.name: column.kind for column in self.dataset.columns}
        return dataset, Details(estimator, base, dataset.n_rows, kinds, self.left_out, tuple(self.notes))


def announce(notes: Iterable[str]) -> None:
    for note in notes:
        notify(note)


class Table(NamedTuple):
    dataset: Dataset
    counts: tuple[int, ...]
    """The position of the column of row counts, if there is one."""

    @classmethod
    def of(cls, data: Any, categorical: Any, weights: Any, share: Share = all_at_once) -> "Table":
        if not isinstance(data, Covariance):
            check_indexes(data, weights)
            return cls.of_columns(raw_columns(data), categorical, weights, share=share)
        if categorical is not None or weights is not None:
            raise InfoscapeError("A covariance matrix takes neither categorical nor weights.")
        return cls(data.as_dataset(), ())

    @classmethod
    def of_columns(
        cls,
        raw: Sequence[RawColumn],
        categorical: Any,
        weights: Any,
        used: Sequence[int] | None = None,
        share: Share = all_at_once,
    ) -> "Table":
        """With `used`, it holds only those columns, although the keywords may name others."""
        used, counts = range(len(raw)) if used is None else used, []
        names = Names(column.name for column in raw)
        if weights is not None and not np.ndim(weights):
            counts = [names.position(weights)]
            weights = raw[counts[0]].values
        labels = set(names.of_option(categorical))
        columns = [raw[j]._replace(categorical=True) if j in labels else raw[j] for j in used]
        dataset = Dataset.from_raw(columns, weights, partial(shared_map, share, len(raw[0].values)))
        return cls(dataset, tuple(used.index(j) for j in counts if j in used))


def table_question(
    table: Table, missing: str, columns: Sequence[int] | None, target: Any = None, given: Any = None
) -> Question:
    """The question for a job over many subsets. Columns that would only add noise to it are left out."""
    dataset, counts = table
    everything = range(len(dataset.columns))
    asked = everything if columns is None else columns
    roles = Roles.among(dataset, asked, dataset.lookup.positions(target), dataset.lookup.positions(given))
    for column in dataset.select(roles.fixed).columns:
        if column.kind == "identifier" and not column.counts_rows:
            raise InfoscapeError(
                f"Column {column.name!r} is an identifier: nearly every row has its own label, so it cannot be "
                "a target or a condition. Group its labels first."
            )
    reasons = dict.fromkeys(set(everything) - set(roles.columns), "not among the chosen columns")
    reasons |= dict.fromkeys(counts, "the row counts")
    notes = []
    for reason, is_useless in _USELESS.items():
        found = [j for j in roles.members if j not in reasons and is_useless(dataset.columns[j], columns is not None)]
        reasons |= dict.fromkeys(found, reason)
        notes += [f"Left out {listing(dataset.names(found))}: {reason}."] if found else []
    roles = roles._replace(members=tuple(j for j in roles.members if j not in reasons))
    if not roles.members:
        raise InfoscapeError(" ".join(["No column is left to form subsets from.", *notes]))
    kept = (column.blanked() if j in reasons else column.as_numbers() for j, column in enumerate(dataset.columns))
    left_out = {dataset.columns[j].name: reason for j, reason in sorted(reasons.items())}
    return Question(dataset.with_columns(kept), roles, missing, left_out, notes)


_USELESS: dict[str, Callable[[Column, bool], bool]] = {
    "an identifier": lambda column, is_named: column.kind == "identifier" and not (is_named and column.counts_rows),
    "empty": lambda column, is_named: not len(column.levels),
}
