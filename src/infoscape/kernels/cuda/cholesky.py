"""Gaussian entropies, with one thread for each subset. It factors the subset's covariance in shared memory.

Columns are eliminated from the highest down, and singular ones are passed over, as in `kernels.schur`.
"""

import cupy
from cupyx import jit
from numpy import float64, int32

from infoscape.kernels.cuda import SHARED_BYTES
from infoscape.kernels.cuda.compiler import Value, item, launch, rawkernel
from infoscape.kernels.cuda.walk import subsets_of
from infoscape.kernels.schur import SINGULAR_SHARE, Moments
from infoscape.lattice.ranks import Array, Block

MOST_THREADS = 32
"""Small thread blocks waste least of a multiprocessor's shared memory."""
_SINGULAR_SHARE = float64(SINGULAR_SHARE)


def block_entropies(moments: Moments, n_fixed: int, block: Block) -> Array:
    """The entropy of each subset, joined by the last `n_fixed` columns. `moments` is on the card."""
    width, out = block.order + n_fixed, cupy.empty(block.size)
    triangle_bytes = 4 * width * (width + 1)
    threads = min(MOST_THREADS, SHARED_BYTES // triangle_bytes)
    arguments = *moments, subsets_of(block), int32(n_fixed), out
    launch(_entropies, block.size, *arguments, threads=threads, shared_bytes=threads * triangle_bytes)
    return out


@rawkernel(device=True)
def _column(subsets: Value, index: Value, step: Value, n_fixed: Value, n_columns: Value) -> Value:
    """The column that is eliminated at this step."""
    if step < n_fixed:
        return n_columns - 1 - step
    return subsets[int32(len(subsets)) + n_fixed - 1 - step, index]


@rawkernel()
def _entropies(
    covariance: Value, offsets: Value, penalties: Value, corrections: Value, subsets: Value, n_fixed: Value, out: Value
) -> None:
    # The threads' triangles interleave, row by row. A diagonal holds its reciprocal, or 0 for a singular column.
    factor = jit.shared_memory(float64, None)
    index = item()
    if index >= len(out):
        return
    stride = int32(jit.blockDim.x)
    row = int32(jit.threadIdx.x)
    n_columns = int32(len(offsets))
    bits = float64(0)
    depth = 0
    for step in range(int32(len(subsets)) + n_fixed):
        column = _column(subsets, index, step, n_fixed, n_columns)
        variance = covariance[column, column]
        other = int32(jit.threadIdx.x)
        for earlier in range(step):
            entry = covariance[column, _column(subsets, index, earlier, n_fixed, n_columns)]
            for inner in range(earlier):
                entry -= factor[row + inner * stride] * factor[other + inner * stride]
            entry *= factor[other + earlier * stride]
            factor[row + earlier * stride] = entry
            variance -= entry * entry
            other += (earlier + 1) * stride
        if variance > _SINGULAR_SHARE * covariance[column, column]:
            factor[row + step * stride] = 1 / cupy.sqrt(variance)
            bits += cupy.log2(variance) / 2 + offsets[column] + corrections[depth]
            depth += 1
        else:
            factor[row + step * stride] = 0
            bits += penalties[column] + 0 * corrections[depth]
        row += (step + 1) * stride
    out[index] = bits
