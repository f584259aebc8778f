"""Confidence intervals from half-samples.

An estimate on a random half of the rows scatters around the full one as that does around the truth. Unlike the
bootstrap, this repeats no row, so it is valid for nearest neighbours too.
"""

from collections.abc import Callable

import numpy as np

from infoscape.data.summaries import independent_summary
from infoscape.engine.runner import Runner
from infoscape.estimators.base import Model
from infoscape.inference.replicates import Replicates, repeated

HALF_SAMPLES = 100
SERIAL_BLOCKS = 8


def confidence_interval(
    replicates: Replicates,
    estimate: Callable[[Model, Runner], float],
    bits: float,
    confidence: float,
    seconds: float,
    runner: Runner,
) -> tuple[float, float]:
    from scipy.special import stdtrit

    dataset, is_serial = replicates.model.dataset, replicates.null.is_serial
    units = np.arange(len(dataset)) * SERIAL_BLOCKS // len(dataset) if is_serial else np.arange(len(dataset))

    def on_half(rng: np.random.Generator, inner: Runner) -> float:
        if dataset.is_summary:
            half = independent_summary(dataset, [range(len(dataset.columns))], rng)
        else:
            half = dataset.take(rng.permutation(units[-1] + 1)[units] % 2 == 0)
        return estimate(replicates.estimator.model(half, replicates.model.roles), inner)

    halves = np.array(list(repeated(on_half, HALF_SAMPLES, replicates.seed + 1, seconds, runner)))
    if not np.isfinite([bits, *halves]).all():
        return np.nan, np.nan
    # Uncorrected counts have a bias that doubles on half the rows, and so shows its size.
    centre = 2 * bits - halves.mean() if replicates.estimator.respects_signs else bits
    reach = halves.std(ddof=1) * stdtrit((SERIAL_BLOCKS if is_serial else HALF_SAMPLES) - 1, (1 + confidence) / 2)
    return centre - reach, centre + reach
