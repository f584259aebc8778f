"""A model that looks entropies up in a landscape instead of estimating them."""

from collections.abc import Sequence

import numpy as np

from infoscape.data.dataset import Roles
from infoscape.estimators.base import Estimates, Model
from infoscape.kernels.faces import ranks_of_parts
from infoscape.lattice.forms import Terms
from infoscape.lattice.ranks import Array, Block, binomials


class StoredModel(Model):
    shares_entropies = True

    def __init__(self, source: Model, entropies: Sequence[Array], roles: Roles) -> None:
        """`entropies[k - 1]` holds order k of the members of `source`, ranked in the dataset's column order."""
        super().__init__(source.dataset, roles)
        self._source, self._entropies = source, entropies
        self._n, self._places = len(source.roles.members), np.zeros(len(source.dataset.columns), np.int64)
        self._places[np.sort(source.roles.members)] = np.arange(self._n)

    def tables(self) -> dict[int, Estimates]:
        """The stored arrays, if they serve these roles as they are."""
        if len(self.roles.members) < self._n:
            return {}
        return {order: Estimates(values[None]) for order, values in enumerate(self._entropies, 1)}

    def settle(self, values: Array) -> Array:
        return self._source.settle(values)

    def seconds(self, block: Block, n_terms: int | None) -> float:
        return 1e-8 * ((n_terms or 2) + 2 * block.order + len(self.roles.fixed))

    def forms(self, block: Block, terms: Terms) -> Estimates:
        masks = self.roles.column_masks(terms.masks)
        columns = self._places[self.roles.columns_of(block.subsets())]
        ranks = ranks_of_parts(columns, masks, binomials(self._n, columns.shape[1]))
        joint, sizes = np.zeros(ranks.shape), masks.sum(axis=1)
        for size in np.unique(sizes[sizes > 0]):
            joint[sizes == size] = self._entropies[size - 1][ranks[sizes == size]]
        return Estimates(terms.sum(joint))
