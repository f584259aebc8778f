"""A partition of the rows, and what a column does to it.

A column is stored as its postings: the rows that do not hold its commonest value, grouped by value. Refining
by it moves only those rows, so the cost follows the postings, whatever the number of cells or levels. An entry
is 2 * row, plus 1 if it opens a group.
"""

from typing import NamedTuple

import numpy as np

from infoscape.kernels.cell_terms import CellTerms, term
from infoscape.kernels.compiler import helper, kernel, loop, signed, unsigned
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
def refine(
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
def undo(postings: Postings, column: int, partition: Partition, weights: Array | None) -> None:
    (entries, starts), cell_of, cells = postings, partition.cell_of, partition.cells
    for place in range(starts[unsigned(column)], starts[unsigned(column + 1)]):
        row = entries[unsigned(place)] >> 1
        parent = cell_of[unsigned(row)] = cells[unsigned(cell_of[unsigned(row)] + PARENT)]
        cells[unsigned(parent + SIZE)] += _weight(weights, row)


@loop
def drop_small_cells(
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


@loop
def probe_run(
    postings: Postings, lowest: int, partition: Partition, weights: Array | None, stamp: int, sums: Array, alone: Array
) -> int:
    for index in range(len(sums)):
        gain, lone, stamp = _probe(postings, lowest + index, partition, weights, stamp)
        sums[index] += gain
        alone[index] += lone
    return stamp


def unit_steps(terms: CellTerms) -> Array:
    lone = np.arange(len(terms.table)) == 1
    return np.diff(np.column_stack([terms.table, lone]), axis=0).ravel()
