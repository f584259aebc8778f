"""A step adds one column to a set. Its drop is the set's co-information given that column."""

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.engine.budget import require_fit
from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Sweep
from infoscape.engine.values import block_of_columns, estimate_all_members
from infoscape.estimators.base import Model
from infoscape.lattice.measures import MEASURES
from infoscape.results.landscapes import Landscape


class Steps:
    """Values on chosen subsets of a landscape, in its units. A column is its place among the landscape's own."""

    def __init__(self, land: Landscape, runner: Runner) -> None:
        self.land, self.runner, self.members = land, runner, np.array(land._members)
        self.n = len(self.members)
        self.levels = np.array([np.count_nonzero(land._dataset.columns[j].counts()) for j in land._members])
        self.has_chain_rule = land._source.shares_entropies
        self.counts_cells = land._source.counts_cells
        self._model = land._model(Roles(land._members))[0] if land._entropies else land._source

    def values(self, measure: str, subsets: Array) -> Array:
        if not len(subsets):
            return np.empty(0)
        sweep = Sweep(self._model, MEASURES[measure], [block_of_columns(self._model, self.members[subsets])])
        require_fit(lambda _: sweep.demand(), 1, self.runner.threads, "Use a lower max_order, or fewer columns.")
        return self.land._from_bits(sweep.only_stage(self.runner).collect().values)

    def drops(self, sets: Array, added: Array) -> Array:
        """The co-information of each set given its added column, estimated directly."""
        return np.array([self.drop(self.land._dataset, *step) for step in zip(sets, added, strict=True)])

    def links(self, sets: Array, added: Array) -> Array:
        """The mutual information between each set and its added column."""
        if not self.has_chain_rule:
            return np.array([self.link(self.land._dataset, *step) for step in zip(sets, added, strict=True)])
        joined, apart = np.column_stack([sets, added]), (sets, added[:, None])
        with np.errstate(invalid="ignore"):
            return sum(self.values("entropy", part) for part in apart) - self.values("entropy", joined)

    def drop(self, dataset: Dataset, members: Array, added: int) -> float:
        roles = Roles(self._positions(members), given=self._positions([added]))
        return self._estimate("co_information", self.land.estimator.model(dataset, roles))

    def link(self, dataset: Dataset, members: Array, added: int) -> float:
        roles = Roles(self._positions(members), target=self._positions([added]))
        return self._estimate("mutual_information", self.land.estimator.model(dataset, roles))

    def _estimate(self, measure: str, model: Model) -> float:
        return float(self.land._from_bits(estimate_all_members(model, MEASURES[measure], self.runner).values)[0])

    def _positions(self, places: Array | list[int]) -> tuple[int, ...]:
        return tuple(sorted(self.members[places].tolist()))
