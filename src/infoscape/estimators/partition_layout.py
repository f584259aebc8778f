"""Binned columns as postings, and what refining by them costs."""

from collections.abc import Sequence
from functools import cached_property
from math import comb

import numpy as np

from infoscape.estimators.layouts import Counted, Sums
from infoscape.kernels.agreements import LARGEST_CELL
from infoscape.kernels.lanes import NARROW_LANES, aligned_zeros
from infoscape.kernels.partitions import partition_sums
from infoscape.kernels.postings import FIELDS, MOST_OBSERVATIONS, Postings, unit_steps, write_postings
from infoscape.lattice.ranks import Array, Block

_NO_ROWS = np.zeros((2, 0), np.int32)


class PartitionLayout:
    def __init__(self, counted: Counted, counts: Sequence[Array], starts: Array) -> None:
        """`counts` has the stored rows at each level of each member, and `starts` where their postings begin."""
        self.counted, self.counts, self.starts = counted, counts, starts

    def cost(self, block: Block, n_terms: int) -> float:
        weights, n_rows = self.counted.weights, len(self.counted.given.codes)
        if FIELDS * block.order * n_rows >= 2**31 or (weights is not None and weights.sum() > MOST_OBSERVATIONS):
            return np.inf
        # A typical subset's members are spread evenly. The lowest is probed, and the next is shared by a run.
        top = block.highest_member() + 1
        reach = min(top, 2 * top // (block.order + 1) + 1)
        postings = float(self.starts[reach]) / reach * (1 + 4 * (block.order - 1) / top)
        probing = postings * (1.7 if weights is None else 3)
        if (cell_size := self._compared_cell_size(block)) is None:
            return n_terms * (20 + probing)
        third = 3 * (top - 1) // block.order + 1
        pairs, large = (
            min(block.size, comb(top, 2) / comb(block.order, 2)),
            cell_size**4 / (cell_size**4 + LARGEST_CELL**4),
        )
        items = (1 - large) * n_rows * min(cell_size, LARGEST_CELL) / 64
        comparing = items * (0.06 + 1 / third + (20 + third) / pairs) + (6 * n_rows + self.starts[third]) / pairs
        return n_terms * (20 + float(min(probing * min(1, 0.4 + cell_size), comparing + large * probing)))

    def _compared_cell_size(self, block: Block) -> float | None:
        """Of a typical row, before the last two slots. None if no cell is likely to be worth comparing."""
        if block.order < 3 or self.counted.weights is not None:
            return None
        typical = np.arange(3, block.order + 1) * block.highest_member() // block.order
        size = len(self.counted.given.codes) * self._collisions[typical].prod() / self.counted.given.levels
        return float(size) if size < 4 * LARGEST_CELL else None

    @cached_property
    def _collisions(self) -> Array:
        """For each member, the chance that two rows hold the same value."""
        return (
            np.array([np.square(counts, dtype=float).sum() for counts in self.counts])
            / len(self.counted.given.codes) ** 2
        )

    @cached_property
    def _postings(self) -> Postings:
        entries = np.empty(self.starts[-1], np.int32)
        for member, counts, start in zip(self.counted.members, self.counts, self.starts, strict=False):
            swap = np.arange(len(counts), dtype=np.int32)
            swap[0], swap[counts.argmax()] = counts.argmax(), 0
            write_postings(swap[member.codes], counts[swap], entries[start:])
        return Postings(entries, self.starts)

    @cached_property
    def _by_rows(self) -> Array:
        members, n_rows = self.counted.members, len(self.counted.given.codes)
        width = -(-len(members) // NARROW_LANES) * NARROW_LANES
        codes = aligned_zeros((n_rows + 2) * width, np.int32).reshape(-1, width)
        codes[:-2, : len(members)], codes[-2:] = np.array([m.codes for m in members]).T, [[-1], [-2]]
        return codes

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
        sums, alone = np.zeros((2, len(masks), block.size), np.int64)
        by_rows = self._by_rows if self._compared_cell_size(block) else _NO_ROWS
        for mask, *outputs in zip(masks, sums, alone, strict=True):
            root, sizes = self._roots[int(mask[-1])]
            partition_sums(self._postings, by_rows, root, sizes, weights, self._steps, terms, block.first(), *outputs)
        return Sums(sums, alone[0], int(sizes.sum()))
