"""The passes that carry values between orders of the lattice, with one thread for each subset."""

import cupy
from numpy import bool_, float64, int32, int64

from infoscape.kernels.cuda.compiler import Value, item, launch, rawkernel
from infoscape.kernels.cuda.walk import binomials_of, highest_member
from infoscape.lattice.ranks import Array, Block


def over_parts(values: Array, of_members: bool, block: Block, take_maximum: bool) -> Array:
    """The sum or maximum of `values` over the members, or else the faces, of each subset."""
    out, flags = cupy.empty(block.size), (bool_(of_members), bool_(take_maximum))
    launch(_over_parts, block.size, values, binomials_of(block), int64(block.start), *flags, out)
    return out


@rawkernel()
def _over_parts(values: Value, binomials: Value, start: Value, of_members: Value, is_max: Value, out: Value) -> None:
    index = item()
    if index >= len(out):
        return
    # A face's rank is that of the members below the dropped one, plus those above it in slots one lower.
    rank = start + index
    lowered = int64(0)
    total = float64(0)
    order = int32(len(binomials) - 1)
    member = int32(binomials.shape[1] - 1)
    for size in range(order, 0, -1):
        member = highest_member(binomials, size, rank, member)
        rank -= binomials[size, member]
        value = values[int64(member) if of_members else rank + lowered]
        lowered += binomials[size - 1, member]
        if not is_max:
            total += value
        elif size == order or value > total or value != value:
            total = value
    out[index] = total
