"""The steps from each subset's faces up to it, and the paths that they carry."""

import numpy as np

from infoscape.kernels.compiler import kernel, unsigned
from infoscape.kernels.walk import next_run, run_length
from infoscape.lattice.ranks import Array

LIMB_BITS = 56
"""A count of paths is two limbs, low then high, since 21! passes 64 bits."""


@kernel
def subsets_and_faces(binomials: Array, first: Array, count: int) -> tuple[Array, Array]:
    """`count` subsets from `first` on, and the rank of each without each of its members."""
    subset, order = first.copy(), len(first)
    subsets, faces = np.empty((count, order), np.int64), np.empty((count, order), np.int64)
    for row in range(count):
        staying = lowered = 0
        for slot in range(order):
            subsets[row, slot], faces[row, slot] = subset[slot], staying
            staying += binomials[slot + 1, unsigned(subset[slot])]
        for slot in range(order - 1, -1, -1):
            faces[row, slot] += lowered
            lowered += binomials[slot, unsigned(subset[slot])]
        if run_length(subset, 2) > 1:
            subset[0] += 1
        else:
            next_run(subset)
    return subsets, faces


@kernel
def carry_paths(faces: Array, descends: Array, slopes: Array, counts: Array, continues: Array) -> tuple[Array, Array]:
    """Sum the faces' `counts` over descending steps, and flag in `continues` the faces that they leave.

    Also returns the slot of each subset's gentlest such step, or -1 if no path reaches it.
    """
    totals, last = np.zeros((len(faces), 2), np.int64), np.full(len(faces), -1, np.int8)
    for row in range(len(faces)):
        low = high = 0
        for slot in range(faces.shape[1]):
            face = unsigned(faces[row, slot])
            if descends[row, slot] and counts[face, 0] | counts[face, 1]:
                low, high = low + counts[face, 0], high + counts[face, 1]
                continues[face] = True
                if last[row] < 0 or slopes[row, slot] < slopes[row, last[row]]:
                    last[row] = slot
        totals[row, 0], totals[row, 1] = low & ((1 << LIMB_BITS) - 1), high + (low >> LIMB_BITS)
    return totals, last
