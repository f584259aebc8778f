"""Keep the best subsets of a stream of blocks."""

import math
import threading
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infoscape.engine.jobs import Heap, Part
from infoscape.engine.sweep import Reduce, Stage
from infoscape.estimators.base import Estimates
from infoscape.lattice.arrays import on_host
from infoscape.lattice.ranks import Array, Block

SIGNS = {"highest": 1.0, "lowest": -1.0}
DIRECTIONS = (*SIGNS, "both")

_HIT = np.dtype([("index", np.int64), ("score", float), ("value", float), ("rows", np.int64), ("undersampled", bool)])
_NO_HITS = np.empty(0, _HIT)


class Ranking(NamedTuple):
    hits: dict[str, Array]
    """For each direction, records with the fields index, value, rows and undersampled, best first."""
    left_out: int


class _Bar:
    """The score that `top` subsets have already reached. It only spares work, so blocks may come in any order."""

    def __init__(self, top: int) -> None:
        self._top, self._lock = top, threading.Lock()
        self._scores, self._unsorted, self._starts = list[Array](), 0, set[int]()
        self._level = (-math.inf, math.inf)
        """The score, and the last block that helped to set it. Of equal scores, the earlier subset wins."""

    def contenders(self, block: Block, scores: Array) -> Array:
        """Which of a block's scores could still lead. NaN never does."""
        if self._unsorted >= self._top:
            self._rise()
        height, latest = self._level
        indices = np.flatnonzero(scores > height if block.start > latest else scores >= height)
        if len(indices) > self._top:
            kept = scores[indices]
            cut = np.partition(kept, -self._top)[-self._top]
            above = indices[kept > cut]
            indices = np.append(above, indices[kept == cut][: self._top - len(above)])
        if len(indices):
            self._note(block, on_host(scores[indices]))
        return on_host(indices)

    def _note(self, block: Block, scores: Array) -> None:
        with self._lock:
            if block.start not in self._starts:  # a cluster may run a block twice
                self._starts.add(block.start)
                self._scores.append(scores)
                self._unsorted += len(scores)

    def _rise(self) -> None:
        with self._lock:
            best = np.partition(np.concatenate(self._scores), -self._top)[-self._top :]
            self._scores, self._unsorted, self._level = [best], 0, (float(best[0]), max(self._starts))


class Ranker(NamedTuple):
    """A reducer whose part holds the count of subsets left out, then the hits of each direction."""

    top: int
    direction: str
    n_rows: int
    skip_undersampled: bool = False
    by_evidence: bool = False
    """Whether subsets that differ in rows rank by value times rows, whose null has one scale."""

    @property
    def directions(self) -> list[str]:
        return [name for name in SIGNS if self.direction in (name, "both")]

    def of(self, whole: Block) -> Reduce:
        bars = [(SIGNS[name], _Bar(self.top)) for name in self.directions]

        def reduce(block: Block, estimates: Estimates) -> Part:
            values, rows, alone = estimates
            scores = values * rows if self.by_evidence and rows is not None else values
            if self.skip_undersampled and alone is not None and (undersampled := estimates.undersampled()).any():
                scores = np.where(undersampled, np.nan, scores)
            part = [np.array([int(np.count_nonzero(np.isnan(scores)))])]
            for sign, bar in bars:
                signed = scores if sign > 0 else -scores
                part.append(self._hits(block, estimates, signed, bar.contenders(block, signed)))
            return part

        return reduce

    def merged(self, parts: Sequence[Part]) -> Part:
        left_out, *found = zip(*parts, strict=True)
        return [np.add.reduce(left_out), *(self._best([hits for hits in same if len(hits)]) for same in found)]

    def ranking(self, part: Part) -> Ranking:
        return Ranking(dict(zip(self.directions, part[1:], strict=True)), int(part[0][0]))

    def _hits(self, block: Block, estimates: Estimates, scores: Array, indices: Array) -> Array:
        if not len(indices):
            return _NO_HITS
        hits, chosen = np.empty(len(indices), _HIT), estimates.part(indices).on_host()
        hits["index"], hits["score"], hits["value"] = block.start + indices, on_host(scores[indices]), chosen.values
        hits["rows"], hits["undersampled"] = self.n_rows if chosen.rows is None else chosen.rows, chosen.undersampled()
        return hits

    def _best(self, found: Sequence[Array]) -> Array:
        hits = found[0] if len(found) == 1 else np.concatenate(found or [_NO_HITS])
        return hits[np.lexsort((hits["index"], -hits["score"]))[: self.top]]


def rank_stage(
    stage: Stage, top: int, direction: str, n_rows: int, skip_undersampled: bool = False, by_evidence: bool = False
) -> Ranking:
    """Rank one stage in this process."""
    ranker = Ranker(top, direction, n_rows, skip_undersampled, by_evidence)
    return ranker.ranking(Heap(ranker.merged, stage.map(ranker.of(stage.whole))).total())
