"""What a search asks of an objective, and what it remembers of the answers."""

from collections.abc import Callable

import numpy as np

from infoscape.lattice.ranks import Array

Score = Callable[[Array], Array]
"""From subsets, one ascending row each, to a score for each. Higher is better, and NaN is never chosen."""
Extend = Callable[[Array], Array]
"""From bases, one ascending row each, to the score of each base joined by each member: a row for each base.

The entries for a base's own members are ignored.
"""

MOST_REMEMBERED_SCORES = 2**23
MOST_BATCH_SCORES = 2**18


def joined(bases: Array, members: Array) -> Array:
    return np.sort(np.concatenate([bases, members[:, None]], axis=1), axis=1)


def outside(bases: Array, n: int) -> Array:
    """For each base, a flag for each member that it lacks."""
    flags = np.ones((len(bases), n), bool)
    flags[np.arange(len(bases))[:, None], bases] = False
    return flags


def extending(score: Score, n: int) -> Extend:
    """Extend bases by scoring each larger subset afresh."""

    def extend(bases: Array) -> Array:
        scores, (rows, members) = np.full((len(bases), n), np.nan), np.nonzero(outside(bases, n))
        scores[rows, members] = score(joined(bases[rows], members))
        return scores

    return extend


class Pool:
    """The subsets of one order that a search has scored. It keeps the best, and scores no base twice."""

    def __init__(self, extend: Extend, n: int, order: int, size: int) -> None:
        self.n, self.order, self.n_scored = n, order, 0
        self._extend, self._size, self._bar = extend, size, -np.inf
        self._known: dict[bytes, Array] = {}
        self._subsets, self._scores = [np.empty((0, order), np.int64)], [np.empty(0)]

    def extend(self, bases: Array) -> Array:
        """As `Extend`, for bases in any order, with -inf for whatever cannot be chosen."""
        if len(self._known) * self.n > MOST_REMEMBERED_SCORES:
            self._known.clear()
        bases = np.sort(bases, axis=1)
        keys = [base.tobytes() for base in bases]
        if fresh := {key: row for row, key in enumerate(keys) if key not in self._known}:
            self._known.update(zip(fresh, self._scored(bases[list(fresh.values())]), strict=True))
        return np.array([self._known[key] for key in keys]).reshape(len(bases), self.n)

    def visit(self, bases: Array) -> None:
        """Score the extensions of any number of ascending bases."""
        batch = max(1, MOST_BATCH_SCORES // self.n)
        for start in range(0, len(bases), batch):
            self._scored(bases[start : start + batch])

    def best(self) -> Array:
        """The best distinct subsets so far, best first."""
        subsets, scores = np.concatenate(self._subsets), np.concatenate(self._scores)
        ordered = np.lexsort(subsets.T)
        is_new = np.ones(len(ordered), bool)
        is_new[1:] = (subsets[ordered[1:]] != subsets[ordered[:-1]]).any(axis=1)
        distinct = ordered[is_new]
        kept = distinct[np.argsort(-scores[distinct], kind="stable")[: self._size]]
        self._subsets, self._scores = [subsets[kept]], [scores[kept]]
        if len(kept) == self._size:
            self._bar = scores[kept[-1]]
        return self._subsets[0]

    def _scored(self, bases: Array) -> Array:
        scores = np.fmax(self._extend(bases), -np.inf)
        scores[np.arange(len(bases))[:, None], bases] = -np.inf
        self.n_scored += len(bases) * (self.n - self.order + 1)
        self._keep(bases, scores.ravel())
        return scores

    def _keep(self, bases: Array, scores: Array) -> None:
        places, most = (scores > self._bar).nonzero()[0], self._size * self.order  # a subset has `order` bases
        if len(places) > most:
            places = places[np.argpartition(scores[places], -most)[-most:]]
        if len(places):
            self._subsets.append(joined(bases[places // self.n], places % self.n))
            self._scores.append(scores[places])
            if sum(map(len, self._scores)) > most + self._size:
                self.best()
