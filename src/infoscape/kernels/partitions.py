"""The counting kernel for many cells: refine a partition of the rows, one column at a time.

A column is stored as its postings: the rows that do not hold its commonest value, grouped by value. Refining
by it moves only those rows, so the cost follows the postings, whatever the number of cells or levels. An entry
is 2 * row, plus 1 if it opens a group. Rows alone in their cell cannot move again, and are filtered out.
So are, before the last two slots, the rows of cells that `agreements` counts more quickly.
"""

from typing import NamedTuple

import numpy as np

from infoscape.kernels.agreements import LARGEST_CELL, Chains, add_agreements, empty_chains, order_by_depth
from infoscape.kernels.cell_terms import CellTerms, term
from infoscape.kernels.compiler import helper, kernel, loop, signed, unsigned
from infoscape.kernels.walk import next_run, run_length
from infoscape.lattice.ranks import Array

# A cell is four consecutive integers, known by the place of the first. MOVED and TAKEN count in their low bits and
# carry a rising stamp in their high bits, so they never need clearing.
SIZE, MOVED, TAKEN, PARENT, FIELDS = range(5)
STAMP = 1 << 32
MOST_OBSERVATIONS = STAMP - 1


class Postings(NamedTuple):
    entries: Array
    starts: Array
    """Where each column's entries begin, and where the last one's end."""


class Partition(NamedTuple):
    cell_of: Array
    cells: Array
    steps: Array
    """What one more row in a cell of size c adds: at 2c to the sum of terms, at 2c + 1 to the lone rows."""
    terms: CellTerms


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
def _move(partition: Partition, weights: Array | None, source: int, sink: int, weight: int) -> tuple[int, int]:
    """How the sum of terms and the lone rows change when a row moves between cells of these sizes."""
    _, _, steps, terms = partition
    drained, filled = source - weight, sink + weight
    if weights is None:
        gain = steps[unsigned(2 * sink)] - steps[unsigned(2 * drained)]
        return gain, steps[unsigned(2 * sink + 1)] - steps[unsigned(2 * drained + 1)]
    gain = term(terms, filled) - term(terms, sink) + term(terms, drained) - term(terms, source)
    return gain, (filled == 1) - (sink == 1) + (drained == 1) - (source == 1)


@helper
def _probe(
    postings: Postings, column: int, partition: Partition, weights: Array | None, stamp: int
) -> tuple[int, int, int]:
    """What refining by one column would change, and the last stamp used."""
    (entries, starts), cell_of, cells = postings, partition.cell_of, partition.cells
    gain, lone, column_stamp = 0, 0, stamp + STAMP
    for place in range(starts[unsigned(column)], starts[unsigned(column + 1)]):
        row, stamp = entries[unsigned(place)] >> 1, stamp + (entries[unsigned(place)] & 1) * STAMP
        cell, weight = int(cell_of[unsigned(row)]), _weight(weights, row)
        moved, taken = max(cells[unsigned(cell + MOVED)], stamp), max(cells[unsigned(cell + TAKEN)], column_stamp)
        cells[unsigned(cell + MOVED)], cells[unsigned(cell + TAKEN)] = moved + weight, taken + weight
        left = cells[unsigned(cell + SIZE)] - (taken & MOST_OBSERVATIONS)
        more, more_lone = _move(partition, weights, left, moved & MOST_OBSERVATIONS, weight)
        gain, lone = gain + more, lone + more_lone
    return gain, lone, stamp


@helper
def _refine(
    postings: Postings, column: int, partition: Partition, weights: Array | None, stamp: int, spare: int
) -> tuple[int, int, int, int]:
    """Split the cells by one column, making new ones from `spare` on. Returns as `_probe`, and the next spare."""
    (entries, starts), cell_of, cells = postings, partition.cell_of, partition.cells
    gain = lone = 0
    for place in range(starts[unsigned(column)], starts[unsigned(column + 1)]):
        row, stamp = entries[unsigned(place)] >> 1, stamp + (entries[unsigned(place)] & 1) * STAMP
        cell, weight = int(cell_of[unsigned(row)]), _weight(weights, row)
        cells[unsigned(spare + SIZE)], cells[unsigned(spare + MOVED)], cells[unsigned(spare + TAKEN)] = 0, 0, 0
        cells[unsigned(spare + PARENT)] = cell
        # Here MOVED names the cell that this group's rows go to. A stale one wraps around to a huge number.
        child = signed(min(unsigned(cells[unsigned(cell + MOVED)] - stamp), unsigned(spare)))
        spare += FIELDS * (child == spare)
        source, sink = cells[unsigned(cell + SIZE)], cells[unsigned(child + SIZE)]
        cells[unsigned(cell + SIZE)], cells[unsigned(cell + MOVED)] = source - weight, stamp + child
        cells[unsigned(child + SIZE)], cell_of[unsigned(row)] = sink + weight, child
        more, more_lone = _move(partition, weights, source, sink, weight)
        gain, lone = gain + more, lone + more_lone
    return gain, lone, stamp, spare


@helper
def _undo(postings: Postings, column: int, partition: Partition, weights: Array | None) -> None:
    (entries, starts), cell_of, cells = postings, partition.cell_of, partition.cells
    for place in range(starts[unsigned(column)], starts[unsigned(column + 1)]):
        row = entries[unsigned(place)] >> 1
        parent = cell_of[unsigned(row)] = cells[unsigned(cell_of[unsigned(row)] + PARENT)]
        cells[unsigned(parent + SIZE)] += _weight(weights, row)


@loop
def _drop_small_cells(
    postings: Postings, partition: Partition, weights: Array | None, largest: int, kept: Postings
) -> None:
    (entries, starts), size = postings, 0
    for column in range(len(kept.starts) - 1):
        kept.starts[column], opens = size, 0
        for place in range(starts[column], starts[column + 1]):
            entry = entries[unsigned(place)]
            cell = partition.cell_of[unsigned(entry >> 1)]
            stays = partition.cells[unsigned(cell + SIZE)] > largest * _weight(weights, entry >> 1)
            kept.entries[unsigned(size)] = entry | opens
            size, opens = size + stays, (entry | opens) & (stays ^ 1)
    kept.starts[-1] = size


@helper
def _link_small_cells(partition: Partition, largest: int, stamp: int, chains: Chains) -> int:
    cell_of, cells, nobody, n_listed = partition.cell_of, partition.cells, len(partition.cell_of), 0
    for row in range(nobody):
        chains.listed[unsigned(n_listed)] = row
        n_listed += unsigned(cells[unsigned(cell_of[row] + SIZE)] - 2) < unsigned(largest - 1)
    for place in range(n_listed):
        row = chains.listed[place]
        latest = unsigned(cell_of[unsigned(row)] + MOVED)
        previous = min(unsigned(cells[latest] - stamp), unsigned(nobody))
        cells[latest], chains.previous[unsigned(row)] = stamp + row, previous
        chains.depth[unsigned(row)] = chains.depth[previous] + 1
    return n_listed


@helper
def _pairs_from(subset: Array) -> int:
    """The subsets, from the start of this one's run, that differ from it in their lowest two members only."""
    return (subset[2] * (subset[2] - 1) - subset[1] * (subset[1] - 1)) // 2


@helper
def _largest_compared(postings: Postings, subset: Array, n_pairs: int, n_rows: int, n_shared: int) -> int:
    """Up to what size the cells of this prefix are quicker to compare than to probe. Costs are in cycles."""
    probes = 0
    for column in range(subset[1], subset[2]):
        probes += postings.starts[column]
    probing = 7 * probes * n_pairs / _pairs_from(subset)
    if probing < 10 * n_rows + 3 * postings.starts[subset[2]]:
        return 1
    comparing = (2 * (n_pairs / 16 + subset[2] - subset[1]) + 45 * (subset[2] // 16 + 1) + 32) / 64
    # Among sparse columns, the large cells are those of rows with few postings.
    share = 0.2 + 0.4 * postings.starts[subset[2]] / (subset[2] * n_rows)
    return max(1, min(LARGEST_CELL, int(share * probing / max(1, n_shared) / comparing)))


@loop
def _compare_small_cells(
    partition: Partition, largest: int, stamp: int, chains: Chains, subset: Array, sums: Array, alone: Array
) -> tuple[int, int]:
    """Count these cells for the subsets from this one on. From then on their rows pass for lone: returns the change."""
    n_listed = _link_small_cells(partition, largest, stamp, chains)
    n_ordered, gain, lone = order_by_depth(chains, n_listed, largest, partition.steps)
    add_agreements(chains, n_ordered, partition.steps, subset, sums, alone)
    return gain, lone


@loop
def _probe_run(
    postings: Postings, lowest: int, partition: Partition, weights: Array | None, stamp: int, sums: Array, alone: Array
) -> int:
    for index in range(len(sums)):
        gain, lone, stamp = _probe(postings, lowest + index, partition, weights, stamp)
        sums[index] += gain
        alone[index] += lone
    return stamp


@kernel
def partition_sums(
    postings: Postings,
    by_rows: Array,
    root: Array,
    root_sizes: Array,
    weights: Array | None,
    steps: Array,
    terms: CellTerms,
    first: Array,
    sums: Array,
    alone: Array,
) -> None:
    """Add the sum of cell terms and the lone rows of the subsets from `first` on, each refining `root`.

    `by_rows` is the table for `Chains`. If it has no real rows, none are compared.
    """
    subset, applied, order = first.copy(), first.copy(), len(first)
    cell_of, cells = root.copy(), np.empty(FIELDS * (len(root_sizes) + (order - 1) * len(root) + 1), np.int64)
    partition = Partition(cell_of, cells, steps, terms)
    # Index s of these holds the state once the slots from s up are in the partition.
    total, lone = np.zeros(order + 1, np.int64), np.zeros(order + 1, np.int64)
    spare, filtered_at = total.copy(), total.copy()
    remaining = [postings for _ in range(order + 1)]
    chains, n_rows = empty_chains(by_rows), signed(0)
    for row in range(len(cell_of)):
        cell_of[row] *= FIELDS
    for size in root_sizes:
        cell = spare[order]
        cells[cell + SIZE], cells[cell + MOVED], cells[cell + TAKEN], spare[order] = size, 0, 0, cell + FIELDS
        total[order], lone[order], n_rows = total[order] + term(terms, size), lone[order] + (size == 1), n_rows + size
    filtered_at[order] = n_rows

    done, changed, stamp = signed(0), order - 1, signed(0)
    while done < len(sums):
        for slot in range(1, changed + 1 if done else 1):
            _undo(remaining[slot + 1], applied[slot], partition, weights)
        for slot in range(changed, 0, -1):
            postings, column = remaining[slot + 1], subset[slot]
            gain, more_lone, stamp, spare[slot] = _refine(postings, column, partition, weights, stamp, spare[slot + 1])
            total[slot], lone[slot] = total[slot + 1] + gain, lone[slot + 1] + more_lone
            applied[slot], filtered_at[slot] = column, filtered_at[slot + 1]
            largest = signed(1)
            if slot == 2 and len(by_rows) > 2:
                stop = done + min(len(sums) - done, _pairs_from(subset) - subset[0])
                largest = _largest_compared(postings, subset, stop - done, n_rows, n_rows - lone[slot])
                if largest > 1:
                    stamp += STAMP
                    gain, more_lone = _compare_small_cells(
                        partition, largest, stamp, chains, subset, sums[done:stop], alone[done:stop]
                    )
                    total[slot], lone[slot] = total[slot] + gain, lone[slot] + more_lone
            # A filter serves many runs, except in the last slot, where it must drop more to pay.
            if largest > 1 or n_rows - lone[slot] < (0.9 if slot > 1 else 0.6) * filtered_at[slot]:
                kept = Postings(np.empty(postings.starts[column] + 1, np.int32), np.empty(column + 1, np.int64))
                _drop_small_cells(postings, partition, weights, largest, kept)
                postings, filtered_at[slot] = kept, n_rows - lone[slot]
            if slot > 1:
                remaining[slot] = postings
        stop = done + run_length(subset, len(sums) - done)
        stamp = _probe_run(postings, subset[0], partition, weights, stamp, sums[done:stop], alone[done:stop])
        for index in range(done, stop):
            sums[index] += total[1]
            alone[index] += lone[1]
        done, changed = stop, next_run(subset)


def unit_steps(terms: CellTerms) -> Array:
    lone = np.arange(len(terms.table)) == 1
    return np.diff(np.column_stack([terms.table, lone]), axis=0).ravel()
