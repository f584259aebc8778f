"""What a table holds beyond the best model that lacks its top-order term.

A subset lists the table's axes as rows of `codes`. Its last axis is the condition, which every margin keeps.
Both kernels return a row each of: the likelihood-ratio statistic, its nominal degrees of freedom, and the rows used.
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
def _freedom(levels: Array, subset: Array) -> int:
    freedom = levels[subset[-1]]
    for column in subset[:-1]:
        freedom *= levels[column] - 1
    return freedom


@helper
def _fit_margins(counts: Array, cells: Array, levels: Array, subset: Array, is_additive: bool) -> float:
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
    mean = total / max(rows, 1)
    for cell in line:
        means[unsigned(cell)] -= mean
    return mean * total


@kernel
def log_linear_excess(codes: Array, levels: Array, subsets: Array) -> Array:
    """Against the distribution of greatest entropy that has all of the table's margins."""
    out, keys = np.full((3, len(subsets)), np.nan), np.empty(codes.shape[1], np.int64)
    for index, subset in enumerate(subsets):
        size = _cells(codes, levels, subset, keys)
        if size == 0:
            continue
        counts, fitted = np.zeros(size), np.ones(size)
        for key in keys:
            counts[unsigned(max(key, 0))] += key >= 0
        for _ in range(MOST_ROUNDS):
            if _fit_margins(counts, fitted, levels, subset, False) < COUNT_TOLERANCE:
                break
        statistic = rows = 0.0
        for cell in range(size):
            rows += counts[cell]
            statistic += 2 * counts[cell] * math.log(counts[cell] / fitted[cell]) if counts[cell] else 0.0
        out[0, index], out[1, index], out[2, index] = max(statistic, 0), _freedom(levels, subset), rows
    return out


@helper
def _cell_moments(keys: Array, values: Array, sources: Array, counts: Array, means: Array, products: Array) -> None:
    """The cell means of some rows of `values`, and their products around those means."""
    for key in keys:
        counts[unsigned(max(key, 0))] += key >= 0
    for a in range(len(sources)):
        for row, key in enumerate(keys):
            if key >= 0:
                means[a, unsigned(key)] += values[sources[a], row]
        for cell in range(len(counts)):
            means[a, cell] /= max(counts[cell], 1)
        for b in range(a + 1):
            total = 0.0
            for row, key in enumerate(keys):
                if key >= 0:
                    total += (values[sources[a], row] - means[a, key]) * (values[sources[b], row] - means[b, key])
            products[a, b] = products[b, a] = total


@kernel
def additive_excess(
    codes: Array, levels: Array, subsets: Array, values: Array, value_rows: Array, fixed: Array
) -> Array:
    """Against a sum of lower-order effects on the mean of a continuous target, `values[fixed[0]]`.

    A bin hides a slope, so the rest of `fixed` and the members' own values (`value_rows`, or -1) are adjusted for.
    """
    out, keys = np.full((3, len(subsets)), np.nan), np.empty(codes.shape[1], np.int64)
    for index, subset in enumerate(subsets):
        size = _cells(codes, levels, subset, keys)
        if size == 0:
            continue
        sources = np.array([row for row in fixed] + [value_rows[j] for j in subset if value_rows[j] >= 0])  # noqa: C416
        width = len(sources)
        counts, means, products = np.zeros(size), np.zeros((width, size)), np.empty((width, width))
        _cell_moments(keys, values, sources, counts, means, products)
        for pivot in range(width - 1, 0, -1):
            for a in range(pivot if products[pivot, pivot] > SQUARES_TOLERANCE else 0):
                slope = products[a, pivot] / products[pivot, pivot]
                for b in range(pivot):
                    products[a, b] -= slope * products[pivot, b]
                for cell in range(size):
                    means[a, cell] -= slope * means[pivot, cell]
        within = max(products[0, 0], SQUARES_TOLERANCE * len(keys))
        for _ in range(MOST_ROUNDS):
            if _fit_margins(counts, means[0], levels, subset, True) < SQUARES_TOLERANCE * within:
                break
        between = rows = occupied = 0.0
        for cell in range(size):
            between += counts[cell] * means[0, cell] ** 2
            rows, occupied = rows + counts[cell], occupied + (counts[cell] > 0)
        freedom = _freedom(levels, subset)
        statistic = max(0, rows - occupied - width + freedom / 2) * math.log1p(between / within)
        out[0, index], out[1, index], out[2, index] = statistic, freedom, rows
    return out
