"""The counting kernel for triples of complete columns with at most three values, such as genotypes.

A thread counts 8 of a triple's 27 cells, by AND and popcount. The others follow from the tables of its three pairs.
`planes[value, word, column]` has a bit for each row. Strata start on word boundaries, and those of one cell of the
condition are adjacent.
"""

from typing import NamedTuple

import cupy
from cupyx import jit
from numpy import int32, int64, uint64

from infoscape.kernels.cuda import compiler
from infoscape.kernels.cuda.compiler import Value, item, launch, popcount, rawkernel
from infoscape.kernels.cuda.walk import binomials_of, highest_member
from infoscape.lattice.ranks import Array, Block

LEVELS = 3
WORD = 64
CELLS = LEVELS**3


class Planes(NamedTuple):
    """On the card."""

    planes: Array
    strata: Array
    """The first word of each stratum, and the end of the last."""
    closes: Array
    """Whether a stratum is the last in its cell of the condition."""
    pairs: Array
    """`pairs[stratum, 3 * a + b, rank]` counts the rows with a in a pair's higher column and b in its lower."""


def planes_of(codes: Array, rows: Array, strata: Array, closes: Array) -> Planes:
    """`rows[word, bit]` is the row that a bit stands for, or negative. All are on the card."""
    planes, whole = cupy.empty((LEVELS, len(rows), len(codes)), uint64), Block.whole(len(codes), 2)
    pairs = cupy.empty((len(closes), LEVELS**2, whole.size), int32)
    launch(_pack, len(rows) * len(codes), codes, rows, planes)
    launch(_count_pairs, whole.size, planes, strata, binomials_of(whole), pairs)
    return Planes(planes, strata, closes, pairs)


def triple_sums(data: Planes, terms: Array, block: Block) -> Array:
    """Three rows: the sum of cell terms with the target, the sum without it, and the lone rows with it."""
    out = cupy.empty((3, block.size), int64)
    arguments = *data, terms, binomials_of(block), int64(block.start), out
    launch(_count_triples, block.size, *arguments, shared_bytes=2 * CELLS * 4 * compiler.THREADS)
    return out


@rawkernel()
def _pack(codes: Value, rows: Value, planes: Value) -> None:
    word = item() // len(codes)
    column = item() - word * len(codes)
    if word >= len(rows):
        return
    for value in range(LEVELS):
        bits = uint64(0)
        for bit in range(WORD):
            if rows[word, bit] >= 0:
                bits |= uint64(codes[column, rows[word, bit]] == value) << uint64(bit)
        planes[value, word, column] = bits


@rawkernel()
def _count_pairs(planes: Value, strata: Value, binomials: Value, pairs: Value) -> None:
    rank = item()
    if rank >= pairs.shape[2]:
        return
    high = highest_member(binomials, 2, rank, int32(planes.shape[2]))
    low = int32(rank - binomials[2, high])
    for stratum in range(int32(len(pairs))):
        for a in range(LEVELS):
            for b in range(LEVELS):
                count = 0
                for word in range(strata[stratum], strata[stratum + 1]):
                    count += popcount(planes[a, word, high] & planes[b, word, low])
                pairs[stratum, LEVELS * a + b, rank] = count


@rawkernel(device=True)
def _at(a: Value, b: Value, c: Value) -> Value:
    """Where the calling thread keeps a cell. The threads' tables interleave."""
    return ((a * LEVELS + b) * LEVELS + c) * int32(jit.blockDim.x) + int32(jit.threadIdx.x)


@rawkernel(device=True)
def _count_nonzero(table: Value, planes: Value, start: Value, stop: Value, high: Value, mid: Value, low: Value) -> None:
    """The cells in which no column has the value 0."""
    n111, n112, n121, n122, n211, n212, n221, n222 = 0, 0, 0, 0, 0, 0, 0, 0
    for word in range(start, stop):
        a1, a2 = planes[1, word, high], planes[2, word, high]
        b1, b2 = planes[1, word, mid], planes[2, word, mid]
        c1, c2 = planes[1, word, low], planes[2, word, low]
        n111, n112 = n111 + popcount(a1 & b1 & c1), n112 + popcount(a1 & b1 & c2)
        n121, n122 = n121 + popcount(a1 & b2 & c1), n122 + popcount(a1 & b2 & c2)
        n211, n212 = n211 + popcount(a2 & b1 & c1), n212 + popcount(a2 & b1 & c2)
        n221, n222 = n221 + popcount(a2 & b2 & c1), n222 + popcount(a2 & b2 & c2)
    table[_at(1, 1, 1)], table[_at(1, 1, 2)], table[_at(1, 2, 1)], table[_at(1, 2, 2)] = n111, n112, n121, n122
    table[_at(2, 1, 1)], table[_at(2, 1, 2)], table[_at(2, 2, 1)], table[_at(2, 2, 2)] = n211, n212, n221, n222


@rawkernel(device=True)
def _complete(table: Value, pairs: Value, high_mid: Value, high_low: Value, mid_low: Value) -> None:
    """The cell of a column's value 0 has what its other two leave of a cell of the other columns."""
    for a in range(1, LEVELS):
        for b in range(1, LEVELS):
            table[_at(a, b, 0)] = pairs[LEVELS * a + b, high_mid] - table[_at(a, b, 1)] - table[_at(a, b, 2)]
        for c in range(LEVELS):
            table[_at(a, 0, c)] = pairs[LEVELS * a + c, high_low] - table[_at(a, 1, c)] - table[_at(a, 2, c)]
    for b in range(LEVELS):
        for c in range(LEVELS):
            table[_at(0, b, c)] = pairs[LEVELS * b + c, mid_low] - table[_at(1, b, c)] - table[_at(2, b, c)]


@rawkernel()
def _count_triples(
    planes: Value, strata: Value, closes: Value, pairs: Value, terms: Value, binomials: Value, start: Value, out: Value
) -> None:
    # A thread has the table of one stratum, and after it the sum of the tables since the last that closed.
    table = jit.shared_memory(int32, None)
    index = item()
    if index >= out.shape[1]:
        return
    high = highest_member(binomials, 3, start + index, int32(planes.shape[2]))
    mid_low = start + index - binomials[3, high]
    mid = highest_member(binomials, 2, mid_low, high)
    low = int32(mid_low - binomials[2, mid])
    with_target, without, alone = int64(0), int64(0), int32(0)
    for cell in range(CELLS):
        table[_at(LEVELS, 0, cell)] = 0
    for stratum in range(int32(len(closes))):
        _count_nonzero(table, planes, strata[stratum], strata[stratum + 1], high, mid, low)
        _complete(table, pairs[stratum], binomials[2, high] + mid, binomials[2, high] + low, mid_low)
        for cell in range(CELLS):
            count = table[_at(0, 0, cell)]
            with_target += terms[count]
            alone += int32(count == 1)
            count += table[_at(LEVELS, 0, cell)]
            if closes[stratum]:
                without += terms[count]
                count = 0
            table[_at(LEVELS, 0, cell)] = count
    out[0, index], out[1, index], out[2, index] = with_target, without, alone
