"""Keep the best subsets of a stream of blocks."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from infoscape.engine.sweep import Stage
from infoscape.estimators.base import Estimates
from infoscape.lattice.ranks import Array, Block

SIGNS = {"highest": 1.0, "lowest": -1.0}
DIRECTIONS = (*SIGNS, "both")

_HIT = np.dtype([("index", np.int64), ("score", float), ("value", float), ("rows", np.int64), ("undersampled", bool)])


class Ranking(NamedTuple):
    hits: dict[str, Array]
    """For each direction, records with the fields index, value, rows and undersampled, best first."""
    left_out: int


class _Leaders:
    """The `top` highest scores so far. Of equal scores the earlier subset wins, so threads change nothing."""

    def __init__(self, top: int) -> None:
        self.top, self._parts, self._size = top, [np.empty(0, _HIT)], 0
        self._bar: float | None = None

    def contenders(self, scores: Array) -> Array:
        """Which of a later block's scores could still lead. NaN never does."""
        bar = self._bar
        indices = np.flatnonzero(~np.isnan(scores) if bar is None else scores > bar)
        if len(indices) > self.top:
            kept = scores[indices]
            cut = np.partition(kept, -self.top)[-self.top]
            above = indices[kept > cut]
            indices = np.append(above, indices[kept == cut][: self.top - len(above)])
        return indices

    def add(self, hits: Array) -> None:
        if len(hits):
            self._parts.append(hits)
            self._size += len(hits)
        if self._size >= self.top:
            self._parts, self._size = [self.best()], 0
            self._bar = self._parts[0]["score"][-1]

    def best(self) -> Array:
        hits = np.concatenate(self._parts)
        return hits[np.lexsort((hits["index"], -hits["score"]))[: self.top]]


def rank_stage(
    stage: Stage, top: int, direction: str, n_rows: int, skip_undersampled: bool = False, by_evidence: bool = False
) -> Ranking:
    """With `by_evidence`, subsets that differ in rows rank by value times rows, whose null has one scale."""
    leaders = {name: _Leaders(top) for name in (SIGNS if direction == "both" else [direction])}

    def reduce(block: Block, estimates: Estimates) -> tuple[Sequence[Array], int]:
        values, rows, _ = estimates
        undersampled = estimates.undersampled()
        scores = values * rows if by_evidence and rows is not None else values
        if skip_undersampled and undersampled.any():
            scores = np.where(undersampled, np.nan, scores)
        found = []
        for name, kept in leaders.items():
            signed = scores if SIGNS[name] > 0 else -scores
            indices = kept.contenders(signed)
            hits = np.empty(len(indices), _HIT)
            hits["index"], hits["score"], hits["value"] = block.start + indices, signed[indices], values[indices]
            hits["rows"], hits["undersampled"] = n_rows if rows is None else rows[indices], undersampled[indices]
            found.append(hits)
        return found, int(np.count_nonzero(np.isnan(scores)))

    left_out = 0
    for found, skipped in stage.map(reduce):
        left_out += skipped
        for kept, hits in zip(leaders.values(), found, strict=True):
            kept.add(hits)
    return Ranking({name: kept.best() for name, kept in leaders.items()}, left_out)
