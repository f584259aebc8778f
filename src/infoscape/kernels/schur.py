"""Gaussian entropies by Schur complements: each column adds the log of its variance given those before it.

Columns are eliminated from the highest index down. Row j of `factor` holds column j's loadings on the columns
eliminated so far, and `residual[depth, j]` its variance given the first `depth` of them.
"""

import math
from typing import NamedTuple

import numpy as np

from infoscape.kernels.compiler import helper, kernel, unsigned
from infoscape.kernels.walk import next_run, run_length
from infoscape.lattice.ranks import Array

SINGULAR_SHARE = 2.0**-42
"""A column is a linear function of others when they leave less than this share of its variance."""
SINGULAR_BITS = 2.0**18
"""What such a column subtracts, in place of infinity, so that it can cancel between the terms of a measure."""


class Moments(NamedTuple):
    covariance: Array
    offsets: Array
    """What each column adds to an entropy besides the log of its variance."""
    penalties: Array
    """What it adds instead if it is singular: -SINGULAR_BITS, or 0 for a constant."""
    corrections: Array
    """What a column adds after each number of others. NaN once the rows run out."""


@helper
def _is_regular(moments: Moments, column: int, variance: float) -> bool:
    return variance > SINGULAR_SHARE * moments.covariance[unsigned(column), unsigned(column)]


@helper
def _added_entropy(moments: Moments, column: int, variance: float, rank: int) -> float:
    correction = moments.corrections[unsigned(rank)]
    if _is_regular(moments, column, variance):
        return math.log(variance) * (0.5 / math.log(2)) + moments.offsets[unsigned(column)] + correction
    return moments.penalties[unsigned(column)] + 0 * correction


@helper
def _eliminate(moments: Moments, factor: Array, residual: Array, depth: int, pivot: int, others: Array) -> None:
    """Take the pivot's share out of the `others`."""
    scale = 1 / math.sqrt(residual[depth, pivot])
    row, level = unsigned(pivot), unsigned(depth)
    for other in others:
        column = unsigned(other)
        shared = moments.covariance[row, column]
        for earlier in range(level):
            shared -= factor[row, earlier] * factor[column, earlier]
        loading = factor[column, level] = shared * scale
        residual[level + unsigned(1), column] = residual[level, column] - loading * loading


@kernel
def run_entropies(moments: Moments, n_fixed: int, first: Array, count: int) -> Array:
    """The entropies of `count` subsets from `first` on, each joined by the last `n_fixed` columns."""
    n_columns, order = len(moments.offsets), len(first)
    slots = np.arange(n_columns - n_fixed - order, n_columns)
    subset, every, out = slots[:order], np.arange(n_columns), np.empty(count)
    for slot in range(order):
        subset[slot] = first[slot]
    factor, residual = np.empty((n_columns, len(slots))), np.empty((len(slots), n_columns))
    for column in range(n_columns):
        residual[0, column] = moments.covariance[column, column]
    # Index s of these holds the state once the slots from s up are eliminated.
    entropy, rank = np.zeros(len(slots) + 1), np.zeros(len(slots) + 1, np.int64)
    done, changed = 0, len(slots) - 1
    while done < count:
        for slot in range(changed, 0, -1):
            pivot, depth = slots[unsigned(slot)], rank[unsigned(slot + 1)]
            variance = residual[unsigned(depth), unsigned(pivot)]
            entropy[unsigned(slot)] = entropy[unsigned(slot + 1)] + _added_entropy(moments, pivot, variance, depth)
            if _is_regular(moments, pivot, variance):
                _eliminate(moments, factor, residual, depth, pivot, every[:pivot])
                depth += 1
            rank[unsigned(slot)] = depth
        prefix, depth = entropy[1], rank[1]
        for column in range(subset[0], subset[0] + run_length(subset, count - done)):
            variance = residual[unsigned(depth), unsigned(column)]
            out[unsigned(done)] = prefix + _added_entropy(moments, column, variance, depth)
            done += 1
        changed = next_run(subset)
    return out


@kernel
def listed_entropies(moments: Moments, subsets: Array, masks: Array) -> Array:
    """The entropy of each mask of each subset. A subset's columns are eliminated from its last slot down."""
    n_columns, width = len(moments.offsets), subsets.shape[1]
    factor, residual = np.empty((n_columns, width)), np.empty((width + 1, n_columns))
    out, columns = np.zeros((len(masks), len(subsets))), np.empty(width, np.int64)
    for index in range(len(subsets)):
        for which in range(len(masks)):
            size = depth = 0
            for slot in range(width):
                column = columns[size] = subsets[index, slot]
                residual[0, column] = moments.covariance[column, column]
                size += masks[which, slot]
            for place in range(size - 1, -1, -1):
                pivot = columns[place]
                variance = residual[depth, pivot]
                out[which, index] += _added_entropy(moments, pivot, variance, depth)
                if _is_regular(moments, pivot, variance):
                    _eliminate(moments, factor, residual, depth, pivot, columns[:place])
                    depth += 1
    return out
