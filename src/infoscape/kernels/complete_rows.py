"""Gaussian entropies where gaps give each subset rows of its own, and so a covariance of its own."""

from typing import NamedTuple

import numpy as np

from infoscape.kernels.compiler import kernel, loop, unsigned
from infoscape.kernels.lanes import LANES, load, spread, store
from infoscape.kernels.schur import SINGULAR_BITS, Moments, listed_entropies
from infoscape.lattice.ranks import Array


class Scales(NamedTuple):
    """What stands for a column's levels: fixed values, or scores of their ranks among a subset's rows."""

    values: Array
    starts: Array
    """Where each column's values begin, or for ranks each subset's. Those run over 2 * rank - 1, from 0."""
    are_ranks: bool
    n_levels: Array


@loop
def _list_complete(codes: Array, columns: Array, rows: Array) -> int:
    for row in range(len(rows)):
        rows[row] = 0
    for column in columns:
        for row in range(len(rows)):
            rows[row] |= codes[column, row]
    count = 0
    for row in range(len(rows)):
        rows[unsigned(count)], count = row, count + (rows[row] >= 0)
    return count


@kernel
def complete_counts(codes: Array, subsets: Array) -> Array:
    counts, rows = np.empty(len(subsets), np.int64), np.empty(codes.shape[1], np.int32)
    for index in range(len(subsets)):
        counts[index] = _list_complete(codes, subsets[index], rows)
    return counts


@loop
def _write_ranks(codes: Array, rows: Array, ranks: Array) -> None:
    """For each level, twice its average rank among these rows, less 1."""
    for level in range(len(ranks)):
        ranks[level] = 0
    for row in rows:
        ranks[unsigned(codes[unsigned(row)])] += 1
    below = 0
    for level in range(len(ranks)):
        ranks[level], below = 2 * below + ranks[level], below + ranks[level]


@loop
def _centre(values: Array, count: int) -> None:
    """Moving to the first row leaves a constant at exactly zero, which its mean might not. The padding is zero."""
    first, total = values[0], 0.0
    for place in range(count):
        total += values[place] - first
    for place in range(count):
        values[place] = values[place] - first - total / count
    for place in range(count, count + LANES):
        values[place] = 0


@loop
def _dot(left: Array, right: Array, count: int, lanes: Array) -> float:
    """In a fixed order, so that it is the same on every machine."""
    sums, total = spread(0.0), 0.0
    for place in range(0, count, LANES):
        sums += load(left, place) * load(right, place)
    store(lanes, 0, sums)
    for value in lanes:
        total += value
    return total


@kernel
def complete_entropies(codes: Array, scales: Scales, subsets: Array, masks: Array, corrections: Array) -> Array:
    """The entropy of each mask of each subset, without offsets. `corrections` has a row for each subset."""
    n_rows, width = codes.shape[1], subsets.shape[1]
    rows, ranks, lanes = np.empty(n_rows, np.int32), np.empty(scales.n_levels.max(), np.int64), np.empty(LANES)
    values, out = np.empty((width, n_rows + LANES)), np.empty((len(masks), len(subsets)))
    covariance, offsets, penalties = np.empty((width, width)), np.zeros(width), np.empty(width)
    slots = np.arange(width).reshape(1, width)
    for index in range(len(subsets)):
        count = _list_complete(codes, subsets[index], rows)
        for slot in range(width):
            column = subsets[index, slot]
            start = scales.starts[index if scales.are_ranks else column]
            if scales.are_ranks:
                _write_ranks(codes[column], rows[:count], ranks[: scales.n_levels[column]])
            for place in range(count):
                level = unsigned(codes[column, unsigned(rows[place])])
                values[slot, place] = scales.values[
                    unsigned(start + (ranks[level] if scales.are_ranks else np.intp(level)))
                ]
            _centre(values[slot], count)
            for other in range(slot + 1):
                shared = _dot(values[slot], values[other], count, lanes) / max(1, count - 1)
                covariance[slot, other] = covariance[other, slot] = shared
            penalties[slot] = -SINGULAR_BITS * (covariance[slot, slot] > 0)
        entropies = listed_entropies(Moments(covariance, offsets, penalties, corrections[index]), slots, masks)
        for which in range(len(masks)):
            out[which, index] = entropies[which, 0]
    return out
