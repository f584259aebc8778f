"""The range that a whole order of a landscape keeps to by chance."""

from collections.abc import Sequence

import numpy as np

from infoscape.engine.runner import Runner
from infoscape.engine.sweep import Sweep
from infoscape.estimators.base import Estimates, Model
from infoscape.inference.replicates import Replicates
from infoscape.lattice.measures import Measure
from infoscape.lattice.ranks import Array, Block


def chance_bands(
    replicates: Replicates, measure: Measure, wholes: Sequence[Block], level: float, runner: Runner
) -> tuple[Array, Array, Array]:
    """For each order: a low bound, the mean, and a high bound. Any subset passes a bound with chance `level` / 2."""

    def summary(_: Block, estimates: Estimates) -> tuple[float, float, float]:
        return np.fmin.reduce(estimates.values), estimates.values.sum(), np.fmax.reduce(estimates.values)

    def extremes(model: Model, inner: Runner) -> list[tuple[float, float, float]]:
        orders = []
        for stage in Sweep(model, measure, wholes).stages(inner):
            lows, sums, highs = np.transpose(list(stage.map(summary)))
            orders.append((lows.min(), sums.sum() / stage.whole.size, highs.max()))
        return orders

    seconds = Sweep(replicates.model, measure, wholes).demand().seconds
    lows, means, highs = np.sort(list(replicates.models(extremes, seconds, runner)), axis=0).transpose(2, 0, 1)
    beyond = int((replicates.count + 1) * level / 2 + 1e-9)
    return lows[beyond - 1], means.mean(axis=0), highs[-beyond]
