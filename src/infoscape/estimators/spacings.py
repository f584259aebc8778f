"""The entropy of one column, from the distances between its sorted values."""

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.data.scores import centred

ATOM_RATIO = 10
MOST_NEIGHBOURS = 20
MOST_ROWS = 10**7


def level_surprises(column: Column, counts: Array) -> Array:
    """An estimate of -log p, in nats, at each level: of a density if the column is continuous, else of a mass.

    Tied values are taken as rounded, and spread over their rounding step. A value that is far commoner than its
    neighbours is a point mass instead, and counts as a class of its own. No count may be zero.
    """
    from scipy.special import digamma

    counts = np.ceil(counts * min(1, MOST_ROWS / counts.sum())).astype(np.int64)
    surprises = digamma(counts.sum()) - digamma(counts)
    if column.kind != "continuous":
        return surprises
    padded = np.pad(counts, 1)
    is_spread = np.isfinite(column.levels) & (counts < ATOM_RATIO * np.maximum(np.maximum(padded[:-2], padded[2:]), 1))
    if is_spread.sum() > 1:
        levels, bits = centred(column.levels[is_spread])
        surprises[is_spread] = digamma(counts.sum()) + _log_widths(levels, counts[is_spread]) + bits * np.log(2)
    return surprises


def _log_widths(levels: Array, counts: Array) -> Array:
    """At each level, the log of the width that one row takes up."""
    from scipy.special import digamma

    gaps = np.maximum(np.diff(levels), np.spacing(np.abs(levels[1:])))
    steps = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))
    level_of = np.repeat(np.arange(len(levels)), counts)
    within = (np.arange(len(level_of)) - (np.cumsum(counts) - counts)[level_of] + 0.5) / counts[level_of] - 0.5
    values = levels[level_of] + within * steps[level_of]
    # With few neighbours, evenly spaced values would look more spread out than random ones.
    k = min(round(1.3 * len(values) ** (1 / 3)), MOST_NEIGHBOURS, len(values) - 1)
    radii = np.full(len(values), np.inf)
    for before in range(k + 1):
        span = slice(before, len(values) - k + before)
        radii[span] = np.minimum(radii[span], np.maximum(values[span] - values[:-k], values[k:] - values[span]))
    logs = np.bincount(level_of, np.log(2 * np.maximum(radii, np.finfo(float).tiny))) / counts - digamma(k)
    return np.where(counts > k, np.log(steps) - digamma(counts), logs)
