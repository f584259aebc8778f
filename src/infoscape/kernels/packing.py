"""Codes as bit planes.

`planes[tile, value, word, lane]` has a bit for each row in which column `16 * tile + lane` holds that value; a
missing cell has none. Rows are sorted into strata (the cells of the target and the condition) that start on
word boundaries, so strata cost no extra counting.
"""

from typing import NamedTuple

import numpy as np

from infoscape.kernels.compiler import kernel, unsigned
from infoscape.kernels.lanes import (
    NARROW_LANES,
    aligned_zeros,
    equal,
    load_bytes,
    prefetch,
    spread,
    store,
)
from infoscape.lattice.ranks import Array

TILE = NARROW_LANES
WORD = 32


class BitPlanes(NamedTuple):
    planes: Array
    occupied: Array
    """The bits of each word that stand for rows."""
    strata: Array
    """The first word of each stratum, and the end of the last."""
    has_gaps: bool


@kernel
def bit_planes(tiles: Array, levels: int, strata: Array, n_strata: int, has_gaps: bool) -> BitPlanes:
    """`tiles[tile, row, lane]` holds the codes, and ends in a row of gaps. Rows past the last stratum are dropped."""
    bounds, cursor = np.zeros(n_strata + 1, np.int64), np.zeros(n_strata + 1, np.int64)
    for stratum in strata:
        cursor[min(stratum, n_strata)] += 1
    for stratum in range(n_strata):
        bounds[stratum + 1] = bounds[stratum] + (cursor[stratum] + WORD - 1) // WORD
        cursor[stratum] = WORD * bounds[stratum]
    n_words = bounds[n_strata]
    rows, occupied = np.empty(WORD * n_words, np.int64), np.zeros(n_words, np.int32)
    for bit in range(len(rows)):
        rows[bit] = len(strata)
    for row, stratum in enumerate(strata):
        if stratum < n_strata:
            bit = cursor[stratum]
            rows[bit], cursor[stratum] = row, bit + 1
            occupied[bit // WORD] |= 1 << bit % WORD
    planes = aligned_zeros(len(tiles) * levels * n_words * TILE, np.int32).reshape(len(tiles), levels, n_words, TILE)
    for tile in range(len(tiles)):
        for word in range(n_words):
            for value in range(0, levels, 3):
                first = second = third = spread(np.int32(0))
                for bit in range(WORD):
                    place = (tile * tiles.shape[1] + rows[unsigned(WORD * word + bit)]) * TILE
                    codes = load_bytes(tiles, place)
                    prefetch(tiles, place + tiles.shape[1] * TILE)
                    first |= equal(codes, spread(np.int32(value))) & spread(np.int32(1 << bit))
                    second |= equal(codes, spread(np.int32(value + 1))) & spread(np.int32(1 << bit))
                    third |= equal(codes, spread(np.int32(value + 2))) & spread(np.int32(1 << bit))
                # Downwards, so that a value past the last is overwritten.
                for step, bits in ((2, third), (1, second), (0, first)):
                    store(planes, ((tile * levels + min(value + step, levels - 1)) * n_words + word) * TILE, bits)
    return BitPlanes(planes, occupied, bounds, has_gaps)
