"""What is counted, and its plainest layout. `plane_layout` and `partition_layout` are the quick ones.

All give `Sums`. The costs are in nanoseconds a subset; they choose a kernel and size the blocks, never a value.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.kernels.cell_terms import CellTerms
from infoscape.kernels.cells import joint_keys, plain_sums
from infoscape.lattice.ranks import Block


class Sums(NamedTuple):
    terms: Array
    """The sum of cell terms for each mask and subset."""
    alone: Array
    rows: Array | int


class Variable(NamedTuple):
    """One column, or several joined into one."""

    codes: Array
    levels: int

    @classmethod
    def of(cls, columns: Sequence["Column | Variable"], n_rows: int) -> "Variable":
        parts = [cls(c.codes, len(c.levels)) if isinstance(c, Column) else c for c in columns]
        if len(parts) < 2:
            return parts[0] if parts else cls(np.zeros(n_rows, np.int8), 1)
        keys = joint_keys(*stacked_codes(parts))
        used = np.bincount(keys) > 0
        return cls((np.cumsum(used) - 1)[keys], int(used.sum()))


class Counted(NamedTuple):
    """What is counted. The target and the condition have no gaps."""

    members: Sequence[Variable]
    target: Variable
    given: Variable
    weights: Array | None
    terms: CellTerms

    def strata(self, with_target: bool) -> Variable:
        parts = [part for part in (self.given, self.target)[: 1 + with_target] if part.levels > 1]
        return Variable.of(parts, len(self.given.codes))


def stacked_codes(variables: Sequence[Variable]) -> tuple[Array, Array]:
    return np.array([v.codes for v in variables], np.int32), np.array([v.levels for v in variables], np.int64)


class PlainLayout:
    def __init__(self, counted: Counted) -> None:
        self.counted = counted

    def cost(self, block: Block, n_terms: int) -> float:
        n_rows = len(self.counted.given.codes)
        is_dense = block.chosen is None and 2 * self._most_cells(block.order) <= n_rows
        return 50 + n_rows * (n_terms + 1) * (1 + 0.15 * block.order) * (0.55 if is_dense else 1)

    def _most_cells(self, order: int) -> int:
        return int(self._most_levels**order) * self.counted.target.levels * self.counted.given.levels

    @cached_property
    def _most_levels(self) -> int:
        return max(member.levels for member in self.counted.members)

    def sums(self, block: Block, masks: Array) -> Sums:
        members, target, given, weights, terms = self.counted
        used, subsets = np.unique(block.subsets(), return_inverse=True)
        slots = np.empty((block.size, block.order + 2), np.int64)
        slots[:, :-2], slots[:, -2:] = subsets.reshape(block.size, -1), (len(used), len(used) + 1)
        codes, levels = stacked_codes([*(members[member] for member in used), target, given])
        weights = np.ones(codes.shape[1], np.int64) if weights is None else weights
        with_given = np.column_stack([masks, np.ones(len(masks), bool)])
        return Sums(*plain_sums(codes, levels, weights, slots, with_given, terms))
