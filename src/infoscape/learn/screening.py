"""The subsets that tell most about a target, by the engine's bias-corrected counts."""

from bisect import bisect_right
from math import comb

import numpy as np

from infoscape.data.binning import bin_dataset
from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.gaps import with_missing_as_level
from infoscape.engine.ranking import rank_stage
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Sweep
from infoscape.engine.values import columns_of_block
from infoscape.estimators.choice import CORRECTION
from infoscape.estimators.counting import CountModel
from infoscape.lattice.measures import MEASURES
from infoscape.lattice.ranks import MOST_SUBSETS, Block

ROWS_FOR_FULL_BUDGET = 4000
"""Fewer rows could not tell a real subset from the luckiest of very many, so they get a smaller search."""


def binned(dataset: Dataset, bins: int) -> Dataset:
    """Bins of equal frequency, and one more level for the gaps."""
    return with_missing_as_level(bin_dataset(dataset, [bins] * len(dataset.columns), "quantile"))


class Screen:
    def __init__(self, dataset: Dataset, roles: Roles, runner: Runner) -> None:
        self._model, self._runner = CountModel(dataset, roles, CORRECTION), runner
        self._n = len(roles.members)

    def seconds(self, order: int) -> float:
        """The estimated work of ranking an order. It depends on the table alone, not on the machine."""
        size = comb(self._n, order)
        return np.inf if size > MOST_SUBSETS else size * self._model.seconds(Block.whole(self._n, order), None)

    def best(self, order: int, top: int, measure: str = "mutual_information") -> Array:
        """The highest subsets, best first, as rows of column positions."""
        whole = Block.whole(self._n, order)
        stage = Sweep(self._model, MEASURES[measure], [whole]).only_stage(self._runner)
        hits = rank_stage(stage, top, "highest", self._model.dataset.n_rows).hits["highest"]
        return columns_of_block(self._model, whole, hits["index"])

    def affordable(self, order: int, seconds: float) -> "Screen":
        """Itself, or if that is too much work, a screen of as many members as fit: those best at the order below."""
        dataset, n = self._model.dataset, self._n
        budget = seconds * min(1, len(dataset) / ROWS_FOR_FULL_BUDGET)
        if order == 1 or (whole := self.seconds(order)) <= budget:
            return self
        each = whole / comb(n, order) if whole < np.inf else self.seconds(1) / n
        size = max(order, bisect_right(range(n + 1), budget / each, key=lambda size: comb(size, order)) - 1)
        leaders = self.affordable(order - 1, seconds).best(order - 1, size)
        ranked = dict.fromkeys([*leaders.ravel().tolist()[: size // 2], *self.best(1, size).ravel().tolist()])
        return Screen(dataset, self._model.roles._replace(members=tuple(sorted(list(ranked)[:size]))), self._runner)
