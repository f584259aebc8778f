"""Binned columns as bit planes, and what counting on them costs."""

import threading
from bisect import bisect_right
from collections.abc import Iterator
from functools import cached_property, lru_cache
from math import comb

import numpy as np

from infoscape.estimators.layouts import Counted, Sums, Variable
from infoscape.kernels.packing import TILE, WORD, BitPlanes, bit_planes
from infoscape.kernels.planes import CELLS_AT_ONCE, Marginals, Outputs, plane_sums, tables_of_pairs
from infoscape.lattice.ranks import Array, Block

MOST_PLANE_LEVELS = 24
MOST_MASK_WORDS = 2**24
MOST_MARGINAL_CELLS = 2**20
MOST_PAIR_CELLS = 2**26
KEPT_BYTES = 2**25

_NO_PAIRS = np.empty((0, 0), np.int32)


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
        self._recent_planes: dict[tuple[int, int | None, bool], BitPlanes] = {}
        self._pairs: dict[int, Array] = {}
        self._lock = threading.Lock()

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
        width = block.size + 2 * TILE
        out = Outputs(np.empty((len(masks), width), np.int64), np.empty((2, width), np.int32), TILE, TILE)
        for piece, top in self._pieces(block):
            is_sorted = top is not None
            pairs = self._pair_tables(levels) if is_sorted and self._subtracts(levels, block.order) else _NO_PAIRS
            planes = self._planes(levels, top, drops_commonest=len(pairs) > 0)
            marginals = _marginals(levels, self._given_of_stratum, block.order, is_sorted, masks.tobytes())
            out = out._replace(start=out.stop, stop=out.stop + piece.size)
            plane_sums(
                planes, pairs, marginals, self.counted.terms.table, piece.first()[: block.order - is_sorted], out
            )
        return Sums(out.sums[:, TILE:-TILE], *out.rows[:, TILE:-TILE])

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
        presorted = counting(
            levels ** (order - 2), (self.words + strata / 2) * (0.6 if self._subtracts(levels, order) else 1), strata
        )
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

    def _subtracts(self, levels: int, order: int) -> bool:
        cells = comb(bisect_right(self.levels, levels) + TILE, 2) * self.strata.levels * levels**2
        return order == 3 and not self.has_gaps and cells <= MOST_PAIR_CELLS

    def _pair_tables(self, levels: int) -> Array:
        with self._lock:
            if levels not in self._pairs:
                self._pairs = {levels: tables_of_pairs(self._planes(levels), bisect_right(self.levels, levels))}
            return self._pairs[levels]

    def _planes(self, levels: int, top: int | None = None, drops_commonest: bool = False) -> BitPlanes:
        """With `top`, the strata run over that member's values, the commonest last, and within each over the others."""
        key, recent = (levels, top, drops_commonest), self._recent_planes
        if key in recent:
            return recent[key]
        strata, n_members = self.strata, bisect_right(self.levels, levels)
        if top is not None:
            codes = self.counted.members[top].codes
            starts = np.append(np.argsort(np.argsort(np.bincount(codes + 1, minlength=levels + 1)[1:])), levels)
            n_members, n_strata = top, (levels - drops_commonest) * strata.levels
            strata = Variable(starts[codes] * strata.levels + strata.codes, n_strata)
        tiles = self._tiles[: -(-n_members // TILE)]
        planes = bit_planes(tiles, levels, strata.codes.astype(np.int32, copy=False), strata.levels, self.has_gaps)
        # Neighbouring blocks share a highest member. The dictionary is replaced whole, since other threads read it.
        kept = min(max(2, KEPT_BYTES // (1 + planes.planes.nbytes)), 16)
        self._recent_planes = dict([*self._recent_planes.items(), (key, planes)][-kept:])
        return planes


@lru_cache(maxsize=16)
def _marginals(
    levels: int, given_of_stratum: tuple[int, ...], order: int, top_first: bool, mask_bytes: bytes
) -> Marginals:
    """How to add up each mask's table from the smallest table that holds it."""
    masks = np.frombuffer(mask_bytes, bool).reshape(-1, order + 1)
    shape = [levels] * order
    shape.insert(top_first, len(given_of_stratum))
    digits = list(np.indices(shape).reshape(order + 1, -1))
    stratum = digits.pop(top_first)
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
