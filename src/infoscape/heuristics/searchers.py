"""Greedy, beam and annealing searches. Each moves by one step: score a base joined by every other member."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import comb
from typing import NamedTuple

import numpy as np

from infoscape.errors import check_choice, whole_number
from infoscape.heuristics.pools import Extend, Pool, joined
from infoscape.lattice.ranks import Array, Block

METHODS = ("annealing", "beam", "greedy")
HOTTEST, COLDEST = 1.0, 0.05
"""Temperatures, in standard deviations of the scores that a step chooses among."""
OPENINGS_PER_START = 200
"""The bases with which a greedy or beam search opens, for each subset that it carries."""


class Found(NamedTuple):
    subsets: Array
    """One ascending row each, best first."""
    n_scored: int
    """How many scores it took. A subset that is reached from several bases counts each time."""


@dataclass(frozen=True)
class Searcher:
    method: str = "annealing"
    restarts: int = 32
    """The chains of annealing, or the starts of a greedy search."""
    sweeps: int = 20
    """How often annealing redraws each member of a chain."""
    width: int = 100
    """The subsets that a beam carries to the next order."""

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHODS)
        for name in ("restarts", "sweeps", "width"):
            object.__setattr__(self, name, whole_number(name, getattr(self, name)))

    def __str__(self) -> str:
        if self.method == "beam":
            return f"a beam of width {self.width:,}"
        if self.method == "greedy":
            return f"greedy search, restarts={self.restarts}"
        return f"annealing, restarts={self.restarts}, sweeps={self.sweeps}"

    def within(self, seconds: float, cost: Callable[["Searcher"], float]) -> "Searcher":
        """With restarts halved, down to 2, until its `cost` is at most `seconds`."""
        if self.restarts <= 2 or cost(self) <= seconds:
            return self
        return replace(self, restarts=self.restarts // 2).within(seconds, cost)

    def best(
        self, extend: Extend, n: int, orders: Sequence[int], top: int, rng: np.random.Generator, least_order: int = 1
    ) -> list[Found]:
        """Up to `top` subsets of `n` members for each of the ascending `orders`.

        `least_order` is the first order at which the scores tell subsets apart.
        """
        if self.method == "annealing":
            pools = [self._annealed(Pool(extend, n, order, max(top, self.restarts)), rng) for order in orders]
        else:
            pools = self._grown(extend, n, orders, top, rng, min(least_order, orders[0]))
        return [Found(pool.best()[:top], pool.n_scored) for pool in pools if pool.order in orders]

    def n_bases(self, n: int, orders: Sequence[int], least_order: int = 1) -> dict[int, int]:
        """About how many bases it extends to each order."""
        if self.method == "annealing":
            return {order: min(comb(n, order - 1), self._steps(order)) for order in orders}
        first = min(least_order, orders[0])
        counts = {k: self._carried + 2 * k * self.restarts * (k in orders) for k in range(first, orders[-1] + 1)}
        return {k: min(comb(n, k - 1), count) for k, count in (counts | {first: self._openings}).items()}

    @property
    def _carried(self) -> int:
        return self.width if self.method == "beam" else self.restarts

    def _steps(self, order: int) -> int:
        return self.restarts * self.sweeps * order

    @property
    def _openings(self) -> int:
        return self._carried * OPENINGS_PER_START

    def _annealed(self, pool: Pool, rng: np.random.Generator) -> Pool:
        """Heat-bath annealing: each member in turn is redrawn from all members, by their Boltzmann weights."""
        if comb(pool.n, pool.order - 1) <= self._steps(pool.order):
            pool.visit(Block.whole(pool.n, pool.order - 1).subsets())
            return pool
        chains = _random_subsets(pool.n, pool.order, self.restarts, rng)
        for temperature in np.geomspace(HOTTEST, COLDEST, self.sweeps * pool.order):
            drawn = _drawn(pool.extend(chains[:, 1:]), temperature, rng, chains[:, 0])
            chains[:, :-1], chains[:, -1] = chains[:, 1:], drawn
        _climb(pool, 1)
        return pool

    def _grown(
        self, extend: Extend, n: int, orders: Sequence[int], top: int, rng: np.random.Generator, first: int
    ) -> list[Pool]:
        """Add one member at a time: to each start its own best, or to the beam the best of all."""
        pools = [Pool(extend, n, k, max(top, self._carried, self.restarts)) for k in range(first, orders[-1] + 1)]
        whole = Block.whole(n, first - 1)
        fits = whole.size <= self._openings
        pools[0].visit(whole.subsets() if fits else _random_subsets(n, first - 1, self._openings, rng))
        carried = pools[0].best()[: self._carried]
        for pool in pools[1:]:
            scores = pool.extend(carried)
            if self.method == "beam":
                carried = pool.best()[: self.width]
            else:
                carried = joined(carried, scores.argmax(axis=1))[scores.max(axis=1) > -np.inf]
        for pool in pools[fits:]:
            if pool.order in orders:
                _climb(pool, self.restarts)
        return pools


def _random_subsets(n: int, order: int, count: int, rng: np.random.Generator) -> Array:
    """Floyd's algorithm, on all rows at once."""
    subsets = np.empty((count, order), np.int64)
    for slot, highest in enumerate(range(n - order, n)):
        drawn = rng.integers(0, highest + 1, count)
        subsets[:, slot] = np.where((subsets[:, :slot] == drawn[:, None]).any(axis=1), highest, drawn)
    return np.sort(subsets, axis=1)


def _drawn(scores: Array, temperature: float, rng: np.random.Generator, current: Array) -> Array:
    """A member for each row. Where no score is usable, the current one stays."""
    best = scores.max(axis=1, keepdims=True)
    with np.errstate(invalid="ignore", divide="ignore"):
        gaps = scores - best
        is_finite = np.isfinite(gaps)
        finite, count = np.where(is_finite, gaps, 0), is_finite.sum(axis=1)
        spread = np.sqrt(np.vecdot(finite, finite) / count - (finite.sum(axis=1) / count) ** 2)
        weights = np.exp(gaps / (temperature * spread[:, None] + 1e-300)).cumsum(axis=1)
    drawn = (weights > rng.random((len(scores), 1)) * weights[:, -1:]).argmax(axis=1)
    return drawn if count.all() else np.where(count, drawn, np.where(best[:, 0] > 0, scores.argmax(axis=1), current))


def _climb(pool: Pool, count: int) -> None:
    """Try every swap of one member in the `count` best subsets, until none has an untried swap."""
    faces = np.nonzero(~np.eye(pool.order, dtype=bool))[1].reshape(pool.order, -1)
    tried: set[bytes] = set()
    while untried := [subset for subset in pool.best()[:count] if subset.tobytes() not in tried]:
        tried.update(subset.tobytes() for subset in untried)
        pool.extend(np.concatenate([subset[faces] for subset in untried]))
