"""From a rank to its members, highest first. Each thread finds its own subset."""

import cupy
from numpy import int32, int64

from infoscape.kernels.cuda.compiler import Value, item, launch, rawkernel
from infoscape.lattice.ranks import Array, Block, binomials


def binomials_of(block: Block) -> Array:
    return cupy.asarray(binomials(block.n, block.order))


def subsets_of(block: Block) -> Array:
    """A column for each subset, so that neighbouring threads read neighbouring words."""
    if block.chosen is not None:
        return cupy.asarray(block.subsets().T.astype(int32, order="C"))
    subsets = cupy.empty((block.order, block.size), int32)
    launch(_unrank, block.size, binomials_of(block), int64(block.start), subsets)
    return subsets


@rawkernel(device=True)
def highest_member(binomials: Value, order: Value, rank: Value, bound: Value) -> Value:
    """Of the subset with this order and rank, whose members are all below `bound`."""
    low = order - 1
    while bound - low > 1:
        middle = (low + bound) >> 1
        if binomials[order, middle] <= rank:
            low = middle
        else:
            bound = middle
    return low


@rawkernel()
def _unrank(binomials: Value, start: Value, subsets: Value) -> None:
    index = item()
    if index >= subsets.shape[1]:
        return
    rank = start + index
    member = int32(binomials.shape[1] - 1)
    for order in range(int32(len(subsets)), 0, -1):
        member = highest_member(binomials, order, rank, member)
        rank -= binomials[order, member]
        subsets[order - 1, index] = member
