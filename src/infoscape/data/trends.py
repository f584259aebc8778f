"""Series that never come back: with a trend, or a random walk. Their shifts are no sample of chance."""

from collections.abc import Sequence

import numpy as np

from infoscape.data.columns import Column
from infoscape.data.dataset import Dataset

SLOWEST, COMPARED = 2, 10
"""Cycles over the whole series: the slowest two are compared with the next ten."""
LEAST_RATIO = 8
"""A flat spectrum passes it once in 2,000 times, and a line or a walk gives about 20."""
FEWEST_ROWS = 50
SEGMENTS = 256


def trending(dataset: Dataset, positions: Sequence[int]) -> list[int]:
    """Those columns, if there are two: one alone can fake no dependence."""
    found = [j for j in positions if _trends(dataset.columns[j])] if len(dataset) >= FEWEST_ROWS else []
    return found if len(found) > 1 else []


def _trends(column: Column) -> bool:
    ranks = column.codes[column.codes >= 0].astype(float)
    if not column.is_ordered or len(ranks) < FEWEST_ROWS:
        return False
    step = -(-len(ranks) // SEGMENTS)
    power = np.abs(np.fft.rfft(ranks[: len(ranks) // step * step].reshape(-1, step).sum(axis=1))[1:]) ** 2
    return bool(power[:SLOWEST].mean() > LEAST_RATIO * power[SLOWEST : SLOWEST + COMPARED].mean() + 1e-9)
