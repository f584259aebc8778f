"""Gaussian entropies by Schur complements: each column adds the log of its variance given those before it.

Columns are eliminated from the highest index down, eight others at a time. The variances are multiplied up, so that
a subset takes one logarithm.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from infoscape.kernels.compiler import helper, kernel, signed, unsigned
from infoscape.kernels.lanes import LANES, aligned_zeros, if_above, load, load_first, spread, store
from infoscape.kernels.walk import next_run, run_length
from infoscape.lattice.ranks import Array

SINGULAR_SHARE = 2.0**-42
"""A column is a linear function of others when they leave less than this share of its variance."""
SINGULAR_BITS = 2.0**18
"""What such a column subtracts, in place of infinity, so that it can cancel between the terms of a measure."""
_SMALLEST_PRODUCT = 2.0**-128
_ROOT_OF_HALF = int(np.sqrt(0.5).view(np.int64))


class Moments(NamedTuple):
    covariance: Array
    offsets: Array
    """What each column adds to an entropy besides the log of its variance."""
    penalties: Array
    """What it adds instead if it is singular: -SINGULAR_BITS, or 0 for a constant."""
    corrections: Array
    """What a column adds after each number of others. NaN once the rows run out."""


# For each tile of columns, the state has a row of lanes for each of these. The last three come again for each depth:
# a column's variance given that many pivots, its covariance with the next pivot, and its regression on that pivot.
LEAST, OFFSET, PENALTY, RESIDUAL, SHARED, SLOPE = range(0, 6 * LANES, LANES)
DEPTH = 3 * LANES


class _Entropy(NamedTuple):
    """Half the log of `product`, plus `bits`."""

    product: float
    bits: float
    depth: int
    """How many columns were regular."""


@kernel
def _empty_state(depth: int, n_columns: int) -> Array:
    n_tiles = n_columns // LANES + 1
    return aligned_zeros(n_tiles * (depth + 2) * DEPTH, np.float64).reshape(n_tiles, (depth + 2) * DEPTH)


@helper
def _cell(state: Array, column: int, row: int) -> float:
    return state[unsigned(column >> 3), unsigned(row + (column & 7))]


@helper
def _enter(state: Array, place: int, moments: Moments, column: int) -> None:
    tile, lane, variance = place // LANES, place % LANES, moments.covariance[column, column]
    state[tile, LEAST + lane], state[tile, RESIDUAL + lane] = SINGULAR_SHARE * variance, variance
    state[tile, OFFSET + lane], state[tile, PENALTY + lane] = moments.offsets[column], moments.penalties[column]


@helper
def _covariances(covariance: Array, state: Array, depth: int, pivot: int, tile: int) -> Any:
    """Of the pivot with a tile's columns before it, given the earlier pivots."""
    shared = load_first(covariance, pivot * covariance.shape[1] + tile * LANES, pivot - tile * LANES)
    for row in range(0, depth * DEPTH, DEPTH):
        shared -= spread(_cell(state, pivot, row + SLOPE)) * load(state, tile * state.shape[1] + row + SHARED)
    return shared


@helper
def _next_term(state: Array, corrections: Array, depth: int, pivot: int) -> tuple[float, bool, float]:
    """A column's variance given the pivots so far, whether it is regular, and what it adds besides the log of that."""
    variance, correction = _cell(state, pivot, depth * DEPTH + RESIDUAL), corrections[unsigned(depth)]
    if variance > _cell(state, pivot, LEAST):
        return variance, True, _cell(state, pivot, OFFSET) + correction
    return variance, False, _cell(state, pivot, PENALTY) + 0 * correction


@helper
def _joined(entropy: _Entropy, corrections: Array, covariance: Array, state: Array, pivot: int) -> _Entropy:
    """The entropy with one more column, whose share is taken out of the columns before it."""
    product, bits, depth = entropy
    variance, is_regular, more = _next_term(state, corrections, depth, pivot)
    if not is_regular:
        return _Entropy(product, bits + more, depth)
    for tile in range((pivot + 7) >> 3):
        shared, here = _covariances(covariance, state, depth, pivot, tile), tile * state.shape[1] + depth * DEPTH
        slopes = shared * spread(1 / variance)
        store(state, here + SHARED, shared)
        store(state, here + SLOPE, slopes)
        store(state, here + DEPTH + RESIDUAL, load(state, here + RESIDUAL) - shared * slopes)
    product, bits = product * variance, bits + more
    if not _SMALLEST_PRODUCT < product < 1 / _SMALLEST_PRODUCT:
        product, bits = 1.0, bits + _half_log2(product)
    return _Entropy(product, bits, depth + 1)


@helper
def _half_log2(value: float) -> float:
    """Plain arithmetic, which vectorises and is the same on every machine: the series of artanh, on the mantissa."""
    bits = np.float64(value).view(np.int64)
    exponent = (bits - _ROOT_OF_HALF) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)
    ratio, series = (mantissa - 1) / (mantissa + 1), 0.0
    for power in range(10, -1, -1):
        series = series * (ratio * ratio) + 1 / (2 * power + 1) / math.log(2)
    return exponent / 2 + ratio * series


@helper
def _write_run(
    entropy: _Entropy, moments: Moments, state: Array, slots: Array, length: int, bits: Array, products: Array, at: int
) -> None:
    """Add the last two slots. They need no division, since their determinant is ab - c^2."""
    (product, prefix, depth), pivot, scale, is_regular = entropy, signed(0), 1.0, False
    if len(slots) > 1:
        pivot = slots[1]
        variance, is_regular, more = _next_term(state, moments.corrections, depth, pivot)
        scale, prefix = variance if is_regular else 1.0, prefix + more
    correction = moments.corrections[unsigned(depth + is_regular)]
    for tile in range(slots[0] >> 3, (slots[0] + length + 7) >> 3):
        here, place = tile * state.shape[1], at + tile * LANES - slots[0]
        pairs = spread(scale) * load(state, here + depth * DEPTH + RESIDUAL)
        if is_regular:
            shared = _covariances(moments.covariance, state, depth, pivot, tile)
            pairs -= shared * shared
        least = spread(scale) * load(state, here + LEAST)
        regular = load(state, here + OFFSET) + spread(correction)
        singular = load(state, here + PENALTY) + spread(0 * correction)
        store(bits, place, spread(prefix) + if_above(pairs, least, regular, singular))
        store(products, place, spread(product) * if_above(pairs, least, pairs, spread(scale)))


@kernel
def run_entropies(moments: Moments, n_fixed: int, first: Array, count: int) -> Array:
    """The entropies of `count` subsets from `first` on, each joined by the last `n_fixed` columns."""
    n_columns, order = len(moments.offsets), len(first)
    n_slots = order + n_fixed
    slots, state = np.empty(n_slots, np.int64), _empty_state(n_slots, n_columns)
    for slot in range(n_slots):
        slots[slot] = first[slot] if slot < order else n_columns - n_slots + slot
    for column in range(n_columns):
        _enter(state, column, moments, column)
    # Index s of these holds the entropy of the slots from s up.
    products, bits, depths = np.empty(n_slots + 1), np.empty(n_slots + 1), np.empty(n_slots + 1, np.int64)
    products[n_slots], bits[n_slots], depths[n_slots] = 1.0, 0.0, 0
    # Whole tiles are written, so there is room before the block and after it.
    subset, out, last_products = slots[:order], np.empty(count + 2 * LANES), np.empty(count + 2 * LANES)
    done, changed, corrections = signed(0), n_slots - 1, moments.corrections
    while done < count:
        entropy = _Entropy(products[unsigned(changed + 1)], bits[unsigned(changed + 1)], depths[unsigned(changed + 1)])
        for slot in range(changed, 1, -1):
            entropy = _joined(entropy, corrections, moments.covariance, state, slots[unsigned(slot)])
            products[unsigned(slot)], bits[unsigned(slot)], depths[unsigned(slot)] = entropy
        length = run_length(subset, count - done)
        _write_run(entropy, moments, state, slots, length, out, last_products, LANES + done)
        done, changed = done + length, next_run(subset)
    out, last_products = out[LANES:-LANES], last_products[LANES:-LANES]
    for index in range(count):
        out[index] += _half_log2(last_products[index])
    return out


@kernel
def listed_entropies(moments: Moments, subsets: Array, masks: Array) -> Array:
    """The entropy of each mask of each subset. A subset's columns are eliminated from its last slot down."""
    width = subsets.shape[1]
    state, covariance = _empty_state(width, width), np.empty((width, width))
    out, columns = np.empty((len(masks), len(subsets))), np.empty(width, np.int64)
    for index in range(len(subsets)):
        for which in range(len(masks)):
            size = 0
            for slot in range(width):
                columns[size] = subsets[index, slot]
                size += masks[which, slot]
            for place in range(size):
                for other in range(place):
                    covariance[place, other] = moments.covariance[columns[place], columns[other]]
                _enter(state, place, moments, columns[place])
            entropy = _Entropy(1.0, 0.0, signed(0))
            for place in range(size - 1, -1, -1):
                entropy = _joined(entropy, moments.corrections, covariance, state, place)
            out[which, index] = entropy.bits + _half_log2(entropy.product)
    return out
