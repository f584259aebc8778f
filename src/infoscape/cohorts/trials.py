"""Rank subsets by a design, and test them against the extreme of each draw of the subjects."""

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
        self.extremes, self._lock = np.full(count, -np.inf), threading.Lock()
        """For each draw, the most extreme statistic of the subsets scored so far."""

    def scorer(self, sampler: Callable[[Block], tuple[Array, Array]]) -> Evaluate:
        """Every subset that it scores joins the family."""
        return partial(self._scores, sampler)

    def columns(self, sample: Array) -> dict[str, Array]:
        """t and any p-values, once the whole family is scored."""
        sample = sample[self._subjects]
        t = self._design.statistic(sample, as_t=True)
        if not len(self._draws):
            return {"t": t}
        bar, parts = self._towards(self._design.statistic(sample)), self._design.null_statistics(sample, self._draws)
        single = np.sum([at_least(self._towards(part), bar).sum(axis=0) for part in parts], axis=0)
        familywise = np.maximum(single, [np.count_nonzero(at_least(self.extremes, each)) for each in bar])
        total = 1 + len(self._draws)
        return {"t": t, "p_value": (1 + single) / total, "p_familywise": (1 + familywise) / total}

    def _scores(self, sampler: Callable[[Block], tuple[Array, Array]], block: Block) -> Estimates:
        sample, is_usable = sampler(block)
        sample, scores = sample[self._subjects][..., is_usable], np.full(block.size, np.nan)
        if is_usable.any():
            scores[is_usable] = self._design.score(sample)
        if is_usable.any() and len(self._draws):
            extremes = [self._towards(part).max(axis=1) for part in self._design.null_statistics(sample, self._draws)]
            with self._lock:
                np.maximum(self.extremes, np.concatenate(extremes), out=self.extremes)
        return Estimates(scores)

    def _towards(self, values: Array) -> Array:
        return np.abs(values) if self._direction == "both" else SIGNS[self._direction] * values
