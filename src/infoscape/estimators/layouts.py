"""Binned columns laid out for each counting kernel, with what that kernel costs.

All give `Sums`. The costs are in nanoseconds a subset; they choose a kernel and size the blocks, never a value.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.kernels.cell_terms import CellTerms
from infoscape.kernels.cells import joint_keys, plain_sums
from infoscape.kernels.lanes import LANES
from infoscape.kernels.partitions import FIELDS, MOST_OBSERVATIONS, Postings, partition_sums, unit_steps, write_postings
from infoscape.kernels.planes import BitPlanes, aligned_zeros, plane_sums, write_planes
from infoscape.lattice.ranks import Block

MOST_PLANE_LEVELS = 24
MOST_MASK_WORDS = 2**23
MOST_MARGINAL_CELLS = 2**20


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
        return 50 + len(self.counted.given.codes) * (n_terms + 1) * (1 + 0.15 * block.order)

    def sums(self, block: Block, masks: Array) -> Sums:
        members, target, given, weights, terms = self.counted
        used, subsets = np.unique(block.subsets(), return_inverse=True)
        slots = np.empty((block.size, block.order + 2), np.int64)
        slots[:, :-2], slots[:, -2:] = subsets.reshape(block.size, -1), (len(used), len(used) + 1)
        codes, levels = stacked_codes([*(members[member] for member in used), target, given])
        weights = np.ones(codes.shape[1], np.int64) if weights is None else weights
        with_given = np.column_stack([masks, np.ones(len(masks), bool)])
        return Sums(*plain_sums(codes, levels, weights, slots, with_given, terms))


class PartitionLayout:
    def __init__(self, counted: Counted, counts: Sequence[Array], starts: Array) -> None:
        """`counts` has the stored rows at each level of each member, and `starts` where their postings begin."""
        self.counted, self.counts, self.starts = counted, counts, starts

    def cost(self, block: Block, n_terms: int) -> float:
        weights, n_rows = self.counted.weights, len(self.counted.given.codes)
        if FIELDS * block.order * n_rows >= 2**31 or (weights is not None and weights.sum() > MOST_OBSERVATIONS):
            return np.inf
        # The lowest member of a typical subset is probed, and the next is shared by a run.
        top = block.highest_member() + 1
        reach = min(top, 2 * top // (block.order + 1) + 1)
        postings = float(self.starts[reach]) / reach * (1 + 4 * (block.order - 1) / top)
        return n_terms * (20 + postings * (1.2 if weights is None else 2.5))

    @cached_property
    def _postings(self) -> Postings:
        entries = np.empty(self.starts[-1], np.int32)
        for member, counts, start in zip(self.counted.members, self.counts, self.starts, strict=False):
            swap = np.arange(len(counts), dtype=np.int32)
            swap[0], swap[counts.argmax()] = counts.argmax(), 0
            write_postings(swap[member.codes], counts[swap], entries[start:])
        return Postings(entries, self.starts)

    @cached_property
    def _steps(self) -> Array:
        return unit_steps(self.counted.terms)

    @cached_property
    def _roots(self) -> list[tuple[Array, Array]]:
        roots = (self.counted.strata(with_target).codes.astype(np.int32) for with_target in (False, True))
        return [(root, np.bincount(root, self.counted.weights).astype(np.int64)) for root in roots]

    def sums(self, block: Block, masks: Array) -> Sums:
        """Each mask must hold all members."""
        *_, weights, terms = self.counted
        sums, alone = np.empty((2, len(masks), block.size), np.int64)
        for mask, *outputs in zip(masks, sums, alone, strict=True):
            root, sizes = self._roots[int(mask[-1])]
            partition_sums(self._postings, root, sizes, weights, self._steps, terms, block.first(), *outputs)
        return Sums(sums, alone[0], int(sizes.sum()))


class PlaneLayout:
    def __init__(self, counted: Counted, has_gaps: bool) -> None:
        self.counted, self.has_gaps = counted, has_gaps
        self.strata = counted.strata(with_target=True)
        self.sizes = np.bincount(self.strata.codes, minlength=self.strata.levels)
        self.bounds = np.cumsum(np.append(0, -(-self.sizes // 64)))
        self.levels = np.maximum.accumulate([max(2, member.levels) for member in counted.members])
        self._marginals: dict[tuple[int, bytes], tuple[Array, Array]] = {}

    def cost(self, block: Block, n_terms: int) -> float:
        top = block.highest_member()
        levels, words = int(self.levels[top]), int(self.bounds[-1])
        n_masks = levels ** min(block.order - 1, 64)
        cells = n_masks * levels * self.strata.levels
        too_large = n_masks * words > MOST_MASK_WORDS or cells * n_terms > MOST_MARGINAL_CELLS
        if too_large or levels > MOST_PLANE_LEVELS or self.counted.weights is not None:
            return np.inf
        run = (top + 1) / block.order
        tile = 0.25 * (n_masks + 1) * (levels - (not self.has_gaps)) * words + cells * (1.8 + 0.8 * n_terms)
        return 2 + tile * (run + LANES / 2) / LANES / run + (30 + 0.2 * (n_masks + levels) * words) / run

    @cached_property
    def _planes(self) -> BitPlanes:
        by_stratum = np.argsort(self.strata.codes, kind="stable")
        bits = np.empty(len(by_stratum), np.int64)
        padding = 64 * self.bounds[:-1] - (np.cumsum(self.sizes) - self.sizes)
        bits[by_stratum] = np.arange(len(bits)) + np.repeat(padding, self.sizes)
        occupied = np.zeros(64 * self.bounds[-1], bool)
        occupied[bits] = True
        levels = self.levels[self.levels <= MOST_PLANE_LEVELS]
        shape = (-(-len(levels) // LANES), levels[-1], self.bounds[-1], LANES)
        planes = aligned_zeros(int(np.prod(shape))).reshape(shape)
        write_planes(np.array([m.codes for m in self.counted.members[: len(levels)]], np.int8), bits, planes)
        words = np.packbits(occupied, bitorder="little").view("<i8")
        return BitPlanes(planes, words, self.bounds, self.has_gaps)

    def _marginal_cells(self, levels: int, masks: Array) -> tuple[Array, Array]:
        """For each mask after the first, the marginal cell of each table cell, and how many there are."""
        order = masks.shape[1] - 1
        given = np.zeros(self.strata.levels, np.int64)
        given[self.strata.codes] = self.counted.given.codes
        stratum, *digits = np.indices((self.strata.levels, *[levels] * order)).reshape(order + 1, -1)
        marginals = np.empty((len(masks) - 1, len(stratum)), np.int64)
        for marginal, mask in zip(marginals, masks[1:], strict=True):
            marginal[:] = stratum if mask[-1] else given[stratum]
            for slot in np.flatnonzero(mask[:-1]):
                marginal[:] = marginal * levels + digits[order - 1 - slot]
        return marginals, marginals.max(axis=1) + 1

    def sums(self, block: Block, masks: Array) -> Sums:
        """The first mask must hold all members and the target."""
        levels = int(self.levels[block.highest_member()])
        key = (levels, repr(masks.shape).encode() + masks.tobytes())
        if key not in self._marginals:
            self._marginals[key] = self._marginal_cells(levels, masks)
        table = self.counted.terms.table
        return Sums(*plane_sums(self._planes, levels, *self._marginals[key], table, block.first(), block.size))
