"""The counting kernel for few cells: AND and popcount on bit planes, eight candidate columns at a time.

`planes[tile, value, word, lane]` has a bit for each row in which column `8 * tile + lane` holds that value; a
missing cell has none. Rows are sorted into strata (the cells of the target and the condition) that start on
word boundaries, so strata cost no extra counting. A table's cells run over (stratum, highest slot, ..., slot 0).
"""

from typing import NamedTuple

import numpy as np

from infoscape.kernels.compiler import helper, kernel, unsigned
from infoscape.kernels.lanes import LANES, equal, load, popcount, prefetch, spread, store
from infoscape.kernels.walk import next_run, run_length
from infoscape.lattice.ranks import Array

CELLS_AT_ONCE = 3


class BitPlanes(NamedTuple):
    planes: Array
    occupied: Array
    """The bits of each word that stand for rows."""
    strata: Array
    """The first word of each stratum, and the end of the last."""
    has_gaps: bool


@kernel
def write_planes(codes: Array, bits: Array, planes: Array) -> None:
    """`codes` has a row for each column, and `bits` gives each of the table's rows its place."""
    for start in range(0, len(codes), LANES):
        tile, n_lanes = planes[start // LANES], min(LANES, len(codes) - start)
        for row in range(codes.shape[1]):
            word, bit = unsigned(bits[row] >> 6), 1 << (bits[row] & 63)
            for lane in range(n_lanes):
                code = codes[unsigned(start + lane), row]
                tile[unsigned(max(code, 0)), word, lane] |= bit * (code >= 0)


@helper
def _split_masks(parents: Array, planes: Array, column: int, levels: int, children: Array, scratch: Array) -> None:
    tile, lane = divmod(column, LANES)
    for value in range(levels):
        for word in range(len(scratch)):
            scratch[word] = planes[tile, value, word, lane]
        for parent in range(len(parents)):
            child = parent * levels + value
            for word in range(len(scratch)):
                children[child, word] = parents[parent, word] & scratch[word]


@helper
def _count_prefix_cells(masks: Array, n_masks: int, strata: Array, sizes: Array) -> None:
    for stratum in range(len(strata) - 1):
        for cell in range(n_masks):
            size = 0
            for word in range(strata[stratum], strata[stratum + 1]):
                size += popcount(masks[cell, unsigned(word)])
            sizes[stratum * n_masks + cell] = size


@helper
def _count_tile(data: BitPlanes, tile: int, masks: Array, n_masks: int, levels: int, table: Array) -> None:
    """Count the rows common to each prefix cell and each value of the tile's columns.

    Spare masks follow the last. Their counts spill into cells that are written later, or into spare ones.
    """
    planes, strata = data.planes, data.strata
    _, n_planes, n_words, _ = planes.shape
    for stratum in range(len(strata) - 1):
        for cell in range(0, n_masks, CELLS_AT_ONCE):
            for value in range(0 if data.has_gaps else 1, levels):
                plane = (tile * n_planes + value) * n_words
                first = second = third = spread(0)
                for word in range(strata[stratum], strata[stratum + 1]):
                    bits = load(planes, (plane + word) * LANES)
                    prefetch(planes, (plane + n_planes * n_words + word) * LANES)
                    first += popcount(bits & spread(masks[unsigned(cell), unsigned(word)]))
                    second += popcount(bits & spread(masks[unsigned(cell + 1), unsigned(word)]))
                    third += popcount(bits & spread(masks[unsigned(cell + 2), unsigned(word)]))
                place = (stratum * n_masks + cell) * levels + value
                store(table, place * LANES, first)
                store(table, (place + levels) * LANES, second)
                store(table, (place + 2 * levels) * LANES, third)


@helper
def _subtract_value_zero(table: Array, prefix_sizes: Array, levels: int) -> None:
    for cell in range(len(prefix_sizes)):
        left = spread(prefix_sizes[cell])
        for value in range(1, levels):
            left -= load(table, (cell * levels + value) * LANES)
        store(table, cell * levels * LANES, left)


@helper
def _marginalise(table: Array, destinations: Array, size: int, marginal: Array) -> None:
    for cell in range(size):
        store(marginal, cell * LANES, spread(0))
    for cell in range(len(destinations)):
        place = destinations[cell] * LANES
        store(marginal, place, load(marginal, place) + load(table, cell * LANES))


@helper
def _sum_terms(table: Array, size: int, terms: Array, out: Array, offset: int) -> None:
    # Scalar loads outrun vector gathers.
    for lane in range(0, LANES, 4):
        a = b = c = d = 0
        for cell in range(size):
            a += terms[unsigned(table[cell, lane])]
            b += terms[unsigned(table[cell, lane + 1])]
            c += terms[unsigned(table[cell, lane + 2])]
            d += terms[unsigned(table[cell, lane + 3])]
        place = unsigned(offset + lane)
        out[place], out[place + unsigned(1)], out[place + unsigned(2)], out[place + unsigned(3)] = a, b, c, d


@kernel
def aligned_zeros(size: int) -> Array:
    """Integers that start on a cache line, so that no vector straddles two."""
    buffer = np.zeros(size + LANES, np.int64)
    start = -np.int64(buffer.ctypes.data) // 8 % LANES
    return buffer[start : start + size]


@kernel
def plane_sums(
    data: BitPlanes, levels: int, marginals: Array, marginal_sizes: Array, terms: Array, first: Array, count: int
) -> tuple[Array, Array, Array]:
    """For `count` subsets from `first` on: the sums of cell terms, the lone rows, and the rows.

    The first sum is over the whole table. Each row of `marginals` sends its cells to those of a further one.
    """
    subset, order, n_words = first.copy(), len(first), len(data.occupied)
    n_masks, n_cells = levels ** (order - 1), marginals.shape[1]
    bounds = np.zeros(order + 1, np.int64)
    for depth in range(order):
        bounds[depth + 1] = bounds[depth] + levels**depth
    masks, scratch = np.zeros((bounds[order] + CELLS_AT_ONCE, n_words), np.int64), data.occupied.copy()
    for word in range(n_words):
        masks[0, word] = scratch[word]
    prefix_masks, prefix_sizes = masks[bounds[order - 1] :], np.empty(n_cells // levels, np.int64)
    table = aligned_zeros((n_cells + CELLS_AT_ONCE * levels) * LANES).reshape(-1, LANES)
    marginal = aligned_zeros(n_cells * LANES).reshape(-1, LANES)
    # Whole tiles are written, so each row of results has room for the lanes before and after the block.
    results = np.empty((len(marginals) + 3, count + 2 * LANES), np.int64)
    width, flat = results.shape[1], results.reshape(-1)

    done, changed = 0, order - 1
    while done < count:
        for depth in range(order - changed, order):
            parents, children = masks[bounds[depth - 1] : bounds[depth]], masks[bounds[depth] :]
            _split_masks(parents, data.planes, subset[order - depth], levels, children, scratch)
        if not data.has_gaps:
            _count_prefix_cells(prefix_masks, n_masks, data.strata, prefix_sizes)
        length = run_length(subset, count - done)
        for tile in range(subset[0] // LANES, (subset[0] + length - 1) // LANES + 1):
            place = LANES + done + tile * LANES - subset[0]
            _count_tile(data, tile, prefix_masks, n_masks, levels, table)
            if not data.has_gaps:
                _subtract_value_zero(table, prefix_sizes, levels)
            lone = rows = spread(0)
            for cell in range(n_cells):
                counts = load(table, cell * LANES)
                lone, rows = lone - equal(counts, spread(1)), rows + counts
            store(flat, place, lone)
            store(flat, width + place, rows)
            _sum_terms(table, n_cells, terms, flat, 2 * width + place)
            for which in range(len(marginals)):
                _marginalise(table, marginals[which], marginal_sizes[which], marginal)
                _sum_terms(marginal, marginal_sizes[which], terms, flat, (3 + which) * width + place)
        done += length
        changed = next_run(subset)
    return results[2:, LANES:-LANES], results[0, LANES:-LANES], results[1, LANES:-LANES]
