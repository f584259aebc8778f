"""Arrays lie on the host or on a GPU. NumPy's functions take either kind, but not both at once."""

from typing import Any

import numpy as np

from infoscape.lattice.ranks import Array


def on_host(array: Any) -> Array:
    return array if isinstance(array, np.ndarray) else array.get()


def beside(array: Array, other: Any) -> Array:
    """`array`, where `other` lies."""
    if isinstance(other, np.ndarray):
        return on_host(array)
    import cupy

    return cupy.asarray(array)
