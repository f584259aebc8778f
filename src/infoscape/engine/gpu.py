"""What the engine does differently on a GPU: where a table lies, and the passes over one that lies on the card."""

import math

import cupy
import numpy as np

from infoscape.errors import InfoscapeError
from infoscape.estimators.gpu_checks import Sample, require_same
from infoscape.files.maps import Shape
from infoscape.kernels.cuda.faces import over_parts
from infoscape.lattice.arrays import on_host
from infoscape.lattice.ranks import Array, Block, face_ranks

TABLE_SHARE = 0.25
"""Of the card's free memory, the most that one table takes. The rest is for the next table, and for blocks."""
ROUND_OFF = 1e-13


def require_card() -> None:
    try:
        cause = None if cupy.cuda.runtime.getDeviceCount() else "CUDA finds none"
    except RuntimeError as error:
        cause = str(error)
    if cause:
        raise InfoscapeError(f"device='cuda' needs an NVIDIA GPU and its driver ({cause}). Use device='cpu'.")


def table_on_card(shape: Shape) -> Array | None:
    """None if it is too large."""
    free = cupy.cuda.runtime.memGetInfo()[0] + cupy.get_default_memory_pool().free_bytes()
    return cupy.empty(shape) if 8 * math.prod(shape) <= TABLE_SHARE * free else None


def gather_on_card(values: Array, size: int, block: Block, take_maximum: bool) -> Array:
    gathered, sample = over_parts(values, size == 1, block, take_maximum), Sample(block)
    parts = on_host(values[sample.block.subsets() if size == 1 else face_ranks(sample.block)])
    expected = (np.max if take_maximum else np.sum)(parts, axis=1)
    require_same("a sum over subsets", sample.taken(gathered), expected, ROUND_OFF * abs(parts).sum(axis=1))
    return gathered
