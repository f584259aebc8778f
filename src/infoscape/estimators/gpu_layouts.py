"""Binned columns on a GPU. Both layouts give their `Sums` on the card."""

from functools import cached_property
from math import comb

import cupy
import numpy as np

from infoscape.estimators.layouts import Counted, Sums
from infoscape.kernels.cell_terms import terms_of
from infoscape.kernels.cuda.cells import Table, cell_sums
from infoscape.kernels.cuda.triples import LEVELS, WORD, Planes, planes_of, triple_sums
from infoscape.kernels.cuda.walk import subsets_of
from infoscape.lattice.ranks import Array, Block

MOST_TRIPLE_STRATA = 64
MOST_PAIR_CELLS = 2**30


class CellLayout:
    def __init__(self, counted: Counted) -> None:
        members, _, given, weights, terms = counted
        weights = np.ones(len(given.codes), np.int32) if weights is None else weights.astype(np.int32)
        codes, levels = np.array([m.codes for m in members]), np.array([m.levels for m in members], np.int32)
        total, table = int(weights.sum()), terms.table
        table = table if total < len(table) else terms_of(terms, np.arange(total + 1))
        self.table, self.most_levels = Table(*map(cupy.asarray, (codes, levels, weights, table))), int(levels.max())
        strata = (counted.strata(with_target) for with_target in (False, True))
        self._strata = [(cupy.asarray(each.codes.astype(np.int32)), each.levels) for each in strata]

    def sums(self, block: Block, masks: Array) -> Sums:
        subsets, sums = subsets_of(block), cupy.empty((len(masks), block.size), np.int64)
        for which in reversed(range(len(masks))):  # the first mask's tallies are those to keep
            strata, mask = self._strata[int(masks[which, -1])], masks[which, :-1]
            sums[which], tallies = cell_sums(self.table, *strata, subsets, mask, self.most_levels)
        return Sums(sums, tallies >> 32, tallies & (2**32 - 1))


class TripleLayout:
    """For columns without gaps."""

    def __init__(self, counted: Counted, cells: CellLayout) -> None:
        self.counted, self._cells = counted, cells

    def takes(self, block: Block) -> bool:
        n_strata = self.counted.given.levels * self.counted.target.levels
        is_small = n_strata <= MOST_TRIPLE_STRATA and n_strata * LEVELS**2 * comb(block.n, 2) <= MOST_PAIR_CELLS
        is_plain = block.chosen is None and self.counted.weights is None
        return block.order == 3 and self._cells.most_levels <= LEVELS and is_small and is_plain

    def sums(self, block: Block, masks: Array) -> Sums:
        """The first mask must hold all members and the target, and a second the members alone."""
        out = triple_sums(self._planes, self._cells.table.terms, block)
        return Sums(out[: len(masks)], out[2], len(self.counted.given.codes))

    @cached_property
    def _planes(self) -> Planes:
        target, given = self.counted.target, self.counted.given
        keys = given.codes.astype(np.int64) * target.levels + target.codes
        strata, sizes = np.unique(keys, return_counts=True)
        parts = np.split(np.argsort(keys, kind="stable"), np.cumsum(sizes)[:-1])
        rows = np.concatenate([np.pad(part, (0, -len(part) % WORD), constant_values=-1) for part in parts])
        bounds = np.cumsum([0, *-(-sizes // WORD)]).astype(np.int32)
        closes = np.append(np.diff(strata // target.levels) > 0, True)
        return planes_of(self._cells.table.codes, *map(cupy.asarray, (rows.reshape(-1, WORD), bounds, closes)))
