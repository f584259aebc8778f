"""The counting kernel for many cells: refine a partition of the rows, one column at a time.

Rows alone in their cell cannot move again, and are filtered out of the postings. So are, before the last two slots,
the rows of cells that `agreements` counts more quickly.
"""

import numpy as np

from infoscape.kernels.agreements import LARGEST_CELL, Chains, add_agreements, empty_chains, order_by_depth
from infoscape.kernels.cell_terms import CellTerms, term
from infoscape.kernels.compiler import helper, kernel, loop, signed, unsigned
from infoscape.kernels.postings import (
    FIELDS,
    MOVED,
    SIZE,
    STAMP,
    TAKEN,
    Partition,
    Postings,
    drop_small_cells,
    probe_run,
    refine,
    undo,
)
from infoscape.kernels.walk import next_run, run_length
from infoscape.lattice.ranks import Array


@helper
def _start(partition: Partition, sizes: Array) -> tuple[int, int, int]:
    """Turn the rows' cell numbers into cells of these sizes. Returns their sum of terms, lone rows and rows."""
    cell_of, cells, total, lone, n_rows = partition.cell_of, partition.cells, 0, 0, 0
    for row in range(len(cell_of)):
        cell_of[row] *= FIELDS
    for number, size in enumerate(sizes):
        cells[FIELDS * number + SIZE], cells[FIELDS * number + MOVED], cells[FIELDS * number + TAKEN] = size, 0, 0
        total, lone, n_rows = total + term(partition.terms, size), lone + (size == 1), n_rows + size
    return total, lone, n_rows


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
    chains = empty_chains(by_rows)
    total[order], lone[order], n_rows = _start(partition, root_sizes)
    spare[order], filtered_at[order] = FIELDS * len(root_sizes), n_rows

    done, changed, stamp = signed(0), order - 1, signed(0)
    while done < len(sums):
        for slot in range(1, changed + 1 if done else 1):
            undo(remaining[slot + 1], applied[slot], partition, weights)
        for slot in range(changed, 0, -1):
            postings, column = remaining[slot + 1], subset[slot]
            gain, more_lone, stamp, spare[slot] = refine(postings, column, partition, weights, stamp, spare[slot + 1])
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
                drop_small_cells(postings, partition, weights, largest, kept)
                postings, filtered_at[slot] = kept, n_rows - lone[slot]
            if slot > 1:
                remaining[slot] = postings
        stop = done + run_length(subset, len(sums) - done)
        stamp = probe_run(postings, subset[0], partition, weights, stamp, sums[done:stop], alone[done:stop])
        for index in range(done, stop):
            sums[index] += total[1]
            alone[index] += lone[1]
        done, changed = stop, next_run(subset)
