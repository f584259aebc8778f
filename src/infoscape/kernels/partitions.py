"""The counting kernel for many cells: refine a partition of the rows, one column at a time.

A column is stored as its postings: the rows that do not hold its commonest value, grouped by value. Refining
by it moves only those rows, so the cost follows the postings, whatever the number of cells or levels. An entry
is 2 * row, plus 1 if it opens a group. Rows alone in their cell cannot move again, and are filtered out.
"""

import numpy as np

from infoscape.kernels.cell_terms import CellTerms, term
from infoscape.kernels.compiler import helper, kernel, unsigned
from infoscape.kernels.walk import next_run, run_length
from infoscape.lattice.ranks import Array

# The fields of a cell. GROUP stamps the last group that touched it, so that nothing needs clearing.
SIZE, GROUP, MOVED, LEFT = range(4)
CHILD = MOVED


@kernel
def write_postings(codes: Array, counts: Array, entries: Array) -> None:
    """Fill `entries` from a column whose commonest value has code 0."""
    cursor = np.empty(len(counts), np.int64)
    position = 0
    for value in range(1, len(counts)):
        cursor[value] = position
        position += counts[value]
    for row in range(len(codes)):
        value = codes[row]
        if value > 0:
            entries[cursor[value]] = 2 * row
            cursor[value] += 1
    for value in range(1, len(counts)):
        if counts[value]:
            entries[cursor[value] - counts[value]] += 1


@helper
def _weight(weights: Array | None, row: int) -> int:
    return 1 if weights is None else int(weights[unsigned(row)])


@helper
def _move(terms: CellTerms, weights: Array | None, source: int, sink: int, weight: int) -> tuple[int, int]:
    """How the sum of terms and the lone rows change when a row moves between cells of these sizes."""
    drained, filled = source - weight, sink + weight
    if weights is None:
        table = terms.table
        gain = table[unsigned(filled)] - table[unsigned(sink)] + table[unsigned(drained)] - table[unsigned(source)]
    else:
        gain = term(terms, filled) - term(terms, sink) + term(terms, drained) - term(terms, source)
    return gain, (filled == 1) - (sink == 1) + (drained == 1) - (source == 1)


@helper
def _probe(
    entries: Array, cell_of: Array, cells: Array, weights: Array | None, terms: CellTerms, group: int
) -> tuple[int, int, int]:
    """What refining by one column would change, and the last stamp used."""
    gain, lone, earlier = 0, 0, group
    for entry in entries:
        row, group = entry >> 1, group + (entry & 1)
        cell, weight = unsigned(cell_of[unsigned(row)]), _weight(weights, row)
        stamp, size = cells[cell, GROUP], cells[cell, SIZE]
        # Masks from sign bits stand in for branches, which would be mispredicted.
        moved = cells[cell, MOVED] & ~((stamp - group) >> 63)
        left = size + ((cells[cell, LEFT] - size) & ((earlier - stamp) >> 63))
        cells[cell, GROUP], cells[cell, MOVED], cells[cell, LEFT] = group, moved + weight, left - weight
        more, more_lone = _move(terms, weights, left, moved, weight)
        gain, lone = gain + more, lone + more_lone
    return gain, lone, group


@helper
def _refine(
    entries: Array,
    cell_of: Array,
    cells: Array,
    parents: Array,
    n_cells: int,
    weights: Array | None,
    terms: CellTerms,
    group: int,
) -> tuple[int, int, int, int]:
    """Split the cells by one column. Returns as `_probe` does, and the new number of cells."""
    gain = lone = 0
    for entry in entries:
        row, group = entry >> 1, group + (entry & 1)
        cell, weight, spare = unsigned(cell_of[unsigned(row)]), _weight(weights, row), unsigned(n_cells)
        cells[spare, SIZE], cells[spare, GROUP], parents[spare] = 0, 0, cell
        is_first = (cells[cell, GROUP] - group) >> 63
        child = unsigned((n_cells & is_first) | (cells[cell, CHILD] & ~is_first))
        n_cells -= is_first
        source, sink = cells[cell, SIZE], cells[child, SIZE]
        cells[cell, SIZE], cells[cell, GROUP], cells[cell, CHILD] = source - weight, group, child
        cells[child, SIZE], cell_of[unsigned(row)] = sink + weight, child
        more, more_lone = _move(terms, weights, source, sink, weight)
        gain, lone = gain + more, lone + more_lone
    return gain, lone, group, n_cells


@helper
def _undo(entries: Array, cell_of: Array, cells: Array, parents: Array, weights: Array | None) -> None:
    for entry in entries:
        row = unsigned(entry >> 1)
        parent = unsigned(parents[unsigned(cell_of[row])])
        cell_of[row] = parent
        cells[parent, SIZE] += _weight(weights, row)


@helper
def _drop_lone_rows(
    entries: Array, starts: Array, cell_of: Array, cells: Array, weights: Array | None, kept: Array, kept_starts: Array
) -> None:
    size = 0
    for column in range(len(kept_starts) - 1):
        kept_starts[column], opens = size, 0
        for entry in entries[starts[column] : starts[column + 1]]:
            row, opens = entry >> 1, opens | (entry & 1)
            stays = cells[unsigned(cell_of[unsigned(row)]), SIZE] > _weight(weights, row)
            kept[unsigned(size)] = entry | opens
            size += stays
            opens &= stays - 1
    kept_starts[-1] = size


@kernel
def partition_sums(
    entries: Array,
    starts: Array,
    root: Array,
    root_sizes: Array,
    weights: Array | None,
    terms: CellTerms,
    first: Array,
    sums: Array,
    alone: Array,
) -> None:
    """Fill in the sum of cell terms and the lone rows of the subsets from `first` on, each refining `root`."""
    subset, order, cell_of = first.copy(), len(first), root.copy()
    capacity = len(root_sizes) + (order - 1) * len(root) + 1
    cells, parents = np.empty((capacity, 4), np.int64), np.empty(capacity, np.int32)
    # Index s of these holds the state once the slots from s up are in the partition.
    total, lone, n_cells, filtered_at = np.zeros((4, order + 1), np.int64)
    postings = [(entries, starts) for _ in range(order + 1)]
    n_cells[order], n_rows = len(root_sizes), 0
    for cell, size in enumerate(root_sizes):
        cells[cell, SIZE], cells[cell, GROUP] = size, 0
        total[order] += term(terms, size)
        lone[order] += size == 1
        n_rows += size
    filtered_at[order] = n_rows

    applied = subset.copy()
    done, changed, group = 0, order - 1, 0
    while done < len(sums):
        for slot in range(1, changed + 1 if done else 1):
            entries, starts = postings[slot + 1]
            _undo(entries[starts[applied[slot]] : starts[applied[slot] + 1]], cell_of, cells, parents, weights)
        for slot in range(changed, 0, -1):
            column = applied[slot] = subset[slot]
            entries, starts = postings[slot + 1]
            gain, more_lone, group, n_cells[slot] = _refine(
                entries[starts[column] : starts[column + 1]],
                cell_of, cells, parents, n_cells[slot + 1], weights, terms, group,
            )  # fmt: skip
            total[slot], lone[slot] = total[slot + 1] + gain, lone[slot + 1] + more_lone
            filtered_at[slot] = filtered_at[slot + 1]
            if slot > 1 and 3 * (n_rows - lone[slot]) < 2 * filtered_at[slot]:
                kept, kept_starts = np.empty(starts[column] + 1, np.int32), np.empty(column + 1, np.int64)
                _drop_lone_rows(entries, starts, cell_of, cells, weights, kept, kept_starts)
                entries, starts, filtered_at[slot] = kept, kept_starts, n_rows - lone[slot]
            postings[slot] = entries, starts
        entries, starts = postings[1]
        for column in range(subset[0], subset[0] + run_length(subset, len(sums) - done)):
            gain, more_lone, group = _probe(
                entries[starts[column] : starts[column + 1]], cell_of, cells, weights, terms, group
            )
            sums[done], alone[done] = total[1] + gain, lone[1] + more_lone
            done += 1
        changed = next_run(subset)
