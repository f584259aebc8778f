"""What a table holds beyond the best model that lacks its top-order term.

A subset lists the table's axes as rows of `codes`. Its last axis is the condition, which every margin keeps.
Both kernels return a row each of: the likelihood-ratio statistic, its nominal degrees of freedom, the rows used, and
the rows in the emptiest cell.
"""

import math

import numpy as np

from infoscape.kernels.compiler import helper, kernel, unsigned
from infoscape.lattice.ranks import Array

MOST_ROUNDS = 200
COUNT_TOLERANCE = 0.01
SQUARES_TOLERANCE = 1e-7


@helper
def _cells(codes: Array, levels: Array, subset: Array, keys: Array) -> int:
    """Give each row its cell, or -1 if it has a gap. Returns the number of cells, or 0 if that passes the rows."""
    for row in range(len(keys)):
        keys[row] = 0
    size = 1
    for column in subset:
        size *= levels[column]
        if size > len(keys):
            return 0
        for row in range(len(keys)):
            keys[row] = (
                -1 if codes[column, row] < 0 or keys[row] < 0 else keys[row] * levels[column] + codes[column, row]
            )
    return size


@helper
def _count(keys: Array, counts: Array) -> None:
    for key in keys:
        counts[unsigned(max(key, 0))] += key >= 0


@helper
def _total_and_least(counts: Array) -> tuple[float, float]:
    total, least = 0.0, counts[0]
    for count in counts:
        total, least = total + count, min(least, count)
    return total, least


@helper
def _freedom(levels: Array, subset: Array) -> int:
    freedom = levels[subset[-1]]
    for column in subset[:-1]:
        freedom *= levels[column] - 1
    return freedom


@helper
def _fit_once(counts: Array, cells: Array, levels: Array, subset: Array, is_additive: bool) -> float:
    """One round over every margin. Returns how far from fitted it found them."""
    misfit, stride = 0.0, len(counts)
    for column in subset[:-1]:
        span, stride = stride, stride // levels[column]
        for start in range(0, len(counts), span):
            for first in range(start, start + stride):
                if is_additive:
                    misfit += _remove_mean(counts, cells, range(first, first + span, stride))
                else:
                    misfit = max(misfit, _match_total(counts, cells, range(first, first + span, stride)))
    return misfit


@kernel
def fit_margins(counts: Array, cells: Array, levels: Array, subset: Array, is_additive: bool, tolerance: float) -> None:
    """Scale fitted `cells` to every margin of the counts, or take every margin's effect out of cell means."""
    for _ in range(MOST_ROUNDS):
        if _fit_once(counts, cells, levels, subset, is_additive) < tolerance:
            return


@helper
def _match_total(counts: Array, fitted: Array, line: range) -> float:
    """Scale a line of fitted cells to the sum of its counts. Returns the mismatch."""
    wanted = got = 0.0
    for cell in line:
        wanted, got = wanted + counts[unsigned(cell)], got + fitted[unsigned(cell)]
    ratio = wanted / got if got > 0 else 0.0
    for cell in line:
        fitted[unsigned(cell)] *= ratio
    return abs(wanted - got)


@helper
def _remove_mean(counts: Array, means: Array, line: range) -> float:
    """Take a line's mean out of its cell means. Returns the squares that this removed."""
    rows = total = 0.0
    for cell in line:
        rows, total = rows + counts[unsigned(cell)], total + counts[unsigned(cell)] * means[unsigned(cell)]
    mean = total / rows if rows > 0 else 0.0
    for cell in line:
        means[unsigned(cell)] -= mean
    return mean * total


@kernel
def deviance(counts: Array, fitted: Array) -> float:
    statistic = 0.0
    for cell in range(len(counts)):
        statistic += 2 * counts[cell] * math.log(counts[cell] / fitted[cell]) if counts[cell] else 0.0
    return max(statistic, 0)


@kernel
def log_linear_excess(codes: Array, levels: Array, subsets: Array) -> Array:
    """Against the distribution of greatest entropy that has all of the table's margins."""
    out, keys = np.full((4, len(subsets)), np.nan), np.empty(codes.shape[1], np.int64)
    for index, subset in enumerate(subsets):
        size = _cells(codes, levels, subset, keys)
        if size == 0:
            continue
        counts, fitted = np.zeros(size), np.ones(size)
        _count(keys, counts)
        fit_margins(counts, fitted, levels, subset, False, COUNT_TOLERANCE)
        out[0, index], out[1, index] = deviance(counts, fitted), _freedom(levels, subset)
        out[2, index], out[3, index] = _total_and_least(counts)
    return out


@helper
def _around_means(keys: Array, values: Array, counts: Array, means: Array, residuals: Array) -> None:
    """The cell means of some values, and each row's distance from its own. A row with a gap gets 0."""
    for row, key in enumerate(keys):
        means[unsigned(max(key, 0))] += values[row] * (key >= 0)
    for cell in range(len(counts)):
        means[cell] /= max(counts[cell], 1)
    for row, key in enumerate(keys):
        residuals[row] = (values[row] - means[unsigned(max(key, 0))]) * (key >= 0)


@helper
def _dot(x: Array, y: Array) -> float:
    """Of arrays padded to a multiple of four, since four sums can advance at once."""
    a = b = c = d = 0.0
    for start in range(0, len(x), 4):
        a += x[unsigned(start)] * y[unsigned(start)]
        b += x[unsigned(start + 1)] * y[unsigned(start + 1)]
        c += x[unsigned(start + 2)] * y[unsigned(start + 2)]
        d += x[unsigned(start + 3)] * y[unsigned(start + 3)]
    return a + b + c + d


@helper
def _remove_slopes(products: Array, means: Array, residuals: Array) -> None:
    """Adjust the first variable for all later ones, by their slopes within cells."""
    for pivot in range(len(products) - 1, 0, -1):
        for a in range(pivot if products[pivot, pivot] > SQUARES_TOLERANCE else 0):
            slope = products[a, pivot] / products[pivot, pivot]
            for b in range(pivot):
                products[a, b] -= slope * products[pivot, b]
            for cell in range(means.shape[1]):
                means[a, cell] -= slope * means[pivot, cell]
            for row in range(residuals.shape[1]):
                residuals[a, row] -= slope * residuals[pivot, row]


@helper
def _discount(keys: Array, residuals: Array, misfits: Array, usual: float, counts: Array, weights: Array) -> None:
    """Weigh a cell less than its rows if they lie further from the simpler model than is usual.

    The usual variance alone is fooled by uneven spread and by outliers, and a cell's own by a run of equal values.
    """
    for row, key in enumerate(keys):
        weights[unsigned(max(key, 0))] += residuals[row] ** 2
    for cell, count in enumerate(counts):
        weights[cell] = count * usual / max(usual, weights[cell] / max(count, 1) + misfits[cell] ** 2)


@kernel
def additive_excess(
    codes: Array, levels: Array, subsets: Array, values: Array, value_rows: Array, n_fixed: int
) -> Array:
    """Against a sum of lower-order effects on the mean of a continuous target, `values[0]`.

    A bin hides a slope, so the first `n_fixed` values and the members' own (`value_rows`, or -1) are adjusted for.
    """
    out, keys = np.full((4, len(subsets)), np.nan), np.empty(codes.shape[1], np.int64)
    sources = np.arange(n_fixed + subsets.shape[1])
    residuals = np.zeros((len(sources), (len(keys) + 3) // 4 * 4))
    for index, subset in enumerate(subsets):
        size, width = _cells(codes, levels, subset, keys), n_fixed
        if size == 0:
            continue
        for column in subset:
            sources[width] = value_rows[column]
            width += value_rows[column] >= 0
        counts, means, products = np.zeros(size), np.zeros((width, size)), np.zeros((width, width))
        _count(keys, counts)
        for a in range(width):
            _around_means(keys, values[sources[a]], counts, means[a], residuals[a])
            for b in range(a + 1):
                products[a, b] = products[b, a] = _dot(residuals[a], residuals[b])
        _remove_slopes(products, means, residuals)
        within = max(products[0, 0], SQUARES_TOLERANCE * len(keys))
        freedom, (rows, least), occupied = _freedom(levels, subset), _total_and_least(counts), 0.0
        for count in counts:
            occupied += count > 0
        misfits, weights, between = means[0], np.zeros(size), 0.0
        fit_margins(counts, misfits, levels, subset, True, SQUARES_TOLERANCE * within)
        _discount(keys, residuals[0], misfits, within / max(1, rows - occupied - width), counts, weights)
        fit_margins(weights, misfits, levels, subset, True, SQUARES_TOLERANCE * within)
        for cell in range(size):
            between += weights[cell] * misfits[cell] ** 2
        statistic = max(0, rows - occupied - width + freedom / 2) * math.log1p(between / within)
        out[0, index], out[1, index], out[2, index], out[3, index] = statistic, freedom, rows, least
    return out
