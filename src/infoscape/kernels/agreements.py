"""Count within small cells by comparing their rows, for all pairs of lowest members at once.

A row that agrees with r earlier rows of its cell, in both columns of a pair, raises a count from r to r + 1. So a sum
over cells needs only how many rows have each r. An *item* has a bit for each of 32 rows and a lane for each column,
set where the row agrees with its d-th predecessor. The AND of two columns' items is summed over d in binary, with
one word for each digit.
"""

from typing import NamedTuple

import numpy as np

from infoscape.kernels.compiler import helper, kernel, loop, signed, unsigned
from infoscape.kernels.lanes import NARROW_LANES, aligned_zeros, any_of, equal, load, popcount, spread, store, without
from infoscape.lattice.ranks import Array

LARGEST_CELL = 256
"""What eight binary digits can count."""
WORD = 32
MOST_ITEMS = 512


class Chains(NamedTuple):
    """The rows of each small cell, linked. Two rows follow the real ones: nobody, who ends each chain, and padding."""

    codes: Array
    """The table by rows, in whole tiles of columns. The last two rows agree with no other."""
    previous: Array
    depth: Array
    """How many rows of its cell come before each row."""
    listed: Array
    """The rows of small cells."""
    ordered: Array
    """Those that have predecessors, deepest first."""
    tally: Array
    items: Array
    ranks: Array


@kernel
def empty_chains(codes: Array) -> Chains:
    n_rows, nobody = len(codes), len(codes) - 2
    previous, depth = np.empty(n_rows, np.int32), np.empty(n_rows, np.int32)
    previous[nobody], previous[nobody + 1], depth[nobody] = nobody, nobody, -1
    listed, ordered = np.empty(n_rows + WORD, np.int32), np.empty(n_rows + WORD, np.int32)
    items = aligned_zeros(codes.shape[1] * MOST_ITEMS, np.int32)
    ranks = aligned_zeros(LARGEST_CELL * NARROW_LANES, np.int32)
    return Chains(codes, previous, depth, listed, ordered, np.empty(LARGEST_CELL, np.int64), items, ranks)


@helper
def order_by_depth(chains: Chains, n_listed: int, largest: int, steps: Array) -> tuple[int, int, int]:
    """Returns the rows that have predecessors, and how the sum of terms and the lone rows change if they had none."""
    tally, depth, n_ordered, gain = chains.tally, chains.depth, 0, 0
    for rank in range(largest):
        tally[rank] = 0
    for place in range(n_listed):
        tally[unsigned(depth[unsigned(chains.listed[place])])] += 1
    n_first, n_second = tally[0], tally[1]
    for rank in range(largest - 1, -1, -1):
        if tally[rank]:
            gain += tally[rank] * (steps[0] - steps[2 * rank])
        tally[rank], n_ordered = n_ordered, n_ordered + tally[rank]
    for place in range(n_listed):
        row = chains.listed[place]
        rank = unsigned(depth[unsigned(row)])
        chains.ordered[unsigned(tally[rank])] = row
        tally[rank] += 1
    n_ordered -= n_first
    for place in range(n_ordered, n_ordered + WORD):
        chains.ordered[place] = len(chains.codes) - 1
    return n_ordered, gain, n_ordered + n_second


@helper
def _items_of_word(chains: Chains, place: int) -> int:
    """As many as its first row has predecessors, made even."""
    return (chains.depth[unsigned(chains.ordered[unsigned(place)])] + 1) & -2


@loop
def _compare(chains: Chains, start: int, n_ordered: int, n_tiles: int) -> int:
    """Write the items of as many words as fit. Returns the place in `ordered` where it stopped."""
    codes, rows, partners, width, item = chains.codes, chains.ordered, chains.listed, chains.codes.shape[1], 0
    while start < n_ordered and item + _items_of_word(chains, start) <= MOST_ITEMS:
        for bit in range(WORD):
            partners[bit] = rows[unsigned(start + bit)]
        for _ in range(_items_of_word(chains, start)):
            for bit in range(WORD):
                partners[bit] = chains.previous[unsigned(partners[bit])]
            for tile in range(n_tiles):
                agreed, column = spread(np.int32(0)), tile * NARROW_LANES
                for bit in range(WORD):
                    own = load(codes, rows[unsigned(start + bit)] * width + column)
                    agreed |= equal(own, load(codes, partners[bit] * width + column)) & spread(np.int32(1 << bit))
                store(chains.items, (tile * MOST_ITEMS + item) * NARROW_LANES, agreed)
            item += 1
        start += WORD
    return start


@helper
def _tally(ranks: Array, rank: int, rows: Array) -> None:
    store(ranks, rank * NARROW_LANES, load(ranks, rank * NARROW_LANES) + popcount(rows))


@helper
def _count_ranks(chains: Chains, start: int, stop: int, tile: int, column: int) -> int:
    """Tally the rows of each rank, for one column with each of a tile's. Returns a bound on the ranks."""
    items, ranks, zero, bound = chains.items, chains.ranks, spread(np.int32(0)), 0
    at = tile * MOST_ITEMS * NARROW_LANES
    across = column // NARROW_LANES * MOST_ITEMS * NARROW_LANES + column % NARROW_LANES - at
    for place in range(start, stop, WORD):
        d1 = d2 = d4 = d8 = d16 = d32 = d64 = d128 = zero
        for _ in range(_items_of_word(chains, place) >> 1):
            a = load(items, at) & spread(items[unsigned(at + across)])
            b = load(items, at + NARROW_LANES) & spread(items[unsigned(at + across + NARROW_LANES)])
            d1, carry = d1 ^ a ^ b, (a & b) | (d1 & (a | b))
            d2, carry = d2 ^ carry, d2 & carry
            d4, carry = d4 ^ carry, d4 & carry
            d8, carry = d8 ^ carry, d8 & carry
            d16, carry = d16 ^ carry, d16 & carry
            d32, carry = d32 ^ carry, d32 & carry
            d64, d128 = d64 ^ carry, d128 | (d64 & carry)
            at += 2 * NARROW_LANES
        # Take off the rows of the four lowest ranks, subtract four from the others, and repeat.
        left, rank = spread(np.int32(-1)), signed(0)
        while True:
            higher = (d4 | d8 | d16 | d32 | d64 | d128) & left
            here = without(left, higher)
            _tally(ranks, rank, without(here, d1 | d2))
            _tally(ranks, rank + 1, without(here & d1, d2))
            _tally(ranks, rank + 2, without(here & d2, d1))
            _tally(ranks, rank + 3, here & d1 & d2)
            left, rank = higher, rank + 4
            if not any_of(left):
                break
            d4, borrow = d4 ^ left, without(left, d4)
            d8, borrow = d8 ^ borrow, without(borrow, d8)
            d16, borrow = d16 ^ borrow, without(borrow, d16)
            d32, borrow = d32 ^ borrow, without(borrow, d32)
            d64, d128 = d64 ^ borrow, d128 ^ without(borrow, d64)
        bound = max(bound, rank)
    return bound


@helper
def _weigh_ranks(ranks: Array, bound: int, steps: Array, changes: Array) -> None:
    """Turn the tally, which this clears, into each lane's change of the sum of terms, and then of the lone rows."""
    for lane in range(NARROW_LANES):
        changes[lane], changes[NARROW_LANES + lane] = 0, -ranks[NARROW_LANES + lane]
    store(ranks, 0, spread(np.int32(0)))
    for rank in range(1, min(bound, len(steps) // 2)):
        step = steps[unsigned(2 * rank)] - steps[0]
        for lane in range(NARROW_LANES):
            rows = ranks[unsigned(rank * NARROW_LANES + lane)]
            changes[lane] += rows * step
            changes[NARROW_LANES + lane] -= rows
        store(ranks, rank * NARROW_LANES, spread(np.int32(0)))


@helper
def add_agreements(chains: Chains, n_ordered: int, steps: Array, subset: Array, sums: Array, alone: Array) -> None:
    """Add what agreeing rows change, to the subsets from this one on. They differ in their lowest two members only."""
    changes, start = chains.tally, signed(0)
    while start < n_ordered:
        stop = _compare(chains, start, n_ordered, (subset[2] - 1) // NARROW_LANES + 1)
        done, lowest, column = 0, subset[0], subset[1]
        while done < len(sums):
            end = min(column, lowest + len(sums) - done)
            for tile in range(lowest // NARROW_LANES, (end - 1) // NARROW_LANES + 1):
                _weigh_ranks(chains.ranks, _count_ranks(chains, start, stop, tile, column), steps, changes)
                for member in range(max(lowest, tile * NARROW_LANES), min(end, (tile + 1) * NARROW_LANES)):
                    place, lane = unsigned(done + member - lowest), member - tile * NARROW_LANES
                    sums[place] += changes[unsigned(lane)]
                    alone[place] += changes[unsigned(NARROW_LANES + lane)]
            done, lowest, column = done + end - lowest, 0, column + 1
        start = stop
