"""Autocorrelation over all subjects. Many short series show what none shows alone, and magnify any bias of a null."""

import math
from collections.abc import Sequence

import numpy as np

from infoscape.data.columns import MISSING, Array, Column
from infoscape.data.serial import FAR_LAG, LEVEL, MOST_ROWS_JUDGED, is_sorted

SEAM_BIAS, NOTABLE_ERRORS = 0.25, 0.4
"""A shift's bias in one subject's standard deviations, times its rises through the mean; and how much of it matters."""
SMOOTH = -0.3
"""Below this partial autocorrelation at lag 2, a series is smooth or oscillates, and its blocks would join badly."""


class Memory:
    def __init__(self, columns: Sequence[Column], subjects: Sequence[Array]) -> None:
        """`subjects` holds the rows of each."""
        self._columns, self._subjects = columns, subjects
        self._first, self._second, self._far = np.stack([_correlations(columns, rows) for rows in subjects], axis=1)

    @property
    def of_subjects(self) -> Array:
        """The mean lag-1 correlation of each subject's columns."""
        return self._first.mean(axis=1)

    def is_shared(self) -> bool:
        """Whether two columns are more alike at the first lag than at a far one, and no column sorts the rows."""
        from scipy.special import stdtrit

        fading, n_subjects = self._first - self._far, len(self._subjects)
        errors = -stdtrit(n_subjects - 1, LEVEL / 2 / len(self._columns)) / math.sqrt(n_subjects)
        fades = np.flatnonzero(np.abs(fading.mean(axis=0)) > errors * fading.std(axis=0, ddof=1))
        return len(fades) > 1 and not any(self._is_sorted(self._columns[j]) for j in fades.tolist())

    def is_upset_by_shifts(self) -> bool:
        """A shift moves the jump from a series' end to its start, so its copies lack a trend that the data share."""
        first, second = float(self._first.mean()), float(self._second.mean())
        rises = np.median(list(map(len, self._subjects))) * math.acos(first) / (2 * math.pi)
        is_smooth = second - first**2 < SMOOTH * (1 - first**2)
        return not is_smooth and bool(SEAM_BIAS * math.sqrt(len(self._subjects)) > NOTABLE_ERRORS * rises)

    def _is_sorted(self, column: Column) -> bool:
        return all(is_sorted(column.take(rows)) for rows in self._subjects)


def _correlations(columns: Sequence[Column], rows: Array) -> Array:
    """Of each column's ranks in these rows, at lags 1, 2 and FAR_LAG."""
    codes = np.array([column.codes[rows[:MOST_ROWS_JUDGED]] for column in columns], float)
    is_present = codes != MISSING
    codes -= (codes * is_present).sum(axis=1, keepdims=True) / is_present.sum(axis=1, keepdims=True).clip(1)
    codes *= is_present
    products = np.array([np.vecdot(codes[:, lag:], codes[:, :-lag]) for lag in (1, 2, FAR_LAG)])
    return products / np.vecdot(codes, codes).clip(np.finfo(float).tiny)
