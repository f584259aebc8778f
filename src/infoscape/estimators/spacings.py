"""The entropy of one column, from the distances between its sorted values."""

import math

import numpy as np

from infoscape.data.columns import Array, Column
from infoscape.data.scores import centred
from infoscape.kernels.neighbours import radii_on_line

ATOM_RATIO = 10
MOST_NEIGHBOURS = 20
MOST_ROWS = 10**7


def level_surprises(column: Column, counts: Array) -> Array:
    """An estimate of -log p, in nats, at each level: of a density if the column is continuous, else of a mass.

    Tied values are taken as rounded, and spread over their rounding step. A value that is far commoner than its
    neighbours is a point mass instead, and counts as a class of its own. No count may be zero.
    """
    from scipy.special import digamma

    if (n_rows := int(counts.sum())) > MOST_ROWS:
        counts = np.ceil(counts * (MOST_ROWS / n_rows)).astype(np.int64)
    of_all, levels = digamma(counts.sum()), column.levels
    if column.kind != "continuous" or len(levels) < 2:
        return of_all - digamma(counts)
    if counts.max() < ATOM_RATIO and math.isfinite(levels[0]) and math.isfinite(levels[-1]):
        return of_all + _log_widths(levels, counts)
    beside = np.ones(len(counts), counts.dtype)
    beside[1:] = counts[:-1]
    np.maximum(beside[:-1], counts[1:], out=beside[:-1])
    surprises, is_spread = of_all - digamma(counts), np.isfinite(levels) & (counts < ATOM_RATIO * beside)
    if is_spread.sum() > 1:
        surprises[is_spread] = of_all + _log_widths(levels[is_spread], counts[is_spread])
    return surprises


def _log_widths(levels: Array, counts: Array) -> Array:
    """At each level, the log of the width that one row takes up."""
    from scipy.special import digamma

    (levels, bits), n_rows = centred(levels), int(counts.sum())
    # With few neighbours, evenly spaced values would look more spread out than random ones.
    k, offset = min(round(1.3 * n_rows ** (1 / 3)), MOST_NEIGHBOURS, n_rows - 1), bits * math.log(2)
    if n_rows == len(levels):
        return _log_radii(levels, k) + (offset + math.log(2) - digamma(k))
    gaps = np.maximum(levels[1:] - levels[:-1], np.spacing(np.abs(levels[1:])))
    steps = np.minimum(np.append(gaps[0], gaps), np.append(gaps, gaps[-1]))
    widths = np.log(steps) - digamma(counts)
    if counts.min() <= k:
        level_of = np.repeat(np.arange(len(levels)), counts)
        within = (np.arange(n_rows) - (np.cumsum(counts) - counts)[level_of] + 0.5) / counts[level_of] - 0.5
        logs = np.bincount(level_of, _log_radii(levels[level_of] + within * steps[level_of], k)) / counts
        widths = np.where(counts > k, widths, logs + math.log(2) - digamma(k))
    return widths + offset


def _log_radii(ascending: Array, k: int) -> Array:
    """The log of each value's distance to its k-th neighbour."""
    radii = radii_on_line(ascending, k)
    return np.log(radii, out=radii)
