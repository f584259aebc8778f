"""Subsets as ranks. In colexicographic order, c1 < c2 < ... < ck has rank C(c1,1) + ... + C(ck,k)."""

from bisect import bisect_right
from dataclasses import dataclass
from functools import lru_cache
from math import comb
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

MOST_SUBSETS = 2**61


@lru_cache(maxsize=64)
def binomials(n: int, order: int) -> Array:
    """`table[t, c]` is C(c, t). Entries too large for any rank are capped instead of overflowing."""
    table = np.ones((order + 1, n + 1), np.int64)
    table[1:, 0] = 0
    for size in range(1, order + 1):
        fits = np.cumsum(table[size - 1, :-1], dtype=float) < 2 * MOST_SUBSETS
        table[size, 1:] = np.where(fits, np.cumsum(table[size - 1, :-1]), 2 * MOST_SUBSETS)
    return table


@lru_cache(maxsize=64)
def _binomial_lists(n: int, order: int) -> list[list[int]]:
    return binomials(n, order).tolist()


def unrank(ranks: Array, n: int, order: int) -> Array:
    """The subsets with these ranks, one ascending row each."""
    table, left = binomials(n, order), np.array(ranks, np.int64)
    subsets = np.empty((len(left), order), np.int64)
    for size in range(order, 0, -1):
        subsets[:, size - 1] = np.searchsorted(table[size], left, side="right") - 1
        left -= table[size, subsets[:, size - 1]]
    return subsets


@dataclass(frozen=True, eq=False)
class Block:
    """A run of subsets of one order among `n` members: consecutive ranks, or rows of a chosen list."""

    n: int
    order: int
    start: int
    stop: int
    chosen: Array | None = None

    @classmethod
    def whole(cls, n: int, order: int) -> "Block":
        return cls(n, order, 0, comb(n, order))

    @classmethod
    def of(cls, n: int, chosen: Array) -> "Block":
        return cls(n, chosen.shape[1], 0, len(chosen), np.sort(chosen, axis=1))

    @classmethod
    def of_nothing(cls, n: int) -> "Block":
        """The empty subset."""
        return cls.of(n, np.empty((1, 0), np.int64))

    @classmethod
    def of_everything(cls, n: int) -> "Block":
        """The one subset that holds all members."""
        return cls.of(n, np.arange(n)[None])

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def span(self) -> slice:
        return slice(self.start, self.stop)

    def part(self, start: int, stop: int) -> "Block":
        return Block(self.n, self.order, start, min(stop, self.stop), self.chosen)

    def subsets(self, indices: Array | None = None) -> Array:
        """All of the block's subsets, or those with the given indices."""
        indices = np.arange(self.start, self.stop) if indices is None else indices
        return unrank(indices, self.n, self.order) if self.chosen is None else self.chosen[indices]

    def first(self) -> Array:
        if self.chosen is not None:
            return self.chosen[self.start]
        # In plain Python, since many small array calls would each wait for the other threads.
        table, left, members = _binomial_lists(self.n, self.order), self.start, []
        for size in range(self.order, 0, -1):
            members.append(bisect_right(table[size], left) - 1)
            left -= table[size][members[-1]]
        return np.array(members[::-1], np.int64)

    def highest_member(self) -> int:
        if self.chosen is not None:
            return int(self.chosen[self.span].max())
        return bisect_right(_binomial_lists(self.n, self.order)[self.order], self.stop - 1) - 1

    def sample(self, size: int) -> "Block":
        """The first subset and others spread over the block, as a chosen list."""
        spread = np.linspace(0, self.size - 1, min(size, self.size)).astype(np.int64)
        return Block.of(self.n, self.subsets(self.start + np.minimum(spread, self.size - 1)))


def face_ranks(block: Block) -> Array:
    """Entry (i, j) is the rank of the block's i-th subset without its j-th member."""
    subsets, table, slots = block.subsets(), binomials(block.n, block.order), np.arange(block.order)
    staying, lowered = table[slots + 1, subsets], table[slots, subsets]
    ranks: Array = staying.cumsum(axis=1) - staying + lowered.sum(axis=1, keepdims=True) - lowered.cumsum(axis=1)
    return ranks
