"""How much autocorrelation widens the sampling noise of a step."""

import numpy as np

from infoscape.data.columns import Array
from infoscape.data.dataset import Dataset, Roles
from infoscape.data.scores import normal_scores
from infoscape.inference.memory import MOST_ROWS_JUDGED, unshuffleable

FAR_LAG = 4
STANDARD_ERRORS = 3
ROWS_PER_LAG = 10


def memory_spans(dataset: Dataset, members: tuple[int, ...]) -> Array:
    """For each member, how many rows make one observation: Bartlett's sum of squared autocorrelations, or 1."""
    if dataset.is_summary or dataset.weights is not None or len(dataset) < FAR_LAG * ROWS_PER_LAG:
        return np.ones(len(members))
    drifting = {j: dataset.columns[j] for j in unshuffleable(dataset, Roles(members), np.zeros(len(dataset), np.int64))}
    scores = {j: normal_scores(column.counts())[column.codes[:MOST_ROWS_JUDGED]] for j, column in drifting.items()}
    is_series = any(map(_wanders, scores.values()))
    return np.array([_span(scores[j]) if is_series and j in scores else 1.0 for j in members])


def _wanders(scores: Array) -> bool:
    """Rows of a series are further apart at a longer lag. Rows that are merely sorted into groups are not."""
    origins = scores[:-FAR_LAG]
    excess = np.abs(scores[FAR_LAG:] - origins) - np.abs(scores[1 : len(origins) + 1] - origins)
    return bool(excess.sum() > STANDARD_ERRORS * np.linalg.norm(excess))


def _span(scores: Array) -> float:
    power = np.abs(np.fft.rfft(scores - scores.mean(), 2 * len(scores))) ** 2
    covariances = np.fft.irfft(power)[: len(scores) // ROWS_PER_LAG]
    return float(2 * np.sum((covariances / covariances[0]) ** 2) - 1)
