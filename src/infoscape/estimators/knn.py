"""The nearest-neighbour estimator for any mix of continuous and discrete columns."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.shuffling import MOST_EXPANDED_ROWS, is_too_heavy_to_expand
from infoscape.errors import InfoscapeError, listing, notify, whole_number
from infoscape.estimators.base import Estimates, Estimator, Model
from infoscape.estimators.bounds import raised
from infoscape.estimators.layouts import Variable
from infoscape.estimators.radii import ColumnForm, Local, RankedRows, StackedRows, column_forms, leaf_seconds
from infoscape.lattice.forms import Terms
from infoscape.lattice.ranks import Block

ROWS_PER_DIMENSION = 10
FEWEST_DISTINCT_ROWS = 50
MOST_REPEATS = 12
STACKED_ROWS = 25_000
"""Short subsets share a tree of this many rows, which spreads the cost of each call from Python."""


@dataclass(frozen=True)
class KNN(Estimator):
    """Count neighbours within one shared radius, on the normal scores of ranks. It sees any shape of dependence.

    Parameters
    ----------
    k
        The neighbour that sets each row's radius. More gives less noise and more bias.
    lower_bounds
        Raise an unconditional estimate in three or more dimensions to a lower bound that beats it.
    """

    k: int = 4
    lower_bounds: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "k", whole_number("k", self.k))

    def prepare(self, dataset: Dataset, roles: Roles, order: int) -> tuple[Estimator, Dataset]:
        return self, distinct_observations(dataset, roles)

    def model(self, dataset: Dataset, roles: Roles) -> Model:
        return NeighbourModel(dataset, roles, self)

    def supports(self, dataset: Dataset, roles: Roles, order: int) -> bool:
        return dataset.n_rows >= ROWS_PER_DIMENSION * (order + len(roles.fixed))


def distinct_observations(dataset: Dataset, roles: Roles) -> Dataset:
    """One row for each observation, without repeats, which would look like dependence.

    Repeats are told from rounding by two fractional columns that tie only where whole rows do, or by one if all rows
    repeat equally often, and from a point mass by being spread over many rows.
    """
    if is_too_heavy_to_expand(dataset):
        raise InfoscapeError(
            f"Only Binned and the Gaussian estimators take weights above {MOST_EXPANDED_ROWS:,} in all."
        )
    dataset = dataset.expanded()
    columns = dataset.select(roles.columns).columns
    tied = [c for c in columns if c.kind == "continuous" and FEWEST_DISTINCT_ROWS <= len(c.levels) < len(dataset)]
    levels = sorted(len(column.levels) for column in tied if np.any(column.levels != np.round(column.levels)))
    if not levels:
        return dataset
    rows = Variable.of([column.with_missing_as_level() for column in columns], len(dataset))
    repeats = np.bincount(rows.codes)
    repeats = repeats[repeats > 0]
    n_tied_as_rows = sum(size >= 0.9 * len(repeats) for size in levels)
    is_spread = repeats.max() <= max(MOST_REPEATS, 5 * np.median(repeats))
    if n_tied_as_rows < (2 if np.ptp(repeats) else 1) or len(repeats) > 0.99 * len(dataset) or not is_spread:
        return dataset
    names = listing(dataset.names(roles.columns))
    notify(f"{len(dataset) - len(repeats):,} rows repeat others in {names}, and count once.")
    return dataset.take(np.unique(rows.codes, return_index=True)[1])


class NeighbourModel(Model):
    def __init__(self, dataset: Dataset, roles: Roles, estimator: KNN) -> None:
        super().__init__(dataset, roles)
        self._estimator = estimator

    @cached_property
    def _all_rows(self) -> RankedRows:
        return RankedRows(self.dataset, self._estimator.k, lambda *work: self.share(*work))

    def seconds(self, block: Block, n_terms: int | None) -> float:
        n_rows, width = len(self.dataset), block.order + len(self.roles.fixed)
        return (n_terms or block.order + 1) * (1e-5 + n_rows * (3e-8 + leaf_seconds(n_rows, width) / 30))

    def forms(self, block: Block, terms: Terms) -> Estimates:
        masks = self.roles.column_masks(terms.masks).tolist()
        values, alone = np.full((len(terms.weights), block.size), np.nan), np.zeros(block.size)
        n_rows = np.empty(block.size, np.int64)
        for indices, rows, columns in self._runs(self.roles.columns_of(block.subsets()).tolist(), terms):
            n_rows[indices] = len(rows.dataset)
            estimates = self._locals(rows, columns, masks, terms.weights)
            values[:, indices] = [nats.reshape(len(indices), -1).mean(axis=1) / math.log(2) for nats, _ in estimates]
            alone[indices] = max(lone for _, lone in estimates)
        return Estimates(values, n_rows if self.dataset.has_gaps(self.roles.members) else None, alone)

    def _runs(self, subsets: list[list[int]], terms: Terms) -> Iterator[tuple[list[int], RankedRows, Sequence[int]]]:
        """Subsets that are estimated at once, with their rows and the columns that stand for them."""
        rows, plain = self._all_rows, []
        size = STACKED_ROWS // len(self.dataset)
        may_stack = len(subsets) > 1 and size > 1 and terms.is_balanced and not self._estimator.lower_bounds
        for index, columns in enumerate(subsets):
            if may_stack and self._is_plain(columns):
                plain.append(index)
            elif self.dataset.has_gaps(columns):
                complete = self.dataset.select(columns).take(self.dataset.is_complete(columns))
                yield [index], RankedRows(complete, rows.k, rows.share), range(len(columns))
            else:
                yield [index], rows, columns
        for start in range(0, len(plain), max(1, size)):
            indices = plain[start : start + size]
            yield indices, StackedRows(rows, [subsets[index] for index in indices]), subsets[indices[0]]

    def _is_plain(self, columns: list[int]) -> bool:
        """Whether its members are complete continuous columns, and no two columns are copies."""
        if not self._plain_members.issuperset(columns[: len(columns) - len(self.roles.fixed)]):
            return False
        return len(set(map(self._all_rows.fingerprint, columns))) == len(columns)

    @cached_property
    def _plain_members(self) -> frozenset[int]:
        columns = {j: self.dataset.columns[j] for j in self.roles.members}
        return frozenset(
            j
            for j, c in columns.items()
            if c.kind == "continuous" and len(c.levels) > 1 and not c.n_missing and not c.has_gap_level
        )

    def local(self, terms: Terms) -> Array:
        masks = self.roles.column_masks(terms.masks).tolist()
        forms = self._locals(self._all_rows, self.roles.columns, masks, terms.weights)
        return np.array([nats for nats, _ in forms]) / math.log(2)

    def _locals(self, rows: RankedRows, columns: Sequence[int], masks: list[list[bool]], weights: Array) -> list[Local]:
        n_axes = sum(rows.dataset.columns[j].kind == "continuous" for j in columns)
        if len(rows.dataset) <= max(self._estimator.k, n_axes):
            return [Local(np.full(max(1, rows.size), np.nan))] * len(weights)
        return [rows.local(form, self._balanced_local) for form in column_forms(columns, masks, weights)]

    def _balanced_local(self, rows: RankedRows, form: ColumnForm) -> Local:
        direct = rows.shared_radius(form)
        if not self._estimator.lower_bounds:
            return direct
        nats, bound = raised(rows, form, direct.nats)
        if bound:
            self.remarks = (f"Neighbours alone fell short of a lower bound from {bound}, which is used instead.",)
        return direct._replace(nats=nats)
