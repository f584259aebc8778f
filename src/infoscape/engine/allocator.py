"""Keep glibc from returning freed memory at once, since each block would then fault in its arrays anew."""

import ctypes
import os
import platform

import numpy as np

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3
USUAL_THRESHOLD = 2**17
LARGEST_KEPT_BYTES = 2**25


def expect_large_arrays() -> None:
    """glibc raises its thresholds to the largest array that it has freed, up to a limit."""
    np.empty(LARGEST_KEPT_BYTES - 2**20, np.uint8)


def keep_freed_memory() -> None:
    """On a Dask worker, which starts with low thresholds fixed."""
    _set_thresholds(2 * LARGEST_KEPT_BYTES, LARGEST_KEPT_BYTES)


def return_freed_memory() -> None:
    """As the process was started."""
    started = (os.environ.get(f"MALLOC_{name}_THRESHOLD_", USUAL_THRESHOLD) for name in ("TRIM", "MMAP"))
    _set_thresholds(*map(int, started))


def _set_thresholds(trim: int, mmap: int) -> None:
    """Where nobody has fixed them, glibc adapts them by itself."""
    if os.environ.get("MALLOC_TRIM_THRESHOLD_") and platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_TRIM_THRESHOLD, trim)
        mallopt(M_MMAP_THRESHOLD, mmap)
