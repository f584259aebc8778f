"""Every block that a GPU computes has a sample of its values computed again on the CPU."""

import numpy as np

from infoscape.errors import InfoscapeError
from infoscape.lattice.arrays import on_host
from infoscape.lattice.ranks import Array, Block

CHECKED_SUBSETS = 8


class Sample:
    """The first and last subsets of a block, and some between."""

    def __init__(self, block: Block) -> None:
        self._indices = np.unique(np.linspace(0, block.size - 1, CHECKED_SUBSETS).astype(np.int64))
        self.block = Block.of(block.n, block.subsets(block.start + self._indices))

    def taken(self, values: Array) -> Array:
        """From those of the whole block, which are on the card."""
        return on_host(values[..., self._indices])


def differ(found: Array, expected: Array, tolerance: Array | float) -> Array:
    with np.errstate(invalid="ignore"):
        return ~((found == expected) | (abs(found - expected) <= tolerance) | (np.isnan(found) & np.isnan(expected)))


def require_same(what: str, found: Array, expected: Array, tolerance: Array | float = 0) -> None:
    if (is_wrong := differ(found, expected, tolerance)).any():
        raise InfoscapeError(
            f"The GPU gave {found[is_wrong][0]} for {what} where the CPU gives {expected[is_wrong][0]}, so the job was "
            "stopped. Use device='cpu', and please report this with the name of the card."
        )
