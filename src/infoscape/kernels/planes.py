"""The counting kernel for few cells: AND and popcount on bit planes, sixteen candidate columns at a time.

A table's cells run over (stratum, highest slot, ..., slot 0).

A subset's highest member can join the strata, which divides the counting by its levels. The rows of its commonest
value can then be dropped too: their table is what the others leave of the table of the remaining pair.
"""

from typing import NamedTuple

import numpy as np

from infoscape.kernels.compiler import helper, kernel, loop, signed, unsigned
from infoscape.kernels.lanes import (
    aligned_zeros,
    equal,
    load,
    load_pair,
    popcount,
    prefetch,
    spread,
    store,
)
from infoscape.kernels.packing import TILE, BitPlanes
from infoscape.kernels.walk import next_run, run_length
from infoscape.lattice.ranks import Array

CELLS_AT_ONCE = 3


class Marginals(NamedTuple):
    """Further tables to sum over, whose cells follow the whole table's."""

    additions: Array
    """Each row has the offset of a cell, and of two earlier ones whose sum it holds."""
    spans: Array
    """The first cell of each table, the whole one included, and the end of its last."""
    n_cells: int


class Outputs(NamedTuple):
    """Whole tiles are written, so the arrays need room before `start` and after `stop`."""

    sums: Array
    """For each table, its sum of cell terms."""
    rows: Array
    """The lone rows, and all rows."""
    start: int
    stop: int


@loop
def _split_masks(masks: Array, start: int, stop: int, planes: Array, column: int) -> None:
    """Split the masks of one depth into those of the next, which follow them. The last mask is scratch."""
    (tile, lane), (_, levels, n_words, _), scratch = divmod(column, TILE), planes.shape, unsigned(len(masks) - 1)
    for value in range(levels):
        for word in range(n_words):
            masks[scratch, word] = planes[tile, value, word, lane]
        for parent in range(start, stop):
            child = stop + (parent - start) * levels + value
            for word in range(n_words):
                masks[child, word] = masks[parent, word] & masks[scratch, word]


@loop
def _count_prefix_cells(masks: Array, n_masks: int, strata: Array, sizes: Array) -> None:
    for stratum in range(len(strata) - 1):
        for cell in range(n_masks):
            size = 0
            for word in range(strata[stratum], strata[stratum + 1]):
                size += popcount(masks[cell, unsigned(word)])
            sizes[stratum * n_masks + cell] = size


@helper
def _count_tile(data: BitPlanes, tile: int, masks: Array, n_masks: int, sizes: Array, table: Array) -> None:
    """Count the rows common to each prefix cell and each value of the tile's columns.

    Without gaps, value 0 has what the others leave of the cell's size. Spare masks follow the last: their counts spill
    into cells that are written later, or into spare ones.
    """
    planes, strata = data.planes, data.strata
    _, levels, n_words, _ = planes.shape
    for stratum in range(len(strata) - 1):
        for mask in range(0, n_masks, CELLS_AT_ONCE):
            cell = unsigned(stratum * n_masks + mask)
            left = spread(sizes[cell]), spread(sizes[cell + unsigned(1)]), spread(sizes[cell + unsigned(2)])
            for value in range(levels - 1, -1, -1):
                first, second, third = left
                if value or data.has_gaps:
                    plane = (tile * levels + value) * n_words
                    first = second = third = spread(np.int32(0))
                    for word in range(strata[stratum], strata[stratum + 1]):
                        bits = load(planes, (plane + word) * TILE)
                        prefetch(planes, (plane + levels * n_words + word) * TILE)
                        first += popcount(bits & spread(masks[unsigned(mask), unsigned(word)]))
                        second += popcount(bits & spread(masks[unsigned(mask + 1), unsigned(word)]))
                        third += popcount(bits & spread(masks[unsigned(mask + 2), unsigned(word)]))
                    left = left[0] - first, left[1] - second, left[2] - third
                place = (stratum * n_masks + mask) * levels + value
                store(table, place * TILE, first)
                store(table, (place + levels) * TILE, second)
                store(table, (place + 2 * levels) * TILE, third)


@helper
def _count_rows(table: Array, n_cells: int, results: Array, offset: int) -> None:
    lone = rows = spread(np.int32(0))
    for cell in range(n_cells):
        counts = load(table, cell * TILE)
        lone, rows = lone - equal(counts, spread(np.int32(1))), rows + counts
    store(results, offset, lone)
    store(results, results.shape[1] + offset, rows)


@helper
def _sum_terms(table: Array, spans: Array, n_lanes: int, terms: Array, sums: Array, offset: int) -> None:
    """Scalar loads outrun vector gathers. Half the counts come in pairs, which balances loads against shifts."""
    for which in range(len(spans)):
        for lane in range(0, n_lanes, 8):
            a = b = c = d = e = f = g = h = 0
            for cell in range(spans[which, 0] * TILE + lane, spans[which, 1] * TILE, TILE):
                low, high = load_pair(table, cell), load_pair(table, cell + 2)
                a, b = a + terms[np.uint32(low)], b + terms[low >> unsigned(32)]
                c, d = c + terms[np.uint32(high)], d + terms[high >> unsigned(32)]
                e, f = e + terms[np.uint32(table[unsigned(cell + 4)])], f + terms[np.uint32(table[unsigned(cell + 5)])]
                g, h = g + terms[np.uint32(table[unsigned(cell + 6)])], h + terms[np.uint32(table[unsigned(cell + 7)])]
            for step, total in enumerate((a, b, c, d, e, f, g, h)):
                sums[which, unsigned(offset + lane + step)] = total


@helper
def _tiles_before(column: int) -> int:
    """In the runs of all pairs whose higher member is below this column."""
    full, rest = divmod(column - 1, TILE)
    return (full + 1) * (full * TILE // 2 + rest)


@helper
def _subtract_from_pair(pair_tables: Array, place: int, levels: int, table: Array) -> None:
    """The first subtraction reads the pair's table, and the later ones what that left."""
    size = pair_tables.shape[1]
    last = (levels - 1) * size
    for cell in range(0, size, TILE):
        prefetch(pair_tables, (place + 2) * size + cell)
        store(table, last + cell, load(pair_tables, place * size + cell) - load(table, cell))
    for value in range(1, levels - 1):
        for cell in range(0, size, TILE):
            store(table, last + cell, load(table, last + cell) - load(table, value * size + cell))


@kernel
def _empty_masks(data: BitPlanes, order: int) -> tuple[Array, Array]:
    """Masks for the cells of each length of prefix, and where those of each length begin."""
    bounds, n_masks = np.zeros(order + 1, np.int64), 1
    for depth in range(order):
        bounds[depth + 1], n_masks = bounds[depth] + n_masks, n_masks * data.planes.shape[1]
    masks = np.zeros((bounds[order] + CELLS_AT_ONCE, len(data.occupied)), np.int32)
    for word, bits in enumerate(data.occupied):
        masks[0, word] = bits
    return masks, bounds


@kernel
def tables_of_pairs(data: BitPlanes, n_columns: int) -> Array:
    """The counts of all pairs, a tile at a time. There must be no gaps."""
    levels, (masks, _) = data.planes.shape[1], _empty_masks(data, signed(2))
    size = (len(data.strata) - 1) * levels * levels * TILE
    tables = aligned_zeros(_tiles_before(n_columns) * size + CELLS_AT_ONCE * levels * TILE, np.int32)
    sizes = np.zeros(size, np.int32)
    for column in range(1, n_columns):
        _split_masks(masks, signed(0), signed(1), data.planes, column)
        _count_prefix_cells(masks[1:], levels, data.strata, sizes)
        for tile in range((column - 1) // TILE + 1):
            _count_tile(data, tile, masks[1:], levels, sizes, tables[(_tiles_before(column) + tile) * size :])
    return tables[: _tiles_before(n_columns) * size].reshape(_tiles_before(n_columns), size)


@kernel
def plane_sums(
    data: BitPlanes, pair_tables: Array, marginals: Marginals, terms: Array, first: Array, out: Outputs
) -> None:
    """Write the results of the subsets from `first` on. With `pair_tables`, a last stratum is found by subtraction."""
    (additions, spans, n_cells), subset, order = marginals, first.copy(), len(first)
    masks, bounds = _empty_masks(data, order)
    prefix_masks, n_masks = masks[bounds[order - 1] :], bounds[order] - bounds[order - 1]
    sizes, table = np.zeros(spans[0, 1] + CELLS_AT_ONCE, np.int32), aligned_zeros(n_cells * TILE, np.int32)

    done, changed = out.start, order - 1
    while done < out.stop:
        for depth in range(order - changed, order):
            _split_masks(masks, bounds[depth - 1], bounds[depth], data.planes, subset[order - depth])
        if not data.has_gaps:
            _count_prefix_cells(prefix_masks, n_masks, data.strata, sizes)
        stop = subset[0] + run_length(subset, out.stop - done)
        for tile in range(subset[0] // TILE, (stop - 1) // TILE + 1):
            _count_tile(data, tile, prefix_masks, n_masks, sizes, table)
            if len(pair_tables):
                _subtract_from_pair(pair_tables, _tiles_before(subset[1]) + tile, data.planes.shape[1], table)
            place = done + tile * TILE - subset[0]
            _count_rows(table, spans[0, 1], out.rows, place)
            for step in range(len(additions)):
                store(table, additions[step, 0], load(table, additions[step, 1]) + load(table, additions[step, 2]))
            _sum_terms(table, spans, min(TILE, stop - tile * TILE), terms, out.sums, place)
        done += stop - subset[0]
        changed = next_run(subset)
