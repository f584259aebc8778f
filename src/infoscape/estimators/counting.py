"""Entropies from the counts of cells, by whichever kernel suits a block."""

import copy
from collections.abc import Callable
from functools import cached_property
from itertools import compress
from typing import cast

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.data.dataset import Dataset, Roles
from infoscape.errors import InfoscapeError
from infoscape.estimators.base import Estimates, Model
from infoscape.estimators.layouts import Counted, PlainLayout, Sums, Variable
from infoscape.estimators.partition_layout import PartitionLayout
from infoscape.estimators.plane_layout import MOST_PLANE_LEVELS, PlaneLayout
from infoscape.kernels.cell_terms import CellTerms, cell_terms, entropy_bits, terms_of, write_entropies
from infoscape.lattice.arrays import beside
from infoscape.lattice.forms import Terms
from infoscape.lattice.ranks import Block

Layout = PlainLayout | PartitionLayout | PlaneLayout

FEW_LEVELS = 4
ESCORT_TOTAL = 2**52


class CountModel(Model):
    counts_cells = True

    def __init__(self, dataset: Dataset, roles: Roles, correction: str | None, reorders: bool = True) -> None:
        counts, self._correction = {j: dataset.columns[j].counts() for j in roles.members}, correction
        members = sorted(
            roles.members, key=(lambda j: _cheap_first(dataset.columns[j], counts[j])) if reorders else None
        )
        super().__init__(dataset, roles._replace(members=tuple(members)))
        self._counts = [counts[j] for j in members]
        self.shares_entropies = all(count.sum() == len(dataset) for count in self._counts)
        self._postings_starts = np.cumsum([0, *(int(count.sum() - count.max(initial=0)) for count in self._counts)])
        self._terms = cell_terms(dataset.n_rows, len(dataset), correction)

    def in_column_order(self) -> "CountModel":
        return CountModel(self.dataset, self.roles, self._correction, reorders=False)

    def of_shuffled(self, dataset: Dataset) -> "CountModel":
        """Moving rows within columns changes neither their counts nor, therefore, their order."""
        model = copy.copy(self)
        model.dataset = dataset
        for derived in ("counted", "_plain", "_planes", "_partitions"):
            vars(model).pop(derived, None)
        if "_planes" in vars(self) and all(
            dataset.columns[j].codes is self.dataset.columns[j].codes for j in self.roles.members
        ):
            model._planes.share_tiles(self._planes)
        return model

    @cached_property
    def counted(self) -> Counted:
        columns, (members, *fixed) = self.dataset.columns, self.roles
        target, given = (Variable.of([columns[j] for j in role], len(self.dataset)) for role in fixed)
        variables = [Variable(columns[j].codes, len(columns[j].levels)) for j in members]
        return Counted(variables, target, given, self.dataset.weights, self._terms)

    @cached_property
    def _plain(self) -> PlainLayout:
        return PlainLayout(self.counted)

    @cached_property
    def _planes(self) -> PlaneLayout:
        return PlaneLayout(self.counted, has_gaps=not self.shares_entropies)

    @cached_property
    def _partitions(self) -> PartitionLayout:
        return PartitionLayout(self.counted, self._counts, self._postings_starts)

    @cached_property
    def given_sum(self) -> int:
        sizes = np.bincount(self.counted.given.codes, self.dataset.weights).astype(np.int64)
        return int(terms_of(self._terms, sizes).sum())

    def _cheapest(self, block: Block, n_terms: int | None) -> tuple[float, Layout]:
        layouts: list[Layout] = [self._plain]
        if block.chosen is None:
            has_postings = n_terms is None and self.shares_entropies  # they cannot hold gaps
            layouts += [self._planes, self._partitions] if has_postings else [self._planes]
        n_terms = n_terms or 1 + bool(self.roles.target)
        return min(((layout.cost(block, n_terms), layout) for layout in layouts), key=lambda pair: pair[0])

    def seconds(self, block: Block, n_terms: int | None) -> float:
        return self._cheapest(block, n_terms)[0] * 1e-9

    def entropy_masks(self, order: int) -> Array:
        """The whole table, and the members alone if there is a target."""
        masks = np.ones((1 + bool(self.roles.target), order + 1), bool)
        masks[1:, -1] = False
        return masks

    def entropies(self, block: Block) -> Estimates:
        if not self.shares_entropies:
            return super().entropies(block)
        sums, alone, _ = self._cheapest(block, None)[1].sums(block, self.entropy_masks(block.order))
        n_rows, values = self.dataset.n_rows, np.empty(sums.shape)
        for row, out in zip(sums[::-1], values, strict=True):
            write_entropies(row, self.given_sum, n_rows, self._terms.scale, out)
        return Estimates(values, alone=alone / n_rows)

    def forms(self, block: Block, terms: Terms) -> Estimates:
        return self.forms_by(lambda masks: self._cheapest(block, len(masks))[1].sums(block, masks), block, terms)

    def forms_by(self, sums_of: Callable[[Array], Sums], block: Block, terms: Terms) -> Estimates:
        """`sums_of` counts the block under some masks."""
        # The kernels start from the whole table, and the condition alone ends the list.
        whole = np.ones(block.order + 1, bool)
        is_whole = terms.masks[:, : block.order + bool(self.roles.target)].all(axis=1)
        masks = np.vstack([whole, terms.masks[~is_whole], ~whole])
        weights = np.column_stack([terms.weights[:, is_whole].sum(axis=1), terms.weights[:, ~is_whole]])
        sums, alone, rows = sums_of(masks)
        with np.errstate(invalid="ignore", divide="ignore"):
            entropies = entropy_bits(sums[-1] - sums[:-1], rows, self._terms.scale)
            values = np.einsum("ft,tm->fm", beside(weights, sums), entropies)
            share = np.where(rows, alone / rows, 1)
        return Estimates(values, None if self.shares_entropies else cast(Array, rows).astype(np.int64), share)

    def local(self, terms: Terms) -> Array:
        members, target, given, weights, table = self.counted
        variables = [*members, target]
        local = np.zeros((len(terms.weights), len(self.dataset)))
        of_given = _term_per_observation(given, weights, table)
        for mask, coefficients in zip(terms.masks, terms.weights.T, strict=True):
            cells = Variable.of([*compress(variables, mask), given], len(self.dataset))
            local += coefficients[:, None] * (of_given - _term_per_observation(cells, weights, table))
        return local


def _term_per_observation(cells: Variable, weights: Array | None, table: CellTerms) -> Array:
    """For each row, the log of its cell's count, as corrected."""
    counts = np.bincount(cells.codes, weights).astype(np.int64)
    return (terms_of(table, counts) / table.scale / np.maximum(counts, 1))[cells.codes]


def _cheap_first(column: Column, counts: Array) -> tuple[int, int]:
    """The lowest member of a subset is counted most often, and the highest decides the size of its table."""
    size_class = (len(column.levels) > FEW_LEVELS) + (len(column.levels) > MOST_PLANE_LEVELS)
    return size_class, -int(counts.max(initial=0))


class EscortModel(Model):
    """Counts with the joint distribution of all columns deformed once, into fixed-point row weights."""

    shares_entropies = counts_cells = True

    def __init__(self, dataset: Dataset, roles: Roles, exponent: float, reorders: bool = True) -> None:
        if dataset.has_gaps(roles.columns):
            raise InfoscapeError("Escort probabilities need whole rows. Use missing='drop' or 'category'.")
        cells = Variable.of([dataset.columns[j] for j in roles.columns], len(dataset)).codes
        _, examples = np.unique(cells, return_index=True)
        counts = np.bincount(cells, dataset.weights)
        counts = counts[counts > 0]
        logs = exponent * np.log(counts)
        deformed = np.exp(logs - logs.max())
        weights = np.rint(deformed / np.sort(deformed).sum() * ESCORT_TOTAL).astype(np.int64)
        distinct = dataset.take(examples).columns
        self._deformed = CountModel(Dataset(distinct, weights), roles, None, reorders)
        self._observed = CountModel(Dataset(distinct, counts.astype(np.int64)), roles, None, reorders)
        super().__init__(dataset, self._observed.roles)
        self._exponent = exponent

    def in_column_order(self) -> "EscortModel":
        return EscortModel(self.dataset, self.roles, self._exponent, reorders=False)

    def seconds(self, block: Block, n_terms: int | None) -> float:
        return 3 * self._deformed.seconds(block, n_terms)

    def local(self, terms: Terms) -> Array:
        raise InfoscapeError("Escort probabilities are not those of the rows, so they have no local values.")

    def entropies(self, block: Block) -> Estimates:
        return self._deformed.entropies(block)._replace(alone=self._observed.entropies(block).alone)

    def forms(self, block: Block, terms: Terms) -> Estimates:
        return self._deformed.forms(block, terms)._replace(alone=self._observed.forms(block, terms).alone)
