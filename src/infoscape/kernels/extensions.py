"""The entropies of a base joined by each other column in turn. The work on the base is done once."""

import math

import numpy as np

from infoscape.kernels.cell_terms import CellTerms, term
from infoscape.kernels.cells import join_columns, renumber, slot_bits
from infoscape.kernels.compiler import helper, kernel, loop, unsigned
from infoscape.kernels.schur import Moments
from infoscape.lattice.ranks import Array

LEAST_SHARE = 2.0**-26
"""Updates lose too many digits once a column keeps less than this share of its variance."""
HALF_LOG2 = 0.5 / math.log(2)


@loop
def _regress(moments: Moments, pivots: Array, slopes: Array, residual: Array) -> float:
    """Gauss-Jordan: regress every column on the pivots, and return the pivots' entropy.

    `slopes` has a row for each pivot, and ends with the inverse of their covariance.
    """
    covariance, n, entropy = moments.covariance, len(residual), 0.0
    for column in range(n):
        residual[column] = covariance[column, column]
    for slot in range(len(pivots)):
        row, source = slopes[slot], covariance[pivots[slot]]
        for column in range(n):
            row[column] = source[column]
        for other in range(len(pivots)):
            row[n + other] = slot == other
    for slot in range(len(pivots)):
        pivot, row = pivots[slot], slopes[slot]
        variance = row[pivot]
        if not variance > LEAST_SHARE * covariance[pivot, pivot]:
            return np.nan
        entropy += HALF_LOG2 * math.log(variance) + moments.offsets[pivot] + moments.corrections[slot]
        scale = 1 / variance
        for column in range(n):
            residual[column] -= row[column] * row[column] * scale
        for column in range(len(row)):
            row[column] *= scale
        for other in range(len(pivots)):
            if other != slot:
                changed = slopes[other]
                factor = changed[pivot]
                for column in range(len(row)):
                    changed[column] -= factor * row[column]
    return entropy


@kernel
def gaussian_extensions(moments: Moments, fixed: Array, bases: Array, n: int, summed: bool) -> Array:
    """Entry (0, i, c) is the entropy of the fixed columns, base i and column c. NaN if they are nearly singular.

    The later layers each leave out one of the base and c, or if `summed` one layer holds the sum of those.
    """
    size, n_columns = bases.shape[1], len(moments.offsets)
    depth, offsets, corrections = len(fixed) + size, moments.offsets, moments.corrections
    out, pivots = np.empty((2 if summed else size + 2, len(bases), n)), np.empty(depth, np.int64)
    slopes, residual, growth = np.empty((depth, n_columns + depth)), np.empty(n_columns), np.empty(n)
    for slot in range(len(fixed)):
        pivots[slot] = fixed[slot]
    for index in range(len(bases)):
        for slot in range(size):
            pivots[len(fixed) + slot] = bases[index, slot]
        entropy, whole = _regress(moments, pivots, slopes, residual), out[0, index]
        for c in range(n):
            variance = residual[c] if residual[c] > LEAST_SHARE * moments.covariance[c, c] else np.nan
            whole[c] = entropy + HALF_LOG2 * math.log(variance) + offsets[c] + corrections[depth]
            residual[c], growth[c] = 1 / variance, 1
        shifts = entropy
        for slot in range(len(fixed), depth):
            # Leaving out a pivot divides the determinant by its variance given the others, c among them.
            row = slopes[slot]
            precision = row[n_columns + slot]
            shift, scale = HALF_LOG2 * math.log(precision) - offsets[pivots[slot]] - corrections[depth], 1 / precision
            shifts += shift
            for c in range(n):
                growth[c] *= 1 + row[c] * row[c] * scale * residual[c]
            if not summed:
                for c in range(n):
                    out[2 + slot - len(fixed), index, c] = whole[c] + shift + HALF_LOG2 * math.log(growth[c])
                    growth[c] = 1
        for c in range(n):
            out[1, index, c] = size * whole[c] + shifts + HALF_LOG2 * math.log(growth[c]) if summed else entropy
    return out


@helper
def _merged_sum(table: Array, parents: Array, n_parents: int, is_split: bool, merged: Array, terms: CellTerms) -> int:
    """The sum of cell terms once the table's cells are merged into their parents, and its levels unless split."""
    n_cells, total = len(parents), 0
    n_levels = len(table) // n_cells
    for level in range(n_levels):
        counts = table[level * n_cells :]
        for cell in range(n_cells):
            merged[unsigned(parents[cell])] += counts[cell]
        if is_split or level == n_levels - 1:
            for parent in range(n_parents):
                total += term(terms, merged[parent])
                merged[parent] = 0
    return total


@kernel
def counted_extensions(
    codes: Array, levels: Array, weights: Array, bases: Array, masks: Array, has_gaps: Array, terms: CellTerms
) -> tuple[Array, Array, Array]:
    """As `plain_sums`, for each base joined by each of the first `len(has_gaps)` columns. Masks end with that column.

    One pass over the rows counts a column against the base's cells. Every mask is a margin of that table.
    """
    n, n_rows = len(has_gaps), codes.shape[1]
    cells, keys, usable = np.empty(n_rows, np.int64), np.empty(n_rows, np.int64), np.empty(n_rows, np.int64)
    slots, everything = np.empty((1 << slot_bits(n_rows), 2), np.int64), np.ones(bases.shape[1], np.bool_)
    parents, n_parents = np.empty((len(masks), n_rows), np.int32), np.empty(len(masks), np.int64)
    most = 1
    for column in range(n):
        most = max(most, levels[column])
    space, merged = np.empty(n_rows * (most + 1), np.int64), np.zeros(n_rows, np.int64)
    sums = np.empty((len(masks), len(bases), n), np.int64)
    alone, rows = np.empty((len(bases), n), np.int64), np.empty((len(bases), n), np.int64)
    for index in range(len(bases)):
        for row in range(n_rows):
            usable[row] = weights[row]
        for column in bases[index]:
            for row in range(n_rows):
                usable[row] *= codes[column, row] >= 0
        join_columns(codes, levels, bases[index], everything, cells, slots)
        n_cells = renumber(cells, slots)
        for which in range(len(masks)):
            join_columns(codes, levels, bases[index], masks[which], keys, slots)
            n_parents[which] = renumber(keys, slots)
            for row in range(n_rows):
                parents[which, cells[row]] = keys[row]
        complete = -1  # a column without gaps: any other shares its terms for the base alone
        for column in range(n):
            padded, own = space[: n_cells * (levels[column] + 1)], codes[column]
            for cell in range(len(padded)):
                padded[cell] = 0
            for row in range(n_rows):
                padded[unsigned((own[row] + 1) * n_cells + cells[row])] += usable[row]
            table, lone, seen = padded[n_cells:], 0, 0
            for cell in range(len(table)):
                lone += table[cell] == 1
                seen += table[cell]
            alone[index, column], rows[index, column] = lone, seen
            for which in range(len(masks)):
                is_split = masks[which, -1]
                if is_split or has_gaps[column] or complete < 0:
                    total = _merged_sum(table, parents[which, :n_cells], n_parents[which], is_split, merged, terms)
                else:
                    total = sums[which, index, complete]
                sums[which, index, column] = total
            if not has_gaps[column]:
                complete = column
    return sums, alone, rows
