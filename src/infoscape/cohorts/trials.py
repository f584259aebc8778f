"""Rank subsets by a design, and test them against the extreme of each permutation of the subjects."""

import threading
from collections.abc import Callable
from functools import partial

import numpy as np

from infoscape.cohorts.designs import Design
from infoscape.data.columns import Array
from infoscape.engine.evaluation import Evaluate
from infoscape.engine.ranking import SIGNS
from infoscape.estimators.base import Estimates
from infoscape.inference.replicates import at_least
from infoscape.lattice.ranks import Block


class Trial:
    def __init__(self, design: Design, subjects: Array, direction: str, count: int, n_copies: int, seed: int) -> None:
        """It sees only these `subjects`."""
        self._design, self._subjects, self._direction = design.among(subjects), subjects, direction
        self._draws = self._design.draws(count, n_copies, np.random.default_rng(seed))
        self._extremes, self._lock = np.full(1 + count, -np.inf), threading.Lock()

    def scorer(self, sampler: Callable[[Block], tuple[Array, Array]]) -> Evaluate:
        """Every subset that it scores joins the family."""
        return partial(self._scores, sampler)

    def columns(self, sample: Array) -> dict[str, Array]:
        """t and any p-values, once the whole family is scored."""
        sample = sample[self._subjects]
        t = next(self._design.statistics(sample, self._draws[:1], as_t=True))[0]
        if len(self._draws) == 1:
            return {"t": t}
        bar = self._towards(next(self._design.statistics(sample, self._draws[:1]))[0])
        single = sum(
            at_least(self._towards(part), bar).sum(axis=0) for part in self._design.statistics(sample, self._draws)
        )
        familywise = np.array([np.count_nonzero(at_least(self._extremes, each)) for each in bar])
        return {
            "t": t,
            "p_value": single / np.float64(len(self._draws)),
            "p_familywise": np.maximum(single, familywise) / len(self._draws),
        }

    def _scores(self, sampler: Callable[[Block], tuple[Array, Array]], block: Block) -> Estimates:
        sample, is_usable = sampler(block)
        sample, scores = sample[self._subjects][..., is_usable], np.full(block.size, np.nan)
        if is_usable.any():
            scores[is_usable] = self._design.score(sample)
            extremes = [self._towards(part).max(axis=1) for part in self._design.statistics(sample, self._draws)]
            with self._lock:
                np.maximum(self._extremes, np.concatenate(extremes), out=self._extremes)
        return Estimates(scores)

    def _towards(self, values: Array) -> Array:
        return np.abs(values) if self._direction == "both" else SIGNS[self._direction] * values
