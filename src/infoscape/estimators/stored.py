"""A model that looks entropies up in a landscape instead of estimating them."""

from collections.abc import Sequence

import numpy as np

from infoscape.data.dataset import Roles
from infoscape.estimators.base import Estimates, Model
from infoscape.lattice.forms import Terms
from infoscape.lattice.ranks import Array, Block, binomials


class StoredModel(Model):
    shares_entropies = True

    def __init__(self, source: Model, entropies: Sequence[Array], roles: Roles) -> None:
        """`entropies[k - 1]` holds order k of the members of `source`, ranked in the dataset's column order."""
        super().__init__(source.dataset, roles)
        self._source, self._entropies = source, entropies
        self._places = np.sort(source.roles.members)

    def tables(self) -> dict[int, Estimates]:
        """The stored arrays, if they serve these roles as they are."""
        if len(self.roles.members) < len(self._places):
            return {}
        return {order: Estimates(values[None]) for order, values in enumerate(self._entropies, 1)}

    def settle(self, values: Array) -> Array:
        return self._source.settle(values)

    def seconds(self, block: Block, n_terms: int | None) -> float:
        return 3e-8 * (n_terms or 2) * (1 + block.order + len(self.roles.fixed))

    def forms(self, block: Block, terms: Terms) -> Estimates:
        masks = self.roles.column_masks(terms.masks)
        columns = np.searchsorted(self._places, self.roles.columns_of(block.subsets()))
        ascending = np.argsort(columns, axis=1)
        columns, inside = np.take_along_axis(columns, ascending, axis=1), masks[:, ascending]
        table = binomials(len(self._places), columns.shape[1])
        ranks = (table[np.cumsum(inside, axis=2), columns] * inside).sum(axis=2)
        joint, sizes = np.zeros(ranks.shape), masks.sum(axis=1)
        for size in np.unique(sizes[sizes > 0]):
            joint[sizes == size] = self._entropies[size - 1][ranks[sizes == size]]
        return Estimates(terms.sum(joint))
