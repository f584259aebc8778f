"""Numeric columns on scales that units, offsets and outliers cannot upset."""

import math
from functools import lru_cache

import numpy as np

from infoscape.data.columns import Array, Column

TAME_RANGES = 1000
"""A value is wild beyond this many interquartile ranges from the quartiles."""


def normal_scores(counts: Array) -> Array:
    """For levels with these counts: the standard normal quantile at each one's average rank.

    Reversing the levels negates the scores exactly.
    """
    return _untied_scores(len(counts)) if (counts == 1).all() else _scores(counts)


def row_scores(column: Column, n_rows: int | None = None) -> Array:
    """The normal score of each row, or of the first `n_rows`. A gap gets 0, which adds nothing to a product."""
    return np.append(normal_scores(column.counts()), 0)[column.codes[:n_rows]]


@lru_cache(maxsize=4)
def _untied_scores(n_rows: int) -> Array:
    return _scores(np.ones(n_rows))


def _scores(counts: Array) -> Array:
    from scipy.special import ndtri

    total = counts.sum()
    from_middle = 2 * np.cumsum(counts) - counts - total
    return -np.sign(from_middle) * ndtri((total + 1 - np.abs(from_middle)) / (2 * (total + 1)))


def centred(levels: Array) -> tuple[Array, float]:
    """Ascending levels moved into [-1, 1], and the bits by which that lowers their differential entropy."""
    if levels.dtype.kind in "iu":  # subtracted as integers, since floats would round large ones
        middle = levels[len(levels) // 2]
        halves = np.where(levels < middle, -((middle - levels) / 2), (levels - middle) / 2)
    else:
        halves = np.multiply(levels, 0.5, dtype=float)
        halves -= halves[len(levels) // 2]
    reach = max(-halves[0], halves[-1]) or 0.5
    halves /= reach
    return halves, math.log2(reach) + 1


def tame_rows(values: Array) -> Array:
    """With a line of `values` for each column: the rows that have no wild value.

    One such row could make any columns look exactly linear.
    """
    quartiles = [values.shape[1] // 4, 3 * values.shape[1] // 4]
    low, high = np.sort(values).T[quartiles, :, None]
    with np.errstate(invalid="ignore", over="ignore"):
        reach = TAME_RANGES * (high - low)
        return ((values > low - reach) & (values < high + reach)).all(axis=0)
