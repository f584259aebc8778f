"""Stepping through subsets in rank order.

Subsets that differ only in their lowest member form a run, with consecutive ranks. The other members are the
run's prefix, whose work a kernel does once.
"""

from infoscape.kernels.compiler import helper
from infoscape.lattice.ranks import Array


@helper
def run_length(subset: Array, wanted: int) -> int:
    """How many of the next `wanted` subsets share this one's prefix."""
    return wanted if len(subset) == 1 else min(wanted, int(subset[1] - subset[0]))


@helper
def next_span(subset: Array, tail: int) -> int:
    """Move to the next subset that differs above its `tail` lowest members. Returns the highest slot that changed."""
    slot, order = tail, len(subset)
    if order == tail:
        return 0
    while slot < order - 1 and subset[slot] + 1 == subset[slot + 1]:
        subset[slot] = slot
        slot += 1
    subset[slot] += 1
    return slot


@helper
def next_run(subset: Array) -> int:
    """Move to the first subset of the next run. Returns the highest slot that changed."""
    subset[0] = 0
    return next_span(subset, 1)
