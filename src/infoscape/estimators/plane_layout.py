"""Binned columns as bit planes, and what counting on them costs."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from math import comb

import numpy as np

from infoscape.estimators.layouts import Counted, Sums, Variable
from infoscape.kernels.planes import CELLS_AT_ONCE, TILE, WORD, BitPlanes, Marginals, bit_planes, plane_sums
from infoscape.lattice.ranks import Array, Block

MOST_PLANE_LEVELS = 24
MOST_MASK_WORDS = 2**24
MOST_MARGINAL_CELLS = 2**20
KEPT_PLANES = 3


class PlaneLayout:
    def __init__(self, counted: Counted, has_gaps: bool) -> None:
        self.counted, self.has_gaps = counted, has_gaps
        self.strata = counted.strata(with_target=True)
        self.words = int(np.sum(-(-np.bincount(self.strata.codes) // WORD)))
        self.levels = np.maximum.accumulate([max(2, member.levels) for member in counted.members]).tolist()
        """For each member, the most levels of any up to it."""
        given = np.zeros(self.strata.levels, np.int64)
        given[self.strata.codes] = counted.given.codes
        self._given_of_stratum = tuple(given.tolist())
        self._recent_planes: dict[tuple[int, int | None], BitPlanes] = {}

    def cost(self, block: Block, n_terms: int) -> float:
        top = block.highest_member()
        levels = self.levels[top]
        n_masks = levels ** min(block.order - 1, 64)
        cells = n_masks * levels * self.strata.levels
        too_large = n_masks * self.words > MOST_MASK_WORDS or cells * n_terms > MOST_MARGINAL_CELLS
        if too_large or levels > MOST_PLANE_LEVELS or self.counted.weights is not None:
            return np.inf
        runs = block.order / (top + 1)
        tables = cells * (1 + (n_terms - 1) / levels / 2)
        summing = tables * (0.14 * (1 + 2 * runs) + 0.8 * (1 / TILE + runs * 0.7))
        return 2 + n_terms + summing + min(self._counting_costs(top, block.order, block.size))

    def sums(self, block: Block, masks: Array) -> Sums:
        """The first mask must hold all members and the target."""
        levels = self.levels[block.highest_member()]
        marginals = _marginals(levels, self._given_of_stratum, block.order, masks.tobytes())
        width, done = block.size + 2 * TILE, TILE
        outputs = np.empty((len(masks), width), np.int64), np.empty((2, width), np.int32)
        for piece, top in self._pieces(block):
            first = piece.first() if top is None else piece.first()[:-1]
            plane_sums(
                self._planes(levels, top), marginals, self.counted.terms.table, first, piece.size, *outputs, done
            )
            done += piece.size
        sums, (alone, rows) = (output[:, TILE:done] for output in outputs)
        return Sums(sums, alone, rows)

    def share_tiles(self, other: "PlaneLayout") -> None:
        """With a layout of the same members, such as that of the table before its target was shuffled."""
        if "_tiles" in vars(other):
            self._tiles = other._tiles

    @cached_property
    def _tiles(self) -> Array:
        members = self.counted.members[: bisect_right(self.levels, MOST_PLANE_LEVELS)]
        tiles = np.full((-(-len(members) // TILE), len(self.strata.codes) + 1, TILE), -1, np.int8)
        for index, member in enumerate(members):
            tiles[index // TILE, :-1, index % TILE] = member.codes
        return tiles

    def _counting_costs(self, top: int, order: int, size: int) -> tuple[float, float]:
        """For a subset with this highest member: as the rows lie, and with the rows first sorted by that member."""
        levels, runs = self.levels[top], order / (top + 1)
        planes = (levels - (not self.has_gaps)) * (1 / TILE + runs * 0.7)

        def counting(n_masks: int, words: float, strata: int) -> float:
            loops = -(-n_masks // CELLS_AT_ONCE) * planes * (0.75 * words + 4 * strata)
            return loops + runs * (40 + (0.35 * levels + 0.1 * n_masks) * words + 6 * n_masks * strata)

        plain = counting(levels ** (order - 1), self.words, self.strata.levels)
        if order < 3:
            return plain, np.inf
        strata = self.strata.levels * levels
        sorting = 30_000 + self.words * (100 + (top / TILE + 1) * 25 * -(-levels // 3))
        presorted = counting(levels ** (order - 2), self.words + strata / 2, strata)
        return plain, presorted + sorting / min(size, comb(top, order - 1))

    def _pieces(self, block: Block) -> Iterator[tuple[Block, int | None]]:
        """Parts of the block in order, each with the highest member that its rows are to be sorted by, if that pays."""
        pieces: list[tuple[Block, int | None]] = []
        rest = block
        while rest.size:
            top = rest.highest_member()
            plain, presorted = self._counting_costs(top, block.order, block.size)
            start = max(block.start, comb(top, block.order)) if presorted < plain else block.start
            pieces.append((rest.part(start, rest.stop), top if presorted < plain else None))
            rest = rest.part(block.start, start)
        return reversed(pieces)

    def _planes(self, levels: int, top: int | None) -> BitPlanes:
        """A member that is part of the strata costs no counting, and its cells keep their places in the table."""
        recent = self._recent_planes
        if (levels, top) in recent:
            return recent[levels, top]
        strata, n_members = self.strata, bisect_right(self.levels, levels)
        if top is not None:
            codes = self.counted.members[top].codes
            cells = np.where(codes < 0, -1, strata.codes.astype(np.int32) * levels + codes)
            strata, n_members = Variable(cells, strata.levels * levels), top
        tiles = self._tiles[: -(-n_members // TILE)]
        planes = bit_planes(tiles, levels, strata.codes.astype(np.int32, copy=False), strata.levels, self.has_gaps)
        # Replaced whole, since other threads read it.
        self._recent_planes = dict([*self._recent_planes.items(), ((levels, top), planes)][-KEPT_PLANES:])
        return planes


@lru_cache(maxsize=16)
def _marginals(levels: int, given_of_stratum: tuple[int, ...], order: int, mask_bytes: bytes) -> Marginals:
    """How to add up each mask's table from the smallest table that holds it."""
    masks = np.frombuffer(mask_bytes, bool).reshape(-1, order + 1)
    stratum, *digits = np.indices((len(given_of_stratum), *[levels] * order)).reshape(order + 1, -1)
    zero = len(stratum) + CELLS_AT_ONCE * levels
    spans, additions, n_cells = np.zeros((len(masks), 2), np.int64), [np.empty((0, 3), np.int64)], zero + 1
    spans[0, 1] = len(stratum)
    # For each table that is made: a cell of the whole table for each of its own.
    examples = {0: np.arange(len(stratum))}
    for which in 1 + np.argsort(-masks[1:].sum(axis=1), kind="stable"):
        holders = np.flatnonzero((masks >= masks[which]).all(axis=1) & (spans[:, 1] > 0))
        source = holders[np.diff(spans[holders]).argmin()]
        cells = examples[source]
        keys = stratum[cells] if masks[which, -1] else np.array(given_of_stratum)[stratum[cells]]
        for slot in np.flatnonzero(masks[which, :-1]):
            keys = keys * levels + digits[order - 1 - slot][cells]
        by_key = np.argsort(keys, kind="stable")
        _, starts, sizes = np.unique(keys[by_key], return_index=True, return_counts=True)
        sums, addends = n_cells + np.arange(len(starts)), np.append(spans[source, 0] + by_key, zero)
        additions.append(np.column_stack([sums, addends[starts], addends[np.where(sizes > 1, starts + 1, -1)]]))
        for further in range(2, sizes.max()):
            left = sizes > further
            additions.append(np.column_stack([sums[left], sums[left], addends[starts[left] + further]]))
        spans[which], examples[which] = (n_cells, n_cells + len(starts)), cells[by_key[starts]]
        n_cells += len(starts)
    return Marginals((np.vstack(additions) * TILE).astype(np.uint32), spans, n_cells)
