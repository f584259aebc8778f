"""A scale on which subsets of different cardinality and rows compete fairly.

The scale decides only how power is shared among subsets. The p-values are valid on any.
"""

import math

import numpy as np

from infoscape.engine.evaluation import gather
from infoscape.estimators.base import Estimates, Estimator, Model
from infoscape.lattice.arrays import beside
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import Array, Block


def chi_squared_score(statistic: Array, freedom: Array | float) -> Array:
    """Wilson and Hilferty's map from a chi-squared variable to a standard normal one."""
    variance = 2 / (9 * freedom)
    return (np.cbrt(statistic / freedom) - 1 + variance) / np.sqrt(variance)


class Evidence:
    def __init__(self, estimator: Estimator, model: Model, measure: Measure) -> None:
        dataset, self._roles = model.dataset, model.roles
        self._rows, self._is_dependence = dataset.n_rows, measure.is_dependence
        self._is_biased = estimator.respects_signs and measure.non_negative
        self._levels, target, given = (
            np.array([max(1.0, len(dataset.columns[j].levels)) for j in role]) for role in model.roles
        )
        self._factor = np.prod(given) * (np.prod(target) - 1 if len(target) else 1)
        self._varies = model.counts_cells and np.ptp(self._levels) > 0

    def scores(self, block: Block, estimates: Estimates, sign: float) -> Array:
        """Higher is more extreme in the direction of `sign`."""
        values, rows, _ = estimates
        if not self._is_dependence:
            return sign * values
        statistic = values * (sign * 2 * math.log(2) * (self._rows if rows is None else rows))
        if not self._varies:
            return statistic
        freedom = self._freedom(block, values)
        return chi_squared_score(statistic + freedom * (1 - sign * self._is_biased), freedom)

    def _freedom(self, block: Block, like: Array) -> Array:
        """That of the test of independence: between subset and target, or else among the members."""
        cells = np.exp(self._summed(np.log(self._levels), block, like))
        own = 0 if self._roles.target else self._summed(self._levels - 1, block, like)
        return np.maximum(1, np.rint(cells - 1 - own) * self._factor)

    @staticmethod
    def _summed(values: Array, block: Block, like: Array) -> Array:
        if block.chosen is not None:
            return beside(values[block.subsets()].sum(axis=1), like)
        return gather(beside(values, like), 1, block)
