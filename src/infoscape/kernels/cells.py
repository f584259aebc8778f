"""The plain counting kernel: any list of subsets, any terms, weights and gaps. It shares no work."""

import numpy as np

from infoscape.kernels.cell_terms import CellTerms, term
from infoscape.kernels.compiler import helper, kernel, unsigned
from infoscape.lattice.ranks import Array

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@helper
def slot_bits(n_rows: int) -> int:
    bits = 2
    while 1 << bits < 2 * n_rows:
        bits += 1
    return bits


@helper
def renumber(keys: Array, slots: Array) -> int:
    """Renumber the keys from 0 through a hash table, `slots`. Returns how many differ."""
    n_slots, shift = len(slots), np.uint64(64 - slot_bits(len(keys)))
    for slot in range(n_slots):
        slots[slot, 0] = -1
    distinct = 0
    for row in range(len(keys)):
        key = keys[row]
        slot = np.int64((np.uint64(key) * _GOLDEN_RATIO) >> shift)  # type: ignore[assignment]
        while slots[slot, 0] != key and slots[slot, 0] >= 0:
            slot = (slot + 1) & (n_slots - 1)
        if slots[slot, 0] < 0:
            slots[slot, 0], slots[slot, 1] = key, distinct
            distinct += 1
        keys[row] = slots[slot, 1]
    return distinct


@helper
def join_columns(codes: Array, levels: Array, columns: Array, mask: Array, keys: Array, slots: Array) -> int:
    """Give each row a key for its cell in the masked columns. Returns a bound on the keys, at most len(slots)."""
    for row in range(len(keys)):
        keys[row] = 0
    span = 1
    for place in range(len(columns)):
        column = columns[place]
        size = levels[column]
        if mask[place] and size > 1:
            if span > 2**62 // size:
                span = renumber(keys, slots)
            for row in range(len(keys)):
                keys[row] = keys[row] * size + max(codes[column, row], 0)
            span *= size
    return span if span <= len(slots) else renumber(keys, slots)


@kernel
def joint_keys(codes: Array, levels: Array) -> Array:
    """A small integer for each row, equal where rows agree in all columns."""
    n_columns, n_rows = codes.shape
    keys, slots = np.empty(n_rows, np.int64), np.empty((1 << slot_bits(n_rows), 2), np.int64)
    join_columns(codes, levels, np.arange(n_columns), np.ones(n_columns, np.bool_), keys, slots)
    return keys


@kernel
def plain_sums(
    codes: Array, levels: Array, weights: Array, subsets: Array, masks: Array, terms: CellTerms
) -> tuple[Array, Array, Array]:
    """For each subset: the sum of cell terms under each mask, the lone rows under the first, and its rows.

    Only the rows that are complete in the subset count.
    """
    n_rows = codes.shape[1]
    keys, slots = np.empty(n_rows, np.int64), np.empty((1 << slot_bits(n_rows), 2), np.int64)
    counts, usable = np.empty(len(slots), np.int64), np.empty(n_rows, np.int64)
    sums = np.empty((len(masks), len(subsets)), np.int64)
    alone, rows = np.empty(len(subsets), np.int64), np.empty(len(subsets), np.int64)
    for index in range(len(subsets)):
        for row in range(n_rows):
            usable[row] = weights[row]
        for column in subsets[index]:
            for row in range(n_rows):
                usable[row] *= codes[column, row] >= 0
        for which in range(len(masks)):
            span = join_columns(codes, levels, subsets[index], masks[which], keys, slots)
            for cell in range(span):
                counts[cell] = 0
            for row in range(n_rows):
                counts[unsigned(keys[row])] += usable[row]
            total = lone = seen = 0
            for cell in range(span):
                total += term(terms, counts[cell])
                lone += counts[cell] == 1
                seen += counts[cell]
            sums[which, index] = total
            if which == 0:
                alone[index], rows[index] = lone, seen
    return sums, alone, rows
