"""Counts of a target's classes within cells: how well they fit residuals, and what chance gives them."""

import math

import numpy as np

from infoscape.kernels.compiler import helper, kernel, unsigned
from infoscape.lattice.ranks import Array


@helper
def _write_cells(codes: Array, levels: Array, subset: Array, cells: Array) -> int:
    """Number each row's cell, and return how many cells there can be. A member of -1 is padding."""
    for row in range(len(cells)):
        cells[row] = 0
    span = 1
    for member in subset:
        if member >= 0:
            size = levels[member]
            for row in range(len(cells)):
                cells[row] = cells[row] * size + codes[member, row]
            span *= size
    return span


@helper
def _alignment(counts: Array, summed: Array, own: Array, logs: Array) -> float:
    """By cell and class: the rows, the residuals of all the cell's rows, and those of the class's own rows."""
    product, norm, n_classes = 0.0, 0.0, counts.shape[1]
    for cell in range(len(counts)):
        total = squares = 0.0
        for c in range(n_classes):
            ratio = logs[counts[cell, c], c]
            product += ratio * summed[cell, c]
            total += ratio
            squares += ratio * ratio
        for c in range(n_classes):
            count = counts[cell, c]
            if count > 0:
                change = logs[count - 1, c] - logs[count, c]  # a row leaves itself out of its own class
                product += change * own[cell, c]
                norm += count * (squares + change * (2 * logs[count, c] + change) - (total + change) ** 2 / n_classes)
    return product / math.sqrt(norm) if norm > 0 else 0.0


@kernel
def alignments(codes: Array, levels: Array, subsets: Array, classes: Array, logs: Array, residuals: Array) -> Array:
    """For each subset, <f, residuals> / |f|, where f is its leave-one-out log-ratios, centred over the classes.

    `logs[n, c]` is the log-ratio of class c in a cell that holds n of its rows. Each row of `residuals` sums to 0.
    """
    n_rows, n_classes = residuals.shape
    cells, out = np.empty(n_rows, np.int64), np.zeros(len(subsets))
    for index in range(len(subsets)):
        span = _write_cells(codes, levels, subsets[index], cells)
        counts, summed = np.zeros((span, n_classes), np.int64), np.zeros((span, n_classes))
        own = np.zeros((span, n_classes))
        for row in range(n_rows):
            home, label = unsigned(cells[row]), unsigned(classes[row])
            counts[home, label] += 1
            own[home, label] += residuals[row, label]
            for c in range(n_classes):
                summed[home, c] += residuals[row, c]
        out[index] = _alignment(counts, summed, own, logs)
    return out


@helper
def _log_choose(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)


@kernel
def shuffled_deviance(strata: Array, totals: Array, others: Array) -> float:
    """The exact mean of the G statistic when one variable is shuffled within strata.

    Level i of that variable has `totals[i]` rows in stratum `strata[i]`. `others[s]` counts the other's levels there.
    """
    mean = 0.0
    for level in range(len(strata)):
        drawn, size = totals[level], others[strata[level]].sum()
        for marked in others[strata[level]]:
            expected = drawn * marked / size
            reach = 10 + 8 * math.sqrt(expected)  # the hypergeometric law has no weight further out
            lowest, highest = max(1, drawn + marked - size, int(expected - reach)), int(expected + reach)
            for count in range(lowest, min(drawn, marked, highest) + 1):
                ways = _log_choose(marked, count) + _log_choose(size - marked, drawn - count)
                mean += 2 * count * math.log(count / expected) * math.exp(ways - _log_choose(size, drawn))
    return mean
